using Hotbay.Net;
using Hotbay.Wire;
using static Hotbay.Tests.Check;

namespace Hotbay.Tests;

/// <summary>The test vectors, read from the protocol's page.</summary>
internal sealed class VectorTests(string page)
{
    private readonly JsonTree _vectors = JsonTree.Parse(File.ReadAllText(page).Split("```json")[1].Split("```")[0]);

    public Action[] All =>
    [
        NumbersMatchTheVectors,
        TheHelloMatchesTheVector,
        DatagramsMatchTheVectorsAndNoChangedOrCutOneOpens,
        AReplayedDatagramIsDropped,
        FramesMatchTheVectors,
        BadFramesAndViewsAreErrors,
        KcpYieldsTheVectorsStream,
        ViewsHoldTheVectorsRecords,
        ViewsGiveTheVectorsWorld,
        AMangledViewIsAppliedOrAFormatError,
    ];

    private void NumbersMatchTheVectors()
    {
        foreach (JsonTree v in Some(_vectors["uvarints"]))
        {
            Equal(Written(to => to.Uvarint(v["value"].AsUInt64())), v["hex"].AsText());
            Equal(new Reader(v["hex"].Bytes()).Uvarint(), v["value"].AsUInt64());
        }
        foreach (JsonTree v in Some(_vectors["varints"]))
        {
            Equal(new Reader(v["hex"].Bytes()).Varint(), v["value"].AsInt64());
        }
    }

    private void TheHelloMatchesTheVector()
    {
        JsonTree v = _vectors["hello"];
        byte[] hello = new byte[52];
        Datagrams.WriteHello(hello, (uint)v["link"].AsUInt64(), v["received"].AsUInt64(), v["token"].Bytes(), v["cookie"].Bytes());
        Equal(Hex(hello), v["hex"].AsText());
    }

    private void DatagramsMatchTheVectorsAndNoChangedOrCutOneOpens()
    {
        byte[] buffer = new byte[Datagrams.MaxSize];
        foreach (JsonTree v in Some(_vectors["datagrams"]))
        {
            bool fromClient = v["from"].AsText() == "client";
            using Datagrams sender = Side(fromClient, (uint)v["counter"].AsUInt64() - 1), receiver = Side(!fromClient);
            byte[] datagram = buffer[..sender.Seal((DatagramKind)v["kind"].AsInt64(), v["body"].Bytes(), buffer)];
            Equal(Hex(datagram), v["hex"].AsText());
            for (int bit = 0; bit < 8 * datagram.Length; bit++)
            {
                byte[] changed = [.. datagram];
                changed[bit / 8] ^= (byte)(1 << (bit % 8));
                That(!receiver.TryOpen(changed, buffer, out _, out _));
                That(!receiver.TryOpen(datagram.AsSpan(0, bit / 8), buffer, out _, out _));
            }
            That(receiver.TryOpen(datagram, buffer, out DatagramKind kind, out int size));
            Equal(((long)kind, Hex(buffer.AsSpan(0, size))), (v["kind"].AsInt64(), v["body"].AsText()));
        }
    }

    private void AReplayedDatagramIsDropped()
    {
        using Datagrams client = Side(true);
        foreach (JsonTree v in Some(_vectors["replay"]))
        {
            using Datagrams server = Side(false, (uint)v["counter"].AsUInt64() - 1);
            byte[] datagram = new byte[26];
            server.Seal(DatagramKind.Data, [1], datagram);
            Equal(client.TryOpen(datagram, new byte[1], out _, out _), v["taken"].AsBool(), v.ToString());
        }
    }

