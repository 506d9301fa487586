using System;
using System.Collections.Generic;
using Hotbay.Wire;

namespace Hotbay.Net
{
    /// <summary>Keeps the latest-wins frames of a session's datagrams, but for those that a later one has overtaken.</summary>
    internal sealed class LatestInbox
    {
        private const int MaxSubjects = 4096;

        private readonly Dictionary<(ulong Entity, ushort Id), uint> _counters = new Dictionary<(ulong, ushort), uint>();

        // The highest counter so far, and what it was when the counters were last forgotten.
        private uint _highest, _floor;

        /// <summary>Whole frames that are yet to be read.</summary>
        public ByteQueue Arrived { get; } = new ByteQueue();

        /// <summary>Takes a datagram's body, or throws <see cref="FormatException"/>.</summary>
        public void Input(ReadOnlySpan<byte> body, uint counter)
        {
            var datagram = new Reader(body);
            while (!datagram.Rest.IsEmpty)
            {
                var frame = new Reader(datagram.Sized());
                if ((FrameType)frame.U8() != FrameType.Latest)
                {
                    continue;
                }
                (ulong Entity, ushort Id) subject = (frame.Uvarint(), frame.U16());
                if (IsNews(subject, counter))
                {
                    Frames.Latest(Arrived, subject.Entity, subject.Id, frame.Rest);
                }
            }
        }

        private bool IsNews((ulong, ushort) subject, uint counter)
        {
            _counters.TryGetValue(subject, out uint last);
            if (counter < Math.Max(last, _floor))
            {
                return false;
            }
            if (_counters.Count == MaxSubjects)
            {
                _counters.Clear();
                _floor = _highest;
            }
            _counters[subject] = counter;
            _highest = Math.Max(_highest, counter);
            return true;
        }
    }
}
