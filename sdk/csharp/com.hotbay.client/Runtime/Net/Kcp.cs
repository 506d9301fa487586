using System;
using System.Buffers.Binary;
using Hotbay.Wire;

namespace Hotbay.Net
{
    internal delegate void KcpOutput(ReadOnlySpan<byte> segments);

    /// <summary>
    /// One link's reliable stream, as KCP segments:
    /// <c>u32 conv | u8 cmd | u8 frg | u16 wnd | u32 ts | u32 sn | u32 una | u32 len | data</c>.
    /// Both windows are fixed rings. Times are in ms, and may wrap.
    /// </summary>
    internal sealed class Kcp
    {
        public const int Window = 128, MaxPiece = 1127;
        private const int HeadSize = 24, MaxData = Datagrams.MaxBody - HeadSize;
        private const byte Push = 81, Ack = 82, Ask = 83, Tell = 84;
        private const int FirstTimeoutMs = 200, LeastSlackMs = 120, LongestTripMs = 60_000, AskEveryMs = 500, MostOwed = 16;

        // The protocol allows 120, and the next Poll may be a frame away.
        private const int AckDelayMs = 100;

        // A resend costs a round trip, so what is hurried, and all on a lossy link, is repeated before anyone misses it.
        private const int Repeats = 2, RepeatGapMs = 10, LossyForMs = 60_000;

        private struct Flight
        {
            public int Size, TimeoutMs, RepeatsLeft;
            public uint SentAt;
            public bool Acknowledged, Overtaken;
        }

        private readonly KcpOutput _output;
        private readonly byte[] _packet = new byte[Datagrams.MaxBody];
        private int _packetSize;
        private uint _conv;

        private readonly Flight[] _flights = new Flight[Window];
        private readonly byte[] _flightData = new byte[Window * MaxPiece];
        private uint _oldest, _next, _askedAt;
        private int _peerWindow, _timeoutMs;
        private double _roundTripMs, _deviationMs;
        private bool _measured, _hurried;
        private uint? _lossAt, _repeatAt;

        private readonly int[] _earlySizes = new int[Window]; // -1 where nothing is held
        private readonly byte[] _earlyData = new byte[Window * MaxData];
        private readonly (uint Sn, uint Ts)[] _owed = new (uint, uint)[2 * Window];
        private int _owedCount;
        private uint _wanted, _owedSince;
        private bool _ackAtOnce, _tell;

        public Kcp(KcpOutput output) => _output = output;

        /// <summary>The stream that is yet to be cut into pushes.</summary>
        public ByteQueue Unsent { get; } = new ByteQueue();

        /// <summary>The stream that has come in order and is yet to be read.</summary>
        public ByteQueue Arrived { get; } = new ByteQueue();

        private bool CanPush => Unsent.Count > 0 && After(_next, _oldest) < Math.Min(Window, _peerWindow);

        /// <summary>Starts afresh for a link.</summary>
        public void Reset(uint conv)
        {
            _conv = conv;
            _oldest = _next = _wanted = 0;
            _owedCount = 0;
            _ackAtOnce = _tell = _measured = _hurried = false;
            _lossAt = _repeatAt = null;
            (_peerWindow, _timeoutMs) = (Window, FirstTimeoutMs);
            _earlySizes.AsSpan().Fill(-1);
            Unsent.Clear();
            Arrived.Clear();
        }

        /// <summary>Takes a data datagram's body. If any segment is malformed or of another link, it takes none.</summary>
        public bool Input(ReadOnlySpan<byte> body, uint now)
        {
            if (!IsWellFormed(body))
            {
                return false;
            }
            while (!body.IsEmpty)
            {
                uint ts = U32(body, 8), sn = U32(body, 12), una = U32(body, 16);
                int size = (int)U32(body, 20);
                _peerWindow = BinaryPrimitives.ReadUInt16LittleEndian(body.Slice(6));
                if (After(una, _oldest) > 0 && After(una, _next) <= 0)
                {
                    _oldest = una;
                }
                switch (body[4])
                {
                    case Push:
                        TakePush(sn, ts, body.Slice(HeadSize, size), now);
                        break;
                    case Ack:
                        _lossAt = After(sn, una) > 0 ? now : _lossAt;
                        TakeAck(sn, ts, now);
                        break;
                    case Ask:
                        _tell = true;
                        break;
                }
                body = body.Slice(HeadSize + size);
            }
            while (_oldest != _next && _flights[_oldest % Window].Acknowledged)
            {
                _oldest++;
            }
            return true;
        }