    private void FramesMatchTheVectors()
    {
        foreach (JsonTree v in Some(_vectors["frames"]))
        {
            var stream = new ByteQueue();
            foreach (byte b in v["hex"].Bytes())
            {
                That(!Frames.TryRead(stream, out _, out _));
                stream.U8(b);
            }
            That(Frames.TryRead(stream, out FrameType type, out ReadOnlySpan<byte> body));
            Equal(((long)type, stream.Count), (v["type"].AsInt64(), 0));
            Action<ByteQueue>? write = type switch
            {
                FrameType.Ack => to => Frames.Ack(to, v["received"].AsUInt64()),
                FrameType.Ping => to => Frames.Ping(to, v["stamp"].AsDouble() / 1000),
                FrameType.Moment => to => Frames.Moment(to, new Moment
                {
                    Due = v["due"].AsUInt64(),
                    Seen = v["seen"].AsDouble(),
                    X = (float)v["x"].AsDouble(),
                    Y = (float)v["y"].AsDouble(),
                }),
                FrameType.Latest => to => Frames.Latest(to, v["entity"].AsUInt64(), (ushort)v["id"].AsInt64(), v["payload"].Bytes()),
                FrameType.Message or FrameType.Request => to => Frames.Message(to, type, (ushort)v["id"].AsInt64(), v["payload"].Bytes()),
                FrameType.Move => to => Frames.Move(to, v["x"].AsDouble(), v["y"].AsDouble()),
                FrameType.Steer => to => Frames.Steer(to, Frames.Heading((v["heading"].AsDouble() - 512) * Frames.RadiansPerHeading)),
                FrameType.Stop => Frames.Stop,
                _ => null,
            };
            if (type == FrameType.Ping && v["stamp"].AsUInt64() == 0)
            {
                That(body.IsEmpty); // this client stamps every ping
            }
            else if (write != null)
            {
                Equal(Written(write), v["hex"].AsText());
            }
            else if (type == FrameType.Pong)
            {
                Pong p = Pong.Read(body);
                Equal((p.StampMs, p.HeldMs, p.TimeMs), (v["stamp"].AsDouble() / 1e3, v["held"].AsDouble() / 1e3, v["time"].AsDouble() / 1e3));
            }
            else if (type == FrameType.Answer)
            {
                var answer = new Reader(body);
                Holds(v, new() { ["number"] = answer.Uvarint(), ["id"] = (int)answer.U16(), ["payload"] = Hex(answer.Rest) });
            }
            else if (type == FrameType.Close)
            {
                Ending e = Ending.Read(body);
                Holds(v, new() { ["code"] = (int)e.Code, ["received"] = e.Received, ["reason"] = e.Reason });
            }
            else if (type == FrameType.Refused)
            {
                Refusal r = Refusal.Read(body);
                Holds(v, new() { ["number"] = r.Number, ["id"] = (int)r.Id, ["code"] = (int)r.Code, ["reason"] = r.Reason });
            }
            else
            {
                Equal(JsonTree.Parse(body).ToString(), v["json"].ToString());
            }
        }
    }

    private void BadFramesAndViewsAreErrors()
    {
        foreach (JsonTree v in Some(_vectors["bad_frames"]))
        {
            var stream = new ByteQueue();
            stream.Bytes(v.Bytes());
            Throws<FormatException>(() => Frames.TryRead(stream, out _, out _), v.ToString());
        }
        foreach (JsonTree v in Some(_vectors["bad_views"]))
        {
            Throws<FormatException>(() => new World(new(), false).Apply(v.Bytes(), 0), v.ToString());
        }
    }

    private void KcpYieldsTheVectorsStream()
    {
        JsonTree v = _vectors["kcp"];
        var kcp = new Kcp(_ => { });
        kcp.Reset((uint)v["conv"].AsUInt64());
        That(Some(v["bodies"]).All(body => kcp.Input(body.Bytes(), 0)));
        Equal(Hex(kcp.Arrived.Span), v["stream"].AsText());
    }

    private void ViewsHoldTheVectorsRecords()
    {
        foreach (JsonTree v in Some(_vectors["views"]))
        {
            var reader = new ViewReader(v["hex"].Bytes(), new TextCache());
            Equal(reader.Tick, v["tick"].AsUInt64());
            foreach (JsonTree want in Some(v["records"]))
            {
                That(reader.Next());
                JsonTree got = Fields(ref reader);
                (got["record"], got["slot"]) = (reader.Kind.ToString().ToLowerInvariant(), reader.Slot);
                Holds(got, want);
            }
            That(!reader.Next());
        }
    }

    private void ViewsGiveTheVectorsWorld()
    {
        var world = new World(new(), predicts: false);
        foreach (JsonTree v in Some(_vectors["views"]))
        {
            world.Apply(v["hex"].Bytes(), 50 * v["tick"].AsDouble());
            foreach (JsonTree want in v["world"].Items)
            {
                world.Advance(50 * want["at"].AsDouble());
                Near(world.Tick, want["at"].AsDouble());
                EntityPose pose = world.Find(want["entity"].AsUInt64())!.Pose;
                Near(pose.X, want["x"].AsDouble());
                Near(pose.Y, want["y"].AsDouble());
                Equal((Math.Round(pose.Facing / Frames.RadiansPerHeading), pose.Moving), (want["facing"].AsDouble(), want["moving"].AsBool()));
            }
        }
        Entity self = world.Entities.Single();
        Equal((self, self["gold"].Int, self["bag", "potion"].Kind), (world.Self!, -300L, AttributeKind.None));
        Equal((world.ChangedCell(130, 4), world.ChangedCell(4, 130)), (true, null));
    }

