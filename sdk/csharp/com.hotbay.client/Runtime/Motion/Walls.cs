using System;
using System.Collections.Generic;
using Hotbay.Wire;

namespace Hotbay.Motion
{
    /// <summary>A map as far as motion needs it, with its doors as they are. On a mesh, a height picks the floor.</summary>
    internal interface IGround
    {
        /// <summary>The distance along a unit vector to the first wall, or the limit if that is less.</summary>
        double Cast(Point from, double height, Point direction, double limit);

        /// <summary>Where a walk ends that a cast has found free.</summary>
        (Point At, double Height) Along(Point from, double height, Point direction, double run);

        /// <summary>Picks the next heading of one who steers, and returns how far it leads, up to the reach.</summary>
        double Aim(Point from, double height, byte wanted, ref byte heading, double reach);

        /// <summary>The point at which a move ends, if a straight walk leads there.</summary>
        Point? Straight(Point from, double height, Point goal, double goalHeight);
    }

    /// <summary>The player's map, with what modules have changed. It is the ground of a grid.</summary>
    internal sealed class Walls : IGround
    {
        private const double Touch = 1e-9;

        private readonly Dictionary<long, bool> _changed = new Dictionary<long, bool>();

        private GameMap? _map;
        private Floors? _floors;

        /// <summary>Null until it has come.</summary>
        public GameMap? Map
        {
            get => _map;
            set => (_map, _floors) = (value, value?.Mesh is Mesh mesh ? new Floors(mesh, this) : null);
        }

        public IGround Ground => _floors ?? (IGround)this;

        public void Change(int x, int y, bool blocked) => _changed[Key(x, y)] = blocked;

        public void ForgetChanges() => _changed.Clear();

        public bool? Changed(int x, int y) => _changed.TryGetValue(Key(x, y), out bool blocked) ? blocked : (bool?)null;

        public (Point At, double Height) Along(Point from, double height, Point direction, double run) => (from + direction * run, 0);

        public double Aim(Point from, double height, byte wanted, ref byte heading, double reach)
        {
            // The two axes around the wanted direction, the nearer first.
            byte near = (byte)((wanted + 32) & ~63), far = (byte)((sbyte)(wanted - near) < 0 ? near - 64 : near + 64);
            ReadOnlySpan<byte> tries = stackalloc byte[] { wanted, near, far };
            double limit = Math.Max(reach, Walker.SlideUntil) + 2 * Walker.Clearance;
            for (int i = 0; i < tries.Length; i++)
            {
                if (i > 0 && (tries[i] == wanted || Point.Direction((byte)(tries[i] - wanted)).X < Walker.SlideCosine))
                {
                    continue;
                }
                double free = Cast(from, height, Point.Direction(tries[i]), limit) - Walker.Clearance;
                if (free >= (i == 0 && heading != wanted ? Walker.SlideUntil : Walker.LeastRun))
                {
                    heading = tries[i];
                    return Math.Min(free, reach);
                }
            }
            return 0;
        }

        public Point? Straight(Point from, double height, Point goal, double goalHeight)
        {
            static double OffBorders(double cells)
            {
                double rounded = Frames.Units(cells) / Frames.UnitsPerCell;
                return Math.Max(rounded, Math.Floor(rounded) + 1 / Frames.UnitsPerCell);
            }
            goal = new Point(OffBorders(goal.X), OffBorders(goal.Y));
            Point way = goal - from;
            return Cast(from, height, way.Unit, way.Length) >= way.Length ? goal : (Point?)null;
        }

        public double Cast(Point from, double height, Point direction, double limit)
        {
            int columns = 1, rows = 1;
            for (double distance = 0; distance < limit;)
            {
                if (Touches(from + direction * distance))
                {
                    return distance;
                }
                double across = Border(from.X, direction.X, columns), down = Border(from.Y, direction.Y, rows);
                distance = Math.Min(across, down);
                if (across <= down)
                {
                    columns++;
                }
                else
                {
                    rows++;
                }
            }
            return limit;
        }

        private static long Key(int x, int y) => ((long)y << 32) | (uint)x;

        /// <summary>The distance at which one axis meets its nth border.</summary>
        private static double Border(double from, double direction, int n)
        {
            if (direction == 0)
            {
                return double.PositiveInfinity;
            }
            return ((direction > 0 ? Math.Floor(from) + n : Math.Ceiling(from) - n) - from) / direction;
        }

        // A cell is a closed square, so a point on a border touches the cells on both sides.
        private bool Touches(Point p)
        {
            int left = (int)Math.Floor(p.X - Touch), right = (int)Math.Floor(p.X + Touch);
            int top = (int)Math.Floor(p.Y - Touch), bottom = (int)Math.Floor(p.Y + Touch);
            return Blocks(left, top) || Blocks(right, top) || Blocks(left, bottom) || Blocks(right, bottom);
        }

        private bool Blocks(int x, int y) => Changed(x, y) ?? Map?.IsBlocked(x, y) ?? true;
    }
}
