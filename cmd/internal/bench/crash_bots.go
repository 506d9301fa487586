package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

// The messages of testdata/crash. The payload of crashMint is a Give.
const (
	crashMint   = 5000
	crashMinted = 5001
	crashTravel = 5002
	crashFlush  = 5003
)

// crashNobody is the ID of no player.
const crashNobody = 999_999

var (
	crashTradeDone     = (&messages.TradeDone{}).MessageID()
	crashMailSent      = (&messages.MailSent{}).MessageID()
	crashMailCollected = (&messages.MailCollected{}).MessageID()
)

type crashBot struct {
	name   string
	player uint64
	// c is nil while the bot is offline, and heard holds the IDs of the messages since its pair's latest deed began.
	c     *client.Client
	heard map[uint16]bool
}

func (b *crashBot) self() client.Entity {
	e, _ := b.c.World().Self() // between two scenes it has nothing
	return e
}

func (b *crashBot) letters() (list []*messages.Letter) {
	box := messages.PlayerOf(b.self()).Mail()
	for _, id := range slices.Sorted(maps.Keys(box)) {
		list = append(list, box[id])
	}
	return list
}

func (b *crashBot) deal() *messages.Deal { return messages.PlayerOf(b.self()).Trade() }

func (b *crashBot) holdings() (crashHoldings, error) {
	has := messages.PlayerOf(b.self())
	h := crashHoldings{crashGoods: crashGoods{Gold: has.Gold(), Items: has.Bag()}}
	for _, l := range b.letters() {
		if l.ID == 0 {
			return h, fmt.Errorf("%s has a letter that does not decode", b.name)
		}
		h.Gold, h.letters = h.Gold+l.GetGoods().Gold, append(h.letters, l.ID)
		for item, n := range l.GetGoods().Items {
			h.Items[item] += n
		}
	}
	return h, nil
}

// A crashPair is two bots who travel and trade together, and do one thing at a time.
type crashPair struct {
	run    *crashRun
	random *rand.Rand
	bots   [2]*crashBot
	asleep bool
	// unsent is why a message could not be sent, which ends the next wait.
	unsent error
}

func newCrashPair(r *crashRun, n int, random *rand.Rand) *crashPair {
	p := &crashPair{run: r, random: random}
	for i := range p.bots {
		p.bots[i] = &crashBot{name: fmt.Sprint("bot", 2*n+i), heard: map[uint16]bool{}}
	}
	return p
}

func (p *crashPair) join(ctx context.Context, s *server) (err error) {
	for _, b := range p.bots {
		if b.c, err = s.joinAsGuest(ctx, b.name); err != nil {
			return err
		}
	}
	return nil
}

func (p *crashPair) leave(ctx context.Context) error {
	defer p.abandon()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return errors.Join(p.bots[0].c.Close(ctx), p.bots[1].c.Close(ctx))
}

func (p *crashPair) abandon() {
	for _, b := range p.bots {
		if b.c != nil {
			abandon(b.c)
			b.c, p.unsent = nil, nil
		}
	}
}

func (p *crashPair) send(b *crashBot, v client.FromClients) {
	_, err := client.Send(b.c, v)
	p.unsent = errors.Join(p.unsent, err)
}

// await reads both bots' events until done reports true. The bots ask for nothing that should be refused.
func (p *crashPair) await(ctx context.Context, what string, done func() bool) error {
	limit := time.After(patience)
	for p.unsent == nil && !done() {
		var event client.Event
		b := p.bots[0]
		select {
		case event = <-p.bots[0].c.Events():
		case event = <-p.bots[1].c.Events():
			b = p.bots[1]
		case <-limit:
			return fmt.Errorf("%s and %s waited %v for %s", p.bots[0].name, p.bots[1].name, patience, what)
		case <-ctx.Done():
			return ctx.Err()
		}
		switch event.Kind {
		case client.Message:
			b.heard[event.ID] = true
		case client.Refused:
			return fmt.Errorf("%s's message %d was refused: %s", b.name, event.ID, event.Reason)
		case client.Closed, "":
			return fmt.Errorf("%s was disconnected while waiting for %s: %w", b.name, what, b.c.Err())
		}
	}
	return p.unsent
}

func (p *crashPair) awaitBoth(ctx context.Context, what string, done func(*crashBot) bool) error {
	return p.await(ctx, what, func() bool { return done(p.bots[0]) && done(p.bots[1]) })
}

func (p *crashPair) mint(ctx context.Context, s *server) error {
	if err := p.join(ctx, s); err != nil {
		return err
	}
	for _, b := range p.bots {
		goods := crashGoods{1000, map[string]int64{}}
		for i := range 12 {
			goods.Items[fmt.Sprint(b.name, "-item", i)] = 1
		}
		b.player = b.c.Player()
		p.run.record.mint(b.name, goods)
		if _, err := b.c.Send(crashMint, sdk.Marshal((*messages.Give)(&goods))); err != nil {
			return err
		}
	}
	return p.awaitBoth(ctx, "their first goods", func(b *crashBot) bool { return b.heard[crashMinted] })
}

