package operator

import (
	"context"
	"encoding/json"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/cluster"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
)

// A trace follows its player to a mirror by asking that for its lines, since a mirror does not know the realm's operators.
const (
	awayPoll = 200 * time.Millisecond
	// A mirror ends a trace that nobody has asked for in awayPatience.
	awayPatience = 10 * time.Second
	// maxAwayLines keeps an answer within one message of the bus.
	maxAwayLines = 64
)

// An awayFollower is another server's.
type awayFollower struct {
	*follower
	expiry *time.Timer
}

// ServeTrace answers another server. It starts a trace at its first query.
func (api *API) ServeTrace(q cluster.TraceQuery) any {
	kept, known := api.awayFollowers.Load(q.Follower)
	if !known {
		f := api.tracer.follow(q.Player, q.ID)
		if f == nil {
			return nil
		}
		kept = awayFollower{f, time.AfterFunc(awayPatience, func() {
			api.awayFollowers.Delete(q.Follower)
			api.tracer.unfollow(f)
		})}
		api.awayFollowers.Store(q.Follower, kept)
	}
	f := kept.(awayFollower)
	f.expiry.Reset(awayPatience)
	return api.waitingLines(nil, f.follower, seat.Identity{}, maxAwayLines)
}

func (api *API) traceAway(ctx context.Context, q *cluster.TraceQuery) (lines []traceLine) {
	answer, mirror := api.Cluster.TraceAway(ctx, q)
	for _, text := range answer {
		if line := (traceLine{Mirror: mirror}); json.Unmarshal(text, &line) == nil {
			lines = append(lines, line)
		}
	}
	return lines
}
