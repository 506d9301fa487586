using System.Buffers.Text;
using static Hotbay.Tests.Check;

namespace Hotbay.Tests;

internal sealed class PlayTests(Rig rig)
{
    public Action[] All =>
    [
        WhatIsSentBeforeTheLoginAndBeforeCloseIsAnswered,
        AMoveIsAnsweredByItsNumberAndEndsWhereItWasAimed,
        TypedMessagesAreDecodedAndABadOneIsReported,
        AHandlerThatThrowsLosesNoOtherEvent,
        ItHoldsTheSameWorldAsAGoClient,
        ASteadyFrameMakesNoGarbage,
    ];

    private void WhatIsSentBeforeTheLoginAndBeforeCloseIsAnswered()
    {
        ClientOptions options = rig.Options();
        options.Url = options.Url.Replace("127.0.0.1", "localhost");
        options.Via = address => address.Replace("127.0.0.1", "localhost");
        var ada = new Player(options);
        Equal(ada.Say("early"), 1UL);
        ada.Joined();
        Equal((ada.Self.PlayerId, ada.Self.Name, ada.Self.Kind), (ada.Client.PlayerId, ada.Client.PlayerName, EntityKind.Player));
        ulong unknown = ada.Client.Send(5999);
        ada.Say("late");
        ada.Client.Close();
        Throws<InvalidOperationException>(() => ada.Say("too late"));
        Equal(ada.Ends(), null);
        Equal(string.Join(", ", ada.Echoes), "1 early, 2 late");
        Equal(ada.Refusals.Select(r => (r.Number, r.Id, r.Code)).Single(), (unknown, (ushort)5999, RefusalCode.Unknown));
    }

    private void AMoveIsAnsweredByItsNumberAndEndsWhereItWasAimed()
    {
        Player ada = rig.Join();
        GameMap map = ada.Client.LoadMapAsync(ada.Client.World.Place!.Map).GetAwaiter().GetResult();
        Equal((map.Width, map.Height, map.IsBlocked(5, 3), map.IsBlocked(3, 5), map.IsBlocked(-1, 0)), (12, 10, true, false, true));
        Throws<HotbayException>(() => ada.Client.LoadMapAsync("no such").GetAwaiter().GetResult());

        ulong obeyed = 0, number = ada.Client.Move(7.5, 0.5);
        ada.Client.EntityMoved += (_, request) => obeyed = Math.Max(obeyed, request);
        ada.Until(() => obeyed == number && !ada.Self.Pose.Moving);
        Equal((ada.Self.Pose.X, ada.Self.Pose.Y), (7.5f, 0.5f));
        ada.Client.Steer(Math.PI);
        ada.Until(() => ada.Self.Pose is { X: < 2, Moving: false });
        Near(ada.Self.Pose.Facing, Math.PI);
    }

    private void TypedMessagesAreDecodedAndABadOneIsReported()
    {
        var ask = Outgoing<string>.Json(Rig.Echo, text => new JsonTree { ["text"] = text });
        var answer = new Incoming<string>(Rig.Echoed, payload => JsonTree.Parse(payload[2..])["text"].AsText());
        Player ada = rig.Join();
        var got = new List<string>();
        IDisposable route = ada.Client.On(answer, got.Add);
        ada.Client.BadPayload += (id, e) => got.Add($"{id} {e.GetType().Name}");
        ada.Client.Send(ask, "\"Zoë\"\n");
        ada.RoundTrip();
        route.Dispose();
        ada.RoundTrip();
        Equal(string.Join('|', got), "\"Zoë\"\n|5001 FormatException");
    }

    private void AHandlerThatThrowsLosesNoOtherEvent()
    {
        Player ada = rig.Join();
        int thrown = 0;
        ada.Client.MessageReceived += (_, _) => throw new FormatException("the game's own");
        "abc".ToList().ForEach(letter => ada.Say(letter.ToString()));
        for (; thrown < 3; thrown++)
        {
            Throws<FormatException>(() => ada.Until(() => false));
        }
        Equal((string.Join(", ", ada.Echoes), ada.Client.State), ("1 a, 2 b, 3 c", ClientState.Playing));
    }

