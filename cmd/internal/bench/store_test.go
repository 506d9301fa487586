package bench

import "testing"

func TestTheStoreBenchmarkCountsOnlyWhatIsSaved(t *testing.T) {
	result, err := Run(t.Context(), "store", Options{Short: true})
	if t.Log(result); err != nil {
		t.Fatal(err)
	}
	if result["lost"] != int64(0) || result["baseline_per_s"].(float64) <= 0 || result["per_s"] == nil || result["ratio"] == nil {
		t.Error("a figure is missing or wrong")
	}
}
