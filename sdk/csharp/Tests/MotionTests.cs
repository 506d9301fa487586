using Hotbay.Motion;
using Hotbay.Wire;
using static Hotbay.Tests.Check;

namespace Hotbay.Tests;

/// <summary>The rules of docs/motion.md, on a clock that the tests step. Their scene has a tick every 50 ms.</summary>
internal sealed class MotionTests(string protocolPage)
{
    private const double TripMs = 100;

    public Action[] All =>
    [
        WalksMatchTheMotionVectors,
        ThePlayerMovesInTheFrameOfTheInputAndStopsAtAClosedDoor,
        ARefusedOrIgnoredInputIsTakenBackWithoutASnap,
        ACorrectionIsBlendedAndATeleportIsNot,
        TheDelayFollowsJitterAndAMomentTellsWhatWasDrawn,
    ];

    public static GameMap MapOf(string[] rows)
    {
        string cells = string.Concat(rows);
        byte[] blocked = new byte[cells.Length / 8 + 1];
        for (int i = 0; i < cells.Length; i++)
        {
            blocked[i / 8] |= (byte)(cells[i] == '#' ? 1 << (i % 8) : 0);
        }
        return new GameMap(new() { ["width"] = rows[0].Length, ["height"] = rows.Length, ["blocked"] = Convert.ToBase64String(blocked) });
    }

    public static Input InputOf(JsonTree v) => new()
    {
        Kind = Enum.Parse<InputKind>(v["kind"].AsText(), ignoreCase: true),
        Due = v["due"].AsUInt64(),
        Heading = (byte)v["heading"].AsInt64(),
        To = new Point(v["to"]["x"].AsDouble(), v["to"]["y"].AsDouble()),
        Height = v["height"].AsDouble(),
        Dash = new Dash(v["angle"].AsDouble(), v["distance"].AsDouble(), v["speed"].AsDouble()),
    };

    private void WalksMatchTheMotionVectors()
    {
        JsonTree vectors = JsonTree.Parse(File.ReadAllText(Path.Combine(Path.GetDirectoryName(protocolPage)!, "motion-vectors.json")));
        var walls = new Walls { Map = MapOf([.. vectors["map"].Items.Select(row => row.AsText())]) };
        That(vectors["walks"].Items.Count > 0);
        static Point PointOf(JsonTree p) => new(p["x"].AsDouble(), p["y"].AsDouble());
        foreach (JsonTree walk in vectors["walks"].Items)
        {
            var start = new Walker(new Course(), new Own { At = PointOf(walk), Speed = walk["speed"].AsDouble() });
            List<Input> inputs = [.. walk["inputs"].Items.Select(InputOf)];
            foreach (JsonTree want in walk["positions"].Items)
            {
                Walker got = start.Ahead(walls, inputs, want["tick"].AsDouble(), (int)walk["tick_rate"].AsInt64());
                bool right = (got.At - PointOf(want)).Length <= 1e-6 && got.Moving == want["moving"].AsBool();
                That(right, $"{walk["name"]} gives {want} (it gives {got.At.X} {got.At.Y})");
            }
        }
    }

    private void ThePlayerMovesInTheFrameOfTheInputAndStopsAtAClosedDoor()
    {
        World world = Standing();
        world.Apply([0, 0, 2, 3, 4, 1, 1], 0); // blocks (4, 1)
        Equal(world.Describe(new Input { Kind = InputKind.Steer, Number = 1 }, 10)!.Value.Due, 3UL);
        That(world.Self!.Pose is { Moving: true, X: 1.5f });
        That(DrawnX(world, 26) > 1.55);
        Near(DrawnX(world, 700), 3.875);
    }

    private void ARefusedOrIgnoredInputIsTakenBackWithoutASnap()
    {
        foreach (double endMs in new[] { 200, 2 * TripMs + 500 })
        {
            World world = Standing();
            world.Describe(new Input { Kind = InputKind.Steer, Number = 1 }, 0);
            if (endMs == 200)
            {
                world.Refuse(1, endMs);
            }
            Near(DrawnX(world, endMs), 1.5 + 5 * endMs / 1000);
            Near(DrawnX(world, endMs + 100), 1.5 + 5 * endMs / 1000 / Math.E);
            Near(DrawnX(world, endMs + 2000), 1.5);
        }
    }

    private void ACorrectionIsBlendedAndATeleportIsNot()
    {
        World world = Standing();
        world.Apply([1, .. Stands(2.5, flags: 0)], 50);
        Near(DrawnX(world, 50), 1.5);
        Near(DrawnX(world, 150), 2.5 - 1 / Math.E);
        world.Apply([4, .. Stands(7.5, flags: 8)], 200);
        Near(DrawnX(world, 200), 7.5);
    }

    private void TheDelayFollowsJitterAndAMomentTellsWhatWasDrawn()
    {
        double DelayMs(int jitterMs)
        {
            World world = Standing();
            for (byte tick = 1; tick <= 120; tick++)
            {
                world.Apply([tick], 50 * tick + tick % 2 * jitterMs);
            }
            DrawnX(world, 6010);
            double behindMs = 50 * (world.Tick - world.Describe(default, 6060)!.Value.Seen);
            That(Math.Abs(behindMs - world.Delay.TotalMilliseconds) < 3);
            return world.Delay.TotalMilliseconds;
        }
        That(DelayMs(0) == 0 && DelayMs(10) is > 10 and < 20 && DelayMs(40) is > 40 and < 80);
    }

    private static double DrawnX(World world, double nowMs)
    {
        world.Advance(nowMs);
        return world.Self!.Pose.X;
    }

    /// <summary>A world at tick 0 and time 0, whose player stands at (1.5, 1.5) and walks 5 cells a second.</summary>
    private static World Standing()
    {
        var world = new World(new(), predicts: true);
        byte[] reset = [0, 0, 8, 1, (byte)'s', 1, (byte)'m', 20, 10, 3, 0], enter = [0, 1, 6, 7, 1, 9, 0, 0, 0];
        world.Apply([0, .. reset, .. enter, .. Stands(1.5, flags: 8)], 0);
        world.SetMap(MapOf(["..........", "..........", ".........."]), 0);
        world.SetRoundTrip(TripMs, first: true, 0);
        return world;
    }

    /// <summary>A stand record and an own record.</summary>
    private static byte[] Stands(double x, byte flags) =>
        [2, (byte)(16 * x), 0, 24, 0, 0, 0, 3, 21, .. BitConverter.GetBytes(x), .. BitConverter.GetBytes(1.5), 0, flags, 0x80, 10, 0];
}
