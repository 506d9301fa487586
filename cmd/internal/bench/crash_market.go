package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

// Each trader starts with so much.
const traderGold, traderItems = 1000, 4

// An item is with a trader, by name, or in one of these.
const inAuction, inBank = "the auction house", "the bank"

// A crashMarket is three traders of one guild, who deal only with each other. So all their goods can be counted after each kill.
type crashMarket struct {
	random  *rand.Rand
	traders [3]*crashTrader
	// told is where each item is, by what the traders were told. One that may have moved since is left out.
	told map[string]string
	// lots and bank are as the latest audit found them, with what the traders have done since.
	lots []*messages.Lot
	bank *messages.Goods

	audits, contested, bids, banked int
}

type crashTrader struct {
	crashBot
	// outcomes has the lot of each LotChanged, and nil for each Setback. It is closed with the client.
	outcomes chan *messages.Lot
}

func newCrashMarket(random *rand.Rand) *crashMarket {
	m := &crashMarket{random: random, told: map[string]string{}}
	for i := range m.traders {
		m.traders[i] = &crashTrader{crashBot: crashBot{name: fmt.Sprint("trader", i)}}
	}
	return m
}

func traderItem(trader string, n int) string { return fmt.Sprint(trader, "-item", n) }

func (m *crashMarket) each(f func(*crashTrader) error) error {
	return inParallel(len(m.traders), len(m.traders), func(i int) error { return f(m.traders[i]) })
}

func (m *crashMarket) abandon() {
	for _, t := range m.traders {
		if t.c != nil {
			abandon(t.c)
			t.c = nil
		}
	}
}

func (t *crashTrader) join(ctx context.Context, s *server) error {
	c, err := s.joinAsGuest(ctx, t.name)
	if err != nil {
		return err
	}
	outcomes := make(chan *messages.Lot, 64)
	t.c, t.outcomes = c, outcomes
	go func() {
		defer close(outcomes)
		for event := range c.Events() {
			changed, isChange := client.As[messages.LotChanged](event)
			if _, isSetback := client.As[messages.Setback](event); isSetback {
				outcomes <- nil
			} else if isChange {
				outcomes <- changed.GetLot()
			}
		}
	}()
	return nil
}

// post sends a message whose outcome comes from the World scene, and waits for that.
func (t *crashTrader) post(ctx context.Context, v client.FromClients) (*messages.Lot, error) {
	if err := client.Do(ctx, t.c, v); err != nil {
		return nil, fmt.Errorf("%s's %T: %w", t.name, v, err)
	}
	select {
	case lot, open := <-t.outcomes:
		if !open {
			return nil, fmt.Errorf("%s was disconnected", t.name)
		}
		return lot, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("%s waited for the outcome of %T: %w", t.name, v, ctx.Err())
	}
}

// poll waits for something that no event announces.
func poll(ctx context.Context, what string, done func() bool) error {
	for !done() {
		select {
		case <-time.After(2 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("the bots waited for %s: %w", what, ctx.Err())
		}
	}
	return nil
}

// group is the trader's one group whose name starts so, and the ID that follows.
func (t *crashTrader) group(prefix string) (client.Group, uint64) {
	for _, g := range t.c.World().Groups() {
		if digits, found := strings.CutPrefix(g.Name, prefix); found {
			id, _ := strconv.ParseUint(digits, 10, 64)
			return g, id
		}
	}
	return client.Group{}, 0
}

// found gives the traders their goods and their guild.
func (m *crashMarket) found(ctx context.Context, s *server) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := m.each(func(t *crashTrader) error {
		goods := &messages.Give{Gold: traderGold, Items: map[string]int64{}}
		for n := range traderItems {
			goods.Items[traderItem(t.name, n)] = 1
		}
		if err := t.join(ctx, s); err != nil {
			return err
		}
		if _, err := t.c.Send(crashMint, sdk.Marshal(goods)); err != nil {
			return err
		}
		return poll(ctx, "their first goods", func() bool { return messages.PlayerOf(t.self()).Gold() > 0 })
	})
	if err != nil {
		return err
	}
	leader := m.traders[0]
	err = client.Do(ctx, leader.c, &messages.GuildFound{Name: "Traders"})
	for _, t := range m.traders[1:] {
		var guild uint64
		err = errors.Join(err,
			client.Do(ctx, leader.c, &messages.GuildInvite{Name: t.name}),
			poll(ctx, "an invitation", func() bool { _, guild = t.group("invited/"); return guild != 0 }))
		err = errors.Join(err,
			client.Do(ctx, t.c, &messages.GuildAnswer{Guild: guild, Accept: true}),
			client.Do(ctx, leader.c, &messages.GuildSetRank{Player: t.c.Player(), Rank: messages.RankOfficer}))
	}
	return errors.Join(err, poll(ctx, "the index of lots", func() bool { return m.search(ctx) == nil }))
}

