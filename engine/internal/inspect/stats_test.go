package inspect

import (
	"slices"
	"testing"
	"time"
)

func TestSamplesKeepTheNewestInOrder(t *testing.T) {
	var s Samples
	for i := range KeptSamples + 2 {
		s.Add(time.Duration(i))
	}
	if got := s.Since(KeptSamples - 1); !slices.Equal(got, []time.Duration{KeptSamples - 1, KeptSamples, KeptSamples + 1}) {
		t.Errorf("the last three are %v", got)
	}
	if all := s.Since(0); len(all) != KeptSamples || all[0] != 2 {
		t.Errorf("it holds %d, from %v", len(all), all[0])
	}
}
