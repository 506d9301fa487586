using System;
using Hotbay.Motion;
using Hotbay.Wire;

namespace Hotbay
{
    public sealed partial class World
    {
        // For so long, what was last read counts as what the player sees.
        private const double ShownForMs = 100;

        private readonly bool _predicts;
        private readonly TickClock _clock = new TickClock();
        private readonly Walls _walls = new Walls();
        private readonly Prediction _prediction;

        // What there is to draw, as of the latest poll.
        private double _nowMs, _drawnTick;
        private EntityPose _ownPose;

        private Moment _shown;
        private double _shownAt = double.NegativeInfinity;

        /// <summary>How far behind <see cref="Tick"/> other entities are drawn; at most 100 ms.</summary>
        public TimeSpan Delay => TimeSpan.FromMilliseconds(_predicts ? _clock.DelayMs : 0);

        /// <summary>Whether the player is being predicted, which starts when the map has come.</summary>
        public bool Predicting => _prediction.Active;

        /// <summary>The place whose map the prediction waits for, or null.</summary>
        internal Place? Unmapped => _predicts && Joined && _walls.Map == null && Place!.Map.Length > 0 ? Place : null;

        private bool Joined => Place != null && !_newSession;

        internal void Advance(double nowMs)
        {
            if (Joined)
            {
                _nowMs = nowMs;
                Tick = _clock.Newest(nowMs);
                _drawnTick = DrawnTick(nowMs);
                _ownPose = OwnPose(nowMs);
            }
        }

        internal void SetMap(GameMap map, double nowMs)
        {
            EntityPose drawn = OwnPose(nowMs);
            _walls.Map = map;
            _notices.Enqueue(new Notice(NoticeKind.Map, map));
            _prediction.BlendFrom(new Point(drawn.X, drawn.Y), nowMs);
        }

        /// <summary>A session's first round trip is taken at once, and later ones gently.</summary>
        internal void SetRoundTrip(double tripMs, bool first, double nowMs)
        {
            Point? drawn = _prediction.DrawnAt(nowMs);
            _clock.RoundTripMs = tripMs;
            if (first)
            {
                _clock.Jump(nowMs);
            }
            _prediction.BlendFrom(drawn, nowMs);
        }

        internal void Refuse(ulong number, double nowMs) => _prediction.Forget(number, nowMs);

        /// <summary>Gives an entity's pose, and notes that the game has read this moment.</summary>
        internal EntityPose Show(Entity entity)
        {
            _shown = new Moment { Seen = _drawnTick, X = _ownPose.X, Y = _ownPose.Y };
            _shownAt = _nowMs;
            return entity == Self ? _ownPose : entity.PoseAt(_drawnTick);
        }

        /// <summary>Predicts a frame's input if it has one, and gives its moment; null if the player is on no map.</summary>
        internal Moment? Describe(Input input, double nowMs)
        {
            if (!Joined || Place!.Map.Length == 0)
            {
                return null;
            }
            Moment moment = _shown;
            if (nowMs - _shownAt > ShownForMs)
            {
                EntityPose pose = OwnPose(nowMs);
                moment = new Moment { Seen = DrawnTick(nowMs), X = pose.X, Y = pose.Y };
            }
            if (input.Kind != InputKind.None && Predicting)
            {
                moment.Due = _prediction.Add(input, nowMs);
                _ownPose = OwnPose(nowMs);
            }
            return moment;
        }

        private double DrawnTick(double nowMs) => _predicts ? _clock.Drawn(nowMs) : _clock.Newest(nowMs);

        private EntityPose OwnPose(double nowMs)
        {
            if (Self is not Entity self)
            {
                return default;
            }
            EntityPose told = self.PoseAt(_clock.Newest(nowMs));
            return Predicting ? _prediction.Pose(nowMs, told.Facing, self.Track.KeepsFacing) : told;
        }
    }
}
