using System;
using System.Collections.Generic;
using Hotbay.Wire;

namespace Hotbay.Net
{
    /// <summary>The numbered frames of one session that the server has yet to acknowledge. It may be filled before the session exists.</summary>
    internal sealed class Outbox
    {
        public const int MaxBytes = 4 << 20;

        private readonly ByteQueue _bytes = new ByteQueue();
        private readonly Queue<(ushort Id, int Size)> _frames = new Queue<(ushort, int)>(256);
        private ulong _acknowledged;
        private int _newestSize;
        private int _written; // how many of the bytes the current link has been given

        public int Bytes => _bytes.Count;

        public bool HasUnwritten => _written < _bytes.Count;

        /// <summary>Returns the frame's number.</summary>
        public ulong Add(ushort id, ReadOnlySpan<byte> frame)
        {
            if (_bytes.Count + frame.Length > MaxBytes)
            {
                throw new InvalidOperationException("4 MiB await the server's acknowledgement; watch UnacknowledgedBytes, and send it again later");
            }
            _bytes.Bytes(frame);
            _frames.Enqueue((id, frame.Length));
            _newestSize = frame.Length;
            return _acknowledged + (ulong)_frames.Count;
        }

        public void Acknowledge(ulong received)
        {
            if (received > _acknowledged + (ulong)_frames.Count)
            {
                throw new FormatException("it acknowledged a frame that was never sent");
            }
            for (; _acknowledged < received; _acknowledged++)
            {
                int size = _frames.Dequeue().Size;
                _bytes.Consume(size);
                _written = Math.Max(0, _written - size);
            }
        }

        /// <summary>Makes all frames due again, for a new link.</summary>
        public void Rewind() => _written = 0;

        public void WriteTo(ByteQueue stream) => WriteUpTo(stream, _bytes.Count);

        /// <summary>Writes all but the frame that has just been added.</summary>
        public void WriteOlderTo(ByteQueue stream) => WriteUpTo(stream, _bytes.Count - _newestSize);

        /// <summary>Reports every frame as refused, and starts the numbers anew for another session.</summary>
        public void Abandon(Action<Refusal> report)
        {
            const string reason = "the session ended before the server acknowledged it; after a timeout, it may have taken effect";
            while (_frames.Count > 0)
            {
                report(new Refusal(++_acknowledged, _frames.Dequeue().Id, RefusalCode.Leaving, reason));
            }
            _bytes.Clear();
            (_acknowledged, _written) = (0, 0);
        }

        private void WriteUpTo(ByteQueue stream, int end)
        {
            stream.Bytes(_bytes.Span.Slice(_written, end - _written));
            _written = end;
        }
    }
}
