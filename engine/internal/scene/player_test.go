package scene

import (
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func TestAFullQueueIsToldApartFromAStayThatEnds(t *testing.T) {
	st := newStage(t, world.DefaultSettings(), terrain(t, "a", 8, open))
	c := st.join()
	for c.Receive(seat.Input{Frame: protocol.FrameStop, Number: 1}) {
	}
	if c.Leaving() {
		t.Error("a player with a full queue is leaving")
	}
	st.step()
	c.Leave()
	if c.Receive(seat.Input{Frame: protocol.FrameStop, Number: 1}) || !c.Leaving() {
		t.Error("a player who has left takes frames, or is not leaving")
	}
}
