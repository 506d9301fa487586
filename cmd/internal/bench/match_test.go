package bench

import "testing"

func TestThePvPRuleMatchesNearlyEveryoneIntoFarCloserTeams(t *testing.T) {
	result, err := Run(t.Context(), "match", Options{Short: true})
	if t.Log(result); err != nil {
		t.Fatal(err)
	}
	if result["matched_share"].(float64) < 0.95 || result["imbalance_ratio"].(float64) > 0.2 {
		t.Error("too few are matched, or the teams are too far apart")
	}
}
