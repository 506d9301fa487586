package link

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	kcp "github.com/xtaci/kcp-go/v5"
)

// An end is one side of a link in a test.
type end interface {
	input(now time.Duration, body []byte)
	// turn sends what it can of the stream, and whatever else is due.
	turn(now time.Duration, stream []byte, emit func(body []byte)) (taken int)
	received() []byte
}

type ours struct {
	*KCP
	in Inbox
}

func (o *ours) input(now time.Duration, body []byte) { o.Input(now, body, &o.in) }
func (o *ours) received() []byte                     { return o.in.buf }

func (o *ours) turn(now time.Duration, stream []byte, emit func([]byte)) int {
	return o.Flush(now, stream, emit)
}

// stock is kcp-go, set up as docs/protocol.md says. It keeps the real time, so a test never waits for its timeouts.
type stock struct {
	*kcp.KCP
	out  [][]byte
	got  []byte
	deaf bool // it reads nothing, so that its window fills
}

func newStock() *stock {
	s := new(stock)
	s.KCP = kcp.NewKCP(1, func(buf []byte, size int) { s.out = append(s.out, bytes.Clone(buf[:size])) })
	s.SetMtu(mtu)
	s.WndSize(window, window)
	s.NoDelay(1, 10, 1, 1)
	return s
}

func (s *stock) input(_ time.Duration, body []byte) { s.Input(body, kcp.IKCP_PACKET_REGULAR, false) }
func (s *stock) received() []byte                   { return s.got }

func (s *stock) turn(_ time.Duration, stream []byte, emit func([]byte)) (taken int) {
	for n := s.PeekSize(); n >= 0 && !s.deaf; n = s.PeekSize() {
		piece := make([]byte, n)
		s.Recv(piece)
		s.got = append(s.got, piece...)
	}
	for piece := range slices.Chunk(stream, segmentData) {
		s.Send(piece)
	}
	// Update flushes whenever this field is 0, and otherwise only by the real clock.
	*(*uint32)(reflect.ValueOf(s.KCP).Elem().FieldByName("updated").Addr().UnsafePointer()) = 0
	s.Update()
	for _, body := range s.out {
		emit(body)
	}
	s.out = nil
	return len(stream)
}

// A way is one direction of a link, with the stream that is to cross it.
type way struct {
	from, to      end
	stream        []byte
	offered, sent int
	// loss is the share of datagrams that are lost, and as many come twice. Each takes 20 ms and up to jitter more.
	loss     float64
	jitter   time.Duration
	underWay []arrival
}

type arrival struct {
	at   time.Duration
	body []byte
}

func (w *way) step(t *testing.T, random *rand.Rand, now time.Duration) {
	if random.IntN(20) == 0 {
		w.offered = min(w.offered+1<<random.IntN(18), len(w.stream))
	}
	w.sent += w.from.turn(now, w.stream[w.sent:w.offered], func(body []byte) {
		if !wellFormed(body, 1) {
			t.Fatalf("%x was sent", body)
		}
		for _, chance := range []float64{1 - w.loss, w.loss} {
			if random.Float64() < chance {
				delay := 20*time.Millisecond + time.Duration(random.Int64N(int64(w.jitter)+1))
				w.underWay = append(w.underWay, arrival{now + delay, bytes.Clone(body)})
			}
		}
	})
	w.underWay = slices.DeleteFunc(w.underWay, func(a arrival) bool {
		if a.at <= now {
			w.to.input(now, a.body)
		}
		return a.at <= now
	})
}

func (w *way) done() bool { return len(w.to.received()) >= len(w.stream) }

// cross sends a stream each way, and calls each before every step.
func cross(t *testing.T, seed uint64, began time.Duration, there, back *way, each func(elapsed time.Duration)) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	back.from, back.to = there.to, there.from
	for _, w := range []*way{there, back} {
		w.stream = make([]byte, 400_000)
		_, _ = rand.NewChaCha8([32]byte{byte(random.Uint32())}).Read(w.stream)
	}
	for elapsed := time.Duration(0); !there.done() || !back.done(); elapsed += 2 * time.Millisecond {
		if elapsed > time.Minute {
			t.Fatalf("seed %d: the link stands still after %d and %d bytes", seed, len(there.to.received()), len(back.to.received()))
		}
		each(elapsed)
		there.step(t, random, began+elapsed)
		back.step(t, random, began+elapsed)
	}
	if !bytes.Equal(there.to.received(), there.stream) || !bytes.Equal(back.to.received(), back.stream) {
		t.Errorf("seed %d: a stream has changed on its way", seed)
	}
}

func TestAStreamCrossesLossDisorderAndTheWrapOfItsNumbers(t *testing.T) {
	for seed := range uint64(30) {
		client, server := NewClientKCP(1), NewServerKCP(1)
		const nearWrap = math.MaxUint32 - 100
		client.next, client.out.first, server.next, server.out.first = nearWrap, nearWrap, nearWrap, nearWrap
		loss, jitter := float64(seed%6)*0.06, time.Duration(seed%5)*20*time.Millisecond
		there := &way{from: &ours{KCP: client}, to: &ours{KCP: server}, loss: loss, jitter: jitter}
		cross(t, seed, nearWrap*time.Millisecond, there, &way{loss: loss, jitter: jitter}, func(time.Duration) {
			if len(server.early) >= window || len(server.acks) > window || len(server.out.pushes) > window {
				t.Fatalf("seed %d: the server holds more than a window", seed)
			}
		})
	}
}

