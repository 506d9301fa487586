using Hotbay.Net;
using Hotbay.Wire;
using static Hotbay.Tests.Check;

namespace Hotbay.Tests;

internal static class KcpTests
{
    public static Action[] All =>
    [
        AStreamSurvivesLossRepeatsReorderingAndAWrappingClock,
        ALostPushIsSentAgainWhenALaterOneIsAcknowledged,
        AShutWindowIsAskedAbout,
        MangledSegmentsNeverThrow,
        WhatIsHurriedGetsThroughLostDatagramsWithoutAResend,
        AnOvertakenLatestMessageIsDropped,
    ];

    private static void AStreamSurvivesLossRepeatsReorderingAndAWrappingClock()
    {
        var random = new Random(1);
        var wire = new PriorityQueue<(int To, byte[] Body), int>();
        int ms = 0;
        Kcp End(int peer) => NewKcp(body =>
        {
            for (int copies = random.Next(10) switch { < 3 => 0, 9 => 2, _ => 1 }; copies > 0; copies--)
            {
                wire.Enqueue((peer, body.ToArray()), ms + random.Next(20, 80));
            }
        });
        Kcp[] ends = [End(1), End(0)];
        byte[] stream = random.Bytes(1 << 20);
        Array.ForEach(ends, end => end.Unsent.Bytes(stream));
        for (; ends.Any(end => end.Arrived.Count < stream.Length); ms += 10)
        {
            That(ms < 120_000);
            uint now = uint.MaxValue - 1000 + (uint)ms;
            while (wire.TryPeek(out var packet, out int due) && due <= ms)
            {
                That(ends[packet.To].Input(wire.Dequeue().Body, now));
            }
            Array.ForEach(ends, end => end.Flush(now));
        }
        That(ends.All(end => end.Arrived.Span.SequenceEqual(stream)));
    }

    private static void ALostPushIsSentAgainWhenALaterOneIsAcknowledged()
    {
        var sent = new List<byte[]>();
        Kcp sender = NewKcp(body => sent.Add(body.ToArray())), receiver = NewKcp(body => sender.Input(body, 10));
        sender.Unsent.Bytes(new byte[2 * Kcp.MaxPiece]);
        sender.Flush(0);
        receiver.Input(sent[1], 5);
        receiver.Flush(5);
        sender.Flush(10);
        sender.Flush(20);
        Equal(string.Join(' ', sent.Select(body => BitConverter.ToUInt32(body, 12))), "0 1 0");
    }

    private static void WhatIsHurriedGetsThroughLostDatagramsWithoutAResend()
    {
        var sent = new List<byte[]>();
        Kcp sender = NewKcp(body => sent.Add(body.ToArray())), receiver = NewKcp(_ => { });
        sender.Unsent.U8(1);
        sender.Flush(0);
        sender.Unsent.U8(2);
        sender.Hurry();
        for (uint now = 1; now < 100; now++)
        {
            sender.Flush(now);
        }
        Equal(sent.Count, 4);
        receiver.Input(sent[2], 50);
        Equal(Hex(receiver.Arrived.Span), "0102");
    }

    private static void AnOvertakenLatestMessageIsDropped()
    {
        var inbox = new LatestInbox();
        bool Takes(uint counter, ulong entity, ushort id)
        {
            var datagram = new ByteQueue();
            Frames.Latest(datagram, entity, id, [7]);
            inbox.Input(datagram.Span, counter);
            return Frames.TryRead(inbox.Arrived, out _, out _);
        }
        That(Takes(5, 1, 300) && !Takes(4, 1, 300) && Takes(4, 2, 300) && Takes(3, 1, 301) && Takes(6, 1, 300));
        That(Enumerable.Range(10, 5000).All(n => Takes((uint)n, (ulong)n, 300)) && !Takes(5, 1, 300));
    }

    private static void AShutWindowIsAskedAbout()
    {
        var commands = new List<byte>();
        Kcp kcp = NewKcp(body => commands.Add(body[4]));
        byte[] Tell(byte window) => [1, 0, 0, 0, 84, 0, window, .. new byte[17]];
        kcp.Input(Tell(0), 0);
        kcp.Unsent.U8(7);
        kcp.Flush(1000);
        kcp.Input(Tell(1), 1010);
        kcp.Flush(1010);
        Equal(string.Join(' ', commands), "83 81");
    }

    private static void MangledSegmentsNeverThrow()
    {
        var seeds = new List<byte[]>();
        Kcp source = NewKcp(body => seeds.Add(body.ToArray())), kcp = NewKcp(_ => { });
        for (uint i = 0; i < 8; i++)
        {
            source.Unsent.U16(7);
            source.Flush(i);
            source.Input(seeds[^1], i);
        }
        uint now = 0;
        ParserTests.Fuzz([.. seeds], body =>
        {
            kcp.Unsent.U8(1);
            bool taken = kcp.Input(body, ++now);
            kcp.Flush(now);
            _ = taken ? 0 : throw new FormatException();
        });
    }

    private static Kcp NewKcp(KcpOutput output)
    {
        var kcp = new Kcp(output);
        kcp.Reset(1);
        return kcp;
    }
}
