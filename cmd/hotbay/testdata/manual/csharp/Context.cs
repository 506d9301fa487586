#nullable enable
using System.Threading;
using Hotbay;

// The names that the manual's snippets take for granted.
class Context
{
    protected record Receipt;

    protected HotbayClient client = null!;
    protected string url = "", savedToken = "";
    protected float angle;
    protected CancellationToken cancellation;
    protected Outgoing<string> Buy = null!;
    protected Incoming<Receipt> Bought = null!;
    protected Outgoing<float> Aim = null!, DashMessage = null!;
    protected Incoming<float> Aimed = null!;

    protected void Show(params string[] texts) { }
    protected void Save(string token) { }
    protected void Turn(Entity? entity, float angle) { }
}
