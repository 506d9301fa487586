package scene

import (
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func TestAFullQueueIsToldApartFromAStayThatEnds(t *testing.T) {
	st := newStage(t, world.DefaultSettings(), terrain(t, "a", 8, open))
	c := st.join()
	for c.Receive(1, protocol.FrameStop, nil) {
	}
	if c.Leaving() {
		t.Error("a player with a full queue is leaving")
	}
	st.step()
	c.Leave()
	if c.Receive(1, protocol.FrameStop, nil) || !c.Leaving() {
		t.Error("a player who has left takes frames, or is not leaving")
	}
}
