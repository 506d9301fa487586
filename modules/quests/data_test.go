package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/sheet"
)

var mistakes = map[string]string{
	"[q]\ngiver: Ada\ntalk: Bo":                                                 `q.txt:1: [q] needs a line "title: ..."`,
	fromAda("q"):                                                                "q.txt:1: [q] needs an objective",
	fromAda("q", "talk: Bo", "repeat: weekly"):                                  "q.txt:5: repeat must be always or daily",
	fromAda("q", "kill: wolf", "kill: 2 wolf"):                                  "q.txt:5: [q] has the objective kill wolf twice",
	fromAda("q", "collect: 5 gold"):                                             "q.txt:4: collect takes items",
	fromAda("q", "talk: Bo", "after: nothing"):                                  "q.txt:5: there is no quest [nothing]",
	fromAda("q", "talk: Bob", "[names]\nvillagers: Ada, Bo"):                    `q.txt:4: "Bob" is not one of the villagers (Ada, Bo)`,
	fromAda("a", "talk: Bo", "after: b") + fromAda("b", "talk: Bo", "after: a"): "q.txt:10: nobody could start [b]: it comes after itself",
	fromAda("a", "talk: Bo", "choice: c") + fromAda("b", "talk: Bo", "choice: c") + fromAda("z", "talk: Bo", "after: a, b"): "q.txt:15: nobody could start [z]: only one of [a] and [b]",
}

func TestAMistakeIsNamedWithItsFileAndLine(t *testing.T) {
	for text, want := range mistakes {
		if _, err := readCatalog(sheet.Texts{"q.txt": text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func TestEveryVillagerAndPlaceOfTheQuestsIsOnAMap(t *testing.T) {
	read := func(pattern string) sheet.Texts {
		texts := sheet.Texts{}
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			content, _ := os.ReadFile(path)
			texts[filepath.Base(path)] = string(content)
		}
		return texts
	}
	c, err := readCatalog(read("data/*"))
	if err != nil || len(c) == 0 {
		t.Fatalf("%d quests: %v", len(c), err)
	}
	g, villagers := enginetest.Start(t, "."), map[string]bool{}
	for _, scene := range g.Scenes() {
		for _, e := range g.Entities(scene, game.Villager) {
			villagers[e.Name] = true
		}
	}
	var drawn string
	for _, pattern := range []string{"../../maps/*.tmx", "../../maps/*/*.tmx"} {
		for _, text := range read(pattern) {
			drawn += text
		}
	}
	for _, q := range c {
		if !villagers[q.Giver] || !villagers[q.HandIn] {
			t.Errorf("[%s]: %s or %s is on no map", q.ID, q.Giver, q.HandIn)
		}
		for _, o := range q.Objectives {
			if o.Kind == talk && !villagers[o.Target] || o.Kind == reach && !strings.Contains(drawn, `name="`+o.Target+`"`) {
				t.Errorf("[%s]: %s is on no map", q.ID, o.Target)
			}
		}
	}
}

func FuzzQuestsAreSoundOrRefusedWithALine(f *testing.F) {
	for text := range mistakes {
		f.Add(text)
	}
	f.Add(fromAda("q", "kill: 3 wolf, boar # both", "reward: 5 gold,", "  2 potion"))
	f.Fuzz(func(t *testing.T, text string) {
		c, err := readCatalog(sheet.Texts{"q.txt": text})
		if err != nil {
			if !strings.HasPrefix(err.Error(), "data/q.txt:") {
				t.Fatal(err)
			}
			return
		}
		for _, q := range c {
			if q.Giver == "" || game.CheckGoods(q.GetReward()) != nil {
				t.Fatalf("%+v", q)
			}
			for _, o := range q.Objectives {
				if o.Need < 1 || o.Target == "" {
					t.Fatalf("%+v", q)
				}
			}
		}
	})
}
