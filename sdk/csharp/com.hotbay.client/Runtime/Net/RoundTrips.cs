using System;
using Hotbay.Wire;

namespace Hotbay.Net
{
    /// <summary>What a session's pongs tell of the round trip and the server's clock, in ms.</summary>
    internal sealed class RoundTrips
    {
        private readonly double[] _latest = new double[9];

        public long Count { get; private set; }

        /// <summary>The median of the last nine, which a resend does not move.</summary>
        public double Median { get; private set; }

        /// <summary>The server's time since 1970 UTC, minus the client's clock.</summary>
        public double ServerAhead { get; private set; }

        public void Take(Pong pong, double now)
        {
            double trip = Math.Max(0, now - pong.StampMs - pong.HeldMs);
            _latest[Count++ % _latest.Length] = trip;
            Median = MedianOf(_latest.AsSpan(0, (int)Math.Min(Count, _latest.Length)));

            // A slow one says little of when it left.
            if (trip <= Median)
            {
                ServerAhead = pong.TimeMs + trip / 2 - now;
            }
        }

        // The least value that half of them do not exceed. Array.Sort would make garbage in Unity.
        private static double MedianOf(ReadOnlySpan<double> values)
        {
            double median = double.MaxValue;
            foreach (double candidate in values)
            {
                int within = 0;
                foreach (double value in values)
                {
                    within += value <= candidate ? 1 : 0;
                }
                median = 2 * within >= values.Length ? Math.Min(median, candidate) : median;
            }
            return median;
        }
    }
}
