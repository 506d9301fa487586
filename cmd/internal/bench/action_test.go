package bench

import "testing"

func TestBotsPlayTheArenaOverABadLink(t *testing.T) {
	result, err := Run(t.Context(), "action", Options{Short: true})
	if err != nil || result["hit_agreement"].(float64) == 0 || result["corrections"] == 0 {
		t.Fatal(result, err)
	}
}