func TestStockKCPIsAPeerAlsoWhileItsWindowIsFull(t *testing.T) {
	for seed := range uint64(6) {
		server, peer, full := NewServerKCP(1), newStock(), false
		there := &way{from: &ours{KCP: server}, to: peer, loss: float64(seed%3) * 0.1, jitter: 30 * time.Millisecond}
		cross(t, seed, 0, there, new(way), func(elapsed time.Duration) {
			peer.deaf, full = elapsed < 10*time.Second, full || server.out.room == 0
		})
		if !full {
			t.Errorf("seed %d: the peer's window never filled", seed)
		}
	}
}

func TestAPeerWithoutRoomIsAskedUntilItTellsOfSome(t *testing.T) {
	client, server := NewClientKCP(1), NewServerKCP(1)
	var in Inbox
	server.out.room = 0
	flush(server, 0, "waits") // lost
	if server.Due(false) != Never || server.Due(true) != askGap {
		t.Fatalf("it next asks at %v", server.Due(true))
	}
	client.Input(askGap, flush(server, askGap, "waits")[0], &in)
	server.Input(askGap, flush(client, askGap, "")[0], &in)
	if client.Input(askGap, flush(server, askGap, "waits")[0], &in); string(in.buf) != "waits" {
		t.Errorf("the stream is %q", in.buf)
	}
}

func TestAPushLeavesAgainOnceWhenOvertakenAndThenByEverLongerTimeouts(t *testing.T) {
	client, server := NewClientKCP(1), NewServerKCP(1)
	var in Inbox
	const trip = 40 * time.Millisecond
	flush(server, 0, "lost")
	client.Input(trip/2, flush(server, 0, "overtakes")[0], &in)
	answer := flush(client, trip/2, "")[0]
	var times []time.Duration
	for now := trip; len(times) < 3; now += time.Millisecond {
		if now < 2*trip {
			server.Input(trip, answer, &in)
		}
		if len(flush(server, now, "")) > 0 {
			times = append(times, now)
		}
	}
	timeout := trip + ClientAckDelay + jitterRoom
	if want := []time.Duration{trip, trip + timeout, trip + timeout*5/2}; !slices.Equal(times, want) {
		t.Errorf("it left at %v, not %v", times, want)
	}
}

func TestNothingIsSentTwiceOnAGoodLink(t *testing.T) {
	client, server := NewClientKCP(1), NewServerKCP(1)
	var in Inbox
	pushes, acks := 0, 0
	for now := time.Duration(0); now < 10*time.Second; now += 10 * time.Millisecond {
		view := ""
		if now%(50*time.Millisecond) == 0 {
			view = "view"
		}
		for _, body := range flush(server, now, view) {
			pushes += len(body) / (segmentHead + len("view"))
			client.Input(now, body, &in)
		}
		for _, body := range flush(client, now, "") {
			acks++
			server.Input(now, body, &in)
		}
	}
	if pushes != 200 || acks != 200/3 {
		t.Errorf("200 views took %d pushes, and %d datagrams back", pushes, acks)
	}
}

func TestNoPeerMakesALinkSpinStandStillOrGrow(t *testing.T) {
	for seed := range uint64(4) {
		k, random, stream := NewServerKCP(1), rand.New(rand.NewPCG(seed, 0)), make([]byte, 20*segmentData)
		if seed%2 == 1 {
			k = NewClientKCP(1)
		}
		near := func(n uint32, reach int) uint32 { return n + uint32(random.IntN(2*reach)-reach) }
		for now := time.Duration(0); now < time.Minute; now += time.Duration(random.IntN(20)) * time.Millisecond {
			p := packer{conv: 1, una: near(k.out.first, 3)}
			p.add(nil, uint8(cmdPush+random.IntN(4)), near(stamp(now), 500), near([]uint32{k.next, k.out.first}[random.IntN(2)], 200), nil)
			p.body[6] = []byte{0, 1, window, 255}[random.IntN(4)] // wnd
			if !k.Input(now, p.body[:p.size], new(Inbox)) {
				t.Fatalf("%x was refused", p.body[:p.size])
			}
			if random.IntN(10) == 0 {
				k.Hurry()
			}
			waiting := stream[:random.IntN(2)*random.IntN(len(stream))]
			left := k.Flush(now, waiting, func([]byte) {}) < len(waiting)
			if due := k.Due(left); due <= now || due == Never && (left || !k.Drained()) {
				t.Fatalf("seed %d: after a flush at %v, the next is due at %v", seed, now, due)
			}
			if max(len(k.early), len(k.acks), len(k.out.pushes)) > window || len(k.out.data) > window*segmentData {
				t.Fatalf("seed %d: it holds more than a window", seed)
			}
		}
	}
}
