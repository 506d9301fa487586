package bench

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// homeWithin is how soon after a fault's end everyone must be home.
const homeWithin = 30 * time.Second

// The ways that a part fails.
const (
	faultRestart = "killed and restarted at once"
	faultKill    = "killed past the timeouts"
	faultPause   = "paused past the timeouts"
)

// A transferFault strikes a part of the fleet at one step of the north's player. The zero one is none.
type transferFault struct{ part, way, step string }

func (f transferFault) String() string {
	if f.part == "" {
		return "no fault"
	}
	return fmt.Sprintf("%s %s at %q", f.part, f.way, f.step)
}

// A transferTally counts what cases have found.
type transferTally struct {
	faults, doubleOwned, duplicated, lost, stranded int
	rewards, stays                                  int
	slowestHome                                     time.Duration
}

// A transferCase is two new players' time on a fleet: a match that meets a fault, and then
// another, into which all of the bus's messages from the first are published again.
type transferCase struct {
	*fleet
	fault   transferFault
	plan    duelPlan
	players [2]*duellist
	tally   transferTally

	// struck is closed once the fault has begun. Then resume, or a start, ends it.
	struck chan struct{}
	resume func() error
	err    error

	mu      sync.Mutex
	trails  [2]trail
	armed   bool
	history []busMessage
	// stale is the history that the player's next arrival sets off.
	stale []busMessage
}

func runTransferCase(ctx context.Context, f *fleet, fault transferFault, number int) (transferTally, error) {
	c := &transferCase{fleet: f, fault: fault, struck: make(chan struct{})}
	ctx, cancel := context.WithCancel(ctx)
	var playing sync.WaitGroup
	defer playing.Wait()
	defer cancel()
	for i, reached := range []func(string){c.reach, func(string) {}} {
		// They share a name, as players of two realms may.
		c.players[i] = &duellist{name: fmt.Sprint("duellist", number), home: f.homes[i], plan: &c.plan, reached: reached}
		playing.Go(func() { c.players[i].run(ctx) })
	}
	if n := c.missing(ctx, patience, func(_ int, r duelRecord) bool { return r.audit != "" }); n > 0 {
		return c.tally, fmt.Errorf("%d players cannot log in", n)
	}
	for i, p := range c.players {
		c.trails[i] = trail{player: p.read().player, arrivals: map[uint64]bool{}}
	}
	if watch := c.watch; f.proxy != nil {
		f.proxy.watch.Store(&watch)
		defer f.proxy.watch.Store(nil)
	}
	if fault.part != "" {
		if err := c.suffer(ctx); err != nil {
			return c.tally, err
		}
	}
	if c.tally.stranded == 0 {
		c.rematch(ctx)
	}
	if c.tally.stranded == 0 {
		for i := range c.players {
			c.judge(i)
		}
	}
	if ctx.Err() != nil {
		return transferTally{}, ctx.Err()
	}
	return c.tally, f.crashed()
}

// missing waits until both players' records are as wanted, and returns how many are not by then.
func (c *transferCase) missing(ctx context.Context, limit time.Duration, wanted func(i int, r duelRecord) bool) (n int) {
	var met [2]bool
	for deadline := time.Now().Add(limit); ; time.Sleep(duelPace / 2) {
		n = 0
		for i, p := range c.players {
			if met[i] = met[i] || wanted(i, p.read()); !met[i] {
				n++
			}
		}
		if n == 0 || ctx.Err() != nil || time.Now().After(deadline) {
			return n
		}
	}
}

func (c *transferCase) watch(m busMessage) {
	c.mu.Lock()
	steps := c.trails[0].steps(m)
	c.trails[1].steps(m)
	c.history = append(c.history, m)
	var stale []busMessage
	if slices.Contains(steps, stepArrived) {
		stale, c.stale = c.stale, nil
	}
	c.mu.Unlock()
	if stale != nil {
		c.proxy.replay(stale)
	}
	for _, step := range steps {
		c.reach(step)
	}
}

// reach begins the fault if this is its step, while the message that makes the step is still on its way.
func (c *transferCase) reach(step string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.armed || step != c.fault.step {
		return
	}
	c.armed = false
	c.plan.queue.Store(false)
	c.plan.linger.Store(true)
	if c.fault.way == faultPause {
		c.resume, c.err = suspend(c.process(c.fault.part))
	} else {
		c.kill(c.fault.part)
	}
	close(c.struck)
}

