package bench

import (
	"strings"
	"testing"
)

func TestNothingAcknowledgedIsLostOrDuplicatedWhenTheServerIsKilled(t *testing.T) {
	result, err := Run(t.Context(), "crash", Options{Short: true})
	if t.Log(result); err != nil {
		t.Fatal(err)
	}
	if result["kills"] != 6 || result["acknowledged"].(int) < 3 || result["lost"] != 0 || result["duplicated"] != 0 ||
		result["market"].(Result)["audits"].(int) < 3 {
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

func TestTheMarketAuditFindsEachKindOfHarm(t *testing.T) {
	for name, harm := range map[string]func(found map[string]crashGoods){
		"":      func(map[string]crashGoods) {},
		"gold":  func(found map[string]crashGoods) { found[inBank] = crashGoods{Gold: 1} },
		"are 2": func(found map[string]crashGoods) { found["trader1"].Items["trader0-item1"] = 1 },
		"are 0": func(found map[string]crashGoods) { delete(found["trader1"].Items, "trader1-item1") },
		"were told": func(found map[string]crashGoods) {
			found["trader0"], found["trader1"] = found["trader1"], found["trader0"]
		},
	} {
		m, found := newCrashMarket(nil), map[string]crashGoods{}
		for _, trader := range m.traders {
			found[trader.name] = crashGoods{traderGold, map[string]int64{}}
			for n := range traderItems {
				found[trader.name].Items[traderItem(trader.name, n)] = 1
			}
		}
		m.told["trader0-item0"] = "trader0"
		harm(found)
		if err := m.count(found); (err == nil) != (name == "") || err != nil && !strings.Contains(err.Error(), name) {
			t.Errorf("want %q, got %v", name, err)
		}
	}
}