// awaitMail has each bot write to nobody. Posts keep their order, so all that was on its way arrives before that letter is back.
func (p *crashPair) awaitMail(ctx context.Context) error {
	mark := fmt.Sprint(p.random.Uint64())
	for _, b := range p.bots {
		clear(b.heard)
		p.send(b, &messages.MailSend{ToPlayer: crashNobody, Text: mark})
	}
	return p.awaitBoth(ctx, "their own letters", func(b *crashBot) bool {
		return b.heard[crashMailSent] && slices.ContainsFunc(b.letters(), func(l *messages.Letter) bool { return l.Text == mark })
	})
}

// play goes on until something fails, or ctx ends.
func (p *crashPair) play(ctx context.Context) error {
	// The last kill may have parted them.
	err := p.travel(ctx, p.bots[0].c.World().Place().Scene)
	for err == nil {
		clear(p.bots[0].heard)
		clear(p.bots[1].heard)
		first := p.random.IntN(2)
		a, b := p.bots[first], p.bots[1-first]
		mine, canGive := p.pick(a, b)
		theirs, canGet := p.pick(b, a)
		letters := a.letters()
		switch n := p.random.IntN(100); {
		case n < 35 && canGive && canGet:
			err = p.trade(ctx, a, b, mine, theirs)
		case n < 65 && canGive && len(a.self().Maps["bag"]) > 2: // or in the end those offline would have everything
			err = p.mail(ctx, a, mine)
		case n < 95 && len(letters) > 0:
			err = p.do(ctx, a, &crashDeed{kind: "collect", collected: letters[0].ID}, &messages.MailCollect{ID: letters[0].ID}, crashMailCollected)
		case a.c.World().Place().Scene == "town":
			err = p.travel(ctx, "forest")
		default:
			err = p.travel(ctx, "town")
		}
	}
	return err
}

// pick chooses something of a bot's to give away.
func (p *crashPair) pick(from, to *crashBot) (crashMove, bool) {
	self := from.self()
	items := slices.DeleteFunc(slices.Sorted(maps.Keys(self.Maps["bag"])), func(item string) bool { return !p.run.record.owns(from.name, item) })
	if len(items) == 0 {
		return crashMove{}, false
	}
	return crashMove{from.name, to.name, items[p.random.IntN(len(items))], p.random.Int64N(min(self.Attrs["gold"].Int(), 50) + 1)}, true
}

func (p *crashPair) travel(ctx context.Context, scene string) error {
	there := func(b *crashBot) bool { return b.c.World().Place().Scene == scene && b.self().ID != 0 }
	for _, b := range p.bots {
		if !there(b) {
			if _, err := b.c.Send(crashTravel, []byte(scene)); err != nil {
				return err
			}
		}
	}
	return p.awaitBoth(ctx, "the way to "+scene, there)
}

// do sends a deed's last message. It is acknowledged when either bot has the answer.
func (p *crashPair) do(ctx context.Context, b *crashBot, d *crashDeed, v client.FromClients, answer uint16) error {
	p.run.record.ask(d)
	p.send(b, v)
	if err := p.await(ctx, "a "+d.kind, func() bool { return p.bots[0].heard[answer] || p.bots[1].heard[answer] }); err != nil {
		return err
	}
	p.run.record.acknowledge(d)
	return nil
}

func (p *crashPair) mail(ctx context.Context, b *crashBot, m crashMove) error {
	pair := p.run.pairs[p.random.IntN(len(p.run.pairs))]
	to, l := pair.bots[p.random.IntN(2)], &messages.MailSend{Goods: m.goods()}
	m.to = to.name
	d := &crashDeed{kind: "letter", moves: []crashMove{m}}
	if pair.asleep {
		d.kind = "letter_to_offline"
	}
	switch n := p.random.IntN(10); {
	case n == 0 || to == b:
		l.ToPlayer, d.kind, d.moves = crashNobody, "letter_to_be_returned", nil
	case n < 5:
		l.ToPlayer = to.player
	default:
		l.To = to.name
	}
	return p.do(ctx, b, d, l, crashMailSent)
}

func (p *crashPair) trade(ctx context.Context, a, b *crashBot, mine, theirs crashMove) error {
	p.send(a, &messages.TradeAsk{Entity: b.self().ID})
	p.send(b, &messages.TradeAsk{Entity: a.self().ID})
	if err := p.awaitBoth(ctx, "a trade to open", func(b *crashBot) bool { return b.deal().Revision != 0 }); err != nil {
		return err
	}
	p.send(a, &messages.TradeOffer{Goods: mine.goods()})
	p.send(b, &messages.TradeOffer{Goods: theirs.goods()})
	err := p.awaitBoth(ctx, "the offers", func(b *crashBot) bool {
		d := b.deal()
		return len(d.GetMine().Items) > 0 && len(d.GetTheirs().Items) > 0
	})
	if err != nil {
		return err
	}
	seen := &messages.TradeConfirm{Revision: a.deal().Revision}
	p.send(a, seen)
	if err := p.do(ctx, b, &crashDeed{kind: "trade", moves: []crashMove{mine, theirs}}, seen, crashTradeDone); err != nil {
		return err
	}
	return p.awaitBoth(ctx, "a trade to close", func(b *crashBot) bool { return b.heard[crashTradeDone] })
}
