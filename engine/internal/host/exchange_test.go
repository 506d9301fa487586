package host

import (
	"errors"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func failure(reason string, veto bool) []byte {
	var w abi.Writer
	w.Begin(abi.OpFail).Text(reason).Bool(veto)
	return w.Done()
}

func TestAnErrorIsTheModulesFailureAndAVetoIsNot(t *testing.T) {
	for _, veto := range []bool{false, true} {
		h := Host{Tx: &txn.Tx{Head: txn.Head{Module: "bag"}}}
		if _, err := h.Exchange(failure("full", veto)); err != nil {
			t.Fatal(err)
		}
		if got := h.Tx.Err; got.Reason != "full" || got.By != "bag" || got.Logged() == veto {
			t.Errorf("with veto %v the refusal is %+v", veto, got)
		}
	}
}

func TestOnlyAFloodOrAMalformedRecordStopsAModule(t *testing.T) {
	whole := failure("full", true)
	for kind, records := range map[string][]byte{"pointer": whole[:len(whole)-3], "flood": make([]byte, 9<<20)} {
		h := Host{Tx: &txn.Tx{}}
		_, err := h.Exchange(records)
		if fault, ok := errors.AsType[*plugins.Fault](err); !ok || fault.Kind != kind {
			t.Errorf("got %v, want a fault of the kind %q", err, kind)
		}
	}
}
