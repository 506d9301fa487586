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
        public Dash Dash;
    }

    /// <summary>The player's own entity at a tick, moved by the rules of docs/motion.md. A copy can be run ahead.</summary>
    internal struct Walker
    {
        private const double Clearance = 1.0 / 8, LeastRun = 1.0 / 64, SlideCosine = 0.3, SlideUntil = 0.5, Tiny = 1e-9;

        private readonly double _speed;
        private double _tick, _pushSpeed;
        private byte _wanted, _heading;
        private bool _steers, _pushed, _dashes;

        // It walks to the goal, and then through the rest.
        private Point? _goal;
        private ReadOnlyMemory<Waypoint> _rest;

        /// <summary>Starts from a course of the player's, and the own record that came with it.</summary>
        public Walker(Course course, in Own own)
            : this()
        {
            (_tick, At, _speed, _pushSpeed) = (course.Tick, own.At, own.Speed, course.Speed);
            (_wanted, _heading) = (own.Wanted, course.Heading);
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

        private static double OffBorders(double cells)
        {
            double rounded = Frames.Units(cells) / Frames.UnitsPerCell;
            return Math.Max(rounded, Math.Floor(rounded) + 1 / Frames.UnitsPerCell);
        }

        private void Obey(Walls walls, in Input input)
        {
            if (input.Kind == InputKind.Dash)
            {
                var direction = new Point(Math.Cos(input.Dash.Radians), Math.Sin(input.Dash.Radians));
                double run = Math.Max(walls.Cast(At, direction, input.Dash.Distance + Clearance) - Clearance, 0);
                HeadFor(At + direction * run);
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
            else
            {
                WalkTo(walls, new Point(OffBorders(input.To.X), OffBorders(input.To.Y)));
            }
        }

        /// <summary>Sets off if the straight line is clear. Any other way is for the server to find.</summary>
        private void WalkTo(Walls walls, Point goal)
        {
            Point way = goal - At;
            double length = way.Length;
            if (length == 0 || walls.Cast(At, new Point(way.X / length, way.Y / length), length) >= length)
            {
                HeadFor(goal);
                _steers = false;
            }
        }

        private void HeadFor(Point? goal)
        {
            _goal = goal;
            _rest = default;
        }

        private void TakeNextGoal()
        {
            _goal = null;
            if (!_rest.IsEmpty)
            {
                _goal = (Point)_rest.Span[0];
                _rest = _rest.Slice(1);
            }
        }

        /// <summary>Picks the next heading, and returns how far it leads, up to the reach.</summary>
        private double Aim(Walls walls, double reach)
        {
            // The two axes around the wanted direction, the nearer first.
            byte near = (byte)((_wanted + 32) & ~63), far = (byte)((sbyte)(_wanted - near) < 0 ? near - 64 : near + 64);
            ReadOnlySpan<byte> headings = stackalloc byte[] { _wanted, near, far };
            double run = 0;
            for (int i = 0; i < headings.Length && run == 0; i++)
            {
                byte heading = headings[i];
                if (i > 0 && (heading == _wanted || Point.Direction((byte)(heading - _wanted)).X < SlideCosine))
                {
                    continue;
                }
                double free = walls.Cast(At, Point.Direction(heading), Math.Max(reach, SlideUntil) + 2 * Clearance) - Clearance;
                if (free >= (i == 0 && _heading != _wanted ? SlideUntil : LeastRun))
                {
                    (_heading, run) = (heading, Math.Min(free, reach));
                }
            }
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
                    At += Way * run;
                    left -= run;
                    continue;
                }
                Point way = _goal.Value - At;
                double length = way.Length;
                if (length > 0 && !_pushed)
                {
                    Way = way;
                }
                if (length > reach + Tiny)
                {
                    At += way * (reach / length);
                    left -= reach;
                    continue;
                }
                At = _goal.Value;
                left -= length;
                TakeNextGoal();
                if (_pushed)
                {
                    (_pushed, _dashes, _heading) = (false, false, _wanted);
                    return;
                }
            }
        }
    }
}
