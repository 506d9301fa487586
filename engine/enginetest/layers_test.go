package enginetest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

func TestAFullSceneOpensLayersThatKeepAPartyTogetherAndCloseWhenEmpty(t *testing.T) {
	g := start(t, enginetest.Options{Settings: "[[scene]]\nname = 'plaza'\nlayer_players = 2\n"}, basic)
	all := g.JoinAll("ann", "bob", "cat", "dan", "eve", "fay")
	enter := func(p *enginetest.Player) string {
		p.Do(do, "visit plaza")
		g.Until("the plaza", func() bool { return strings.HasPrefix(p.Entity().Scene, "plaza") })
		return p.Entity().Scene
	}
	all[0].Do(do, fmt.Sprintf("notify hall {join party/1 %d; join party/1 %d}", all[0].ID, all[5].ID))
	var layers []string
	for _, p := range all {
		layers = append(layers, enter(p))
	}
	g.equal("their layers", layers, "[plaza plaza plaza~2 plaza~2 plaza~3 plaza]")

	all[4].Leave()
	g.Advance(31 * time.Second)
	open := slices.DeleteFunc(g.Scenes(), func(name string) bool { return !strings.HasPrefix(name, "plaza") })
	g.equal("the open layers", open, "[plaza plaza~2]")

	all[2].Leave()
	g.equal("where one goes whose layer has closed", g.Join("eve").Entity().Scene, "plaza~2")
}
