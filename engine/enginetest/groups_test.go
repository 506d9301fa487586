package enginetest_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

// groupsOf is all that a player's client has been told of their groups.
func groupsOf(p *enginetest.Player) string {
	var words []string
	for _, g := range p.Groups() {
		words = append(words, g.Name+"@"+g.Scene)
		for _, key := range slices.Sorted(maps.Keys(g.Values)) {
			words = append(words, fmt.Sprint(key, "=", g.Values[key].Int()))
		}
		for _, id := range slices.Sorted(maps.Keys(g.Online)) {
			member := g.Online[id]
			words = append(words, member.Name)
			if hp, shared := member.Attrs["hp"]; shared {
				words = append(words, fmt.Sprint("hp:", hp.Int()))
			}
		}
	}
	return strings.Join(words, " ")
}

func TestMembersAreToldTheirGroupAcrossScenesAndNobodyElseIs(t *testing.T) {
	g := start(t, enginetest.Options{}, basic+"declare hp server unsaved")
	ann, bob, cat := g.Join("ann"), g.Join("bob"), g.Join("cat")
	bob.Do(do, "add hp 7; teleport island 2 2")
	cat.Do(do, "add hp 9")
	ann.Do(do, "add hp 5; join team 1; join team 2; value team flags 2; share team hp")
	for _, p := range []*enginetest.Player{ann, bob} {
		g.equal(p.Name+"'s groups", groupsOf(p), "team@home flags=2 ann hp:5 bob hp:7")
	}
	g.equal("cat's groups", groupsOf(cat), "")
	seen, _ := cat.Seen("ann")
	g.equal("what cat sees of ann", seen.Attributes, "map[]")

	bob.Do(do, "add hp -3; teleport field 2 2")
	bob.Ask(do, "add hp 100; join team 3; veto no")
	g.equal("ann's groups", groupsOf(ann), "team@home flags=2 ann hp:5 bob hp:4")
	g.asks(ann, "togroup team hello", "hello")
	g.hears(bob, "hello")
	g.hears(cat)

	bob.Leave()
	g.equal("her groups once bob has gone", groupsOf(ann), "team@home flags=2 ann hp:5")
	g.asks(ann, "members team", "[1 2] 1 true [team]")
	bob = g.Join("bob")
	ann.Do(do, "unshare team hp; part team 1")
	g.equal("her groups once she is out", groupsOf(ann), "")
	g.equal("bob's groups", groupsOf(bob), "team@home flags=2 bob")
	ann.Do(do, "disband team")
	g.equal("bob's groups in the end", groupsOf(bob), "")
}

func TestASavedGroupIsToldOnceItIsSavedAndOutlivesACrash(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	ann := g.Join("ann")
	g.HoldStore()
	ann.Do(do, "notify hall {join saved 1; join saved 2; value saved bank 30}; notify far {join brief 1}")
	g.equal("her groups before the commit", groupsOf(ann), "brief@far ann")
	g.ResumeStore()
	g.Step(4)
	g.equal("her groups", groupsOf(ann), "brief@far ann saved@hall bank=30 ann")
	g.Crash()
	ann = g.Join("ann")
	g.equal("her groups after a crash", groupsOf(ann), "saved@hall bank=30 ann")
	g.asks(ann, "togroup saved hello hall", "hello")
}

func TestAnInstancesGroupsEndWithIt(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	ann := g.Join("ann")
	ann.Do(do, "instance k")
	ann.Do(do, "join raid 1; exit")
	g.equal("her groups", len(ann.Groups()), 1)
	g.Advance(3 * time.Second)
	g.equal("her groups once it has closed", groupsOf(ann), "")
}

func TestAGroupHasLimits(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	ann := g.Join("ann")
	many := func(format string, n int) (script string) {
		for i := range n {
			script += fmt.Sprintf(format, i+1)
		}
		return script
	}
	for script, why := range map[string]string{
		many("join crowd %d;", 1001): "at most 1000 members",
		many("join g%d 1;", 65):      "at most 64 groups",
		"join team 0":                "no player's ID",
		"join {} 1":                  "no name for a group",
		"share team $timer":          "no attribute name",
		"togroup team x nowhere":     "no scene",
	} {
		if got := ann.Ask(do, script).Refused(); !strings.Contains(got, why) {
			t.Errorf("%.30s got %q", script, got)
		}
	}
}
