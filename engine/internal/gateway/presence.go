package gateway

import (
	"context"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

const presencePoll = 20 * time.Millisecond

var _ seat.Client = (*session)(nil)

// Present implements seat.Client.
func (s *session) Present(ctx context.Context) bool {
	s.drive.Lock()
	asked := link.Now()
	s.answerAt = min(s.answerAt, asked) // KCP acknowledges that at once; on a WebSocket it takes the next heartbeat
	s.wake()
	s.drive.Unlock()
	for {
		s.drive.Lock()
		heardAt, over := s.heardAt, s.phase != playing
		s.drive.Unlock()
		if over || link.Now()-heardAt > s.g.limits.heartbeat*3/2 {
			return false
		}
		if heardAt >= asked || ctx.Err() != nil {
			return true
		}
		time.Sleep(presencePoll)
	}
}
