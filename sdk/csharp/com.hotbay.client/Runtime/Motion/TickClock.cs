using System;

namespace Hotbay.Motion
{
    /// <summary>Tells the scene's tick by the times, in ms, at which view frames arrive. docs/motion.md gives its rules.</summary>
    internal sealed class TickClock
    {
        private const double Smoothing = 16, MaxDelayMs = 100, EaseMs = 1000, MaxEasedMs = 250;

        // Each origin is a local time of tick 0: by the frames that came soonest, for others, and for the player.
        private double _origin, _drawnOrigin, _ownOrigin;
        private double _latestTick, _late, _spread, _easedAt;

        public int Rate { get; private set; } = 1;

        public double RoundTripMs { get; set; }

        /// <summary>How far behind the newest tick others are drawn.</summary>
        public double DelayMs => Math.Min(_late + 2 * _spread, MaxDelayMs);

        private double DrawnTarget => _origin + DelayMs;

        private double OwnTarget => _origin - RoundTripMs - DelayMs / 2 - 1000.0 / Rate;

        /// <summary>Takes a frame with a reset record.</summary>
        public void Start(double now, ulong tick, int rate)
        {
            (Rate, _latestTick) = (rate, tick);
            _origin = OriginOf(now, tick);
            Jump(now);
        }

        /// <summary>Takes any other frame that was sent at a tick.</summary>
        public void Follow(double now, ulong tick)
        {
            Ease(now);
            double origin = OriginOf(now, tick), late = Math.Clamp(origin - _origin, 0, MaxDelayMs);
            _late += (late - _late) / Smoothing;
            _spread += (Math.Abs(late - _late) - _spread) / Smoothing;
            _origin = Math.Min(origin, _origin + (origin - _origin) / Smoothing);
            _latestTick = tick;
        }

        public void Jump(double now) => (_drawnOrigin, _ownOrigin, _easedAt) = (DrawnTarget, OwnTarget, now);

        /// <summary>The tick that a frame would have if it came now.</summary>
        public double Newest(double now) => Math.Max(_latestTick, Since(now, _origin));

        public double Drawn(double now)
        {
            Ease(now);
            return Since(now, _drawnOrigin);
        }

        public double Own(double now)
        {
            Ease(now);
            return Math.Max(_latestTick, Since(now, _ownOrigin));
        }

        private static double Towards(double reading, double target, double share) =>
            Math.Abs(target - reading) > MaxEasedMs ? target : reading + (target - reading) * share;

        private void Ease(double now)
        {
            double share = Math.Clamp((now - _easedAt) / EaseMs, 0, 1);
            _drawnOrigin = Towards(_drawnOrigin, DrawnTarget, share);
            _ownOrigin = Towards(_ownOrigin, OwnTarget, share);
            _easedAt = Math.Max(_easedAt, now);
        }

        private double OriginOf(double now, ulong tick) => now - tick * 1000.0 / Rate;

        private double Since(double now, double origin) => (now - origin) * Rate / 1000;
    }
}
