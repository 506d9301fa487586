using System;
using System.Collections.Generic;
using Hotbay.Wire;

namespace Hotbay
{
    /// <summary>A scene and the map in it where the player is.</summary>
    public sealed class Place
    {
        internal Place(string scene, string map, int tickRate, int width, int height, long unixTimeMs) =>
            (Scene, Map, TickRate, Width, Height, UnixTimeMs) = (scene, map, tickRate, width, height, unixTimeMs);

        /// <summary>The scene's name.</summary>
        public string Scene { get; }

        /// <summary>The map's name; empty if the scene has none.</summary>
        public string Map { get; }

        /// <summary>Ticks a second.</summary>
        public int TickRate { get; }

        /// <summary>The map's width in cells.</summary>
        public int Width { get; }

        /// <summary>The map's height in cells.</summary>
        public int Height { get; }

        /// <summary>The server's clock when this view began, in ms since 1970 UTC.</summary>
        public long UnixTimeMs { get; }
    }

    /// <summary>What the player sees. It changes only in <see cref="HotbayClient.Poll"/>, and stands still while the link is down.</summary>
    public sealed class World
    {
        private readonly Queue<Notice> _notices;
        private readonly TextCache _texts = new TextCache();
        private readonly Dictionary<int, Entity> _slots = new Dictionary<int, Entity>();
        private readonly Dictionary<ulong, Entity> _entities = new Dictionary<ulong, Entity>();
        private readonly Dictionary<long, bool> _cells = new Dictionary<long, bool>();
        private int _ownSlot;
        private double _originMs, _latestTick;
        private bool _newSession = true;

        internal World(Queue<Notice> notices) => _notices = notices;

        /// <summary>Where the player is; null before the first <see cref="HotbayClient.Joined"/>.</summary>
        public Place? Place { get; private set; }

        /// <summary>The scene's tick at the latest poll, with its fraction.</summary>
        public double Tick { get; private set; }

        /// <summary>The player's own entity; null before the first <see cref="HotbayClient.Joined"/>.</summary>
        public Entity? Self => _slots.TryGetValue(_ownSlot, out Entity? self) ? self : null;

        /// <summary>All in view, the player too, in no order. A <c>foreach</c> over it makes no garbage.</summary>
        public Dictionary<ulong, Entity>.ValueCollection Entities => _entities.Values;

        /// <summary>The entity with an ID, or null if it is not in view.</summary>
        public Entity? Find(ulong id) => _entities.TryGetValue(id, out Entity? entity) ? entity : null;

        /// <summary>Whether a cell is blocked, if a module has changed it; null where the map holds.</summary>
        public bool? ChangedCell(int x, int y) => _cells.TryGetValue(CellKey(x, y), out bool blocked) ? blocked : (bool?)null;

        internal void StartSession() => _newSession = true;

        internal void Advance(double nowMs)
        {
            if (Place != null && !_newSession)
            {
                Tick = Math.Max(_latestTick, (nowMs - _originMs) * Place.TickRate / 1000);
            }
        }

        /// <summary>Applies a view frame and queues its events, or throws <see cref="FormatException"/>.</summary>
        internal void Apply(ReadOnlySpan<byte> frame, double nowMs)
        {
            var record = new ViewReader(frame, _texts);
            bool reset = false;
            while (record.Next())
            {
                switch (record.Kind)
                {
                    case RecordKind.Reset:
                        reset = true;
                        Reset(record.Place!, record.Slot);
                        break;
                    case RecordKind.Enter:
                        Enter(new Entity(this, record.Slot, record.Identity));
                        break;
                    case RecordKind.Cell:
                        _cells[CellKey(record.Cell.X, record.Cell.Y)] = record.Cell.Blocked;
                        _notices.Enqueue(new Notice(NoticeKind.Cell, null) { X = record.Cell.X, Y = record.Cell.Y, Blocked = record.Cell.Blocked });
                        break;
                    default:
                        if (_slots.TryGetValue(record.Slot, out Entity? entity))
                        {
                            Update(entity, ref record);
                        }
                        break;
                }
            }
            if (Place != null)
            {
                double originMs = nowMs - record.Tick * 1000.0 / Place.TickRate;
                _originMs = reset || originMs < _originMs ? originMs : _originMs + (originMs - _originMs) / 16;
                _latestTick = record.Tick;
                Advance(nowMs);
            }
        }

        private static long CellKey(int x, int y) => ((long)y << 32) | (uint)x;

        private void Reset(Place place, int ownSlot)
        {
            foreach (Entity entity in _entities.Values)
            {
                _notices.Enqueue(new Notice(NoticeKind.Left, entity));
            }
            _entities.Clear();
            _slots.Clear();
            _cells.Clear();
            bool same = !_newSession && Place?.Scene == place.Scene && Place.Map == place.Map;
            (Place, _ownSlot, _newSession) = (place, ownSlot, false);
            _notices.Enqueue(new Notice(same ? NoticeKind.Refreshed : NoticeKind.Joined, place));
        }

        private void Enter(Entity entity)
        {
            if (_slots.TryGetValue(entity.Slot, out Entity? old))
            {
                Leave(old);
            }
            if (_entities.TryGetValue(entity.Id, out old))
            {
                Leave(old);
            }
            _slots[entity.Slot] = _entities[entity.Id] = entity;
            _notices.Enqueue(new Notice(NoticeKind.Entered, entity));
        }

        private void Leave(Entity entity)
        {
            _slots.Remove(entity.Slot);
            _entities.Remove(entity.Id);
            _notices.Enqueue(new Notice(NoticeKind.Left, entity));
        }

        private void Update(Entity entity, ref ViewReader record)
        {
            switch (record.Kind)
            {
                case RecordKind.Leave:
                    Leave(entity);
                    break;
                case RecordKind.Gait:
                    entity.Course.SetGait(ref record);
                    break;
                case RecordKind.Request:
                    entity.Request = record.Request;
                    break;
                case RecordKind.Attr:
                    entity.Set(record.Attribute);
                    _notices.Enqueue(new Notice(NoticeKind.Attribute, entity) { Change = record.Attribute });
                    break;
                default:
                    entity.Course.SetMotion(ref record);
                    _notices.Enqueue(new Notice(NoticeKind.Moved, entity) { Request = entity.Request });
                    entity.Request = 0;
                    break;
            }
        }
    }
}
