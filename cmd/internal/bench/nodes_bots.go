package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// The messages of testdata/witness.
const (
	witnessPing   = 5010
	witnessSwear  = 5011
	witnessTravel = 5012
)

const (
	nodeFieldSide = 160
	// Each bot starts with so much.
	nodeGold, nodeItems = 1000, 4
	// A pair does something that must be saved so often, on average.
	dealEvery = 4 * time.Second
)

// A nodeBot stays for the whole run, and its client comes back by itself.
type nodeBot struct {
	crashBot
	record *nodeRecord
	// deeds is what the witness must have counted. It may have counted those in doubt too, whose answers never came.
	deeds, inDoubt int64
	// answered is when the last ping that had its answer was sent, in Unix nanoseconds.
	answered atomic.Int64
}

func (b *nodeBot) join(ctx context.Context, urls []string) (err error) {
	b.c, err = client.Dial(ctx, client.Options{
		URL: urls[0], OtherURLs: urls[1:], Login: protocol.LoginRequest{Guest: b.name}, OwnEventsOnly: true, NoPrediction: true,
	})
	if err != nil {
		return fmt.Errorf("%s cannot log in: %w", b.name, err)
	}
	b.player = b.c.Player()
	go func() {
		for event := range b.c.Events() {
			if event.Kind == client.Travelling || event.Kind == client.Closed {
				b.record.disconnects.Add(1)
				b.record.reason.Store(fmt.Sprintf("%s: %v: %s", b.name, event.Code, event.Reason))
			}
		}
		if err := b.c.Err(); err != nil {
			b.record.abort(fmt.Errorf("%s has not come back: %w", b.name, err))
		}
	}()
	goods := &messages.Give{Gold: nodeGold, Items: map[string]int64{}}
	for i := range nodeItems {
		goods.Items[traderItem(b.name, i)] = 1
	}
	_, err = b.request(ctx, crashMint, sdk.Marshal(goods))
	return err
}

// request waits for as long as it takes, since every call must end in an answer or an error.
func (b *nodeBot) request(ctx context.Context, id uint16, payload []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	began := time.Now()
	answer, err := b.c.Request(ctx, id, payload)
	b.record.noteWait(time.Since(began))
	refusal, _ := errors.AsType[*client.RefusedError](err)
	if errors.Is(err, context.DeadlineExceeded) {
		b.record.abort(fmt.Errorf("a call of %s hangs: %w", b.name, err))
	} else if refusal != nil && refusal.Refusal == protocol.RefusedStore {
		b.record.stalled.Add(1)
	} else if err != nil && ctx.Err() == nil && (refusal == nil || refusal.Refusal != protocol.RefusedByModule) {
		b.record.dropped.Add(1)
		b.record.reason.Store(fmt.Sprintf("%s: %v", b.name, err))
	}
	return answer.Payload, err
}

// ask sends a message that the witness does not count.
func (b *nodeBot) ask(ctx context.Context, v client.FromClients) ([]byte, error) {
	payload, _ := v.Marshal() // the bots make no message that is too deep or too large
	return b.request(ctx, v.MessageID(), payload)
}

// do is ask for one that it counts.
func (b *nodeBot) do(ctx context.Context, kind string, v client.FromClients) {
	_, err := b.ask(ctx, v)
	b.count(kind, err)
}

func (b *nodeBot) count(kind string, outcome error) {
	if _, refused := errors.AsType[*client.RefusedError](outcome); outcome == nil {
		b.deeds++
		b.record.acknowledge(kind)
	} else if !refused {
		b.inDoubt++
	}
}

// swear compares the bot's own count with the witness's, and reports whether it had an answer.
func (b *nodeBot) swear(ctx context.Context) bool {
	answer, err := b.request(ctx, witnessSwear, nil)
	if b.count("oath", err); err != nil {
		return false
	}
	var o oath
	if _, err := fmt.Sscan(string(answer), &o.deeds, &o.scene, &o.turn, &o.oddPulses); err != nil {
		b.record.abort(fmt.Errorf("the witness says %q: %w", answer, err))
	}
	b.record.check(b.name, b.deeds, b.inDoubt, o)
	b.deeds, b.inDoubt = o.deeds, 0
	return true
}

