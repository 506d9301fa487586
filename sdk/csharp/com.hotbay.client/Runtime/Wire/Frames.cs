using System;

namespace Hotbay.Wire
{
    internal enum FrameType : byte
    {
        Ack = 1,
        Ping = 2,
        Close = 3,
        Pong = 4,
        Moment = 5,
        View = 16,
        Latest = 17,
        Message = 32,
        Refused = 33,
        Move = 34,
        Steer = 35,
        Stop = 36,
        Status = 37,
        Handover = 38,
        Request = 39,
        Answer = 40,
        MoveTo = 41,
    }

    internal enum CloseCode : byte
    {
        Bye = 1,
        Timeout,
        Replaced,
        Backlog,
        Kicked,
        Shutdown,
        Protocol,
        Refused,
        Handover,
        Return,
        Banned,
        Rejoin,
    }

    /// <summary>The body of a close frame or a closed datagram.</summary>
    internal sealed class Ending
    {
        public Ending(CloseCode code, ulong received, string reason) => (Code, Received, Reason) = (code, received, reason);

        public CloseCode Code { get; }
        public ulong Received { get; }
        public string Reason { get; }

        /// <summary>The server has told it, so frames after <see cref="Received"/> had no effect.</summary>
        public bool Told { get; private set; }

        public static Ending Read(ReadOnlySpan<byte> body)
        {
            var reader = new Reader(body);
            return new Ending((CloseCode)reader.U8(), reader.Uvarint(), reader.RestAsText()) { Told = true };
        }
    }

    /// <summary>The body of the server's pong.</summary>
    internal struct Pong
    {
        public double StampMs, HeldMs, TimeMs;

        public static Pong Read(ReadOnlySpan<byte> body)
        {
            var reader = new Reader(body);
            return new Pong { StampMs = reader.Uvarint() / 1e3, HeldMs = reader.Uvarint() / 1e3, TimeMs = reader.Uvarint() / 1e3 };
        }
    }

    /// <summary>The tick at which a frame is due, the tick at which others were drawn, and where the player was.</summary>
    internal struct Moment
    {
        public ulong Due;
        public double Seen;
        public float X, Y;
    }

    /// <summary>A frame is <c>uvarint size | u8 type | body</c>.</summary>
    internal static class Frames
    {
        public const int MaxServerFrame = 16 << 20;
        public const double UnitsPerCell = 16;

        /// <summary>On a mesh, places are told in so many steps to a unit, and lie within so far of zero.</summary>
        public const double PlaceSteps = 32, MaxCoordinate = 1 << 21;
        public const double RadiansPerHeading = Math.PI / 128;

        public static bool IsNumbered(FrameType type) => (byte)type >= 32;

        /// <summary>Takes a whole frame off the stream, if there is one. The body is valid until the stream is written to.</summary>
        public static bool TryRead(ByteQueue stream, out FrameType type, out ReadOnlySpan<byte> body)
        {
            type = default;
            body = default;
            var reader = new Reader(stream.Span);
            if (!reader.TryUvarint(out ulong size))
            {
                return false;
            }
            if (size < 1 || size > MaxServerFrame)
            {
                throw new FormatException("a frame is empty or over 16 MiB");
            }
            if (reader.Rest.Length < (int)size)
            {
                return false;
            }
            type = (FrameType)reader.U8();
            body = reader.Take((int)size - 1);
            stream.Consume(stream.Count - reader.Rest.Length);
            return true;
        }

        public static void Ack(ByteQueue to, ulong received)
        {
            Head(to, FrameType.Ack, SizeOf(received));
            to.Uvarint(received);
        }

        public static void Ping(ByteQueue to, double nowMs)
        {
            ulong stamp = (ulong)(nowMs * 1e3);
            Head(to, FrameType.Ping, SizeOf(stamp));
            to.Uvarint(stamp);
        }

        public static void Pong(ByteQueue to) => Head(to, FrameType.Pong, 0);

        public static void Moment(ByteQueue to, Moment moment)
        {
            ulong seen = (ulong)Math.Round(Math.Max(moment.Seen, 0) * 256);
            Head(to, FrameType.Moment, SizeOf(moment.Due) + SizeOf(seen) + 8);
            to.Uvarint(moment.Due);
            to.Uvarint(seen);
            to.F32(moment.X);
            to.F32(moment.Y);
        }

        public static void Latest(ByteQueue to, ulong entity, ushort id, ReadOnlySpan<byte> payload)
        {
            Head(to, FrameType.Latest, SizeOf(entity) + 2 + payload.Length);
            to.Uvarint(entity);
            to.U16(id);
            to.Bytes(payload);
        }

        public static void Bye(ByteQueue to)
        {
            Head(to, FrameType.Close, 2);
            to.U8((byte)CloseCode.Bye);
            to.Uvarint(0);
        }

        /// <summary>Writes a message or a request.</summary>
        public static void Message(ByteQueue to, FrameType type, ushort id, ReadOnlySpan<byte> payload)
        {
            Head(to, type, 2 + payload.Length);
            to.U16(id);
            to.Bytes(payload);
        }

        public static void Move(ByteQueue to, double x, double y)
        {
            Head(to, FrameType.Move, 4);
            to.U16(Units(x));
            to.U16(Units(y));
        }

        public static void MoveTo(ByteQueue to, double x, double y, double height)
        {
            static ulong Folded(double value)
            {
                long steps = (long)(RoundedOnMesh(Math.Clamp(value, -MaxCoordinate, MaxCoordinate)) * PlaceSteps);
                return (ulong)((steps << 1) ^ (steps >> 63));
            }
            Head(to, FrameType.MoveTo, SizeOf(Folded(x)) + SizeOf(Folded(y)) + SizeOf(Folded(height)));
            to.Uvarint(Folded(x));
            to.Uvarint(Folded(y));
            to.Uvarint(Folded(height));
        }

        public static double RoundedOnMesh(double value) => Math.Floor(value * PlaceSteps + 0.5) / PlaceSteps;

        public static void Steer(ByteQueue to, byte heading)
        {
            Head(to, FrameType.Steer, 1);
            to.U8(heading);
        }

        public static void Stop(ByteQueue to) => Head(to, FrameType.Stop, 0);

        public static byte Heading(double radians) => (byte)((int)Math.Round(radians % (2 * Math.PI) / RadiansPerHeading) & 0xff);

        public static ushort Units(double cells) => (ushort)Math.Clamp(Math.Floor(cells * UnitsPerCell + 0.5), 0, ushort.MaxValue);

        private static int SizeOf(ulong uvarint) => uvarint < 0x80 ? 1 : 1 + SizeOf(uvarint >> 7);

        private static void Head(ByteQueue to, FrameType type, int bodySize)
        {
            to.Uvarint((ulong)bodySize + 1);
            to.U8((byte)type);
        }
    }
}
