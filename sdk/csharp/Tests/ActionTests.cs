using System.Text;
using static Hotbay.Tests.Check;

namespace Hotbay.Tests;

internal sealed class ActionTests(Rig rig)
{
    private static readonly Outgoing<string> Echo = new(Rig.Echo, (text, output) => Encoding.UTF8.GetBytes(text, output));
    private static readonly Incoming<string> Echoed = new(Rig.Echoed, payload => Encoding.UTF8.GetString(payload));
    private static readonly TimeSpan Forever = Timeout.InfiniteTimeSpan;

    public Action[] All =>
    [
        EachRequestInFlightGetsItsOwnAnswerOrRefusal,
        ARequestOutlivesAnOutageUnlessItIsGivenUp,
        LatestMessagesGoBothWaysAndNeverBackwards,
        SteeringAndADashArePredictedAsTheServerThenMoves,
    ];

    private void EachRequestInFlightGetsItsOwnAnswerOrRefusal()
    {
        Player ada = rig.JoinByRelay(0.2);
        Task<Answer> vetoed = ada.Client.RequestAsync(Rig.Veto, "[code 7] too dear"u8, Forever), silent = ada.Client.RequestAsync(Rig.Warp, timeout: Forever);
        Task<string>[] echoes = [.. Enumerable.Range(1, 30).Select(n => ada.Client.RequestAsync(Echo, $"n{n}", Echoed, Forever))];
        That(echoes.Select(ada.Await).SequenceEqual(Enumerable.Range(1, 30).Select(n => $"{n} n{n}")));
        Equal(ada.Await(silent).Id, 0);
        Throws<RefusedException>(() => ada.Await(vetoed));
        That(vetoed.Exception!.InnerException is RefusedException { Refusal: { Code: RefusalCode.ByModule, GameCode: 7, Reason: "too dear" } });
        Equal((ada.Echoes.Count, ada.Refusals.Count), (0, 0));
        string[] plain = ["[code ] a", "[code -1] a", "[code 2147483648] a", "[code 7]", "a [code 7] b"];
        That(plain.All(reason => new Refusal(1, Rig.Veto, RefusalCode.ByModule, reason) is { GameCode: 0 } r && r.Reason == reason));
    }

    private void ARequestOutlivesAnOutageUnlessItIsGivenUp()
    {
        Player ada = rig.JoinByRelay(0);
        rig.Call("/down");
        using var source = new CancellationTokenSource();
        Task<string> late = ada.Client.RequestAsync(Echo, "late", Echoed, TimeSpan.FromMilliseconds(50));
        Task<string> cancelled = ada.Client.RequestAsync(Echo, "cancelled", Echoed, Forever, source.Token);
        Task<string> patient = ada.Client.RequestAsync(Echo, "patient", Echoed, Forever);
        source.Cancel();
        Throws<OperationCanceledException>(() => ada.Await(cancelled));
        Throws<TimeoutException>(() => ada.Await(late));
        ada.HurryUntil(() => ada.Client.State == ClientState.Resuming);
        rig.Call("/up");
        Equal(ada.Await(patient), "3 patient");
        Equal(string.Join(", ", ada.Echoes), "1 late, 2 cancelled");

        Task<string> open = ada.Client.RequestAsync(Echo, "open", Echoed);
        ada.Client.Dispose();
        That(open.Exception?.InnerException is UnansweredException);
    }

    private void LatestMessagesGoBothWaysAndNeverBackwards()
    {
        Player ada = rig.JoinByRelay(0.2), bob = rig.JoinByRelay(0.2);
        var aims = new List<(ulong Entity, int Number)>();
        bob.Client.OnLatest(new Incoming<int>(Rig.Aim, payload => BitConverter.ToInt32(payload)), (entity, n) => aims.Add((entity, n)));
        int sent = 0;
        bob.Until(() =>
        {
            ada.Client.SendLatest(Rig.Aim, BitConverter.GetBytes(++sent));
            return aims.Count >= 30;
        });
        That(aims.All(aim => aim.Entity == ada.Self.Id) && aims.Zip(aims.Skip(1)).All(pair => pair.First.Number < pair.Second.Number));
        Equal(ada.Client.UnacknowledgedBytes, 0);
        Throws<ArgumentException>(() => ada.Client.SendLatest(Rig.Aim, new byte[HotbayClient.MaxLatestPayload + 1]));
    }

    private void SteeringAndADashArePredictedAsTheServerThenMoves()
    {
        Player ada = rig.JoinByRelay(0, delayMs: 40);
        HotbayClient client = ada.Client;
        JsonTree Where() => JsonTree.Parse(ada.Await(client.RequestAsync(Rig.Where, timeout: Forever)).Payload);
        void Rests(double x, double y)
        {
            ada.Until(() => ada.Self.Pose is { Moving: false } pose && Math.Abs(pose.X - x) + Math.Abs(pose.Y - y) < 1e-3);
            ada.Until(() => Where() is var told && Math.Abs(told["x"].AsDouble() - x) + Math.Abs(told["y"].AsDouble() - y) < 1e-3);
        }
        client.Send(Rig.Warp);
        ada.Until(() => client.World.Predicting && client.RoundTrip >= TimeSpan.FromMilliseconds(80));
        That((client.ServerTime - DateTimeOffset.UtcNow).Duration() <= client.RoundTrip + TimeSpan.FromSeconds(5));
        Rests(2.5, 3.5);

        // No poll comes between an input and the check after it, so only the prediction can have moved the player.
        client.Steer(0);
        That(ada.Self.Pose.Moving);
        Rests(4.875, 3.5);
        client.Move(2.5, 8.5);
        That(ada.Self.Pose.Moving);
        Rests(2.5, 8.5);
        client.SendDash(Rig.Dash, default, new Dash(0, 3, 18));
        That(ada.Self.Pose.Moving);
        Rests(5.5, 8.5);
        Near(Where()["seen_x"].AsDouble(), 5.5);

        // The handler vetoes this dash, so the player is drawn back.
        client.SendDash(Rig.Veto, default, new Dash(0, 3, 18));
        That(ada.Self.Pose.Moving);
        ada.Until(() => ada.Refusals.Count == 1);
        Rests(5.5, 8.5);
    }
}
