using System;
using System.Collections.Generic;
using Hotbay.Motion;
using Hotbay.Wire;

namespace Hotbay
{
    /// <summary>A scene and the map in it where the player is.</summary>
    public sealed class Place
    {
        internal Place(string scene, string map, int tickRate, int width, int height, long unixTimeMs, bool isMesh, string mapVersion) =>
            (Scene, Map, TickRate, Width, Height, UnixTimeMs, IsMesh, MapVersion) = (scene, map, tickRate, width, height, unixTimeMs, isMesh, mapVersion);

        /// <summary>The scene's name.</summary>
        public string Scene { get; }

        /// <summary>The map's name; empty if the scene has none.</summary>
        public string Map { get; }

        /// <summary>Changes whenever the map does.</summary>
        public string MapVersion { get; }

        /// <summary>Ticks a second.</summary>
        public int TickRate { get; }

        /// <summary>The map's width in cells.</summary>
        public int Width { get; }

        /// <summary>The map's height in cells.</summary>
        public int Height { get; }

        /// <summary>The server's clock when this view began, in ms since 1970 UTC.</summary>
        public long UnixTimeMs { get; }

        /// <summary>Whether the map is a navigation mesh, whose size is then that of the box around it.</summary>
        public bool IsMesh { get; }
    }

    /// <summary>
    /// What the player sees, as it is to be drawn: the player is predicted, and others are behind by as much as the link
    /// jitters. It moves on in <see cref="HotbayClient.Poll"/>, and stands still while the link is down.
    /// </summary>
    public sealed partial class World
    {
        private const int FirstSpares = 64;

        private readonly Queue<Notice> _notices;
        private readonly TextCache _texts = new TextCache();
        private readonly Dictionary<int, Entity> _slots = new Dictionary<int, Entity>();
        private readonly Dictionary<ulong, Entity> _entities = new Dictionary<ulong, Entity>();
        private readonly Stack<Course> _spares = new Stack<Course>(FirstSpares);
        private int _ownSlot;
        private bool _newSession = true;

        internal World(Queue<Notice> notices, bool predicts)
        {
            (_notices, _predicts) = (notices, predicts);
            _prediction = new Prediction(_clock, _walls);
            while (_spares.Count < FirstSpares)
            {
                _spares.Push(new Course());
            }
        }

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

        /// <summary>
        /// The player's groups, by name. Each call makes new objects, so call it after a change of one of
        /// the player's attributes whose name starts with <see cref="Group.AttributePrefix"/>.
        /// </summary>
        public IReadOnlyList<Group> Groups() => Group.AllOf(this);

        /// <summary>Whether a cell is blocked, if a module has changed it; null where the map holds.</summary>
        public bool? ChangedCell(int x, int y) => _walls.Changed(x, y);

        internal void StartSession()
        {
            _newSession = true;
            _walls.Map = null;
            _prediction.Reset();
        }

        /// <summary>Applies a view frame and queues its events, or throws <see cref="FormatException"/>.</summary>
        internal void Apply(ReadOnlySpan<byte> frame, double nowMs)
        {
            var record = new ViewReader(frame, _texts);
            bool reset = false, step = false, placed = false;
            Point? drawn = _prediction.DrawnAt(nowMs);
            _prediction.HoldUntil(record.Tick); // among the doors as they were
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
                        _walls.Change(record.Cell.X, record.Cell.Y, record.Cell.Blocked);
                        _notices.Enqueue(new Notice(NoticeKind.Cell, null) { X = record.Cell.X, Y = record.Cell.Y, Blocked = record.Cell.Blocked });
                        break;
                    case RecordKind.Step:
                        step = true;
                        break;
                    case RecordKind.Own:
                        if (Self?.Track.Latest is Course course)
                        {
                            _prediction.Confirm(new Walker(course, record.Own), record.Own.Taken);
                            placed |= record.Own.Placed;
                        }
                        break;
                    default:
                        if (_slots.TryGetValue(record.Slot, out Entity? entity))
                        {
                            Update(entity, ref record);
                        }
                        break;
                }
            }
            if (reset)
            {
                _clock.Start(nowMs, record.Tick, Place!.TickRate);
            }
            else if (!step)
            {
                _clock.Follow(nowMs, record.Tick);
            }
            if (reset || placed)
            {
                drawn = null;
                _shownAt = double.NegativeInfinity;
            }
            _prediction.BlendFrom(drawn, nowMs);
            Advance(nowMs);
        }

        private void Reset(Place place, int ownSlot)
        {
            foreach (Entity entity in _entities.Values)
            {
                _notices.Enqueue(new Notice(NoticeKind.Left, entity));
            }
            _entities.Clear();
            _slots.Clear();
            _walls.ForgetChanges();
            _prediction.Reset();
            if (Place?.Map != place.Map || Place.MapVersion != place.MapVersion)
            {
                _walls.Map = null;
            }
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
                    entity.Track.SetGait(ref record);
                    break;
                case RecordKind.Body:
                    entity.Radius = record.Radius;
                    break;
                case RecordKind.Request:
                    entity.Request = record.Request;
                    break;
                case RecordKind.Attr:
                    entity.Set(record.Attribute);
                    _notices.Enqueue(new Notice(NoticeKind.Attribute, entity) { Change = record.Attribute });
                    break;
                default:
                    entity.Track.SetMotion(ref record, Place?.TickRate ?? 1, _spares);
                    _notices.Enqueue(new Notice(NoticeKind.Moved, entity) { Request = entity.Request });
                    entity.Request = 0;
                    break;
            }
        }
    }
}
