using System;
using Hotbay.Wire;

namespace Hotbay.Net
{
    /// <summary>
    /// One login's frames, over as many links as it takes: counting, heartbeat, resume and goodbye.
    /// Its reading methods throw <see cref="FormatException"/> if the server breaks the protocol.
    /// </summary>
    internal sealed class Session : IDisposable
    {
        private const int HelloEveryMs = 250, AttemptMs = 3000, FirstLinkMs = 10_000, MirrorOutageMs = 25_000, AckEveryBytes = 16 << 10;

        // The first pings follow each other closely, so that the round trip is soon known.
        private const int FirstPings = 5, FirstPingGapMs = 200;

        private readonly Link _link;
        private readonly Outbox _outbox;
        private readonly ClientStats _stats;
        private readonly long _longestOutageMs;
        private long _heardAt, _pings, _pingAt, _openedAt, _helloAt;
        private ulong _received, _told;
        private int _untoldBytes;
        private bool _saidBye, _wasUp;

        public Session(Grant grant, bool onMirror, bool moved, Outbox outbox, ClientStats stats, long now)
        {
            (Grant, Reached, _outbox, _stats) = (grant, moved, outbox, stats);
            _longestOutageMs = onMirror ? MirrorOutageMs : 3 * grant.HeartbeatMs + grant.ResumeMs;
            _link = new Link(grant, stats);
            _heardAt = now;
            OpenLink(now);
        }

        public Grant Grant { get; }
        public RoundTrips RoundTrips { get; } = new RoundTrips();
        public bool IsUp { get; private set; }

        /// <summary>Whether the server may have had any of the outbox's frames, here or on the node that the session has moved from.</summary>
        public bool Reached { get; private set; }

        /// <summary>Once set, each link says goodbye after the last frame.</summary>
        public bool Leaving { get; set; }

        /// <summary>Null until the session is over.</summary>
        public Ending? Ending { get; private set; }

        /// <summary>A move to another node is no outage unless it takes long.</summary>
        public bool IsInOutage(long now) => !IsUp && (_wasUp || IsInDoubt(now));

        public bool IsInDoubt(long now) => now - _heardAt >= Grant.DoubtMs;

        public void Receive(long now)
        {
            if (_link.Receive((uint)now))
            {
                _heardAt = now;
            }
        }

        /// <summary>Gives the next frame, having counted it and obeyed an ack, a pong or a close. The body is valid until <see cref="Receive"/>.</summary>
        public bool TryRead(double now, out FrameType type, out ReadOnlySpan<byte> body)
        {
            type = default;
            body = default;
            if (Ending != null)
            {
                return false;
            }
            if (!Frames.TryRead(_link.Kcp.Arrived, out type, out body))
            {
                if (IsUp && Frames.TryRead(_link.Latest.Arrived, out type, out body))
                {
                    return true;
                }
                _link.Latest.Arrived.Clear();
                if (_link.Closed != null)
                {
                    End(_link.Closed);
                }
                return false;
            }
            if (type == FrameType.Close)
            {
                End(Ending.Read(body));
            }
            else if (type == FrameType.Ack)
            {
                _outbox.Acknowledge(new Reader(body).Uvarint());
                if (!IsUp)
                {
                    _stats.Resumes += _wasUp ? 1 : 0;
                    IsUp = Reached = _wasUp = true;
                    _pingAt = (long)now;
                }
            }
            else if (!IsUp)
            {
                throw new FormatException("its stream did not start with an ack");
            }
            else if (type == FrameType.Pong)
            {
                RoundTrips.Take(Pong.Read(body), now);
                Frames.Pong(_link.Kcp.Unsent);
            }
            else if (Frames.IsNumbered(type))
            {
                _received++;
                _untoldBytes += 2 + body.Length;
            }
            return true;
        }

        /// <summary>Notices an outage, and opens links until one is up or the time is over. It follows <see cref="Receive"/>.</summary>
        public void Watch(long now)
        {
            long silentMs = now - _heardAt;
            if (Ending != null || _link.Closed != null)
            {
                return;
            }
            if (silentMs >= (Reached ? _longestOutageMs : FirstLinkMs))
            {
                Ending = new Ending(CloseCode.Timeout, 0, "nothing came from the server for " + silentMs / 1000 + " s");
            }
            else if (IsUp ? silentMs >= 3 * Grant.HeartbeatMs : now - _openedAt >= AttemptMs)
            {
                if (!IsUp)
                {
                    Grant.Address.TryAnother();
                }
                OpenLink(now);
            }
        }

        public void OpenLink(long now)
        {
            _link.Open(Grant.Address.Current, _received);
            _outbox.Rewind();
            IsUp = _saidBye = false;
            (_told, _untoldBytes, _openedAt, _helloAt) = (_received, 0, now, now - HelloEveryMs);
        }

        /// <summary>Sends the outbox's newest frame behind its moment, on a link that is up.</summary>
        public void SendNewest(Moment? moment, bool urgent, double now)
        {
            _outbox.WriteOlderTo(_link.Kcp.Unsent);
            if (moment != null)
            {
                Frames.Moment(_link.Kcp.Unsent, moment.Value);
            }
            if (urgent)
            {
                _link.Kcp.Hurry();
            }
            Flush(now);
        }

        public void SendLatest(ReadOnlySpan<byte> frame)
        {
            if (IsUp && Ending == null)
            {
                _link.SendLatest(frame);
            }
        }

        /// <summary>Sends whatever is due.</summary>
        public void Flush(double now)
        {
            if (Ending != null)
            {
                return;
            }
            if (IsUp)
            {
                WriteFrames(now);
            }
            else if (now - _helloAt >= HelloEveryMs)
            {
                _helloAt = (long)now;
                _link.SendHello();
            }
            _link.Kcp.Flush((uint)(long)now);
        }

        /// <summary>Ends the session from this side, without waiting for the server.</summary>
        public void Abort(CloseCode code, string reason) => Ending ??= new Ending(code, 0, reason);

        public void Dispose()
        {
            _link.SendBye();
            _link.Dispose();
        }

        private void End(Ending ending)
        {
            _outbox.Acknowledge(ending.Received);
            Ending = ending;
        }

        private void WriteFrames(double now)
        {
            ByteQueue stream = _link.Kcp.Unsent;
            bool ping = now >= _pingAt;
            bool bye = Leaving && !_saidBye;
            if (!ping && !bye && !_outbox.HasUnwritten && _untoldBytes < AckEveryBytes)
            {
                return;
            }
            if (_told != _received)
            {
                Frames.Ack(stream, _received);
                (_told, _untoldBytes) = (_received, 0);
            }
            _outbox.WriteTo(stream);
            if (ping)
            {
                Frames.Ping(stream, now);
                _pings++;
                _pingAt = (long)now + (_pings < FirstPings ? Math.Min(FirstPingGapMs, Grant.HeartbeatMs) : Grant.HeartbeatMs);
            }
            if (bye)
            {
                Frames.Bye(stream);
                _saidBye = true;
            }
        }
    }
}