    private void AMangledViewIsAppliedOrAFormatError()
    {
        byte[][] seeds = [.. _vectors["views"].Items.Select(v => v["hex"].Bytes())];
        var notices = new Queue<Notice>();
        var world = new World(notices, predicts: true);
        ParserTests.Fuzz(seeds, frame =>
        {
            notices.Clear();
            world.Apply(frame, 0);
            world.SetMap(MotionTests.MapOf(["....", "...."]), 0);
            That(world.Entities.All(entity => float.IsFinite(entity.Pose.X)));
        });
    }

    private static JsonTree Fields(ref ViewReader r)
    {
        var points = new JsonTree[r.Kind == RecordKind.Path ? r.Points : 0];
        Waypoint point = r.Position;
        for (int i = 0; i < points.Length; i++)
        {
            point = r.NextPoint(point);
            points[i] = JsonTree.ArrayOf(point.X, point.Y);
        }
        (Place p, Identity id, AttributeValue value) = (r.Place!, r.Identity, r.Attribute.Value);
        return r.Kind switch
        {
            RecordKind.Reset => new()
            {
                ["scene"] = p.Scene,
                ["map"] = p.Map,
                ["map_version"] = p.MapVersion,
                ["tick_rate"] = p.TickRate,
                ["width"] = p.Width,
                ["height"] = p.Height,
                ["time_ms"] = p.UnixTimeMs,
            },
            RecordKind.Enter => new() { ["entity"] = id.Id, ["kind"] = (int)id.Kind, ["player"] = id.Player, ["name"] = id.Name, ["type"] = id.Type, ["realm"] = id.Realm },
            RecordKind.Cell => new() { ["x"] = r.Cell.X, ["y"] = r.Cell.Y, ["blocked"] = r.Cell.Blocked },
            RecordKind.Gait => new() { ["speed"] = r.Speed, ["mode"] = (int)r.Mode, ["keeps_facing"] = r.KeepsFacing, ["heading"] = (int)r.Heading },
            RecordKind.Body => new() { ["radius"] = r.Radius },
            RecordKind.Own => new()
            {
                ["x"] = r.Own.At.X,
                ["y"] = r.Own.At.Y,
                ["heading"] = (int)r.Own.Wanted,
                ["flags"] = (int)r.Own.Flags,
                ["speed"] = r.Own.Speed,
                ["number"] = r.Own.Taken,
                ["points"] = JsonTree.ArrayOf(JsonTree.ArrayOf(r.Own.End.X, r.Own.End.Y)),
            },
            RecordKind.Request => new() { ["number"] = r.Request },
            RecordKind.Attr => new() { ["name"] = r.Attribute.Name, ["key"] = r.Attribute.Key, ["kind"] = (int)value.Kind, ["value"] = AsJson(value) },
            _ => new() { ["x"] = r.Position.X, ["y"] = r.Position.Y, ["heading"] = (int)r.Heading, ["points"] = JsonTree.ArrayOf(points) },
        };
    }

    private static JsonTree AsJson(AttributeValue value) => value.Kind switch
    {
        AttributeKind.Int => (JsonTree)value.Int,
        AttributeKind.Float => (JsonTree)value.Float,
        AttributeKind.Bytes => (JsonTree)Hex(value.Bytes),
        _ => (JsonTree)value.Text,
    };

    private static void Holds(JsonTree whole, JsonTree part)
    {
        foreach ((string key, JsonTree value) in part.Members)
        {
            Equal(whole[key].ToString(), value.ToString(), $"{key} of {whole}");
        }
    }

    private static IReadOnlyList<JsonTree> Some(JsonTree array) => array.Items.Count > 0 ? array.Items : throw new CheckFailed("the page lacks these vectors");

    private static string Written(Action<ByteQueue> write)
    {
        var bytes = new ByteQueue();
        write(bytes);
        return Hex(bytes.Span);
    }

    private Datagrams Side(bool client, uint sent = 0) =>
        new((uint)_vectors["session"].AsUInt64(), _vectors[client ? "client_key" : "server_key"].Bytes(), _vectors[client ? "server_key" : "client_key"].Bytes(), sent);
}
