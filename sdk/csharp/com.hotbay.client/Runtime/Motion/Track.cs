using System.Collections.Generic;
using Hotbay.Wire;

namespace Hotbay.Motion
{
    /// <summary>An entity's gait, and its courses of the last half second.</summary>
    internal sealed class Track
    {
        private const double KeptSeconds = 0.5;

        private double _facing;

        public double Speed { get; private set; }
        public byte Mode { get; private set; }
        public bool KeepsFacing { get; private set; }
        public Course? Latest { get; private set; }

        public void SetGait(ref ViewReader gait) =>
            (Speed, Mode, KeepsFacing, _facing) = (gait.Speed, gait.Mode, gait.KeepsFacing, gait.Heading * Frames.RadiansPerHeading);

        /// <summary>Takes a stand, a path or a steer. Courses come from the spares, and go back there.</summary>
        public void SetMotion(ref ViewReader motion, int tickRate, Stack<Course> spares)
        {
            if (motion.Kind == RecordKind.Stand)
            {
                _facing = motion.Heading * Frames.RadiansPerHeading;
            }
            if (Latest == null || Latest.Tick < motion.Tick)
            {
                Course next = spares.Count > 0 ? spares.Pop() : new Course();
                next.Before = Latest;
                Latest = next;
            }
            Latest.Set(ref motion, Speed, _facing, KeepsFacing);

            Course oldest = CourseAt(motion.Tick - KeptSeconds * tickRate)!;
            for (Course? over = oldest.Before; over != null; over = over.Before)
            {
                spares.Push(over);
            }
            oldest.Before = null;
        }

        public EntityPose At(double tick, int tickRate) => CourseAt(tick)?.At(tick, tickRate) ?? default;

        /// <summary>The latest that has begun by a tick, or else the first.</summary>
        private Course? CourseAt(double tick)
        {
            Course? course = Latest;
            while (course?.Before != null && course.Tick > tick)
            {
                course = course.Before;
            }
            return course;
        }
    }
}