// suffer plays up to the fault and through it, and sees everyone home.
func (c *transferCase) suffer(ctx context.Context) error {
	c.mu.Lock()
	c.armed = true
	c.mu.Unlock()
	c.plan.queue.Store(true)
	select {
	case <-c.struck:
	case <-time.After(patience):
		return fmt.Errorf("the step was not reached in %v", patience)
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.err != nil {
		return c.err
	}
	if c.fault.way == faultPause && c.fault.part == "nats" {
		time.Sleep(natsOutage)
	} else if c.fault.way != faultRestart {
		time.Sleep(transferOutage)
	}
	end := time.Now()
	if c.resume == nil {
		c.resume = func() error { return c.start(ctx, c.fault.part) }
	}
	if err := c.resume(); err != nil {
		return err
	}
	c.tally.faults++
	// Whoever is still in a match fights on for a moment, to meet what the fault has left behind.
	time.Sleep(2 * transferHeartbeat)
	c.plan.linger.Store(false)
	back := time.Now()
	c.tally.stranded += c.missing(ctx, homeWithin-back.Sub(end), func(_ int, r duelRecord) bool {
		return r.audited.After(back) && r.status != "matched" && r.status != "away"
	})
	c.tally.slowestHome = time.Since(end)
	return nil
}

// rematch has both play a whole match, and waits until they are idle at home.
func (c *transferCase) rematch(ctx context.Context) {
	c.mu.Lock()
	c.stale = slices.Clone(c.history)
	c.mu.Unlock()
	before := [2]int{c.players[0].read().stays, c.players[1].read().stays}
	c.plan.queue.Store(true)
	c.tally.stranded += c.missing(ctx, patience, func(i int, r duelRecord) bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return r.stays > before[i] && c.stale == nil
	})
	c.plan.queue.Store(false)
	c.plan.withdraw.Store(true)
	// By then a sign-up that was on its way has been answered, unless the machine is very slow.
	settled := time.Now().Add(6 * duelPace)
	c.tally.stranded += c.missing(ctx, homeWithin, func(_ int, r duelRecord) bool { return r.audited.After(settled) && r.status == "idle" })
}

var loggedDeed = regexp.MustCompile(`player (\d+) acts in (\d+) at (\d+)`)

// judge compares what a player was shown, and where they acted, with what their home holds.
func (c *transferCase) judge(i int) {
	r, t := c.players[i].read(), &c.tally
	deeds, player := slices.Clone(r.deeds), strconv.FormatUint(r.player, 10)
	for _, mirror := range c.mirrors {
		for line := range strings.Lines(mirror.log()) {
			if !strings.Contains(line, player) {
				continue
			}
			if m := loggedDeed.FindStringSubmatch(line); m != nil {
				match, _ := strconv.ParseUint(m[2], 10, 64) // the pattern takes only digits
				at, _ := strconv.ParseInt(m[3], 10, 64)
				deeds = append(deeds, deed{match, at})
			}
		}
	}
	arrivals := r.stays
	if c.proxy != nil {
		c.mu.Lock()
		arrivals = len(c.trails[i].arrivals)
		c.mu.Unlock()
	}
	duplicated, lost := reckon(r.audit, r.shown, arrivals)
	t.doubleOwned, t.duplicated, t.lost = t.doubleOwned+overlaps(deeds), t.duplicated+duplicated, t.lost+lost
	t.rewards, t.stays = t.rewards+len(r.shown), t.stays+r.stays
}

// overlaps counts the matches during which the player also acted somewhere else.
func overlaps(deeds []deed) (n int) {
	spans := map[uint64][2]int64{}
	for _, d := range deeds {
		if span, ok := spans[d.match]; ok {
			spans[d.match] = [2]int64{min(span[0], d.atMS), max(span[1], d.atMS)}
		} else if d.match != 0 {
			spans[d.match] = [2]int64{d.atMS, d.atMS}
		}
	}
	for match, span := range spans {
		if slices.ContainsFunc(deeds, func(d deed) bool { return d.match != match && d.atMS >= span[0] && d.atMS < span[1] }) {
			n++
		}
	}
	return n
}

// reckon checks an audit. Each reward costs a potion, and each match that the player arrived in costs a gold.
func reckon(audit string, shown []string, arrivals int) (duplicated, lost int) {
	words := strings.Fields(audit)
	gold, _ := strconv.Atoi(words[0]) // the module writes numbers
	potions, _ := strconv.Atoi(words[1])
	paid, matches := map[string]bool{}, map[string]bool{}
	for _, word := range words[2:] {
		reward, count, _ := strings.Cut(word, "=")
		match, _, _ := strings.Cut(reward, "/")
		times, _ := strconv.Atoi(count)
		paid[reward], matches[match], duplicated = true, true, duplicated+times-1
	}
	for _, reward := range shown {
		if !paid[reward] {
			lost++
		}
	}
	surplus, fees := potions+len(paid)-duelStock, duelStock-gold
	return duplicated + max(surplus, 0) + max(len(matches)-fees, 0), lost + max(-surplus, 0) + max(fees-arrivals, 0)
}
