using System;
using System.Collections.Generic;
using Hotbay.Motion;
using Hotbay.Wire;

namespace Hotbay
{
    /// <summary>What sort of thing an entity is.</summary>
    public enum EntityKind
    {
        /// <summary>A player.</summary>
        Player = 1,
        /// <summary>A character that the server drives.</summary>
        Npc = 2,
        /// <summary>A thing, such as a door.</summary>
        Object = 4,
    }

    /// <summary>One entity in view, which <see cref="HotbayClient.Poll"/> keeps up to date until it leaves.</summary>
    public sealed class Entity
    {
        private readonly World _world;
        private readonly Identity _identity;
        private readonly Dictionary<string, AttributeValue> _attributes = new Dictionary<string, AttributeValue>();
        private readonly Dictionary<string, IReadOnlyDictionary<string, AttributeValue>> _maps = new Dictionary<string, IReadOnlyDictionary<string, AttributeValue>>();

        internal Entity(World world, int slot, Identity identity) => (_world, Slot, _identity) = (world, slot, identity);

        /// <summary>Its ID in the scene.</summary>
        public ulong Id => _identity.Id;

        /// <summary>A player, an NPC or an object.</summary>
        public EntityKind Kind => _identity.Kind;

        /// <summary>A player's ID; otherwise 0.</summary>
        public ulong PlayerId => _identity.Player;

        /// <summary>Its name. Show it as plain text.</summary>
        public string Name => _identity.Name;

        /// <summary>The game's word for what it is, such as <c>wolf</c>.</summary>
        public string Type => _identity.Type;

        /// <summary>A player's home realm, on a mirror; otherwise empty.</summary>
        public string Realm => _identity.Realm;

        /// <summary>Where to draw it. A message tells the server what was last read here, so that its handler can look back.</summary>
        public EntityPose Pose => _world.Show(this);

        /// <summary>That of its body in cells, or 0.</summary>
        public double Radius { get; internal set; }

        /// <summary>Cells a second, while it moves.</summary>
        public double Speed => Track.Speed;

        /// <summary>The game's own mode of motion.</summary>
        public byte Mode => Track.Mode;

        /// <summary>The points of its latest path, valid until the next poll; empty if it stands or is steered.</summary>
        public ReadOnlySpan<Waypoint> Path => Track.Latest == null ? default : Track.Latest.Path.Span;

        /// <summary>Its plain attributes by name.</summary>
        public IReadOnlyDictionary<string, AttributeValue> Attributes => _attributes;

        /// <summary>Its map attributes by name and key. One whose entries were all deleted may be here, empty.</summary>
        public IReadOnlyDictionary<string, IReadOnlyDictionary<string, AttributeValue>> Maps => _maps;

        /// <summary>The game's own, such as the object that draws the entity.</summary>
        public object? Tag { get; set; }

        internal int Slot { get; }

        internal Track Track { get; } = new Track();

        /// <summary>The request that its next motion obeys, or 0.</summary>
        internal ulong Request { get; set; }

        /// <summary>A plain attribute; of kind <see cref="AttributeKind.None"/> if it has none.</summary>
        public AttributeValue this[string name] => _attributes.TryGetValue(name, out AttributeValue value) ? value : default;

        /// <summary>One entry of a map attribute; of kind <see cref="AttributeKind.None"/> if it has none.</summary>
        public AttributeValue this[string name, string key] => _maps.TryGetValue(name, out var map) && map.TryGetValue(key, out AttributeValue value) ? value : default;

        /// <summary>Where the server's courses put it at a tick, with no prediction. Those of the last half second are kept.</summary>
        public EntityPose PoseAt(double tick) => Track.At(tick, _world.Place?.TickRate ?? 1);

        internal void Set(AttributeChange change)
        {
            bool deletes = change.Value.Kind == AttributeKind.None;
            if (change.Key.Length == 0)
            {
                _maps.Remove(change.Name);
                Put(_attributes, change.Name, change.Value);
            }
            else if (_maps.TryGetValue(change.Name, out var map))
            {
                Put((Dictionary<string, AttributeValue>)map, change.Key, change.Value);
            }
            else if (!deletes)
            {
                _attributes.Remove(change.Name);
                _maps[change.Name] = new Dictionary<string, AttributeValue> { [change.Key] = change.Value };
            }
        }

        private static void Put(Dictionary<string, AttributeValue> values, string key, AttributeValue value)
        {
            if (value.Kind == AttributeKind.None)
            {
                values.Remove(key);
            }
            else
            {
                values[key] = value;
            }
        }
    }
}