func (m *crashMarket) search(ctx context.Context) error {
	page, err := client.Ask(ctx, m.traders[0].c, &messages.AuctionSearch{}) // all the items fit into a page
	if err == nil {
		m.lots = page.Lots
	}
	return err
}

// play goes on until something fails, or ctx ends.
func (m *crashMarket) play(ctx context.Context) (err error) {
	for err == nil {
		t := m.traders[m.random.IntN(len(m.traders))]
		for _, l := range t.letters() {
			if _, err := client.Ask(ctx, t.c, &messages.MailCollect{ID: l.ID}); err != nil {
				return err
			}
		}
		items := slices.Sorted(maps.Keys(messages.PlayerOf(t.self()).Bag()))
		switch n := m.random.IntN(4); {
		case len(m.lots) > 0:
			err = m.contest(ctx)
		case n == 0 && len(m.bank.Items) > 0:
			err = m.withdraw(ctx, t)
		case n == 1 && len(items) > 0:
			err = m.deposit(ctx, t, items[0])
		case len(items) > 0:
			err = m.sell(ctx, t, items[m.random.IntN(len(items))])
		default:
			err = ctx.Err()
		}
	}
	return err
}

func (m *crashMarket) sell(ctx context.Context, t *crashTrader, item string) error {
	delete(m.told, item)
	lot, err := t.post(ctx, &messages.AuctionSell{Item: item, Count: 1, Bid: 1, Buyout: 2 + m.random.Int64N(3)})
	if err != nil || lot == nil {
		return errors.Join(err, errors.New("a lot was not listed"))
	}
	m.told[item], m.lots = inAuction, append(m.lots, lot)
	return nil
}

// contest has both the others buy a lot out at once, half the time over a bid.
func (m *crashMarket) contest(ctx context.Context) error {
	lot := m.lots[0]
	m.lots = m.lots[1:]
	buyers := slices.DeleteFunc(slices.Clone(m.traders[:]), func(t *crashTrader) bool { return t.c.Player() == lot.Seller })
	if lot.Bidder == 0 && m.random.IntN(2) == 0 {
		if stands, err := buyers[m.random.IntN(2)].post(ctx, &messages.AuctionBid{Lot: lot.ID, Gold: 1}); err != nil || stands == nil {
			return errors.Join(err, errors.New("a bid was not taken"))
		}
		m.bids++
	}
	delete(m.told, lot.Item)
	var won [2]*messages.Lot
	err := inParallel(2, 2, func(i int) (err error) {
		won[i], err = buyers[i].post(ctx, &messages.AuctionBid{Lot: lot.ID, Gold: lot.Buyout})
		return err
	})
	for i, t := range buyers {
		if won[i] != nil {
			m.told[lot.Item] = t.name
		}
	}
	if err != nil {
		return err
	}
	if (won[0] == nil) == (won[1] == nil) {
		return fmt.Errorf("of two buyers of %s, both or neither got it: %v", lot.Item, won)
	}
	m.contested++
	return nil
}

func (m *crashMarket) deposit(ctx context.Context, t *crashTrader, item string) error {
	gold := m.random.Int64N(3)
	delete(m.told, item)
	if err := client.Do(ctx, t.c, &messages.GuildDeposit{Goods: crashMove{item: item, gold: gold}.goods()}); err != nil {
		return err
	}
	m.told[item] = inBank
	m.bank.Gold += gold
	m.bank.Items[item] = 1
	m.banked++
	return t.flush(ctx)
}

func (m *crashMarket) withdraw(ctx context.Context, t *crashTrader) error {
	item := slices.Min(slices.Collect(maps.Keys(m.bank.Items)))
	delete(m.told, item)
	if err := client.Do(ctx, t.c, &messages.GuildWithdraw{Goods: crashMove{item: item, gold: m.bank.Gold}.goods()}); err != nil {
		return err
	}
	m.told[item], m.bank.Gold = t.name, 0
	delete(m.bank.Items, item)
	m.banked++
	return nil
}

// flush sends a post to the World scene and back. Posts keep their order, so then all before it have arrived, both ways.
func (t *crashTrader) flush(ctx context.Context) error {
	mark := strconv.FormatUint(rand.Uint64(), 10)
	if _, err := t.c.Send(crashFlush, []byte(mark)); err != nil {
		return err
	}
	return poll(ctx, "a post to come back", func() bool { return t.self().Attrs["flushed"].Data == mark })
}