        /// <summary>Has the next push, and those that the peer lacks before it, get through a lost datagram without a resend.</summary>
        public void Hurry() => _hurried = true;

        /// <summary>Sends whatever is due.</summary>
        public void Flush(uint now)
        {
            _lossAt = now - _lossAt < LossyForMs ? _lossAt : null;
            bool urgent = CanPush && (_hurried || _lossAt != null);
            if (urgent || (_repeatAt != null && After(now, _repeatAt.Value) >= 0))
            {
                bool more = Repeat(now);
                _repeatAt = more || urgent ? now + RepeatGapMs : (uint?)null;
                _hurried &= !urgent;
            }
            for (uint sn = _oldest; sn != _next; sn++)
            {
                ref Flight flight = ref _flights[sn % Window];
                bool late = After(now, flight.SentAt) >= flight.TimeoutMs;
                if (!flight.Acknowledged && (late || flight.Overtaken))
                {
                    flight.TimeoutMs += late ? _timeoutMs / 2 : 0;
                    Transmit(sn, now);
                }
            }
            while (CanPush)
            {
                int size = Math.Min(Unsent.Count, MaxPiece), place = (int)(_next % Window);
                Unsent.Span.Slice(0, size).CopyTo(_flightData.AsSpan(place * MaxPiece));
                Unsent.Consume(size);
                _flights[place] = new Flight { Size = size, TimeoutMs = _timeoutMs, RepeatsLeft = Repeats };
                Transmit(_next++, now);
            }
            if (_peerWindow == 0 && Unsent.Count > 0 && now - _askedAt >= AskEveryMs)
            {
                _askedAt = now;
                Write(Ask, 0, now, default);
            }
            if (_tell)
            {
                _tell = false;
                Write(Tell, 0, now, default);
            }
            if (_owedCount > 0 && (_packetSize > 0 || _ackAtOnce || _owedCount >= MostOwed || After(now, _owedSince) >= AckDelayMs))
            {
                WriteAcks();
            }
            SendPacket();
        }

        /// <summary>Sends as many unacknowledged pushes again as fit a datagram, and reports whether any has a repeat left.</summary>
        private bool Repeat(uint now)
        {
            bool more = false;
            for (uint sn = _oldest; sn != _next; sn++)
            {
                ref Flight flight = ref _flights[sn % Window];
                if (flight.Acknowledged || flight.RepeatsLeft == 0)
                {
                    continue;
                }
                flight.RepeatsLeft--;
                more |= flight.RepeatsLeft > 0;
                if (_packetSize + HeadSize + flight.Size <= _packet.Length)
                {
                    Transmit(sn, now);
                }
            }
            return more;
        }

        private bool IsWellFormed(ReadOnlySpan<byte> body)
        {
            do
            {
                if (body.Length < HeadSize || U32(body, 0) != _conv || body[4] < Push || body[4] > Tell || body[5] != 0 ||
                    U32(body, 20) > Math.Min(MaxData, body.Length - HeadSize))
                {
                    return false;
                }
                body = body.Slice(HeadSize + (int)U32(body, 20));
            }
            while (!body.IsEmpty);
            return true;
        }

