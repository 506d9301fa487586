using System;
using Hotbay.Wire;

namespace Hotbay.Motion
{
    /// <summary>One stand, path or steer, from which a pose at any later tick follows. It is reused once it is over.</summary>
    internal sealed class Course
    {
        private Waypoint[] _points = new Waypoint[16];
        private int _count;
        private Waypoint _start;
        private double _facing, _slope;
        private bool _keepsFacing;

        public ulong Tick { get; private set; }
        public double Speed { get; private set; }
        public bool Steered { get; private set; }
        public byte Heading { get; private set; }
        public ReadOnlyMemory<Waypoint> Path => _points.AsMemory(0, _count);

        /// <summary>The entity's course before this one, while it may still be drawn.</summary>
        public Course? Before { get; set; }

        public void Set(ref ViewReader motion, double speed, double facing, bool keepsFacing)
        {
            (Tick, _start, Heading) = (motion.Tick, motion.Position, motion.Heading);
            (Speed, _facing, _keepsFacing, _slope) = (speed, facing, keepsFacing, motion.Slope);
            Steered = motion.Kind == RecordKind.Steer;
            _count = motion.Kind == RecordKind.Path ? motion.Points : 0;
            if (_count > _points.Length)
            {
                _points = new Waypoint[2 * _count];
            }
            for (int i = 0; i < _count; i++)
            {
                _points[i] = motion.NextPoint(i == 0 ? motion.Position : _points[i - 1]);
            }
        }

        public EntityPose At(double tick, int tickRate)
        {
            double left = Math.Max(0, tick - Tick) / tickRate * Speed;
            if (Steered)
            {
                Point direction = Point.Direction(Heading);
                return Pose(_start + direction * left, _start.Height + _slope * left, 0, direction, Speed > 0);
            }
            Waypoint at = _start;
            Point way = default;
            foreach (Waypoint next in Path.Span)
            {
                Point leg = (Point)next - at;
                double rise = next.Height - at.Height, length = Point.LegLength(leg, rise, next.Link);
                way = leg.Length > 0 ? leg : way;
                if (left < length)
                {
                    return Pose(at + leg * (left / length), at.Height + rise * (left / length), next.Link, way, Speed > 0);
                }
                (at, left) = (next, left - length);
            }
            return Pose(at, at.Height, 0, way, false);
        }

        private EntityPose Pose(Point at, double height, int link, Point way, bool moving) =>
            new EntityPose(at, height, link, _keepsFacing ? _facing : way.AngleOr(_facing), moving);
    }
}
