package bench

import (
	"errors"
	"testing"
)

func TestInstancesArePlayedAndGiveTheirMemoryBack(t *testing.T) {
	result, err := Run(t.Context(), "instances", Options{Short: true})
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	if t.Log(result); err != nil {
		t.Fatal(err)
	}
	// A short run does not wait for the Go heap, which is about half. Copies that stayed would give back nothing.
	if result["blows"].(int64) == 0 || result["returned_share"].(float64) < 0.25 {
		t.Error("nobody fought, or closing the instances gave back less than a quarter")
	}
}
