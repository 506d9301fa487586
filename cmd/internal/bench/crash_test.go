package bench

import "testing"

func TestNothingAcknowledgedIsLostOrDuplicatedWhenTheServerIsKilled(t *testing.T) {
	result, err := Run(t.Context(), "crash", Options{Short: true})
	if t.Log(result); err != nil {
		t.Fatal(err)
	}
	if result["kills"] != 6 || result["acknowledged"].(int) < 3 || result["lost"] != 0 || result["duplicated"] != 0 {
		t.Error("the run proves nothing")
	}
}

func TestTheCrashAuditFindsEachKindOfHarm(t *testing.T) {
	has := func(gold int64, items ...string) (h crashHoldings) {
		h.crashGoods = crashGoods{gold, map[string]int64{}}
		for _, item := range items {
			h.Items[item]++
		}
		return h
	}
	type found = map[string]crashHoldings
	before, after := found{"ann": has(10, "axe"), "bob": has(10, "bow")}, found{"ann": has(7, "bow"), "bob": has(13, "axe")}
	letterAgain := after["ann"]
	letterAgain.letters = []uint64{9}
	for name, c := range map[string]struct {
		answered bool
		found    found
		harm     string
	}{
		"answered and saved":       {true, after, ""},
		"unanswered and saved":     {false, after, ""},
		"unanswered and not saved": {false, before, ""},
		"answered and not saved":   {true, before, "lost"},
		"back from one offline":    {true, found{"ann": has(7, "axe", "bow")}, "lost"},
		"vanished":                 {true, found{"ann": has(7), "bob": after["bob"]}, "lost"},
		"collected and back":       {true, found{"ann": letterAgain}, "lost"},
		"held twice":               {true, found{"ann": has(7, "axe", "bow"), "bob": after["bob"]}, "duplicated"},
		"one side only":            {false, found{"ann": has(7), "bob": has(13, "axe", "bow")}, "half_done"},
		"items without their gold": {false, found{"ann": has(10, "bow"), "bob": has(10, "axe")}, "wrong_purses"},
	} {
		r := newCrashRecord()
		r.mint("ann", before["ann"].crashGoods)
		r.mint("bob", before["bob"].crashGoods)
		r.acknowledge(&crashDeed{kind: "collect", collected: 9})
		trade := &crashDeed{kind: "trade", moves: []crashMove{{"ann", "bob", "axe", 3}, {"bob", "ann", "bow", 0}}}
		if r.ask(trade); c.answered {
			r.acknowledge(trade)
		}
		if err := r.audit(c.found); (err != nil) != (c.harm != "") || c.harm != "" && r.figures()[c.harm] == 0 {
			t.Errorf("%s: got %v and %v", name, err, r.figures())
		}
	}
}
