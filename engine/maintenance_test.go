package engine_test

import (
	"net/http"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func TestAMaintenanceSendsOutWhoeverIsStaffNoLonger(t *testing.T) {
	tb := newTable(t, "[[scene]]\nname = 'home'")
	tb.addModule("enginetest/testdata/a", "a.wasm")
	tb.write("modules/a/data/setup", "handle 300")
	tb.ok(tb.open())
	ann, bob := tb.join("ann", client.Options{}), tb.join("bob", client.Options{})
	tb.obey(ann, "addshared staff 1")
	tb.obey(bob, "addshared staff 1")
	tb.answers(http.StatusOK, "", http.MethodPost, "/api/maintenance", `{"message": "closed"}`)
	_, err := ann.Send(300, []byte("addshared staff -1"))
	tb.ok(err)
	if e := tb.next(ann, client.Closed); e.Code != protocol.CloseKicked || e.Reason != "closed" {
		t.Errorf("her session ended with %+v", e)
	}
	tb.obey(bob, "say still here")
}
