using System;
using System.Collections.Generic;
using Hotbay.Motion;

namespace Hotbay
{
    /// <summary>A map as it was drawn. <see cref="World.ChangedCell"/> has what modules have changed since.</summary>
    public sealed class GameMap
    {
        private readonly byte[] _blocked;
        private readonly float[] _heights;

        internal GameMap(JsonTree json)
        {
            (Name, Width, Height) = (json["name"].AsText(), (int)json["width"].AsInt64(), (int)json["height"].AsInt64());
            CellSize = json["cell_size"].AsDouble();
            _blocked = Convert.FromBase64String(json["blocked"].AsText());
            _heights = Each(json["heights"], height => (float)height.AsDouble());
            Zones = Each(json["zones"], zone => new MapZone(zone));
            Links = Each(json["links"], link => new MapLink(link));
            Mesh = json["mesh"].IsNull ? null : new Mesh(json["mesh"]);
            long cells = Mesh != null ? 0 : (long)Width * Height;
            if (Width <= 0 || Height <= 0 || 8L * _blocked.Length < cells || (_heights.Length != 0 && _heights.Length != cells))
            {
                throw new FormatException("its cells do not fit its size");
            }
        }

        /// <summary>The map's name.</summary>
        public string Name { get; }

        /// <summary>Its width in cells.</summary>
        public int Width { get; }

        /// <summary>Its height in cells.</summary>
        public int Height { get; }

        /// <summary>The size of a cell in the units of the map's editor, such as pixels.</summary>
        public double CellSize { get; }

        /// <summary>Its named areas.</summary>
        public IReadOnlyList<MapZone> Zones { get; }

        /// <summary>A navigation mesh's jumps and ladders.</summary>
        public IReadOnlyList<MapLink> Links { get; }

        /// <summary>Null for a grid.</summary>
        internal Mesh? Mesh { get; }

        /// <summary>Whether a cell is blocked, as every one outside the map is.</summary>
        public bool IsBlocked(int x, int y) => !Contains(x, y) || ((_blocked[(y * Width + x) / 8] >> ((y * Width + x) % 8)) & 1) != 0;

        /// <summary>The ground's height at a cell; 0 if the map has none there.</summary>
        public float HeightAt(int x, int y) => Contains(x, y) && _heights.Length > 0 ? _heights[y * Width + x] : 0;

        internal static T[] Each<T>(JsonTree array, Func<JsonTree, T> read)
        {
            var values = new T[array.Items.Count];
            for (int i = 0; i < values.Length; i++)
            {
                values[i] = read(array.Items[i]);
            }
            return values;
        }

        private bool Contains(int x, int y) => Mesh == null && x >= 0 && y >= 0 && x < Width && y < Height;
    }

    /// <summary>A way between two points of a mesh that is not walked, such as a jump or a ladder.</summary>
    public sealed class MapLink
    {
        internal MapLink(JsonTree json)
        {
            static Waypoint End(JsonTree end) => GameMap.Each(end, n => (float)n.AsDouble()) is { Length: 3 } at
                ? new Waypoint(at[0], at[1], at[2])
                : throw new FormatException("a link's end is not three numbers");
            (Id, Name, Area) = (json["id"].AsInt64(), json["name"].AsText(), (int)json["area"].AsInt64());
            (From, To) = (End(json["from"]), End(json["to"]));
        }

        /// <summary>The number that its designer gave it.</summary>
        public long Id { get; }

        /// <summary>Its name.</summary>
        public string Name { get; }

        /// <summary>Its area, by which a game may tell a jump from a ladder.</summary>
        public int Area { get; }

        /// <summary>Its start.</summary>
        public Waypoint From { get; }

        /// <summary>Its end.</summary>
        public Waypoint To { get; }
    }

    /// <summary>A named area of a map, in cells.</summary>
    public sealed class MapZone
    {
        internal MapZone(JsonTree json)
        {
            (Name, Kind, Shape) = (json["name"].AsText(), json["kind"].AsText(), json["shape"].AsText());
            Points = GameMap.Each(json["points"], point => point.Items.Count == 2
                ? new Waypoint((float)point.Items[0].AsDouble(), (float)point.Items[1].AsDouble())
                : throw new FormatException("a zone's point is not a pair"));
            (X, Y, Width, Height) = (json["x"].AsDouble(), json["y"].AsDouble(), json["width"].AsDouble(), json["height"].AsDouble());
            (Bottom, Top) = (json["bottom"].AsDouble(), json["top"].AsDouble());
        }

        /// <summary>Its name.</summary>
        public string Name { get; }

        /// <summary>The game's word for what it is, such as <c>warp</c>.</summary>
        public string Kind { get; }

        /// <summary>The left of its bounds.</summary>
        public double X { get; }

        /// <summary>The top of its bounds.</summary>
        public double Y { get; }

        /// <summary>The width of its bounds.</summary>
        public double Width { get; }

        /// <summary>The height of its bounds.</summary>
        public double Height { get; }

        /// <summary>On a mesh, the height at which it begins.</summary>
        public double Bottom { get; }

        /// <summary>On a mesh, the height at which it ends.</summary>
        public double Top { get; }

        /// <summary><c>rectangle</c>, <c>ellipse</c>, <c>point</c>, <c>polygon</c> or <c>polyline</c>.</summary>
        public string Shape { get; }

        /// <summary>The corners of a polygon or polyline.</summary>
        public IReadOnlyList<Waypoint> Points { get; }
    }
}
