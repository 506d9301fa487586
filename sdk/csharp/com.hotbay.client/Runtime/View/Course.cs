using System;
using Hotbay.Wire;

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
        internal EntityPose(double x, double y, double facing, bool moving) => (X, Y, Facing, Moving) = ((float)x, (float)y, (float)facing, moving);

        /// <summary>Cells from the left.</summary>
        public float X { get; }

        /// <summary>Cells from the top.</summary>
        public float Y { get; }

        /// <summary>Radians from +x towards +y, from 0 to 2π.</summary>
        public float Facing { get; }

        /// <summary>Whether it is under way.</summary>
        public bool Moving { get; }
    }

    /// <summary>An entity's latest gait and motion, from which its pose at any later tick follows.</summary>
    internal sealed class Course
    {
        private Waypoint[] _points = Array.Empty<Waypoint>();
        private int _count;
        private Waypoint _start;
        private double _startTick, _facing, _direction;
        private bool _steered, _keepsFacing;

        public double Speed { get; private set; }
        public byte Mode { get; private set; }
        public ReadOnlySpan<Waypoint> Path => _points.AsSpan(0, _count);

        public void SetGait(ref ViewReader gait) =>
            (Speed, Mode, _keepsFacing, _facing) = (gait.Speed, gait.Mode, gait.KeepsFacing, gait.Heading * Frames.RadiansPerHeading);

        /// <summary>Takes a stand, a path or a steer.</summary>
        public void SetMotion(ref ViewReader motion)
        {
            if (motion.Kind == RecordKind.Stand)
            {
                _facing = motion.Heading * Frames.RadiansPerHeading;
            }
            _start = motion.Position;
            _startTick = motion.Tick;
            _steered = motion.Kind == RecordKind.Steer;
            _direction = motion.Heading * Frames.RadiansPerHeading;
            _count = motion.Kind == RecordKind.Path ? motion.Points : 0;
            if (_count > _points.Length)
            {
                _points = new Waypoint[Math.Max(16, 2 * _count)];
            }
            for (int i = 0; i < _count; i++)
            {
                _points[i] = motion.NextPoint(i == 0 ? _start : _points[i - 1]);
            }
        }

        public EntityPose At(double tick, int tickRate)
        {
            double distance = Math.Max(0, tick - _startTick) / tickRate * Speed, x = _start.X, y = _start.Y, facing = _facing;
            if (_steered)
            {
                return new EntityPose(x + distance * Math.Cos(_direction), y + distance * Math.Sin(_direction), _keepsFacing ? facing : _direction, Speed > 0);
            }
            foreach (Waypoint next in Path)
            {
                double dx = next.X - x, dy = next.Y - y, length = Math.Sqrt(dx * dx + dy * dy);
                if (length > 0 && !_keepsFacing)
                {
                    facing = Math.Atan2(dy, dx) + (dy < 0 ? 2 * Math.PI : 0);
                }
                if (distance < length)
                {
                    return new EntityPose(x + dx * distance / length, y + dy * distance / length, facing, Speed > 0);
                }
                (x, y, distance) = (next.X, next.Y, distance - length);
            }
            return new EntityPose(x, y, facing, false);
        }
    }
}