    private void ItHoldsTheSameWorldAsAGoClient()
    {
        Player ada = rig.JoinByRelay(0.2);
        var byEvents = new HashSet<Entity>(ada.Client.World.Entities);
        ada.Client.EntityEntered += entity => That(byEvents.Add(entity) && entity.Attributes.Count > 0);
        ada.Client.EntityLeft += entity => That(byEvents.Remove(entity));
        ada.Client.Send(Rig.Populate);
        int moving = 0;
        for (int round = 0; round < 10; round++)
        {
            ada.Client.Send(Rig.Stir);
            ada.Client.Move(1.5 + round, round % 2 == 0 ? 8.5 : 0.5);
            ada.RoundTrip();

            // Each client may be a frame ahead of the other, but then they must agree.
            string ours = "", theirs = "";
            try
            {
                ada.Until(() =>
                {
                    double tick = Math.Floor(ada.Client.World.Tick) + 0.25;
                    theirs = rig.Call(FormattableString.Invariant($"/world?tick={tick}"));
                    ours = string.Concat(ada.Client.World.Entities.OrderBy(entity => entity.Id).Select(entity => Describe(entity, tick)));
                    return ours == theirs;
                });
            }
            catch (CheckFailed e)
            {
                throw new CheckFailed($"{e.Message}\nC#:\n{ours}Go:\n{theirs}");
            }
            moving += ada.Client.World.Entities.Count(entity => entity.Pose.Moving);
        }
        That(moving > 20 && byEvents.Count(entity => entity.Type == "sheep") >= 8 && byEvents.SetEquals(ada.Client.World.Entities));
        Equal(ada.Client.World.ChangedCell(11, 9), true);
    }

    private void ASteadyFrameMakesNoGarbage()
    {
        var ask = new Outgoing<int>(Rig.Echo, (n, output) => output.Advance(Utf8Formatter.TryFormat(n, output.GetSpan(16), out int size) ? size : 0));
        var answer = new Incoming<int>(Rig.Echoed, payload => payload.Length);
        Player ada = rig.Join();
        ada.StopNoting();
        HotbayClient client = ada.Client;
        int sent = 0, answered = 0, moved = 0, changed = 0;
        float sum = 0;
        client.On(answer, _ => answered++);
        client.EntityMoved += (_, _) => moved++;
        client.AttributeChanged += (_, _) => changed++;

        long Play(int rounds)
        {
            long garbage = 0;
            (moved, changed, rounds) = (0, 0, answered + rounds);
            for (long deadline = Environment.TickCount64 + 90_000; answered < rounds && Environment.TickCount64 < deadline; Thread.Sleep(2))
            {
                long before = GC.GetAllocatedBytesForCurrentThread();
                if (sent == answered)
                {
                    client.Send(ask, sent++);
                    _ = sent % 2 == 0 ? client.Steer(sent) : client.Move(1.5 + sent % 9, 8.5);
                }
                client.Poll();
                foreach (Entity entity in client.World.Entities)
                {
                    sum += entity.Pose.X + entity["echoes"].Int;
                }
                garbage += GC.GetAllocatedBytesForCurrentThread() - before;
            }
            That(answered == rounds && moved > 0 && changed > 0 && sum > 0);
            return garbage;
        }

        Play(20);
        Equal(Play(60), 0);
    }

    // As describe in engine/csharp_test.go. A player's attributes are left out but for one, since only their owner is told some.
    private static string Describe(Entity e, double tick)
    {
        static double Rounded(double value) => Math.Floor(value * 100 + 0.4321);
        EntityPose pose = e.PoseAt(tick);
        IEnumerable<string> attributes = e.Attributes.Select(a => $"{a.Key}={a.Value}")
            .Concat(e.Maps.SelectMany(map => map.Value.Select(entry => $"{map.Key}/{entry.Key}={entry.Value}")))
            .Where(text => e.Kind != EntityKind.Player || text.StartsWith("echoes=")).Order(StringComparer.Ordinal);
        return $"{e.Id} {(int)e.Kind} {e.PlayerId} {e.Name} {e.Type} at {Rounded(pose.X)} {Rounded(pose.Y)} facing {Rounded(Math.Cos(pose.Facing))} " +
            $"{Rounded(Math.Sin(pose.Facing))} speed {Rounded(e.Speed)} mode {e.Mode} {(pose.Moving ? "true" : "false")} {string.Join(' ', attributes)}\n";
    }
}
