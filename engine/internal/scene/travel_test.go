package scene

import (
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func TestInputThatWasDueInAnOlderSceneDoesNotWaitForThatTick(t *testing.T) {
	st, p := newStage(t, world.DefaultSettings(), terrain(t, "a", 8, open)), NewPlayer(seat.Identity{Player: 1}, Nowhere{})
	p.seat.SetPending([]seat.Input{{Frame: protocol.FrameStop, Number: 1, Moment: protocol.Moment{Due: 100_000}}})
	st.Admit(p, Character{})
	st.step()
	if left := p.seat.Pending(); len(left) > 0 {
		t.Errorf("the player's queue stands still behind %+v", left)
	}
}
