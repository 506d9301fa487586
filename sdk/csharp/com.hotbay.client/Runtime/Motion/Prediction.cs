using System;
using System.Collections.Generic;

namespace Hotbay.Motion
{
    /// <summary>
    /// Runs the player's own entity ahead of the server, as docs/motion.md says. Whoever changes its clock, its walls
    /// or what is confirmed reads <see cref="DrawnAt"/> before, and calls <see cref="BlendFrom"/> after.
    /// </summary>
    internal sealed class Prediction
    {
        private const int MaxInputs = 256;
        private const double BlendMs = 100, PatienceMs = 500, LeastOffset = 1e-4;

        private readonly TickClock _clock;
        private readonly Walls _walls;
        private readonly List<Input> _inputs = new List<Input>(32);
        private Walker _confirmed;
        private bool _known;

        // What the drawn position had yet to make up, and when.
        private Point _offset;
        private double _offsetAt;

        public Prediction(TickClock clock, Walls walls) => (_clock, _walls) = (clock, walls);

        public bool Active => _known && _walls.Map != null;

        public void Reset()
        {
            _inputs.Clear();
            _known = false;
            BlendFrom(null, 0);
        }

        /// <summary>Takes a course of the server's, which allows for the frames up to a number.</summary>
        public void Confirm(Walker walker, ulong taken)
        {
            while (_inputs.Count > 0 && _inputs[0].Number <= taken)
            {
                _inputs.RemoveAt(0);
            }
            (_confirmed, _known) = (walker, true);
        }

        /// <summary>Notes that the confirmed course has held until a tick.</summary>
        public void HoldUntil(ulong tick)
        {
            if (Active)
            {
                _confirmed.Advance(_walls, tick, _clock.Rate);
            }
        }

        /// <summary>Predicts an input, and returns the tick at which it is due, or 0 if it is not predicted.</summary>
        public ulong Add(Input input, double now)
        {
            if (!Active || _inputs.Count == MaxInputs)
            {
                return 0;
            }

            // An input holds from the start of the tick under way, so that it shows at once. A stop
            // holds from its end, since the player would otherwise be drawn back.
            input.Due = (ulong)_clock.Own(now) + (input.Kind == InputKind.Stop ? 1UL : 0);
            if (_inputs.Count > 0)
            {
                input.Due = Math.Max(input.Due, _inputs[_inputs.Count - 1].Due);
            }
            input.ExpiresMs = now + 2 * _clock.RoundTripMs + PatienceMs;
            Point? drawn = DrawnAt(now);
            _inputs.Add(input);
            BlendFrom(drawn, now);
            return input.Due;
        }

        /// <summary>Takes back what was predicted of a frame.</summary>
        public void Forget(ulong number, double now)
        {
            for (int i = 0; i < _inputs.Count; i++)
            {
                if (_inputs[i].Number == number)
                {
                    Point? drawn = DrawnAt(now);
                    _inputs.RemoveAt(i);
                    BlendFrom(drawn, now);
                }
            }
        }

        /// <summary>The player as they are to be drawn. Their facing is kept if they keep it, or have not walked.</summary>
        public EntityPose Pose(double now, double facing, bool keepsFacing)
        {
            while (_inputs.Count > 0 && now >= _inputs[0].ExpiresMs)
            {
                Forget(_inputs[0].Number, now);
            }
            Walker walker = Ahead(now);
            return new EntityPose(
                walker.At + Offset(now), walker.Height, walker.Link, keepsFacing ? facing : walker.Way.AngleOr(facing), walker.Moving);
        }

        public Point? DrawnAt(double now) => Active ? Ahead(now).At + Offset(now) : (Point?)null;

        /// <summary>Keeps the drawn position at a point for now. Without one, it snaps to the predicted position.</summary>
        public void BlendFrom(Point? drawn, double now)
        {
            _offset = Active && drawn != null ? drawn.Value - Ahead(now).At : default;
            _offsetAt = now;
        }

        private Walker Ahead(double now) => _confirmed.Ahead(_walls, _inputs, _clock.Own(now), _clock.Rate);

        private Point Offset(double now)
        {
            Point offset = _offset * Math.Exp(-Math.Max(now - _offsetAt, 0) / BlendMs);
            return offset.Length < LeastOffset ? default : offset;
        }
    }
}