// A nodePair is two bots who keep to one spot, in whichever field they are.
type nodePair struct {
	bots   [2]*nodeBot
	random *rand.Rand
	x, y   float64
}

func rest(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// stroll pings at the crowd's pace, and walks a little with every fourth ping.
func (p *nodePair) stroll(ctx context.Context, b *nodeBot, pace func() time.Duration) {
	rest(ctx, rand.N(time.Second))
	for n := 0; ctx.Err() == nil; n++ {
		sent := time.Now()
		if _, err := b.request(ctx, witnessPing, nil); err == nil {
			b.answered.Store(sent.UnixNano())
		}
		if n%4 == 0 {
			_, _ = b.c.Move(p.x+6*rand.Float64()-3, p.y+6*rand.Float64()-3) // the pings show a client that has ended
		}
		rest(ctx, pace()-time.Since(sent))
	}
}

// deal does one thing that must be saved. The game may refuse it, as when a fault has parted the two.
func (p *nodePair) deal(ctx context.Context, everyone []*nodeBot) {
	first := p.random.IntN(2)
	a, b := p.bots[first], p.bots[1-first]
	goods, letters := p.pick(a), a.letters()
	switch n := p.random.IntN(100); {
	case n < 15 || a.c.World().Place().Scene != b.c.World().Place().Scene:
		p.travel(ctx, p.random.IntN(nodeFields))
	case len(letters) > 0:
		a.do(ctx, "collect", &messages.MailCollect{ID: letters[0].ID})
	case n < 45:
		p.trade(ctx, a, b)
	case n < 70:
		a.do(ctx, "letter", &messages.MailSend{ToPlayer: everyone[p.random.IntN(len(everyone))].player, Goods: goods})
	case n < 80:
		for item := range goods.Items {
			a.do(ctx, "lot", &messages.AuctionSell{Item: item, Count: 1, Bid: 1, Buyout: 2 + p.random.Int64N(5)})
		}
	default:
		p.bid(ctx, a)
	}
	a.swear(ctx)
}

func (p *nodePair) pick(b *nodeBot) *messages.Goods {
	has := messages.PlayerOf(b.self())
	goods := &messages.Goods{Gold: p.random.Int64N(min(has.Gold(), 20) + 1), Items: map[string]int64{}}
	if items := slices.Sorted(maps.Keys(has.Bag())); len(items) > 0 {
		goods.Items[items[p.random.IntN(len(items))]] = 1
	}
	return goods
}

func (p *nodePair) travel(ctx context.Context, field int) {
	for _, b := range p.bots {
		_, err := b.request(ctx, witnessTravel, fmt.Append(nil, "field", field, p.x, p.y))
		b.count("travel", err)
	}
}

func (p *nodePair) trade(ctx context.Context, a, b *nodeBot) {
	for _, turn := range []struct {
		by   *nodeBot
		says client.FromClients
	}{
		{a, &messages.TradeCancel{}},
		{a, &messages.TradeAsk{Entity: b.self().ID}}, {b, &messages.TradeAsk{Entity: a.self().ID}},
		{a, &messages.TradeOffer{Goods: p.pick(a)}}, {b, &messages.TradeOffer{Goods: p.pick(b)}},
	} {
		if _, err := turn.by.ask(ctx, turn.says); err != nil {
			return
		}
	}
	seen := &messages.TradeConfirm{Revision: b.deal().Revision}
	a.do(ctx, "confirmation", seen)
	b.do(ctx, "trade", seen)
}

func (b *nodeBot) search(ctx context.Context, after []byte) (*messages.Lots, error) {
	answer, err := b.ask(ctx, &messages.AuctionSearch{After: after})
	page := &messages.Lots{}
	return page, errors.Join(err, page.Unmarshal(answer))
}

func (p *nodePair) bid(ctx context.Context, b *nodeBot) {
	if page, err := b.search(ctx, nil); err == nil && len(page.Lots) > 0 {
		lot := page.Lots[p.random.IntN(len(page.Lots))]
		b.do(ctx, "bid", &messages.AuctionBid{Lot: lot.ID, Gold: min(lot.Bid+1+p.random.Int64N(5), lot.Buyout)})
	}
}
