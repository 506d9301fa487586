package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const usualPace = 400 * time.Millisecond

// A nodeCrowd is all the bots of the nodes benchmark.
type nodeCrowd struct {
	bots  []*nodeBot
	pairs []*nodePair
	// pace is the time between two pings of a bot. Pairs hold dealing for reading while they deal.
	pace    atomic.Int64
	dealing sync.RWMutex
	playing sync.WaitGroup
}

// gather logs the bots in. They play until ctx ends, after which the caller must dismiss them.
func (c *nodeCrowd) gather(ctx context.Context, pairs int, urls []string, record *nodeRecord, seed uint64) error {
	c.pace.Store(int64(usualPace))
	for i := range pairs {
		p := &nodePair{random: rand.New(rand.NewPCG(seed, uint64(i)))}
		p.x, p.y = 5+p.random.Float64()*(nodeFieldSide-10), 5+p.random.Float64()*(nodeFieldSide-10)
		for j := range p.bots {
			p.bots[j] = &nodeBot{crashBot: crashBot{name: fmt.Sprint("bot", 2*i+j)}, record: record}
		}
		c.pairs, c.bots = append(c.pairs, p), append(c.bots, p.bots[:]...)
	}
	err := inParallel(pairs, 16, func(i int) error {
		for _, b := range c.pairs[i].bots {
			if err := b.join(ctx, slices.Concat(urls[i%len(urls):], urls[:i%len(urls)])); err != nil {
				return err
			}
		}
		c.pairs[i].travel(ctx, i%nodeFields)
		return nil
	})
	if err != nil {
		return err
	}
	for _, p := range c.pairs {
		for _, b := range p.bots {
			c.playing.Go(func() { p.stroll(ctx, b, func() time.Duration { return time.Duration(c.pace.Load()) }) })
		}
		c.playing.Go(func() {
			for rest(ctx, rand.N(dealEvery)); ctx.Err() == nil; rest(ctx, rand.N(2*dealEvery)) {
				c.dealing.RLock()
				p.deal(ctx, c.bots)
				c.dealing.RUnlock()
			}
		})
	}
	return nil
}

func (c *nodeCrowd) dismiss() {
	c.playing.Wait()
	for _, b := range c.bots {
		if b.c != nil {
			abandon(b.c)
		}
	}
}

// awaitPlaying returns once every bot has had the answer to a ping that it sent after a time.
func (c *nodeCrowd) awaitPlaying(ctx context.Context, since time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, b := range c.bots {
		if err := poll(ctx, b.name+" to play again", func() bool { return b.answered.Load() > since.UnixNano() }); err != nil {
			return err
		}
	}
	return nil
}

// goods lets all posts arrive, and adds up the bags, the mailboxes and the auction house. Nobody may deal meanwhile.
func (c *nodeCrowd) goods(ctx context.Context) (all crashGoods, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// After the first round the World scene has had every post. The others bring what was sent, and sent back, because of them.
	for round := range 3 {
		mark := strconv.Itoa(round)
		err := inParallel(len(c.bots), len(c.bots), func(i int) error {
			b := c.bots[i]
			return poll(ctx, "a post to come back", func() bool {
				if b.self().Attrs["flushed"].Data == mark {
					return b.swear(ctx)
				}
				_, _ = b.request(ctx, crashFlush, []byte(mark)) // it is sent until it has come back
				rest(ctx, time.Second)
				return false
			})
		})
		if err != nil {
			return all, err
		}
	}
	all.Items = map[string]int64{}
	for _, b := range c.bots {
		has, err := b.holdings()
		if err != nil {
			return all, err
		}
		all.Gold += has.Gold
		for item, n := range has.Items {
			all.Items[item] += n
		}
	}
	return all, c.addLots(ctx, &all)
}

func (c *nodeCrowd) addLots(ctx context.Context, all *crashGoods) error {
	for after := []byte(nil); ; {
		page, err := c.bots[0].search(ctx, after)
		for _, lot := range page.Lots {
			all.Items[lot.Item] += lot.Count
			if lot.Bidder != 0 {
				all.Gold += lot.Bid
			}
		}
		if after = page.Next; err != nil || len(after) == 0 {
			return err
		}
	}
}
