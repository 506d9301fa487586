using System;
using System.Collections.Generic;

namespace Hotbay.Motion
{
    /// <summary>The blocked cells of the player's map, with what modules have changed.</summary>
    internal sealed class Walls
    {
        private const double Touch = 1e-9;

        private readonly Dictionary<long, bool> _changed = new Dictionary<long, bool>();

        /// <summary>Null until it has come.</summary>
        public GameMap? Map { get; set; }

        public void Change(int x, int y, bool blocked) => _changed[Key(x, y)] = blocked;

        public void ForgetChanges() => _changed.Clear();

        public bool? Changed(int x, int y) => _changed.TryGetValue(Key(x, y), out bool blocked) ? blocked : (bool?)null;

        /// <summary>The distance along a unit vector to the first touch of a blocked cell, or the limit if that is less.</summary>
        public double Cast(Point from, Point direction, double limit)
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
