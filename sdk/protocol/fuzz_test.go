package protocol

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTheReplayWindowAgreesWithASetOfAllCounters(t *testing.T) {
	from, to := ciphers(page(t))
	random := rand.New(rand.NewPCG(1, 2))
	seen, highest := map[uint32]bool{}, 2000
	for range 20000 {
		counter := highest + random.IntN(1200) - 1150
		if random.IntN(500) == 0 {
			counter += random.IntN(3000)
		}
		from.sent = uint32(counter) - 1
		want := !seen[uint32(counter)] && (len(seen) == 0 || highest-counter < replayWindow)
		if _, _, _, err := to.Open(from.Seal(nil, DatagramData, nil)); (err == nil) != want {
			t.Fatalf("counter %d after %d gave %v", counter, highest, err)
		}
		if want {
			if len(seen) == 0 || counter > highest {
				highest = counter
			}
			seen[uint32(counter)] = true
		}
	}
}

func TestACounterIsNeverUsedTwice(t *testing.T) {
	from, _ := ciphers(page(t))
	from.sent = math.MaxUint32 - 1
	if len(from.Seal(nil, DatagramData, nil)) == 0 || len(from.Seal(nil, DatagramData, nil)) != 0 {
		t.Error("the last counter is not the last")
	}
}

func TestAReasonIsCutBetweenCharacters(t *testing.T) {
	for limit := 2; limit < 2*maxReason; limit++ {
		body := AppendCloseBody(nil, Close{Code: CloseKicked, Reason: strings.Repeat("世", maxReason)}, limit)
		if room := min(limit, 2+maxReason); len(body) > room || len(body) < room-2 || !utf8.Valid(body[2:]) {
			t.Fatalf("limit %d gave %d bytes", limit, len(body))
		}
	}
}

func FuzzOnlyGenuineDatagramsOpen(f *testing.F) {
	p := page(f)
	genuine := map[string]bool{}
	for _, v := range p.Datagrams {
		f.Add([]byte(v.Hex))
		genuine[string(v.Hex)] = v.From == "client"
	}
	f.Fuzz(func(t *testing.T, d []byte) {
		_, server := ciphers(p)
		if _, _, _, err := server.Open(bytes.Clone(d)); (err == nil) != genuine[string(d)] {
			t.Errorf("%x gave %v", d, err)
		}
	})
}

func FuzzFramesSurviveARoundTrip(f *testing.F) {
	p := page(f)
	for _, v := range p.Frames {
		f.Add([]byte(v.Hex))
	}
	f.Add(AppendFrame(nil, 0, p.Hello.Hex))
	f.Fuzz(func(t *testing.T, stream []byte) {
		kind, body, n, _ := SplitFrame(stream, MaxClientFrame)
		if n == 0 {
			return
		}
		again := func(frame []byte) []byte {
			_, body, _, _ := SplitFrame(frame, MaxServerFrame)
			return body
		}
		same(t, again(AppendFrame(nil, kind, body)), body)
		if v, err := ParseAck(body); err == nil {
			same(t, must(ParseAck(again(AppendAck(nil, v)))), v)
		}
		if v, err := ParseClose(body); err == nil && len(v.Reason) <= maxReason {
			same(t, must(ParseClose(again(AppendClose(nil, v)))), v)
		}
		if v, err := ParseRefused(body); err == nil {
			same(t, must(ParseRefused(again(AppendRefused(nil, v.Number, v.ID, v.Code, v.Reason)))), v)
		}
		if id, payload, err := ParseMessage(body); err == nil {
			same(t, again(AppendMessage(nil, id, payload)), body)
		}
		if v, err := ParseHello(body); err == nil {
			same(t, AppendHello(nil, v), body[:HelloSize])
		}
	})
}

func FuzzAViewYieldsNoMoreThanItHolds(f *testing.F) {
	p := page(f)
	for _, v := range p.Views {
		f.Add([]byte(v.Hex))
	}
	for _, bad := range p.BadViews {
		f.Add([]byte(bad))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var view ViewReader
		view.Start(body)
		for n := 1; view.Next(); n++ {
			if r := view.Record; n > len(body) || len(r.Points) > len(body)/2 || r.Slot > maxSlot || r.Kind == 0 {
				t.Fatalf("record %d of %d bytes is %+v", n, len(body), r)
			}
		}
	})
}
