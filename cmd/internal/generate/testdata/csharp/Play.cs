using System;
using System.Threading;
using Hotbay;
using Messages;

/// <summary>Uses each kind of generated method on a real server.</summary>
internal static class Play
{
    public static void Against(string url)
    {
        using var client = new HotbayClient(new ClientOptions { Url = url, Login = Login.Guest("ann") });
        void Until(string what, Func<bool> done)
        {
            for (var deadline = DateTime.UtcNow.AddMinutes(1); !done(); Thread.Sleep(5))
            {
                if (DateTime.UtcNow > deadline) throw new TimeoutException("waited in vain for " + what);
                client.Poll();
            }
        }
        Until("the player", () => client.World.Self != null);
        var keeper = new Keeper(client.World.Self!);

        var zoo = new Zoo { OneInt64 = 9, OneUint64 = ulong.MaxValue, Colour = ZooColour.Infrared, Cage = new ZooCage { Label = "owls" } };
        var answer = client.RequestAsync(zoo);
        Until("the answer", () => answer.IsCompleted && answer.Result.Cage?.Label == "owls");
        Until("the attributes", () => keeper.Coins == 9 && keeper.Hat == ZooColour.Infrared && keeper.Cages[ulong.MaxValue].Label == "owls");

        var refused = client.RequestAsync(new Feed { Food = "fish", Portions = 10 });
        Until("the refusal", () => refused.Exception?.InnerException is RefusedException e && e.Refusal.GameCode == (int)Messages.Refusal.TooPoor);

        Zoo? echoed = null;
        Aim? aimed = null;
        client.OnZoo(value => echoed = value);
        client.OnAim((_, value) => aimed = value);
        client.Send(zoo);
        Until("both messages", () =>
        {
            client.Send(new Aim { Angle = 1.5f });
            return echoed?.OneInt64 == 9 && aimed?.Angle == 1.5f && keeper.Aim == 1.5f;
        });
    }
}
