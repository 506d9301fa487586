package operator

import "testing"

func TestAPathThatIsNearlyAKnownOneIsTakenForASlip(t *testing.T) {
	held := map[string]any{"gold": 1, "hp": 1, "slot1": 1, "bag/potion": 1, "$account/staff": 1, "odd ": 1}
	for path, want := range map[string]string{
		"gold": "", "Gold": "gold", "glod": "gold", "gol": "gold", "golds": "gold", "gild": "gold", "good": "gold", "goal": "",
		"HP": "hp", "mp": "", "slot2": "", "karam": "karma", "karma": "",
		"bag/potoin": "bag/potion", "Bag/torch": "bag/torch", "bag/torch": "", "box/potoin": "", "$account/staf": "$account/staff",
	} {
		if got := meant(path, held, []string{"karma"}); got != want {
			t.Errorf("%q is taken for %q, want %q", path, got, want)
		}
	}
	for path, want := range map[string]string{"gold ": "gold", "\u00a0bag / potion\n": "bag/potion", "odd ": "odd "} {
		if got := trimPath(path, held); got != want {
			t.Errorf("%q becomes %q, want %q", path, got, want)
		}
	}
}
