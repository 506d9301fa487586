package ailink

import (
	"bytes"
	"context"
	"encoding/binary"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/bus"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func TestRecordsLargerThanAMessageArriveWholeAndSilenceEndsTheSession(t *testing.T) {
	b, err := bus.Open(t.Context(), bus.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	from, to, got := newPipe(t.Context(), b), newPipe(t.Context(), b), make(chan []byte, 2)
	stop, err := b.Subscribe("x", func(m bus.Message) {
		to.receive(m.Data, func(r *abi.Reader) error { got <- bytes.Clone(r.Bytes()); return nil })
	})
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	want := [][]byte{bytes.Repeat([]byte("abc"), bus.MaxBytes), []byte("d")}
	for _, record := range want {
		from.send(opTurns, func(w *abi.Writer) { w.Bytes(record) })
	}
	if err := from.pump("x", 300*time.Millisecond); !strings.Contains(err.Error(), "silent") {
		t.Errorf("it ended with %v", err)
	}
	if <-to.ctx.Done(); len(got) != 2 || !bytes.Equal(<-got, want[0]) || !bytes.Equal(<-got, want[1]) {
		t.Errorf("records are missing after: %v", context.Cause(to.ctx))
	}
}

func numbered(n uint64, rest []byte) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, n), rest...)
}

func TestALostOrRepeatedMessageEndsTheSessionBeforeItIsObeyed(t *testing.T) {
	var w abi.Writer
	record := w.Begin(opClose).U64(1).Done()
	for _, second := range []uint64{0, 2} {
		p, obeyed := newPipe(t.Context(), nil), 0
		for _, n := range []uint64{0, second, 1} {
			p.receive(numbered(n, record), func(*abi.Reader) error { obeyed++; return nil })
		}
		if obeyed != 1 || p.ctx.Err() == nil {
			t.Errorf("after message %d, %d were obeyed", second, obeyed)
		}
	}
}

func TestABacklogPastItsLimitEndsTheSession(t *testing.T) {
	p, block := newPipe(t.Context(), nil), make([]byte, maxBacklog/2)
	for range 2 {
		p.send(opTurns, func(w *abi.Writer) { w.Bytes(block) })
	}
	if p.ctx.Err() == nil {
		t.Error("it goes on")
	}
}

func FuzzAStreamReadsTheSameWhereverItIsCut(f *testing.F) {
	var w abi.Writer
	f.Add(w.Begin(opClose).U64(1).Begin(opTurns).U64(2).Text("turns").Done(), uint(17))
	f.Add([]byte{255, 255, 255, 255, 1, 0}, uint(3))
	f.Fuzz(func(t *testing.T, stream []byte, cut uint) {
		read := func(cut uint) []byte {
			p, out := newPipe(t.Context(), nil), abi.Writer{}
			for n, part := range [][]byte{stream[:cut], stream[cut:]} {
				p.receive(numbered(uint64(n), part), func(r *abi.Reader) error { out.Begin(r.Op()).Raw(r.Rest()); return nil })
			}
			return append(out.Done(), p.partial...)
		}
		if got := read(cut % uint(len(stream)+1)); !bytes.Equal(got, stream) {
			t.Errorf("got %x", got)
		}
	})
}
