package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The shares of bus messages that are held back, so that later ones overtake them, and that are sent twice.
const (
	busReorderShare = 0.15
	busRepeatShare  = 0.2
)

// A busProxy stands between the servers and NATS. It reads what they publish, and repeats and reorders it.
type busProxy struct {
	listener net.Listener
	// upstream is where NATS is now.
	upstream atomic.Pointer[string]
	// watch sees each message before it goes on, and holds it up until it returns.
	watch               atomic.Pointer[func(busMessage)]
	repeated, reordered atomic.Int64
	running             sync.WaitGroup

	mu     sync.Mutex
	random *rand.Rand
	links  []net.Conn // to NATS
}

// A busMessage is one PUB of the NATS protocol.
type busMessage struct {
	// verb is the last part of its subject.
	verb      string
	body, raw []byte
}

func newBusProxy(seed uint64) (*busProxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &busProxy{listener: listener, random: rand.New(rand.NewPCG(seed, 0))}
	p.running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			p.running.Go(func() { p.serve(conn) })
		}
	})
	return p, nil
}

// close comes after the end of the servers and of NATS.
func (p *busProxy) close() {
	p.listener.Close()
	p.running.Wait()
}

func (p *busProxy) serve(conn net.Conn) {
	defer conn.Close()
	link, err := net.Dial("tcp", *p.upstream.Load())
	if err != nil {
		return
	}
	p.mu.Lock()
	p.links = append(p.links, link)
	p.mu.Unlock()
	p.running.Go(func() {
		_, _ = io.Copy(conn, link) // it ends with either side
		conn.Close()
	})
	for in := bufio.NewReader(conn); p.pass(in, link) == nil; {
	}
	link.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.links = slices.DeleteFunc(p.links, func(c net.Conn) bool { return c == link })
}

// pass forwards one operation. Each goes in a single Write, so that those of several goroutines never mix.
func (p *busProxy) pass(in *bufio.Reader, link net.Conn) error {
	raw, err := in.ReadBytes('\n')
	if err != nil {
		return err
	}
	words := strings.Fields(string(raw))
	if len(words) < 3 || words[0] != "PUB" && words[0] != "HPUB" {
		_, err = link.Write(raw)
		return err
	}
	size, err := strconv.Atoi(words[len(words)-1])
	if err != nil {
		return err
	}
	head := len(raw)
	raw = append(raw, make([]byte, size+len("\r\n"))...)
	if _, err := io.ReadFull(in, raw[head:]); err != nil {
		return err
	}
	if watch := p.watch.Load(); watch != nil {
		(*watch)(busMessage{words[1][strings.LastIndexByte(words[1], '.')+1:], raw[head : head+size], raw})
	}
	p.mu.Lock()
	hold, repeat, share := p.random.Float64() < busReorderShare, p.random.Float64() < busRepeatShare, p.random.Float64()
	p.mu.Unlock()
	later := func(most time.Duration) {
		time.AfterFunc(time.Duration(share*float64(most)), func() { _, _ = link.Write(raw) }) // a link that has ended loses it
	}
	if repeat {
		p.repeated.Add(1)
		later(2 * transferLease)
	}
	if hold {
		p.reordered.Add(1)
		later(2 * transferHeartbeat)
		return nil
	}
	_, err = link.Write(raw)
	return err
}

// replay publishes old messages once more, in their order.
func (p *busProxy) replay(messages []busMessage) {
	p.mu.Lock()
	links := slices.Clone(p.links)
	p.mu.Unlock()
	var all bytes.Buffer
	for _, m := range messages {
		all.Write(m.raw)
	}
	for _, link := range links {
		if _, err := link.Write(all.Bytes()); err == nil {
			p.repeated.Add(int64(len(messages)))
			return
		}
	}
}

// transferSteps are the steps of a hand-over and return, in their order. The client takes two, and the rest are bus messages.
var transferSteps = []string{
	"file", "claim", "open", "confirm", "lend", "offer", "report", "grant", stepToMirror, stepArrived, "result", "paid", "final", "over", stepToHome,
}

const (
	stepToMirror = "to mirror"
	stepArrived  = "arrived"
	stepToHome   = "to home"
)

// A trail follows one player's loans on the bus.
type trail struct {
	player uint64
	// epoch is that of the newest loan, and unpaid its first result with a reward.
	epoch, unpaid uint64
	// arrivals holds the epochs for which a mirror has said that the player arrived.
	arrivals map[uint64]bool
}

// steps names those that a message is for this player.
func (t *trail) steps(m busMessage) (steps []string) {
	var body struct {
		Who   struct{ Player uint64 }
		Epoch uint64
		Loans []struct {
			Player, Epoch, Committed uint64
			Over                     bool
			Results                  []struct {
				Number         uint64
				Posts          []any
				Arrived, Final bool
			}
		}
	}
	if json.Unmarshal(m.body, &body) != nil {
		return nil
	}
	if m.verb == "offer" && body.Who.Player == t.player && body.Epoch > t.epoch {
		t.epoch, t.unpaid = body.Epoch, 0
	}
	if bytes.Contains(m.body, strconv.AppendUint([]byte(`"player":`), t.player, 10)) {
		steps = append(steps, m.verb)
	}
	note := func(step string, happened bool) {
		if happened {
			steps = append(steps, step)
		}
	}
	for _, loan := range body.Loans {
		current := loan.Epoch == t.epoch
		note("grant", current && m.verb == "grant")
		note("paid", current && t.unpaid != 0 && loan.Committed >= t.unpaid)
		note("over", current && loan.Over)
		for _, r := range loan.Results {
			if r.Arrived && loan.Player == t.player {
				t.arrivals[loan.Epoch] = true
			}
			if current && t.unpaid == 0 && len(r.Posts) > 0 {
				t.unpaid = r.Number
			}
			note(stepArrived, current && r.Arrived)
			note("result", current && len(r.Posts) > 0)
			note("final", current && r.Final)
		}
	}
	return steps
}
