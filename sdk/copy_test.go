package sdk

import (
	"errors"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func TestAWrappedVetoTellsOnlyItsOwnText(t *testing.T) {
	var m Module
	m.fail(errors.Join(errors.New("a secret"), Veto("no bait")))
	r := abi.Records(m.out.Done())
	r.Next()
	if text, veto := r.Text(), r.Bool(); text != "no bait" || !veto {
		t.Errorf("it sent %q, as a veto: %v", text, veto)
	}
}
