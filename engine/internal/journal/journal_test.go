package journal

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/plugins"
)

func noise(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(b)
	return b
}

// ticksOf reads the ticks of a file, and its end or why it has none.
func ticksOf(file []byte) (ticks [][]byte, end string, err error) {
	from := bytes.NewReader(file)
	if _, err := readHeader(from); err != nil {
		return nil, "", err
	}
	r, err := newReader(from)
	if err != nil {
		return nil, "", err
	}
	defer r.stream.Close()
	for {
		switch k, body, err := r.next(); {
		case err != nil || k == endRecord:
			return ticks, string(body), err
		case k == tickRecord:
			ticks = append(ticks, bytes.Clone(body))
		}
	}
}

// slowly writes ticks as a live scene does, each after the last has been written.
func slowly(t testing.TB, ticks [][]byte) []byte {
	var file bytes.Buffer
	w := NewWriter(&file, Header{}, nil, 1<<20)
	w.snapshot(&scene.Snapshot{})
	for n, tick := range ticks {
		for w.tick(tick); w.Progress().Ticks <= uint64(n); {
			runtime.Gosched()
		}
	}
	if w.Stop("enough"); w.Wait() != nil {
		t.Fatal(w.Wait())
	}
	return file.Bytes()
}

func TestACutOrDamagedJournalGivesOnlyWholeTicksAndSaysSo(t *testing.T) {
	written := [][]byte{noise(30), []byte(strings.Repeat("tick", 20)), noise(1), noise(60)}
	file, start := slowly(t, written), len(Header{Format: Format}.marshal())
	check := func(file []byte) (int, error) {
		ticks, end, err := ticksOf(file)
		for i, tick := range ticks {
			if !bytes.Equal(tick, written[i]) {
				t.Fatalf("tick %d is %q", i, tick)
			}
		}
		if err == nil && (end != "enough" || len(ticks) != len(written)) {
			t.Fatalf("%d ticks and %q pass for the whole", len(ticks), end)
		}
		return len(ticks), err
	}
	most := 0
	for n := start; n <= len(file); n++ {
		got, err := check(file[:n])
		if got < most || err != nil && !errors.Is(err, errCut) {
			t.Fatalf("%d bytes give %d ticks after %d: %v", n, got, most, err)
		}
		// A loss of power may leave zeros.
		_, _ = check(append(bytes.Clone(file[:n]), make([]byte, 99)...))
		if most = got; n < len(file) {
			damaged := bytes.Clone(file)
			damaged[n] ^= 0x10
			_, _ = check(damaged)
		}
	}
	if most != len(written) {
		t.Errorf("the whole file gives %d ticks", most)
	}
}

func TestAJournalEndsWithinItsSizeLimit(t *testing.T) {
	const limit = 100_000
	var file bytes.Buffer
	w := NewWriter(&file, Header{}, nil, limit)
	w.snapshot(&scene.Snapshot{})
	for n := range 250 {
		w.tick(noise(1000 + n))
	}
	if err := errors.Join(w.Begun(), w.Wait()); err != nil || w.tick(nil) {
		t.Fatalf("it goes on: %v", err)
	}
	ticks, end, err := ticksOf(file.Bytes())
	if err != nil || end != limitReached || file.Len() > limit || file.Len() < limit*9/10 || w.Progress() != (Progress{uint64(len(ticks)), end}) {
		t.Errorf("%d bytes hold %d ticks: %q, %v", file.Len(), len(ticks), end, err)
	}

	w = NewWriter(io.Discard, Header{}, nil, limit)
	if w.snapshot(&scene.Snapshot{Down: string(noise(limit))}); !errors.Is(w.Begun(), ErrTooSmall) {
		t.Errorf("a snapshot past the limit: %v", w.Begun())
	}
}

func TestADiskThatStallsOrFailsEndsTheRecordingAndNeverHoldsTheScene(t *testing.T) {
	disk, file := io.Pipe()
	w, tick, taken := NewWriter(file, Header{}, nil, 1<<40), make([]byte, 1<<20), 0
	for w.snapshot(nil); w.tick(tick); {
		taken += len(tick)
	}
	if taken != maxBacklog || !strings.Contains(w.Progress().End, "waited for the disk") {
		t.Errorf("it took %d bytes: %+v", taken, w.Progress())
	}
	full := errors.New("no space left")
	if disk.CloseWithError(full); !errors.Is(w.Wait(), full) || w.Begun() == nil || w.tick(tick) {
		t.Errorf("after a failed write: %v", w.Wait())
	}
}

func TestWhatIsNoJournalOfThisHotbayIsRefusedByName(t *testing.T) {
	var native bytes.Buffer
	w := NewWriter(&native, Header{}, nil, 1<<20)
	w.mu.Lock()
	w.add(entry{kind: codeRecord, body: code{source: plugins.Source{Code: []byte("\x7fELF")}}.marshal()})
	w.mu.Unlock()
	w.Stop("enough")
	_ = w.Wait()
	for want, file := range map[string][]byte{
		"it is no journal":       []byte("PK\x03\x04"),
		"is of format 3":         Header{Format: Format + 1}.marshal(),
		"it has no snapshot":     Header{Format: Format}.marshal(),
		"is not WASM":            native.Bytes(),
		"a scene that cannot be": slowly(t, nil),
	} {
		if _, err := Replay(t.Context(), bytes.NewReader(file), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzAnyFileIsReadOrRefused(f *testing.F) {
	f.Add(slowly(f, [][]byte{noise(9), noise(3)}))
	if real, err := os.ReadFile("../../testdata/format1/home.journal"); err == nil {
		f.Add(real)
	}
	f.Add(code{"m", []byte("{}"), plugins.Source{Code: []byte("\x00asm"), Files: map[string][]byte{"a": nil}}}.marshal())
	f.Fuzz(func(t *testing.T, file []byte) {
		ticks, _, _ := ticksOf(file)
		if fewer, _, _ := ticksOf(file[:len(file)*3/4]); len(fewer) > len(ticks) {
			t.Errorf("a part has %d ticks, and the whole %d", len(fewer), len(ticks))
		}
		if c, err := readCode(file); err == nil {
			if again, err := readCode(c.marshal()); err != nil || again.source.Hash() != c.source.Hash() || c.source.Runtime() != plugins.WASM {
				t.Errorf("%+v is read back as %+v, %v", c, again, err)
			}
		}
	})
}
