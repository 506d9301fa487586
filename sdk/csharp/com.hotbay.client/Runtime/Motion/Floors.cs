using System;
using System.Collections.Generic;
using Hotbay.Wire;

namespace Hotbay.Motion
{
    /// <summary>Motion on a navigation mesh with its doors, as docs/motion.md states it.</summary>
    internal sealed class Floors : IGround
    {
        // A point counts as on a triangle within so far of its height.
        private const double MaxRise = 1;

        private readonly Mesh _mesh;
        private readonly Walls _doors;

        public Floors(Mesh mesh, Walls doors) => (_mesh, _doors) = (mesh, doors);

        public double Cast(Point from, double height, Point direction, double limit)
        {
            int triangle = Locate(ref from, height);
            return triangle < 0 ? 0 : Trace(ref triangle, from, direction, limit, out _);
        }

        public (Point At, double Height) Along(Point from, double height, Point direction, double run)
        {
            int triangle = run == 0 ? -1 : Locate(ref from, height);
            if (triangle < 0)
            {
                return (from, height);
            }
            Point at = from + direction * Trace(ref triangle, from, direction, run, out _);
            return (at, _mesh.Height(triangle, at));
        }

        // It tries the wanted heading, then that along the wall which is in its way, and so once more.
        public double Aim(Point from, double height, byte wanted, ref byte heading, double reach)
        {
            int start = Locate(ref from, height);
            double need = heading == wanted ? Walker.LeastRun : Walker.SlideUntil;
            double limit = Math.Max(reach, Walker.SlideUntil) + 2 * Walker.Clearance;
            byte tried = wanted;
            for (int i = 0; i < 3 && start >= 0 && Point.Direction((byte)(tried - wanted)).X >= Walker.SlideCosine; i++)
            {
                int triangle = start;
                double free = Trace(ref triangle, from, Point.Direction(tried), limit, out Point wall) - Walker.Clearance;
                if (free >= need)
                {
                    heading = tried;
                    return Math.Min(free, reach);
                }
                (tried, need) = (AlongWall(wall, Point.Direction(wanted)), Walker.LeastRun);
            }
            return 0;
        }

        public Point? Straight(Point from, double height, Point goal, double goalHeight)
        {
            goal = new Point(Frames.RoundedOnMesh(goal.X), Frames.RoundedOnMesh(goal.Y));
            Point way = goal - from;
            double rise = Along(from, height, way.Unit, way.Length).Height - goalHeight;
            return Cast(from, height, way.Unit, way.Length) >= way.Length && Math.Abs(rise) <= MaxRise ? goal : (Point?)null;
        }

        /// <summary>The heading that follows a wall to the side that a way leans to, and does not lead into it.</summary>
        private static byte AlongWall(Point wall, Point way)
        {
            const double Slack = 1e-6;
            double turn = Math.Atan2(wall.Y, wall.X) / Frames.RadiansPerHeading;
            return (byte)((int)(Point.Dot(wall, way) >= 0 ? Math.Ceiling(turn - Slack) : Math.Floor(turn + 128 + Slack)) & 0xff);
        }

        private bool Blocked(int triangle) => triangle < 0 || _doors.Changed(_mesh.Polygon(triangle), 0) == true;

        /// <summary>Finds the open triangle that a point is on, or -1, and moves the point into it.</summary>
        private int Locate(ref Point p, double height)
        {
            (int best, Point given, double least) = (-1, p, double.PositiveInfinity);
            List<int>? near = _mesh.Near(p);
            for (int i = 0; i < near?.Count; i++)
            {
                Point at = _mesh.Nearest(near[i], given);
                double aside = (at - given).Length;
                if (aside > Mesh.MaxAside || Blocked(near[i]))
                {
                    continue;
                }
                double rise = Math.Abs(_mesh.Height(near[i], at) - height);
                if (rise <= MaxRise && 2 * aside + rise < least)
                {
                    (best, p, least) = (near[i], at, 2 * aside + rise);
                }
            }
            return best;
        }

        /// <summary>Walks straight, and gives how far it gets, the triangle that it is then in, and the edge that has stopped it.</summary>
        private double Trace(ref int triangle, Point from, Point direction, double limit, out Point wall)
        {
            double run = 0;
            wall = default;
            for (int left = _mesh.Count; left > 0; left--)
            {
                (int exit, double least) = (-1, limit);
                for (int i = 0; i < 3; i++)
                {
                    Point a = _mesh.Corner(triangle, i), edge = _mesh.Corner(triangle, i + 1) - a;
                    double outward = Point.Cross(direction, edge), distance = Point.Cross(edge, from - a) / outward;
                    if (outward > 0 && distance < least)
                    {
                        (exit, least, wall) = (i, distance, edge);
                    }
                }
                run = Math.Max(run, least);
                if (exit < 0 || Blocked(_mesh.Neighbour(triangle, exit)))
                {
                    break;
                }
                triangle = _mesh.Neighbour(triangle, exit);
            }
            return run;
        }
    }
}
