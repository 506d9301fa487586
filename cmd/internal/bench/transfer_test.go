package bench

import (
	"runtime"
	"testing"
)

func TestEveryoneComesHomeWithTheirRewardsOnceWhateverFails(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("pausing a process needs Unix")
	}
	t.Parallel()
	result, err := Run(t.Context(), "transfer", Options{Short: true})
	if t.Log(result); err != nil {
		t.Fatal(err)
	}
	if result["faults"] != len(transferFaults(true)) || result["rewards_outside_nats"] == 0 || result["rewards_embedded_nats"] == 0 || result["repeated"] == int64(0) {
		t.Error("the run proves nothing")
	}
}

func TestTheTransferAuditFindsEachKindOfHarm(t *testing.T) {
	for audit, want := range map[string][2]int{
		"999 998 5/a=1 5/b=1":  {0, 0},
		"999 998 5/a=2 5/b=1":  {1, 0},
		"999 999 5/b=1":        {0, 1},
		"999 999 5/a=1 5/b=1":  {1, 0},
		"999 997 5/a=1 5/b=1":  {0, 1},
		"1000 998 5/a=1 5/b=1": {1, 0},
		"998 998 5/a=1 5/b=1":  {0, 1},
	} {
		if duplicated, lost := reckon(audit, []string{"5/a"}, 1); [2]int{duplicated, lost} != want {
			t.Errorf("%q: %d duplicated and %d lost, want %v", audit, duplicated, lost, want)
		}
	}
	deeds := []deed{{0, 1}, {5, 10}, {5, 20}, {0, 21}, {6, 30}, {6, 40}}
	if overlaps(deeds) != 0 || overlaps(append(deeds, deed{0, 15})) != 1 || overlaps(append(deeds, deed{5, 35})) != 2 {
		t.Error("acting in two places is miscounted")
	}
}
