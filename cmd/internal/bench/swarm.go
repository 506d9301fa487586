package bench

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/internal/town"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// writeField gives the game a square map, field.hbmap, with players starting anywhere at least margin cells from its edge.
func (g *gameFolder) writeField(side, margin int, blocked func(x, y int) bool) error {
	grid, err := maps.NewGrid(side, side, blocked)
	if err != nil {
		return err
	}
	start := maps.Zone{Kind: "start", X: float64(margin), Y: float64(margin), Width: float64(side - 2*margin), Height: float64(side - 2*margin)}
	data, err := (&maps.Map{Grid: grid, CellSize: 1, Zones: []maps.Zone{start}}).MarshalBinary()
	if err != nil {
		return err
	}
	return g.write("maps/field.hbmap", string(data))
}

// A swarm is real clients that decode all that they get, and each act on a beat.
type swarm struct {
	server    *server
	webSocket bool
	beat      time.Duration
	// act is called for a bot's nth beat.
	act func(b *swarmBot, n int)

	playing                              sync.WaitGroup
	started                              time.Time
	stopped                              chan struct{}
	disconnects, refusals, interruptions atomic.Int64

	mu    sync.Mutex
	bots  []*swarmBot
	trips []time.Duration
}

type swarmBot struct {
	*client.Client
	swarm  *swarm
	random *rand.Rand
}

func (s *server) newSwarm(beat time.Duration, act func(b *swarmBot, n int)) *swarm {
	return &swarm{server: s, beat: beat, act: act, started: time.Now(), stopped: make(chan struct{})}
}

// ask sends the echo module 16 bytes: the time, and a number.
func (b *swarmBot) ask(id uint16, number uint64) {
	payload := binary.LittleEndian.AppendUint64(make([]byte, 0, 16), uint64(time.Since(b.swarm.started)))
	_, _ = b.Send(id, binary.LittleEndian.AppendUint64(payload, number)) // a failure shows in the count of answers
}

// stroll picks a destination as a town's players do. A client that has failed shows as a disconnect.
func (b *swarmBot) stroll(side int) {
	x, y := b.World().Position()
	_, _ = b.Move(town.Wander(b.random, x, side), town.Wander(b.random, y, side))
}

// add logs one bot in. It waits while the realm asks it to, unless impatient.
func (sw *swarm) add(ctx context.Context, i int, impatient bool) error {
	options := client.Options{ComebackWait: -1, URL: sw.server.url, Login: protocol.LoginRequest{Guest: fmt.Sprint("bot", i)}, WebSocket: sw.webSocket, OwnEventsOnly: true}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c, err := client.Dial(ctx, options)
	for refusal := (*protocol.LoginError)(nil); !impatient && errors.As(err, &refusal) && refusal.RetryAfterMS > 0 && pause(ctx, time.Second) == nil; {
		c, err = client.Dial(ctx, options)
	}
	if err != nil {
		return err
	}
	if event := <-c.Events(); event.Kind != client.Joined {
		abandon(c)
		// A scene that is overloaded says so only after the login.
		if !impatient && event.Code == protocol.CloseRefused && pause(ctx, time.Second) == nil {
			return sw.add(ctx, i, impatient)
		}
		return fmt.Errorf("bot %d did not join: %s %s", i, event.Kind, event.Reason)
	}
	b := &swarmBot{c, sw, rand.New(rand.NewPCG(uint64(i), 0))}
	sw.mu.Lock()
	sw.bots = append(sw.bots, b)
	sw.mu.Unlock()
	sw.playing.Go(b.play)
	return nil
}

func (sw *swarm) fill(ctx context.Context, n int) error {
	return sw.server.explain(inParallel(n, 64, func(i int) error { return sw.add(ctx, i, false) }))
}

func (b *swarmBot) play() {
	sw := b.swarm
	defer abandon(b.Client)
	// Each bot has its own phase, within a beat and among the beats.
	next, n := time.Now().Add(time.Duration(b.random.Int64N(int64(sw.beat)))), b.random.IntN(60)
	beat := time.NewTimer(time.Until(next))
	defer beat.Stop()
	for {
		select {
		case <-sw.stopped:
			return
		case <-beat.C:
			sw.act(b, n)
			n, next = n+1, next.Add(sw.beat)
			beat.Reset(time.Until(next))
		case event, open := <-b.Events():
			switch {
			case !open:
				sw.disconnects.Add(1)
				return
			case event.Kind == client.Interrupted:
				sw.interruptions.Add(1)
			case event.Kind == client.Refused:
				sw.refusals.Add(1)
			case event.Kind == client.Message && len(event.Payload) >= 8:
				trip := time.Since(sw.started) - time.Duration(binary.LittleEndian.Uint64(event.Payload))
				sw.mu.Lock()
				sw.trips = append(sw.trips, trip)
				sw.mu.Unlock()
			}
		}
	}
}

