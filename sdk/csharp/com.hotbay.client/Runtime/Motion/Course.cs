using System;
using Hotbay.Wire;

namespace Hotbay.Motion
{
    /// <summary>One stand, path or steer, from which a pose at any later tick follows. It is reused once it is over.</summary>
    internal sealed class Course
    {
        private Waypoint[] _points = new Waypoint[16];
        private int _count;
        private Point _start;
        private double _facing;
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
            (Speed, _facing, _keepsFacing) = (speed, facing, keepsFacing);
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
                return Pose(_start + direction * left, direction, Speed > 0);
            }
            Point at = _start, way = default;
            foreach (Point next in Path.Span)
            {
                double length = (next - at).Length;
                way = length > 0 ? next - at : way;
                if (left < length)
                {
                    return Pose(at + way * (left / length), way, Speed > 0);
                }
                (at, left) = (next, left - length);
            }
            return Pose(at, way, false);
        }

        private EntityPose Pose(Point at, Point way, bool moving) => new EntityPose(at, _keepsFacing ? _facing : way.AngleOr(_facing), moving);
    }
}