        private void TakePush(uint sn, uint ts, ReadOnlySpan<byte> data, uint now)
        {
            int ahead = After(sn, _wanted);
            if (ahead >= Window)
            {
                return;
            }
            if (_owedCount == _owed.Length)
            {
                WriteAcks();
                SendPacket();
            }
            _owedSince = _owedCount == 0 ? now : _owedSince;
            _owed[_owedCount++] = (sn, ts);
            if (ahead > 0)
            {
                (_ackAtOnce, _lossAt) = (true, now);
            }

            int place = (int)(sn % Window);
            if (ahead >= 0 && _earlySizes[place] < 0)
            {
                _earlySizes[place] = data.Length;
                data.CopyTo(_earlyData.AsSpan(place * MaxData));
            }
            for (place = (int)(_wanted % Window); _earlySizes[place] >= 0; place = (int)(++_wanted % Window))
            {
                Arrived.Bytes(_earlyData.AsSpan(place * MaxData, _earlySizes[place]));
                _earlySizes[place] = -1;
            }
        }

        private void TakeAck(uint sn, uint ts, uint now)
        {
            int tripMs = After(now, ts);
            if (tripMs < 0 || After(sn, _next) >= 0)
            {
                return;
            }
            Measure(Math.Min(tripMs, LongestTripMs));
            for (uint other = _oldest; other != _next; other++)
            {
                ref Flight flight = ref _flights[other % Window];
                int later = After(ts, flight.SentAt);
                flight.Acknowledged |= other == sn;

                // Pushes of one instant leave in the order of their numbers.
                flight.Overtaken |= later > 0 || (later == 0 && After(sn, other) > 0);
            }
        }

        private void Measure(int tripMs)
        {
            if (_measured)
            {
                _deviationMs += (Math.Abs(tripMs - _roundTripMs) - _deviationMs) / 4;
                _roundTripMs += (tripMs - _roundTripMs) / 8;
            }
            else
            {
                (_roundTripMs, _deviationMs, _measured) = (tripMs, tripMs / 2.0, true);
            }
            _timeoutMs = (int)(_roundTripMs + Math.Max(LeastSlackMs, 4 * _deviationMs));
        }

        private void Transmit(uint sn, uint now)
        {
            int place = (int)(sn % Window);
            _flights[place].SentAt = now;
            _flights[place].Overtaken = false;
            Write(Push, sn, now, _flightData.AsSpan(place * MaxPiece, _flights[place].Size));
        }

        private void WriteAcks()
        {
            for (int i = 0; i < _owedCount; i++)
            {
                // The una of every segment covers the earlier ones; the last gives the peer a round trip.
                if (i == _owedCount - 1 || After(_owed[i].Sn, _wanted) >= 0)
                {
                    Write(Ack, _owed[i].Sn, _owed[i].Ts, default);
                }
            }
            (_owedCount, _ackAtOnce) = (0, false);
        }

        private void Write(byte command, uint sn, uint ts, ReadOnlySpan<byte> data)
        {
            if (_packetSize + HeadSize + data.Length > _packet.Length)
            {
                SendPacket();
            }
            Span<byte> segment = _packet.AsSpan(_packetSize);
            BinaryPrimitives.WriteUInt32LittleEndian(segment, _conv);
            segment[4] = command;
            segment[5] = 0;
            BinaryPrimitives.WriteUInt16LittleEndian(segment.Slice(6), Window);
            BinaryPrimitives.WriteUInt32LittleEndian(segment.Slice(8), ts);
            BinaryPrimitives.WriteUInt32LittleEndian(segment.Slice(12), sn);
            BinaryPrimitives.WriteUInt32LittleEndian(segment.Slice(16), _wanted);
            BinaryPrimitives.WriteInt32LittleEndian(segment.Slice(20), data.Length);
            data.CopyTo(segment.Slice(HeadSize));
            _packetSize += HeadSize + data.Length;
        }

        private void SendPacket()
        {
            if (_packetSize > 0)
            {
                _output(_packet.AsSpan(0, _packetSize));
                _packetSize = 0;
            }
        }

        private static int After(uint a, uint b) => (int)(a - b);

        private static uint U32(ReadOnlySpan<byte> bytes, int at) => BinaryPrimitives.ReadUInt32LittleEndian(bytes.Slice(at));
    }
}
