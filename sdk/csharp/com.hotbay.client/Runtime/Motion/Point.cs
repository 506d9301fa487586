using System;
using Hotbay.Wire;

namespace Hotbay.Motion
{
    /// <summary>A position in cells, or a direction, in the precision that the server uses.</summary>
    internal readonly struct Point
    {
        private static readonly Point[] Directions = AllDirections();

        public readonly double X, Y;

        public Point(double x, double y) => (X, Y) = (x, y);

        public double Length => Math.Sqrt(X * X + Y * Y);

        /// <summary>The direction with the length 1, or zero.</summary>
        public Point Unit => Length == 0 ? default : new Point(X / Length, Y / Length);

        public static implicit operator Point(Waypoint p) => new Point(p.X, p.Y);

        public static Point operator +(Point a, Point b) => new Point(a.X + b.X, a.Y + b.Y);

        public static Point operator -(Point a, Point b) => new Point(a.X - b.X, a.Y - b.Y);

        public static Point operator *(Point p, double n) => new Point(p.X * n, p.Y * n);

        public static double Cross(Point a, Point b) => a.X * b.Y - a.Y * b.X;

        public static double Dot(Point a, Point b) => a.X * b.X + a.Y * b.Y;

        /// <summary>A leg's length on the ground plan. That of a link also counts its rise, so that a ladder takes time.</summary>
        public static double LegLength(Point way, double rise, int link) => link == 0 ? way.Length : new Point(way.Length, rise).Length;

        public static Point Direction(byte heading) => Directions[heading];

        /// <summary>A direction's radians from 0 to 2π, or another angle if it has no length.</summary>
        public double AngleOr(double other) => X == 0 && Y == 0 ? other : Math.Atan2(Y, X) + (Y < 0 ? 2 * Math.PI : 0);

        private static Point[] AllDirections()
        {
            // Rounding makes the axes exact and the table the same on every platform. Adding 0 turns -0 into 0.
            static double Rounded(double value) => Math.Round(value * 1e12) / 1e12 + 0.0;
            var all = new Point[256];
            for (int heading = 0; heading < all.Length; heading++)
            {
                double angle = heading * Frames.RadiansPerHeading;
                all[heading] = new Point(Rounded(Math.Cos(angle)), Rounded(Math.Sin(angle)));
            }
            return all;
        }
    }
}
