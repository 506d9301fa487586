using Hotbay.Motion;

namespace Hotbay
{
    /// <summary>A point on the map, in cells. A cell's centre is at +0.5, and y grows downwards.</summary>
    public readonly struct Waypoint
    {
        internal Waypoint(float x, float y) => (X, Y) = (x, y);

        /// <summary>Cells from the left.</summary>
        public float X { get; }

        /// <summary>Cells from the top.</summary>
        public float Y { get; }
    }

    /// <summary>Where an entity is at one moment.</summary>
    public readonly struct EntityPose
    {
        internal EntityPose(Point at, double facing, bool moving) => (X, Y, Facing, Moving) = ((float)at.X, (float)at.Y, (float)facing, moving);

        /// <summary>Cells from the left.</summary>
        public float X { get; }

        /// <summary>Cells from the top.</summary>
        public float Y { get; }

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