func (sw *swarm) stop() {
	close(sw.stopped)
	sw.playing.Wait()
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// A reading is what a swarm and its server did over some seconds. Rates are for one client in a second.
type reading struct {
	cpu                                      float64 // cores
	rssMiB                                   float64
	bytesIn, bytesOut, packetsIn, packetsOut float64 // as the client sees them
	answers                                  float64
	tripP50MS, tripP99MS, tickP99MS          float64
	ticksPerSecond                           float64
	// thinned is set if the scene was strained at any moment, and so did a lighter job.
	thinned bool
}

func (sw *swarm) traffic() (sum client.Stats) {
	sw.mu.Lock()
	defer sw.mu.Unlock()
	for _, b := range sw.bots {
		s := b.Stats()
		sum.BytesIn, sum.BytesOut = sum.BytesIn+s.BytesIn, sum.BytesOut+s.BytesOut
		sum.PacketsIn, sum.PacketsOut = sum.PacketsIn+s.PacketsIn, sum.PacketsOut+s.PacketsOut
	}
	return sum
}

// measure lets the swarm settle for a quarter of the time, and then reads it over all of it.
func (sw *swarm) measure(ctx context.Context, d time.Duration) (r reading, err error) {
	if err := pause(ctx, d/4); err != nil {
		return r, err
	}
	s := sw.server
	ticksBefore, errTicks := s.timing(ctx, "main", sceneTiming{})
	logged := len(s.log())
	load, errLoad := s.load(ctx)
	usedBefore, errUsed := s.footprint()
	before, started := sw.traffic(), time.Now()
	sw.mu.Lock()
	sw.trips = nil
	sw.mu.Unlock()
	if err := errors.Join(errTicks, errLoad, errUsed, pause(ctx, d)); err != nil {
		return r, err
	}
	used, errUsed := s.footprint()
	after, seconds := sw.traffic(), time.Since(started).Seconds()
	sw.mu.Lock()
	each := func(n int64) float64 { return float64(n) / seconds / float64(len(sw.bots)) }
	r = reading{
		cpu: (used.cpu - usedBefore.cpu).Seconds() / seconds, rssMiB: float64(used.rssBytes) / (1 << 20),
		bytesIn: each(after.BytesIn - before.BytesIn), bytesOut: each(after.BytesOut - before.BytesOut),
		packetsIn: each(after.PacketsIn - before.PacketsIn), packetsOut: each(after.PacketsOut - before.PacketsOut), answers: each(int64(len(sw.trips))),
		tripP50MS: milliseconds(percentile(sw.trips, 0.5)), tripP99MS: milliseconds(percentile(sw.trips, 0.99)),
	}
	sw.mu.Unlock()
	ticks, errTicks := s.timing(ctx, "main", ticksBefore)
	r.tickP99MS, r.ticksPerSecond = milliseconds(percentile(ticks.TickNS, 0.99)), float64(ticks.Ticks-ticksBefore.Ticks)/seconds
	r.thinned = load.Thinned || s.thinnedSince(logged)
	return r, errors.Join(errTicks, errUsed)
}

// thinnedSince reports whether a scene has begun to thin its views after so many bytes of the log.
func (s *server) thinnedSince(logged int) bool {
	return strings.Contains(s.log()[logged:], "is strained")
}

// intact is an error if a bot was disconnected.
func (sw *swarm) intact() error {
	if n := sw.disconnects.Load(); n > 0 {
		return sw.server.explain(fmt.Errorf("%d bots were disconnected", n))
	}
	return nil
}

// swarmOn starts a server of the game with fresh data, fills a swarm, reads it, and ends both. inspect, unless nil, runs just before that.
func (g *gameFolder) swarmOn(ctx context.Context, bots int, d time.Duration, build func(*server) *swarm, inspect func(*swarm) error) (reading, error) {
	data, err := os.MkdirTemp(g.env.dir, "data-")
	if err != nil {
		return reading{}, err
	}
	s, err := g.start(ctx, "--data", data)
	if err != nil {
		return reading{}, err
	}
	defer s.kill()
	g.env.progress("the admin API is at %s", s.adminURL)
	sw := build(s)
	defer sw.stop()
	if err := sw.fill(ctx, bots); err != nil {
		return reading{}, err
	}
	r, err := sw.measure(ctx, d)
	if err == nil && inspect != nil {
		err = inspect(sw)
	}
	return r, errors.Join(err, sw.intact())
}
