package gateway

import (
	"context"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

const presencePoll = 20 * time.Millisecond

// Present waits for a sign of life from the client, and reports false once its heartbeat is overdue.
// If ctx ends first, the client gets the benefit of the doubt. Unlike a Link's methods, it blocks.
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
