package main

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/relay"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

// start runs a game where a mailbox holds one letter, and a bag one kind of item.
func start(t *testing.T) *enginetest.Game {
	field := enginetest.Map(enginetest.Field(3, 3))
	return enginetest.New(t, enginetest.Options{
		Modules: []string{".", "../inventory", "../internal/testdata/relay"},
		Settings: `
			scene = [{name = "town", maps = ["a.tmx"]}, {name = "forest", maps = ["b.tmx"]}, {name = "world"}]
			module.inventory.settings = {slots = 1}
			module.mail.settings = {mailbox = 1, letters_per_day = 5}`,
		Files: map[string]string{"maps/a.tmx": field, "maps/b.tmx": field},
	})
}

var parcel = &messages.Goods{Gold: 10, Items: map[string]int64{"potion": 2}}

// mailbox is what a player's client has been told.
func mailbox(p *enginetest.Player) []*messages.Letter {
	self, _ := p.Seen(p.Name)
	return slices.Collect(maps.Values(messages.PlayerOf(self).Mail()))
}

func next(g *enginetest.Game, p *enginetest.Player) *messages.Letter {
	g.Until(p.Name+" has a letter", func() bool { return len(mailbox(p)) > 0 })
	return mailbox(p)[0]
}

func TestALetterReachesAnotherSceneAndIsCollectedOnce(t *testing.T) {
	g := start(t)
	ann, bob := g.Join("ann"), g.Join("bob")
	bob.Do(5001, "forest")
	sent := enginetest.Do(ann, &messages.MailSend{To: "BOB", Text: "hello", Goods: parcel})
	l := next(g, bob)
	if enginetest.Last[messages.MailSent](sent) == nil || enginetest.Last[messages.MailArrived](bob.Take()) == nil || l.From != "ann" || l.Text != "hello" || l.Returned != "" {
		t.Errorf("ann got %v, and bob %+v", sent, l)
	}
	enginetest.Do(bob, &messages.MailCollect{ID: l.ID})
	if again := enginetest.Ask(bob, &messages.MailCollect{ID: l.ID}); again.Refused() == "" || len(mailbox(bob)) > 0 {
		t.Errorf("collecting again: %v", again)
	}
	if ann.Int("gold") != 90 || ann.Int("bag/potion") != 0 || bob.Int("gold") != 110 || bob.Int("bag/potion") != 4 {
		t.Errorf("ann has %v, and bob %v", ann.Entity().Attributes, bob.Entity().Attributes)
	}
}

func TestALetterToAnOfflinePlayerOutlivesACrashAtEveryStep(t *testing.T) {
	g := start(t)
	g.Join("bob").Leave()
	for ticks := range 5 {
		ann := g.Join("ann")
		enginetest.Send(ann, &messages.MailSend{To: "bob", Goods: &messages.Goods{Gold: 1}})
		g.Step(ticks)
		told := enginetest.Last[messages.MailSent](ann.Take()) != nil
		g.Crash()
		ann = g.Join("ann")
		bob := g.Join("bob")
		letters := mailbox(bob)
		for _, l := range letters {
			enginetest.Do(bob, &messages.MailCollect{ID: l.ID})
		}
		if told && len(letters) != 1 || ann.Int("gold")+bob.Int("gold") != 200 || ticks == 4 && !told {
			t.Fatalf("after %d ticks: told %v, %d letters, and purses of %d and %d", ticks, told, len(letters), ann.Int("gold"), bob.Int("gold"))
		}
		bob.Leave()
		ann.Leave()
	}
}

func TestReturnedMailEntersAFullMailboxAndWaitsForRoomInTheBag(t *testing.T) {
	g := start(t)
	bob := g.Join("bob")
	enginetest.Do(bob, &messages.MailSend{To: "bob", Text: "this fills the mailbox"})
	for name, l := range map[string]*messages.MailSend{
		"full by name": {To: "bob"}, "full by ID": {ToPlayer: bob.ID}, "unknown ID": {ToPlayer: 999_999},
	} {
		ann := g.Join(name)
		enginetest.Do(ann, &messages.MailSend{To: name, Text: "so does this"})
		l.Goods = parcel
		enginetest.Do(ann, l)
		ann.Set("bag/rock", 1)
		g.Step(20)
		if len(mailbox(ann)) != 2 || len(mailbox(bob)) != 1 {
			t.Fatalf("%s: the mailboxes hold %v and %v", name, mailbox(ann), mailbox(bob))
		}
		letters := mailbox(ann)
		back := letters[slices.IndexFunc(letters, func(l *messages.Letter) bool { return l.GetGoods().Gold > 0 })]
		if got := enginetest.Ask(ann, &messages.MailCollect{ID: back.ID}); back.Returned == "" || !strings.Contains(got.Refused(), "bag is full") {
			t.Errorf("%s: collecting %+v: %v", name, back, got)
		}
		enginetest.Do(ann, &messages.Discard{Items: map[string]int64{"rock": 1}})
		if enginetest.Do(ann, &messages.MailCollect{ID: back.ID}); ann.Int("gold") != 100 || ann.Int("bag/potion") != 2 {
			t.Errorf("%s: she has %v", name, ann.Entity().Attributes)
		}
	}
}

