package txn

import (
	"math"
	"strings"
	"testing"
)

func TestTheFirstRefusalStandsAndNamesItsModule(t *testing.T) {
	tx := Tx{Head: Head{Module: "bag"}}
	if !tx.Finite(1, 2) || !tx.Fits("the name", 4, 4) || tx.Err != nil {
		t.Fatalf("good input was refused: %v", tx.Err)
	}
	if tx.Fits("the name", 5, 4) || tx.Finite(math.NaN()) {
		t.Error("bad input was taken")
	}
	if tx.Err.Module != "bag" || !strings.HasPrefix(tx.Err.Reason, "the name is 5 bytes long") {
		t.Errorf("the refusal is %+v", tx.Err)
	}
}

func TestSendsAndRequestsShareOneLimitUntilTheTransactionIsCleared(t *testing.T) {
	tx := Tx{Sends: make([]Send, maxSends)}
	atLimit := tx.Flooded()
	tx.Requests = append(tx.Requests, struct{}{})
	above := tx.Flooded()
	tx.Clear()
	if atLimit != "" || above == "" || tx.Flooded() != "" {
		t.Errorf("at the limit %q, above it %q, and cleared %q", atLimit, above, tx.Flooded())
	}
}

func TestClipReplacesACharacterThatItCutsInHalf(t *testing.T) {
	if got := Clip("añb", 2); got != "a\uFFFD" {
		t.Errorf("got %q", got)
	}
}
