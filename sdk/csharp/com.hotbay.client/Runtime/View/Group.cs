using System;
using System.Collections.Generic;
using System.Globalization;
using Hotbay.Wire;

namespace Hotbay
{
    /// <summary>A copy of what the player is told of a group that they are in.</summary>
    public sealed class Group
    {
        /// <summary>What the name of a group's attribute starts with.</summary>
        public const string AttributePrefix = "$group:";

        private readonly Dictionary<string, AttributeValue> _values = new Dictionary<string, AttributeValue>();
        private readonly Dictionary<ulong, Entity> _online = new Dictionary<ulong, Entity>();

        private Group(string scene, string name) => (Scene, Name) = (scene, name);

        /// <summary>The group's name.</summary>
        public string Name { get; }

        /// <summary>The scene that keeps it.</summary>
        public string Scene { get; }

        /// <summary>Its values by key.</summary>
        public IReadOnlyDictionary<string, AttributeValue> Values => _values;

        /// <summary>The members who are online, by player ID. Each has only that ID, a name, and the attributes that the group shares.</summary>
        public IReadOnlyDictionary<ulong, Entity> Online => _online;

        internal static List<Group> AllOf(World world)
        {
            var groups = new List<Group>();
            if (world.Self == null)
            {
                return groups;
            }
            foreach (var map in world.Self.Maps)
            {
                string[] parts = map.Key.Split(':', 3);
                if (parts.Length == 3 && map.Key.StartsWith(AttributePrefix, StringComparison.Ordinal) && map.Value.Count > 0)
                {
                    var group = new Group(parts[1], parts[2]);
                    group.ReadValuesAndMembers(world, map.Value);
                    group.ReadShared(map.Value);
                    groups.Add(group);
                }
            }
            groups.Sort((a, b) => a.Name == b.Name ? string.CompareOrdinal(a.Scene, b.Scene) : string.CompareOrdinal(a.Name, b.Name));
            return groups;
        }

        private static bool IsPlayer(string digits, out ulong player) =>
            ulong.TryParse(digits, NumberStyles.None, CultureInfo.InvariantCulture, out player);

        private void ReadValuesAndMembers(World world, IReadOnlyDictionary<string, AttributeValue> told)
        {
            foreach (var entry in told)
            {
                string[] parts = entry.Key.Split(':', 2);
                if (parts.Length == 2 && parts[0] == "value")
                {
                    _values[parts[1]] = entry.Value;
                }
                else if (parts.Length == 2 && parts[0] == "online" && IsPlayer(parts[1], out ulong player))
                {
                    var identity = new Identity { Player = player, Kind = EntityKind.Player, Name = entry.Value.Text, Type = "", Realm = "" };
                    _online[player] = new Entity(world, slot: -1, identity);
                }
            }
        }

        private void ReadShared(IReadOnlyDictionary<string, AttributeValue> told)
        {
            foreach (var entry in told)
            {
                string[] parts = entry.Key.Split(':', 3);
                string[] path = parts[parts.Length - 1].Split('\0', 2);
                if (parts.Length == 3 && path.Length == 2 && parts[0] == "shared"
                    && IsPlayer(parts[1], out ulong player) && _online.TryGetValue(player, out Entity? member))
                {
                    member.Set(new AttributeChange(path[0], path[1], entry.Value));
                }
            }
        }
    }
}
