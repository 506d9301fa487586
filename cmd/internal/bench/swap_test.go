package bench

import (
	"errors"
	"testing"
)

// Each of these is an error if a message is lost, repeated, reordered or refused.
func TestEveryMessageIsAnsweredInAShortRunOf(t *testing.T) {
	for name, key := range map[string]string{
		"dispatch": "ratio", "scene": "ratio_10x", "swap": "migrating_pause_ms", "game": "square_rtt_p99_ms", "start": "edit_to_live_s",
	} {
		t.Run(name, func(t *testing.T) {
			result, err := Run(t.Context(), name, Options{Short: true})
			if errors.Is(err, errors.ErrUnsupported) {
				t.Skip("it reads /proc")
			}
			if figure, _ := result[key].(float64); err != nil || !(figure > 0) {
				t.Errorf("%v: %v", result, err)
			}
		})
	}
}
