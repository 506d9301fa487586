using Hotbay.Motion;
using Hotbay.Wire;
using static Hotbay.Tests.Check;

namespace Hotbay.Tests;

internal sealed class MeshTests(string protocolPage)
{
    private readonly JsonTree _vectors = JsonTree.Parse(File.ReadAllText(Path.Combine(Path.GetDirectoryName(protocolPage)!, "mesh-vectors.json")));

    public Action[] All => [WalksOnAMeshMatchTheVectors, AMoveAndAViewOnAMeshMatchTheVectors];

    private static Point PointOf(JsonTree p) => new(p["x"].AsDouble(), p["y"].AsDouble());

    private void WalksOnAMeshMatchTheVectors()
    {
        That(_vectors["walks"].Items.Count > 0);
        foreach (JsonTree walk in _vectors["walks"].Items)
        {
            var walls = new Walls { Map = new GameMap(_vectors["map"]) };
            foreach (JsonTree polygon in walk["blocked"].Items)
            {
                walls.Change((int)polygon.AsInt64(), 0, true);
            }
            var start = new Walker(new Course(), new Own { At = PointOf(walk), Height = walk["height"].AsDouble(), Speed = walk["speed"].AsDouble() });
            List<Input> inputs = [.. walk["inputs"].Items.Select(MotionTests.InputOf)];
            foreach (JsonTree want in walk["positions"].Items)
            {
                Walker got = start.Ahead(walls, inputs, want["tick"].AsDouble(), (int)walk["tick_rate"].AsInt64());
                bool near = (got.At - PointOf(want)).Length <= 1e-6 && Math.Abs(got.Height - want["height"].AsDouble()) <= 1e-6;
                That(near && got.Moving == want["moving"].AsBool(), $"{walk["name"]} gives {want} (it gives {got.At.X} {got.At.Y} {got.Height})");
            }
        }
    }

    private void AMoveAndAViewOnAMeshMatchTheVectors()
    {
        JsonTree move = _vectors["move"];
        var frame = new ByteQueue();
        Frames.MoveTo(frame, move["x"].AsDouble(), move["y"].AsDouble(), move["height"].AsDouble());
        Equal(Hex(frame.Span), move["hex"].AsText());

        var world = new World(new(), predicts: true);
        world.Apply(_vectors["view"]["hex"].Bytes(), 0);
        That(world.Place!.IsMesh);
        foreach (JsonTree want in _vectors["view"]["poses"].Items)
        {
            EntityPose got = world.Find(want["entity"].AsUInt64())!.PoseAt(want["tick"].AsDouble());
            That((new Point(got.X, got.Y) - PointOf(want)).Length < 2e-3, want.ToString());
            Near(got.Height, want["height"].AsDouble());
            Equal((got.Link, got.Moving), ((int)want["link"].AsInt64(), want["moving"].AsBool()));
        }
        var map = new GameMap(_vectors["map"]);
        world.SetMap(map, 0);
        world.Advance(600);
        Equal(map.Links[world.Self!.Pose.Link - 1].Name, "Leap");
    }
}
