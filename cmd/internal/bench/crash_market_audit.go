package bench

import (
	"context"
	"errors"
	"fmt"

	"github.com/hotbay-engine/hotbay/modules/messages"
)

// audit logs the traders in, lets all posts arrive, and counts their goods.
func (m *crashMarket) audit(ctx context.Context, s *server) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := m.each(func(t *crashTrader) error { return t.join(ctx, s) }); err != nil {
		return err
	}
	// After the first round the World scene has had every post. The second brings what it has sent because of them.
	for range 2 {
		if err := m.each(func(t *crashTrader) error { return t.flush(ctx) }); err != nil {
			return err
		}
	}
	for _, t := range m.traders {
		for len(t.outcomes) > 0 { // those of posts that a kill has left
			<-t.outcomes
		}
	}
	if err := m.search(ctx); err != nil {
		return err
	}
	guild, _ := m.traders[0].group("guild/")
	m.bank = &messages.Goods{}
	if err := m.bank.Unmarshal([]byte(guild.Values["bank"].Data)); err != nil {
		return err
	}
	if m.bank.Items == nil {
		m.bank.Items = map[string]int64{}
	}
	listed := crashGoods{Items: map[string]int64{}}
	for _, lot := range m.lots {
		listed.Items[lot.Item] += lot.Count
		if lot.Bidder != 0 {
			listed.Gold += lot.Bid
		}
	}
	found := map[string]crashGoods{inAuction: listed, inBank: crashGoods(*m.bank)}
	for _, t := range m.traders {
		has, err := t.holdings()
		if err != nil {
			return err
		}
		found[t.name] = has.crashGoods
	}
	m.audits++
	return m.count(found)
}

// count compares what is where with what the traders started with, and have been told.
func (m *crashMarket) count(found map[string]crashGoods) error {
	var faults []error
	gold, copies := int64(0), map[string]int64{}
	for _, goods := range found {
		gold += goods.Gold
		for item, n := range goods.Items {
			copies[item] += n
		}
	}
	if want := int64(traderGold * len(m.traders)); gold != want {
		faults = append(faults, fmt.Errorf("the market has %d gold, and should have %d: %v", gold, want, found))
	}
	for _, t := range m.traders {
		for n := range traderItems {
			item := traderItem(t.name, n)
			if copies[item] != 1 {
				faults = append(faults, fmt.Errorf("there are %d of %s", copies[item], item))
			} else if place, known := m.told[item]; known && found[place].Items[item] == 0 {
				faults = append(faults, fmt.Errorf("%s is not with %s, though the traders were told so", item, place))
			}
		}
	}
	return errors.Join(faults...)
}
