using System;
using System.Collections.Generic;
using Hotbay.Wire;

namespace Hotbay.Motion
{
    internal enum InputKind
    {
        None,
        Steer,
        Stop,
        Move,
        Dash,
    }

    /// <summary>A frame of the client's that will change its player's course at the tick <see cref="Due"/>.</summary>
    internal struct Input
    {
        public InputKind Kind;
        public ulong Due, Number;
        public double ExpiresMs;
        public byte Heading;
        public Point To;
        public double Height;
        public Dash Dash;
    }

    /// <summary>The player's own entity at a tick, moved by the rules of docs/motion.md. A copy can be run ahead.</summary>
    internal struct Walker
    {
        public const double Clearance = 1.0 / 8, LeastRun = 1.0 / 64, SlideCosine = 0.3, SlideUntil = 0.5;
        private const double Tiny = 1e-9;

        private readonly double _speed;
        private double _tick, _pushSpeed;
        private byte _wanted, _heading;
        private bool _steers, _pushed, _dashes;

        // It walks to the goal, and then through the rest. On the way to a goal without a height, it takes the ground's.
        private Point? _goal;
        private double? _goalHeight;
        private ReadOnlyMemory<Waypoint> _rest;

        /// <summary>Starts from a course of the player's, and the own record that came with it.</summary>
        public Walker(Course course, in Own own)
            : this()
        {
            (_tick, At, _speed, _pushSpeed) = (course.Tick, own.At, own.Speed, course.Speed);
            (_wanted, _heading, Height) = (own.Wanted, course.Heading, own.Height);
            (_steers, _pushed, _dashes) = (course.Steered || own.Steers, own.Pushed, own.Dashes);
            if (_pushed)
            {
                _goal = own.End;
            }
            else
            {
                _rest = course.Path;
                TakeNextGoal();
            }
        }

        public Point At { get; private set; }

        public double Height { get; private set; }

        /// <summary>The one that it is taking, or 0.</summary>
        public int Link { get; private set; }

        /// <summary>The direction in which it has last walked.</summary>
        public Point Way { get; private set; }

        public bool Moving => (_steers || _goal != null) && Pace > 0;

        private double Pace => _pushed ? _pushSpeed : _speed;

        /// <summary>A copy at a later tick, after those of the inputs that are due by then.</summary>
        public Walker Ahead(Walls walls, List<Input> inputs, double tick, int tickRate)
        {
            Walker copy = this;
            for (int i = 0; i < inputs.Count && inputs[i].Due <= tick; i++)
            {
                copy.Advance(walls, inputs[i].Due, tickRate);
                copy.Obey(walls, inputs[i]);
            }
            copy.Advance(walls, tick, tickRate);
            return copy;
        }

        /// <summary>Moves on to a later tick. Once that has had a fraction, the walker is only good for drawing.</summary>
        public void Advance(Walls walls, double tick, int tickRate)
        {
            while (_tick < tick && Moving)
            {
                double share = Math.Min(tick - _tick, 1);
                Walk(walls, share * Pace / tickRate);
                _tick += share;
            }
            _tick = Math.Max(_tick, tick);
        }

        private void Obey(Walls walls, in Input input)
        {
            if (Link != 0)
            {
                return;
            }
            if (input.Kind == InputKind.Dash)
            {
                var direction = new Point(Math.Cos(input.Dash.Radians), Math.Sin(input.Dash.Radians));
                double run = Math.Max(walls.Ground.Cast(At, Height, direction, input.Dash.Distance + Clearance) - Clearance, 0);
                HeadFor(walls.Ground.Along(At, Height, direction, run).At);
                (_pushSpeed, _pushed, _dashes) = (input.Dash.Speed, true, true);
            }
            else if (_pushed)
            {
                if (_dashes && input.Kind != InputKind.Move)
                {
                    (_steers, _wanted) = (input.Kind == InputKind.Steer, input.Heading);
                }
            }
            else if (input.Kind == InputKind.Stop)
            {
                HeadFor(null);
                _steers = false;
            }
            else if (input.Kind == InputKind.Steer)
            {
                HeadFor(null);
                _wanted = _heading = input.Heading;
                Aim(walls, Clearance);
            }
            else if (walls.Ground.Straight(At, Height, input.To, input.Height) is Point goal)
            {
                // Any other way is for the server to find.
                HeadFor(goal);
                _steers = false;
            }
        }

        private void HeadFor(Point? goal)
        {
            (_goal, _goalHeight, Link) = (goal, null, 0);
            _rest = default;
        }

        private void TakeNextGoal()
        {
            if (_rest.IsEmpty)
            {
                HeadFor(null);
                return;
            }
            Waypoint next = _rest.Span[0];
            (_goal, _goalHeight, Link) = ((Point)next, next.Height, next.Link);
            _rest = _rest.Slice(1);
        }

        /// <summary>Picks the next heading, and returns how far it leads, up to the reach.</summary>
        private double Aim(Walls walls, double reach)
        {
            double run = walls.Ground.Aim(At, Height, _wanted, ref _heading, reach);
            (_steers, Way) = (run > 0, Point.Direction(_heading));
            return run;
        }

        /// <summary>Covers one tick's distance, in strides of at most a cell.</summary>
        private void Walk(Walls walls, double left)
        {
            while (left > Tiny && Moving)
            {
                double reach = Math.Min(left, 1);
                if (_goal == null)
                {
                    double run = Aim(walls, reach);
                    (At, Height) = walls.Ground.Along(At, Height, Way, run);
                    left -= run;
                    continue;
                }
                left -= Stride(walls, _goal.Value, reach);
                if (_goal == null && (_pushed || _steers))
                {
                    (_pushed, _dashes, _heading) = (false, false, _wanted);
                    return;
                }
            }
        }

        /// <summary>Goes towards the goal, and returns how far.</summary>
        private double Stride(Walls walls, Point goal, double reach)
        {
            Point way = goal - At;
            double rise = (_goalHeight ?? Height) - Height, length = Point.LegLength(way, rise, Link);
            if (way.Length > 0 && !_pushed)
            {
                Way = way;
            }
            bool arrives = length <= reach + Tiny;
            double run = arrives ? length : reach, share = arrives ? 1 : reach / length;
            Height = _goalHeight == null ? walls.Ground.Along(At, Height, way.Unit, run).Height : Height + rise * share;
            At = arrives ? goal : At + way * share;
            if (arrives)
            {
                TakeNextGoal();
            }
            return run;
        }
    }
}
