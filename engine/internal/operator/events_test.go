package operator

import (
	"math"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func TestAnEngineEventIsTracedByItsFields(t *testing.T) {
	w := func() *abi.Writer { return new(abi.Writer) }
	timer := w().Text("craft").Bytes([]byte{0xff, 0}).Done()
	for _, c := range []struct {
		id      uint16
		payload []byte
		want    string
	}{
		{abi.EventTick, nil, ""},
		{abi.EventMove, nil, ""},
		{abi.EventMove, w().U8(uint8(abi.MoveSteer)).F64(0).F64(0).F64(math.NaN()).Done(), `{"angle":{"float":"NaN"}}`},
		{abi.EventArrive, []byte{byte(abi.Stopped)}, `{"outcome":"stopped"}`},
		{abi.EventTimer, timer, `{"name":"craft","payload":{"base64":"/wA="}}`},
		{abi.EventTimer, timer[:len(timer)-1], `{"name":"craft"}`},
		{abi.EventReply, w().Text("shop").Text("n").Text("").Text("late").Done(), `{"error":"late","note":"n","service":"shop"}`},
		{abi.FirstMessage, timer, ""},
	} {
		if got := string(eventJSON(c.id, c.payload)); got != c.want {
			t.Errorf("%s %x is shown as %s, want %s", eventName(c.id), c.payload, got, c.want)
		}
	}
}
