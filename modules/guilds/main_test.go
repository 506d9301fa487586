package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// start has ann found a guild, which bob joins. Cat is in none.
func start(t *testing.T) (g *enginetest.Game, ann, bob, cat *enginetest.Player) {
	g = enginetest.New(t, enginetest.Options{
		Modules:  []string{".", "../inventory"},
		Settings: "scene = [{name = 'town'}, {name = 'world'}]\nmodule.inventory.settings = {slots = 30}",
	})
	ann, cat = g.Join("ann"), g.Join("cat")
	g.Join("bob").Leave()
	enginetest.Do(ann, &messages.GuildFound{Name: " Owls "})
	enginetest.Do(ann, &messages.GuildInvite{Name: "BOB"})
	bob = g.Join("bob")
	enginetest.Do(bob, &messages.GuildAnswer{Guild: invitation(bob), Accept: true})
	return g, ann, bob, cat
}

func invitation(p *enginetest.Player) (id uint64) {
	for _, group := range p.Groups() {
		if digits, found := strings.CutPrefix(group.Name, invitedPrefix); found {
			id, _ = strconv.ParseUint(digits, 10, 64)
		}
	}
	return id
}

// expect compares the groups as the players' clients have them. A member has their rank after their name.
func expect(t *testing.T, want string, players ...*enginetest.Player) {
	t.Helper()
	for _, p := range players {
		var got []string
		for _, group := range p.Groups() {
			got = append(got, group.Values["name"].Data)
			for key, v := range group.Values {
				if m, err := sdk.Unmarshal[messages.GuildMember]([]byte(v.Data)); err == nil && strings.HasPrefix(key, "member/") {
					got = append(got, fmt.Sprint(m.Name, int(m.Rank)))
				}
			}
		}
		slices.Sort(got)
		if strings.Join(got, " ") != want {
			t.Errorf("%s has %q, want %q", p.Name, got, want)
		}
	}
}

func fails(t *testing.T, p *enginetest.Player, v sdk.Payload, want messages.Refusal) {
	t.Helper()
	got := enginetest.Ask(p, v)
	if setback := enginetest.Last[messages.Setback](got); !got.RefusedAs(want) && (setback == nil || setback.Code != want) {
		t.Errorf("%s's %T got %v, want %v", p.Name, v, got, want)
	}
}

func TestAGuildOutlastsACrashChangesItsLeaderAndEnds(t *testing.T) {
	g, ann, bob, cat := start(t)
	enginetest.Do(bob, &messages.GuildSay{Text: "hoo"})
	if line := enginetest.Last[messages.Heard](ann.Take()); line == nil || line.From != "bob" || len(cat.Take()) > 0 {
		t.Errorf("ann heard %+v, or cat heard it too", line)
	}
	g.Crash()
	ann, bob, cat = g.Join("ann"), g.Join("bob"), g.Join("cat")
	expect(t, "Owls ann2 bob0", ann, bob)
	enginetest.Do(ann, &messages.GuildSetRank{Player: bob.ID, Rank: messages.RankLeader})
	expect(t, "Owls ann1 bob2", ann, bob)
	enginetest.Do(ann, &messages.GuildInvite{Name: "cat"})
	expect(t, "Owls", cat)
	enginetest.Do(bob, &messages.GuildKick{Player: ann.ID})
	enginetest.Do(bob, &messages.GuildLeave{})
	expect(t, "", ann, bob, cat)
	enginetest.Do(cat, &messages.GuildFound{Name: "owls"})
}

func TestOfficersAreToldOfADeclineAndAMemberOfTheirRemoval(t *testing.T) {
	_, ann, bob, cat := start(t)
	enginetest.Do(ann, &messages.GuildInvite{Name: "cat"})
	enginetest.Do(cat, &messages.GuildAnswer{Guild: invitation(cat)})
	if told := enginetest.Last[messages.GuildDeclined](ann.Take()); told == nil || told.Name != "cat" {
		t.Errorf("of the decline ann was told %+v", told)
	}
	enginetest.Do(ann, &messages.GuildKick{Player: bob.ID})
	got := bob.Take()
	if told := enginetest.Last[messages.GuildKicked](got); told == nil || told.By != "ann" || enginetest.Last[messages.GuildDeclined](got) != nil {
		t.Errorf("bob was told %v", got)
	}
}

func TestWhatARankDoesNotAllowIsRefused(t *testing.T) {
	g, ann, bob, cat := start(t)
	fails(t, cat, &messages.GuildFound{Name: "OWLS"}, messages.RefusalGuildNameTaken)
	fails(t, cat, &messages.GuildFound{Name: "a\nb"}, messages.RefusalBadText)
	fails(t, bob, &messages.GuildFound{Name: "Larks"}, messages.RefusalInGuild)
	fails(t, cat, &messages.GuildSay{Text: "hoo"}, messages.RefusalNoGuild)
	fails(t, bob, &messages.GuildInvite{Name: "cat"}, messages.RefusalRankTooLow)
	fails(t, ann, &messages.GuildInvite{Name: "bob"}, messages.RefusalInGuild)
	fails(t, ann, &messages.GuildKick{Player: cat.ID}, messages.RefusalNotInGuild)
	fails(t, ann, &messages.GuildSetRank{Player: bob.ID, Rank: 9}, messages.RefusalBadRank)
	fails(t, ann, &messages.GuildLeave{}, messages.RefusalLeaderStays)
	enginetest.Do(ann, &messages.GuildSetRank{Player: bob.ID, Rank: messages.RankOfficer})
	fails(t, bob, &messages.GuildKick{Player: ann.ID}, messages.RefusalRankTooLow)
	enginetest.Do(bob, &messages.GuildInvite{Name: "cat"})
	late := &messages.GuildAnswer{Guild: invitation(cat), Accept: true}
	g.Skip(patience)
	fails(t, cat, late, messages.RefusalNotInvited)
	expect(t, "", cat)
}

func TestTheBankTakesFromMembersAndGivesToOfficers(t *testing.T) {
	_, ann, bob, cat := start(t)
	goods := &messages.Goods{Gold: 30, Items: map[string]int64{"potion": 2}}
	enginetest.Do(bob, &messages.GuildDeposit{Goods: goods})
	fails(t, cat, &messages.GuildDeposit{Goods: goods}, messages.RefusalNoGuild)
	fails(t, bob, &messages.GuildWithdraw{Goods: goods}, messages.RefusalRankTooLow)
	fails(t, ann, &messages.GuildWithdraw{Goods: &messages.Goods{Gold: 31}}, messages.RefusalTooLittle)
	fails(t, ann, &messages.GuildWithdraw{Goods: &messages.Goods{Gold: -1}}, messages.RefusalBadGoods)
	many := &messages.Goods{Items: map[string]int64{}}
	for i := range game.MaxBank {
		many.Items[fmt.Sprint("gem", i)] = 1
		ann.Set(fmt.Sprint("bag/gem", i), 1)
	}
	fails(t, ann, &messages.GuildDeposit{Goods: many}, messages.RefusalBankFull)
	enginetest.Do(bob, &messages.GuildLeave{})
	fails(t, ann, &messages.GuildLeave{}, messages.RefusalLeaderStays)
	enginetest.Do(ann, &messages.GuildWithdraw{Goods: goods})
	enginetest.Do(ann, &messages.GuildLeave{})
	got := fmt.Sprint(ann.Int("gold"), ann.Int("bag/potion"), ann.Int("bag/gem7"), bob.Int("gold"), cat.Int("gold"), cat.Int("bag/potion"))
	if got != "130 4 1 70 100 2" {
		t.Errorf("they have %s", got)
	}
}