func TestALetterToOnesOwnFullMailboxIsNotLost(t *testing.T) {
	g := start(t)
	bob := g.Join("bob")
	enginetest.Do(bob, &messages.MailSend{To: "bob", Text: "this fills the mailbox"})
	enginetest.Do(bob, &messages.MailSend{To: "bob", Text: "this one comes back to him", Goods: parcel})
	g.Step(20)
	if letters := mailbox(bob); len(letters) != 2 {
		t.Errorf("he has %v", letters)
	}
}

func TestLettersFromTheGameWaitForTheirPlayerAndEnterAFullMailbox(t *testing.T) {
	g := start(t)
	ann, bob := g.Join("ann"), g.Join("bob")
	bob.Leave()
	for _, gold := range []int64{20, 300} {
		ann.Do(relay.ID, relay.Order(bob.ID, &messages.GiveLetter{From: "the guild", Goods: &messages.Goods{Gold: gold}}))
	}
	bob = g.Join("bob")
	g.Step(5)
	for _, l := range mailbox(bob) {
		enginetest.Do(bob, &messages.MailCollect{ID: l.ID})
	}
	if bob.Int("gold") != 420 || len(mailbox(ann)) > 0 {
		t.Errorf("bob has %d gold, and ann the letters %v", bob.Int("gold"), mailbox(ann))
	}
}

func TestALetterFromTheGameThatComesBackGoesToNobodyElse(t *testing.T) {
	g := start(t)
	ann := g.Join("ann")
	ann.Do(relay.ID, relay.Order(999_999, &messages.GiveLetter{Goods: &messages.Goods{Gold: 5}}))
	ann.Do(relay.ID, relay.Order("world", &messages.GiveLetter{}))
	ann.Do(relay.ID, relay.Order(ann.ID, &messages.DeliverLetter{}))
	g.Advance(time.Minute)
	if !strings.Contains(g.Log(), "there is no such player") || len(mailbox(ann)) > 0 {
		t.Fatalf("ann has %v", mailbox(ann))
	}
	if !strings.Contains(g.Log(), "post GiveLetter") || !strings.Contains(g.Log(), "not to a scene") {
		t.Errorf("a module's mistakes are not named:\n%s", g.Log())
	}
}

func TestABadLetterIsRefusedAndNotSent(t *testing.T) {
	g := start(t)
	ann, bob := g.Join("ann"), g.Join("bob")
	for want, l := range map[string]*messages.MailSend{
		"needs 101":       {To: "bob", Goods: &messages.Goods{Gold: 101}},
		"from 0":          {ToPlayer: bob.ID, Goods: &messages.Goods{Gold: -1}},
		"1000 characters": {To: "bob", Text: strings.Repeat("a", game.MaxLetter+1)},
		"name":            {Goods: parcel},
		"nobody has":      {To: "zed", Goods: parcel},
	} {
		if got := enginetest.Ask(ann, l); !strings.Contains(got.Refused(), want) || len(mailbox(bob)) > 0 || ann.Int("gold") != 100 {
			t.Errorf("want %q, got %v", want, got)
		}
	}
	for range 5 {
		enginetest.Do(ann, &messages.MailSend{To: "bob"})
	}
	if got := enginetest.Ask(ann, &messages.MailSend{To: "bob"}); !strings.Contains(got.Refused(), "5 letters a day") {
		t.Errorf("the sixth letter: %v", got)
	}
	g.Skip(24 * time.Hour)
	enginetest.Do(ann, &messages.MailSend{To: "bob"})
}

func TestALetterCanKeepItsTextAndGivesItsGoodsOnce(t *testing.T) {
	g := start(t)
	ann, bob := g.Join("ann"), g.Join("bob")
	enginetest.Do(ann, &messages.MailSend{To: "bob", Text: "hello", Goods: parcel})
	for range 2 {
		enginetest.Do(bob, &messages.MailCollect{ID: next(g, bob).ID, KeepText: true})
	}
	if l := next(g, bob); l.Text != "hello" || l.Goods != nil || bob.Int("gold") != 110 {
		t.Errorf("bob has %d gold and the letter %+v", bob.Int("gold"), l)
	}
}
