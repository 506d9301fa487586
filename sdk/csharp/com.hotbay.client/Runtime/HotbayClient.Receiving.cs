using System;
using Hotbay.Net;
using Hotbay.Wire;

namespace Hotbay
{
    public sealed partial class HotbayClient
    {
        private void Receive(double now)
        {
            if (State == ClientState.Playing)
            {
                _maps.Supply(World, _grant!.Url, now);
                World.Advance(now);
            }
            try
            {
                _session?.Receive((long)now);
            }
            catch (FormatException e)
            {
                Reject(e);
            }
            while (TryTakeFrame(now, out Arrival message))
            {
                if (message.Type == FrameType.Message)
                {
                    RaiseMessage(message.Id, message.Payload);
                }
                else if (message.Type == FrameType.Latest)
                {
                    RaiseLatest(message.Id, message.Entity, message.Payload);
                }
                RaiseNotices();
            }
        }

        /// <summary>Obeys the next frame, except that a message is left to the caller: no handler may run inside the try.</summary>
        private bool TryTakeFrame(double now, out Arrival message)
        {
            message = default;
            try
            {
                if (_session == null || !_session.TryRead(now, out FrameType type, out ReadOnlySpan<byte> body))
                {
                    return false;
                }
                var reader = new Reader(body);
                switch (type)
                {
                    case FrameType.Ack when State != ClientState.Closing:
                        SetState(ClientState.Playing);
                        break;
                    case FrameType.Pong:
                        TakeRoundTrip(_session.RoundTrips, now);
                        break;
                    case FrameType.View:
                        World.Apply(body, now);
                        break;
                    case FrameType.Message:
                        message = new Arrival { Type = type, Id = reader.U16(), Payload = reader.Rest };
                        break;
                    case FrameType.Latest:
                        message = new Arrival { Type = type, Entity = reader.Uvarint(), Id = reader.U16(), Payload = reader.Rest };
                        break;
                    case FrameType.Answer:
                        message = TakeAnswer(reader.Uvarint(), reader.U16(), reader.Rest);
                        break;
                    case FrameType.Refused:
                        Refusal refusal = Refusal.Read(body);
                        World.Refuse(refusal.Number, now);
                        _requests.Refuse(refusal);
                        break;
                    case FrameType.Status:
                        _notices.Enqueue(new Notice(NoticeKind.Status, new MatchStatus(JsonTree.Parse(body))));
                        break;
                    case FrameType.Handover:
                        TakeHandover(_session, JsonTree.Parse(body));
                        break;
                }
                return true;
            }
            catch (FormatException e)
            {
                Reject(e);
                return false;
            }
        }

        /// <summary>One to a mirror waits for the close that follows it. One to another node is the session's last frame.</summary>
        private void TakeHandover(Session session, JsonTree handover)
        {
            if (handover["session"].IsNull)
            {
                _handover = (handover["url"].AsText(), handover["token"].AsText());
                _homeToken = handover["home_token"].AsText();
                return;
            }
            _moving = true;
            _login = _traveller.GoToNode(handover["session"], session.Grant.Url);
            DropSession();
        }

        /// <summary>A reply that nobody waits for any more is an ordinary message.</summary>
        private Arrival TakeAnswer(ulong number, ushort id, ReadOnlySpan<byte> payload)
        {
            if (_requests.Awaits(number))
            {
                _requests.Answer(number, new Answer(id, payload.ToArray()));
                return default;
            }
            return id == 0 ? default : new Arrival { Type = FrameType.Message, Id = id, Payload = payload };
        }

        private void TakeRoundTrip(RoundTrips trips, double now)
        {
            Stats.RoundTripMs = trips.Median;
            _serverAheadMs = trips.ServerAhead;
            World.SetRoundTrip(trips.Median, trips.Count == 1, now);
        }

        private void Reject(FormatException e) => _session?.Abort(CloseCode.Protocol, "the server broke the protocol: " + e.Message);

        /// <summary>A message or a latest-wins message for the game's handlers; of no type if a frame was neither.</summary>
        private ref struct Arrival
        {
            public FrameType Type;
            public ushort Id;
            public ulong Entity;
            public ReadOnlySpan<byte> Payload;
        }
    }
}
