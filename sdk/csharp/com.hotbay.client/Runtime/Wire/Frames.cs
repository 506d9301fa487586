using System;

namespace Hotbay.Wire
{
    internal enum FrameType : byte
    {
        Ack = 1,
        Ping = 2,
        Close = 3,
        View = 16,
        Message = 32,
        Refused = 33,
        Move = 34,
        Steer = 35,
        Stop = 36,
        Status = 37,
        Handover = 38,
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
    }

    /// <summary>The body of a close frame or a closed datagram.</summary>
    internal sealed class Ending
    {
        public Ending(CloseCode code, ulong received, string reason) => (Code, Received, Reason) = (code, received, reason);

        public CloseCode Code { get; }
        public ulong Received { get; }
        public string Reason { get; }

        public static Ending Read(ReadOnlySpan<byte> body)
        {
            var reader = new Reader(body);
            return new Ending((CloseCode)reader.U8(), reader.Uvarint(), reader.RestAsText());
        }
    }

    /// <summary>A frame is <c>uvarint size | u8 type | body</c>.</summary>
    internal static class Frames
    {
        public const int MaxServerFrame = 16 << 20;
        public const double UnitsPerCell = 16;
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
            int size = 1;
            for (ulong rest = received >> 7; rest != 0; rest >>= 7)
            {
                size++;
            }
            Head(to, FrameType.Ack, size);
            to.Uvarint(received);
        }

        public static void Ping(ByteQueue to) => Head(to, FrameType.Ping, 0);

        public static void Bye(ByteQueue to)
        {
            Head(to, FrameType.Close, 2);
            to.U8((byte)CloseCode.Bye);
            to.Uvarint(0);
        }

        public static void Message(ByteQueue to, ushort id, ReadOnlySpan<byte> payload)
        {
            Head(to, FrameType.Message, 2 + payload.Length);
            to.U16(id);
            to.Bytes(payload);
        }

        public static void Move(ByteQueue to, double x, double y)
        {
            Head(to, FrameType.Move, 4);
            to.U16(Units(x));
            to.U16(Units(y));
        }

        public static void Steer(ByteQueue to, double radians)
        {
            Head(to, FrameType.Steer, 1);
            to.U8((byte)((int)Math.Round(radians % (2 * Math.PI) / RadiansPerHeading) & 0xff));
        }

        public static void Stop(ByteQueue to) => Head(to, FrameType.Stop, 0);

        private static ushort Units(double cells) => (ushort)Math.Clamp(Math.Floor(cells * UnitsPerCell + 0.5), 0, ushort.MaxValue);

        private static void Head(ByteQueue to, FrameType type, int bodySize)
        {
            to.Uvarint((ulong)bodySize + 1);
            to.U8((byte)type);
        }
    }
}
