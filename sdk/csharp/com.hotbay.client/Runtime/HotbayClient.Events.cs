using System;
using System.Collections.Generic;

namespace Hotbay
{
    public sealed partial class HotbayClient
    {
        private readonly Queue<Notice> _notices = new Queue<Notice>(256);
        private readonly Dictionary<ushort, MessageHandler?> _routes = new Dictionary<ushort, MessageHandler?>();
        private readonly Dictionary<ushort, LatestHandler?> _latestRoutes = new Dictionary<ushort, LatestHandler?>();

        /// <summary><see cref="State"/> has changed.</summary>
        public event Action<ClientState>? StateChanged;

        /// <summary>The last event, with <see cref="Error"/>.</summary>
        public event Action<HotbayException?>? Closed;

        /// <summary>Any message, before the handlers that <see cref="On"/> has added for it.</summary>
        public event MessageHandler? MessageReceived;

        /// <summary>Any latest-wins message, before the handlers that <see cref="OnLatest"/> has added for it.</summary>
        public event LatestHandler? LatestReceived;

        /// <summary>The decoder of an <see cref="Incoming{T}"/> threw, for a message with this ID. Without a handler, <see cref="Poll"/> throws that.</summary>
        public event Action<ushort, Exception>? BadPayload;

        /// <summary>A message or a move request had no effect.</summary>
        public event Action<Refusal>? Refused;

        /// <summary>The player's standing with matches has changed.</summary>
        public event Action<MatchStatus>? StatusChanged;

        /// <summary>The player is in a new place. Every old entity has left, and every one in view enters next, the player too.</summary>
        public event Action<Place>? Joined;

        /// <summary>As <see cref="Joined"/>, but for the same place, after an outage, a slow link or a change of <see cref="Place.MapVersion"/>.</summary>
        public event Action<Place>? Refreshed;

        /// <summary>The place's map has come, or a new version of it. Only a client that predicts fetches maps by itself.</summary>
        public event Action<GameMap>? MapLoaded;

        /// <summary>The realm is full, and the login has this place in its queue, counted from 1.</summary>
        public event Action<int>? Queued;

        /// <summary>An entity has come into view, and already has its motion and attributes.</summary>
        public event Action<Entity>? EntityEntered;

        /// <summary>An entity is out of view. If it comes back, it is another object with the same ID.</summary>
        public event Action<Entity>? EntityLeft;

        /// <summary>An entity has changed course, with the number of this client's request that it obeys, or 0.</summary>
        public event Action<Entity, ulong>? EntityMoved;

        /// <summary>An attribute was set or deleted. It is also raised for each one that an entity enters with.</summary>
        public event Action<Entity, AttributeChange>? AttributeChanged;

        /// <summary>A module has blocked or freed the map's cell at x and y. On a mesh, x is a polygon and y is 0.</summary>
        public event Action<int, int, bool>? CellChanged;

        /// <summary>Decodes each such message and gives it to a handler, until the result is disposed of.</summary>
        public IDisposable On<T>(Incoming<T> message, Action<T> handler)
        {
            MessageHandler route = (id, payload) =>
            {
                if (TryDecode(message, payload, out T value))
                {
                    handler(value);
                }
            };
            _routes.TryGetValue(message.Id, out MessageHandler? others);
            _routes[message.Id] = others + route;
            return new Subscription(() => _routes[message.Id] -= route);
        }

        /// <summary>As <see cref="On"/>, for a latest-wins message. The handler is also given the ID of its entity.</summary>
        public IDisposable OnLatest<T>(Incoming<T> message, Action<ulong, T> handler)
        {
            LatestHandler route = (id, entity, payload) =>
            {
                if (TryDecode(message, payload, out T value))
                {
                    handler(entity, value);
                }
            };
            _latestRoutes.TryGetValue(message.Id, out LatestHandler? others);
            _latestRoutes[message.Id] = others + route;
            return new Subscription(() => _latestRoutes[message.Id] -= route);
        }

        private bool TryDecode<T>(Incoming<T> message, ReadOnlySpan<byte> payload, out T value)
        {
            try
            {
                value = message.Decode(payload);
                return true;
            }
            catch (Exception e) when (BadPayload != null)
            {
                BadPayload?.Invoke(message.Id, e);
                value = default!;
                return false;
            }
        }

        private void RaiseLatest(ushort id, ulong entity, ReadOnlySpan<byte> payload)
        {
            LatestReceived?.Invoke(id, entity, payload);
            if (State != ClientState.Closed && _latestRoutes.TryGetValue(id, out LatestHandler? route))
            {
                route?.Invoke(id, entity, payload);
            }
        }

        private void RaiseMessage(ushort id, ReadOnlySpan<byte> payload)
        {
            MessageReceived?.Invoke(id, payload);
            if (State != ClientState.Closed && _routes.TryGetValue(id, out MessageHandler? route))
            {
                route?.Invoke(id, payload);
            }
        }

        private void RaiseNotices()
        {
            while (_notices.Count > 0)
            {
                Notice notice = _notices.Dequeue();
                switch (notice.Kind)
                {
                    case NoticeKind.State:
                        StateChanged?.Invoke(notice.State);
                        break;
                    case NoticeKind.Closed:
                        Closed?.Invoke((HotbayException?)notice.Subject);
                        break;
                    case NoticeKind.Refused:
                        Refused?.Invoke((Refusal)notice.Subject!);
                        break;
                    case NoticeKind.Concluded:
                        ((Request)notice.Subject!).Complete();
                        break;
                    case NoticeKind.Status:
                        StatusChanged?.Invoke((MatchStatus)notice.Subject!);
                        break;
                    case NoticeKind.Joined:
                        Joined?.Invoke((Place)notice.Subject!);
                        break;
                    case NoticeKind.Refreshed:
                        Refreshed?.Invoke((Place)notice.Subject!);
                        break;
                    case NoticeKind.Entered:
                        EntityEntered?.Invoke((Entity)notice.Subject!);
                        break;
                    case NoticeKind.Left:
                        EntityLeft?.Invoke((Entity)notice.Subject!);
                        break;
                    case NoticeKind.Moved:
                        EntityMoved?.Invoke((Entity)notice.Subject!, notice.Request);
                        break;
                    case NoticeKind.Attribute:
                        AttributeChanged?.Invoke((Entity)notice.Subject!, notice.Change);
                        break;
                    case NoticeKind.Map:
                        MapLoaded?.Invoke((GameMap)notice.Subject!);
                        break;
                    case NoticeKind.Queued:
                        Queued?.Invoke((int)notice.Subject!);
                        break;
                    case NoticeKind.Cell:
                        CellChanged?.Invoke(notice.X, notice.Y, notice.Blocked);
                        break;
                }
            }
        }

        private sealed class Subscription : IDisposable
        {
            private readonly Action _end;

            public Subscription(Action end) => _end = end;

            public void Dispose() => _end();
        }
    }
}
