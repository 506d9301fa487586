using Hotbay.Motion;

namespace Hotbay
{
    /// <summary>A point on the map, in cells. A cell's centre is at +0.5, and y grows downwards.</summary>
    /// <remarks>On a navigation mesh, X and Y are the editor's X and Z, and the height is its Y.</remarks>
    public readonly struct Waypoint
    {
        internal Waypoint(float x, float y, float height = 0, int link = 0) => (X, Y, Height, Link) = (x, y, height, link);

        /// <summary>Cells from the left.</summary>
        public float X { get; }

        /// <summary>Cells from the top.</summary>
        public float Y { get; }

        /// <summary>On a mesh, that of the ground; otherwise 0.</summary>
        public float Height { get; }

        /// <summary>Which of <see cref="GameMap.Links"/> leads to this point of a path, counted from 1; or 0.</summary>
        public int Link { get; }
    }

    /// <summary>Where an entity is at one moment.</summary>
    public readonly struct EntityPose
    {
        internal EntityPose(Point at, double height, int link, double facing, bool moving) =>
            (X, Y, Height, Link, Facing, Moving) = ((float)at.X, (float)at.Y, (float)height, link, (float)facing, moving);

        /// <summary>Cells from the left.</summary>
        public float X { get; }

        /// <summary>Cells from the top.</summary>
        public float Y { get; }

        /// <summary>On a mesh, that of its feet; otherwise 0.</summary>
        public float Height { get; }

        /// <summary>Which of <see cref="GameMap.Links"/> it is taking, counted from 1; or 0.</summary>
        public int Link { get; }

        /// <summary>Radians from +x towards +y, from 0 to 2π.</summary>
        public float Facing { get; }

        /// <summary>Whether it is under way.</summary>
        public bool Moving { get; }
    }

    /// <summary>What a handler will give to <c>Entity.Dash</c>.</summary>
    public readonly struct Dash
    {
        /// <summary>The same three numbers as on the server.</summary>
        public Dash(double radians, double distance, double speed) => (Radians, Distance, Speed) = (radians, distance, speed);

        /// <summary>The angle from +x towards +y.</summary>
        public double Radians { get; }

        /// <summary>Cells, unless a wall comes first.</summary>
        public double Distance { get; }

        /// <summary>Cells a second.</summary>
        public double Speed { get; }
    }
}
