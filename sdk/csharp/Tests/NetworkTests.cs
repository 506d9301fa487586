using System.Net;
using System.Net.Sockets;
using static Hotbay.Tests.Check;

namespace Hotbay.Tests;

internal sealed class NetworkTests(Rig rig)
{
    public Action[] All =>
    [
        NumberedMessagesArriveOnceAndInOrderThroughLossAndChangesOfPort,
        NothingIsLostInAnOutageOrAChangeOfNetwork,
        MoreThanTheServersBacklogFlowsToAClientThatKeepsUp,
        AnIdleClientStaysOnItsLink,
        AGameThatStopsPollingForALongLoadCarriesOn,
        JunkCutAndReplayedDatagramsAreDropped,
    ];

    private void NumberedMessagesArriveOnceAndInOrderThroughLossAndChangesOfPort()
    {
        Player ada = rig.JoinByRelay(0.2);
        static string Text(int n) => $"n{n}".PadRight(n % 100 == 0 ? 60_000 : n % 7 * 50, 'x');
        for (int n = 1; n <= 600; n++)
        {
            Equal(ada.Say(Text(n)), (ulong)n);
            if (n % 150 == 75)
            {
                rig.Call("/ports");
            }
            ada.Client.Poll();
            ada.Until(() => n - ada.Echoes.Count < 40);
        }
        Equal(ada.RoundTrip(), 601);
        That(ada.Echoes.SkipLast(1).SequenceEqual(Enumerable.Range(1, 600).Select(n => $"{n} {Text(n)}")));
        That(int.Parse(rig.Call("/dropped")) > 50 && ada.Refusals.Count == 0);
    }

    private void NothingIsLostInAnOutageOrAChangeOfNetwork()
    {
        Player ada = rig.JoinByRelay(0);
        ada.Say("a");
        ada.Client.Flush();
        rig.Call("/down");
        ada.Say("b");
        ada.HurryUntil(() => ada.Client.State == ClientState.Resuming);
        ada.Say("c");
        rig.Call("/up");
        ada.Until(() => ada.Echoes.Count == 3 && ada.Log.Contains("refreshed yard"));

        ada.Say("d");
        ada.Client.Flush();
        ada.Client.NetworkChanged();
        ada.Say("e");
        Equal(ada.RoundTrip(), 6);
        Equal(string.Join(", ", ada.Echoes.SkipLast(1)), "1 a, 2 b, 3 c, 4 d, 5 e");
        That(ada.Client.Stats.Resumes >= 2 && ada.Client.State == ClientState.Playing && ada.Log.Count(line => line.StartsWith("joined")) == 1);
    }

    private void MoreThanTheServersBacklogFlowsToAClientThatKeepsUp()
    {
        Player ada = rig.Join();
        for (int n = 1; n <= 40; n++)
        {
            ada.Say(new string('x', 65_000));
            ada.Until(() => n - ada.Echoes.Count < 4);
        }
        Equal(ada.RoundTrip(), 41);
    }

    private void AnIdleClientStaysOnItsLink()
    {
        Player ada = rig.Join();
        double until = ada.Client.World.Tick + 7 * ada.Client.World.Place!.TickRate;
        ada.Until(() => ada.Client.World.Tick > until);
        Equal((ada.RoundTrip(), ada.Client.Stats.Resumes), (1, 0L));
    }

    private void AGameThatStopsPollingForALongLoadCarriesOn()
    {
        Player ada = rig.Join();
        ada.Say("before");
        ada.Client.Flush();
        Thread.Sleep(9000); // the load: more than three heartbeats by the server's clock too
        Equal(ada.RoundTrip(), 2);
        ada.Until(() => ada.Self["echoes"].Int == 2);
    }

    private void JunkCutAndReplayedDatagramsAreDropped()
    {
        using var near = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
        using var far = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
        ClientOptions options = rig.Options();
        options.Via = server =>
        {
            far.Connect(IPEndPoint.Parse(server));
            return near.Client.LocalEndPoint!.ToString()!;
        };
        var ada = new Player(options);
        var random = new Random(3);
        IPEndPoint? client = null, server = null;
        int bad = 0;
        void Forward()
        {
            while (near.Available > 0)
            {
                far.Send(near.Receive(ref client));
            }
            while (far.Available > 0)
            {
                byte[] genuine = far.Receive(ref server), changed = [.. genuine];
                changed[random.Next(9, changed.Length)] ^= 1;
                byte[][] all = [random.Bytes(random.Next(1, 1200)), genuine[..random.Next(1, genuine.Length)], changed, genuine, genuine];
                Array.ForEach(all, datagram => near.Send(datagram, client));
                bad += all.Length - 1;
            }
        }
        for (int n = 1; n <= 10; n++)
        {
            ada.Say("a");
            ada.Until(() =>
            {
                Forward();
                return ada.Echoes.Count == n;
            });
        }
        ada.Until(() => ada.Client.Stats.Dropped == bad);
        That(ada.Echoes.SequenceEqual(Enumerable.Range(1, 10).Select(n => $"{n} a")));
    }
}
