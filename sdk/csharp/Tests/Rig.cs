using System.Diagnostics;
using System.Text;

namespace Hotbay.Tests;

/// <summary>The Go side of the tests: a real server, a lossy relay in front of it, and a Go client.</summary>
internal sealed class Rig(string url)
{
    // The messages of testdata/probe.
    public const ushort Echo = 5000, Echoed = 5001, Kick = 5002, Populate = 5003, Stir = 5004;
    public const ushort Veto = 5005, Aim = 5006, Dash = 5007, Warp = 5008, Where = 5009;

    private readonly HttpClient _http = new(new HttpClientHandler { UseProxy = false });
    private int _guests;

    public string Call(string path) => _http.GetStringAsync(url + path).GetAwaiter().GetResult();

    public ClientOptions Options() => new() { Url = Call("/url"), Build = 7, Login = Login.Guest(NewName()) };

    public string NewName() => $"cs{Environment.ProcessId}n{++_guests}";

    public Player Join() => new Player(Options()).Joined();

    /// <summary>Joins through a fresh relay, which /down, /up and /ports then act on.</summary>
    public Player JoinByRelay(double loss, int delayMs = 0)
    {
        ClientOptions options = Options();
        string relay = Call(FormattableString.Invariant($"/relay?loss={loss}&delay={delayMs}"));
        options.Via = _ => relay;
        return new Player(options).Joined();
    }
}

/// <summary>A client that notes what happens to it. Waiting polls all of a test's players.</summary>
internal sealed class Player
{
    private static readonly List<Player> Everyone = [];
    private static readonly TimeSpan Patience = TimeSpan.FromSeconds(90);

    private double _skippedMs;

    public Player(ClientOptions options)
    {
        var watch = Stopwatch.StartNew();
        options.Clock = () => watch.Elapsed.TotalMilliseconds + _skippedMs;
        Client = new HotbayClient(options);
        Client.StateChanged += state => Log.Add(state.ToString());
        Client.Joined += place => Log.Add("joined " + place.Scene);
        Client.Refreshed += place => Log.Add("refreshed " + place.Scene);
        Client.StatusChanged += status => Log.Add("status " + status.Status);
        Client.Closed += error => Log.Add("closed " + error?.Code);
        Client.Refused += Refusals.Add;
        Client.MessageReceived += Note;
        Everyone.Add(this);
    }

    public HotbayClient Client { get; }
    public List<string> Log { get; } = [];
    public List<string> Echoes { get; } = [];
    public List<Refusal> Refusals { get; } = [];
    public Entity Self => Client.World.Self!;

    public static void DisposeAll()
    {
        Everyone.ForEach(player => player.Client.Dispose());
        Everyone.Clear();
    }

    public void Until(Func<bool> done, [System.Runtime.CompilerServices.CallerArgumentExpression(nameof(done))] string what = "")
    {
        for (var watch = Stopwatch.StartNew(); !done(); Thread.Sleep(2))
        {
            if (watch.Elapsed > Patience || Client.State == ClientState.Closed)
            {
                throw new CheckFailed($"never so: {what}; log: {string.Join(", ", Log)}; refused: {Refusals.LastOrDefault()?.Reason}; error: {Client.Error?.Message}");
            }
            foreach (Player player in Everyone)
            {
                player.Client.Poll();
            }
        }
    }

    public Player Joined()
    {
        Until(() => Client.World.Self != null);
        return this;
    }

    public HotbayException? Ends()
    {
        Until(() => Client.State == ClientState.Closed);
        Client.Poll();
        Check.Equal(Log[^1], "closed " + Client.Error?.Code);
        return Client.Error;
    }

    /// <summary>Polls until a request has ended, and gives its answer or throws its error.</summary>
    public T Await<T>(Task<T> request)
    {
        Until(() => request.IsCompleted);
        return request.GetAwaiter().GetResult();
    }

    public ulong Say(string text) => Client.Send(Rig.Echo, Encoding.UTF8.GetBytes(text));

    /// <summary>Waits for an echo, and returns how many the server has given this player.</summary>
    public int RoundTrip()
    {
        string text = " " + Guid.NewGuid();
        Say(text[1..]);
        Until(() => Echoes.Count > 0 && Echoes[^1].EndsWith(text));
        return int.Parse(Echoes[^1].Split(' ')[0]);
    }

    /// <summary>Steps the client's clock until something is so, which shortens its timeouts.</summary>
    public void HurryUntil(Func<bool> done, [System.Runtime.CompilerServices.CallerArgumentExpression(nameof(done))] string what = "") =>
        Until(() => done() || (_skippedMs += 100) < 0, what);

    public void StopNoting() => Client.MessageReceived -= Note;

    private void Note(ushort id, ReadOnlySpan<byte> payload)
    {
        if (id == Rig.Echoed)
        {
            Echoes.Add(Encoding.UTF8.GetString(payload));
        }
    }
}
