package relay

import (
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"testing"
	"time"
)

func TestFaultsFollowTheirChancesAndTheirSeed(t *testing.T) {
	run := func() (Stats, []int) {
		r := &Relay{faults: Faults{Drop: 0.2, Repeat: 0.1, Reorder: 0.3}, random: rand.New(rand.NewPCG(5, 0))}
		var got []int
		for i := range 2000 {
			r.pass(nil, func([]byte) { got = append(got, i) })
		}
		r.loops.Wait()
		return r.Stats(), got
	}
	s, got := run()
	near := func(n, want int) bool { return n > want*3/4 && n < want*5/4 }
	if !near(s.Dropped, 400) || !near(s.Repeated, 160) || !near(s.Reordered, 480) || len(got) != 2000-s.Dropped+s.Repeated || slices.IsSorted(got) {
		t.Errorf("%+v passed %d", s, len(got))
	}
	if again, _ := run(); again != s {
		t.Errorf("the same seed gave %+v and %+v", s, again)
	}
}

func TestAnswersComeBackAndTheSourcePortChanges(t *testing.T) {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	r, err := New(server.LocalAddr().String(), Faults{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	client, err := net.Dial("udp", r.Addr())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	deadline := time.Now().Add(time.Minute)
	_, _ = server.SetDeadline(deadline), client.SetDeadline(deadline)
	sources, buf := map[string]bool{}, make([]byte, 8)
	for range 3 {
		_, _ = client.Write([]byte("ping"))
		_, from, err := server.ReadFrom(buf)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = server.WriteTo([]byte("pong"), from)
		if n, err := client.Read(buf); string(buf[:n]) != "pong" {
			t.Fatalf("got %q, %v", buf[:n], err)
		}
		sources[from.String()] = true
		r.ChangePorts()
	}
	if len(sources) < 2 {
		t.Errorf("all came from %v", sources)
	}
}

func TestADelayHoldsBackEveryDatagram(t *testing.T) {
	const delay = 20 * time.Millisecond
	r := &Relay{faults: Faults{Repeat: 1, Delay: delay}, random: rand.New(rand.NewPCG(5, 0))}
	var waits []time.Duration
	sent := time.Now()
	r.pass(nil, func([]byte) { waits = append(waits, time.Since(sent)) })
	r.loops.Wait()
	if len(waits) != 2 || slices.Min(waits) < delay {
		t.Errorf("they came after %v", waits)
	}
}

func TestAStreamHoldsBytesAndAHangUpUntilItsOutageEnds(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	s, err := NewStream(listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	client, err := net.Dial("tcp", s.Addr())
	if err != nil {
		t.Fatal(err)
	}
	server, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()

	s.SetDown(true)
	_, _ = client.Write([]byte("bye"))
	client.Close()
	_ = server.SetDeadline(time.Now().Add(50 * time.Millisecond))
	if got, err := io.ReadAll(server); len(got) > 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("in the outage came %q, %v", got, err)
	}
	s.SetDown(false)
	_ = server.SetDeadline(time.Now().Add(time.Minute))
	if got, err := io.ReadAll(server); string(got) != "bye" || err != nil {
		t.Fatalf("after it came %q, %v", got, err)
	}
}
