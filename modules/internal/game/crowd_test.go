package game_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

func TestTheSampleModulesStartInASceneAtTheLimitOnPlayers(t *testing.T) {
	// The town has no map, which spares the test the views of a crowd on one spot.
	g := enginetest.New(t, enginetest.Options{Settings: `scene = [{name = "town"}, {name = "world"}]`})
	names := make([]string, 10_000)
	for i := range names {
		names[i] = fmt.Sprint("p", i)
	}
	players := g.JoinAll(names...)
	if err := g.Load("../../inventory", "../../combat", "../../shop", "../../quests"); err != nil {
		t.Fatal(err)
	}
	g.Advance(6 * time.Second)
	for i := len(players) - 1; i >= 0; i -= 1111 {
		p := players[i]
		if has := p.Entity().Attributes; has.Int("gold") != 100 || has.Int("hp") == 0 {
			t.Errorf("%s has %v", p.Name, has)
		}
	}
}
