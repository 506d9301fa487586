package link

import (
	"bytes"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/internal/vectors"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const page = "../../../docs/protocol.md"

func TestSegmentsYieldTheStreamAsThePageSays(t *testing.T) {
	v := vectors.Read(t, page).KCP
	k, in := NewClientKCP(v.Conv), Inbox{}
	for _, body := range v.Bodies {
		if !k.Input(0, body, &in) || NewClientKCP(v.Conv+1).Input(0, body, &in) {
			t.Fatalf("%x is not of link %d alone", body, v.Conv)
		}
	}
	if !bytes.Equal(in.buf, v.Stream) {
		t.Errorf("got %x", in.buf)
	}
}

func flush(k *KCP, at time.Duration, waiting string) (bodies [][]byte) {
	k.Flush(at, []byte(waiting), func(body []byte) { bodies = append(bodies, bytes.Clone(body)) })
	return bodies
}

func TestAnAcknowledgementRidesWithDataOrWaitsUnlessThereIsAGap(t *testing.T) {
	client, server := NewClientKCP(1), NewServerKCP(1)
	var in Inbox
	now := time.Hour
	push := func() []byte { return flush(client, now, "x")[0] }
	if server.Due(false) != Never {
		t.Error("an idle link is polled")
	}
	server.Input(now, push(), &in)
	if early := flush(server, now+ServerAckDelay-1, ""); len(early) != 0 {
		t.Error("an acknowledgement went alone before its time")
	}
	if late := flush(server, now+ServerAckDelay, ""); len(late) != 1 || len(late[0]) != segmentHead || server.Due(false) != Never {
		t.Errorf("the lone acknowledgement is %x", late)
	}

	server.Input(now, push(), &in)
	server.Input(now, push(), &in)
	full := string(make([]byte, segmentData))
	ridden := flush(server, now, full)
	if len(ridden) != 1 || len(ridden[0]) != mtu {
		t.Fatalf("a full segment and two acknowledgements made %d datagrams", len(ridden))
	}
	if client.Input(now, ridden[0], &in); !client.Drained() {
		t.Error("the acknowledgement did not ride along")
	}

	push()
	if server.Input(now, push(), &in); server.Due(false) > now {
		t.Error("a gap is not told at once")
	}
}

func TestABacklogKeepsExactlyWhatIsUnacknowledged(t *testing.T) {
	var b Backlog
	var frames [][]byte
	for i := range 300 {
		frames = append(frames, protocol.AppendMessage(nil, uint16(i), make([]byte, i)))
		acked := i * 2 / 3
		if b.Add(frames[i]) != uint64(i+1) || !b.Ack(uint64(acked)) || !bytes.Equal(b.Frames(), bytes.Join(frames[acked:], nil)) {
			t.Fatalf("wrong after frame %d", i+1)
		}
	}
	if b.Ack(b.Acked()-1) || b.Ack(301) {
		t.Error("an impossible count is taken")
	}
}

func FuzzNoSegmentsBreakALink(f *testing.F) {
	v := vectors.Read(f, page).KCP
	f.Add([]byte(v.Bodies[0]), []byte(v.Bodies[1]))
	f.Add([]byte(v.Bodies[1][:30]), make([]byte, 1500))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		k, in := NewClientKCP(v.Conv), Inbox{}
		for _, body := range [][]byte{first, second} {
			k.Input(0, body, &in)
			k.Flush(0, first, func(body []byte) {
				if !wellFormed(body, v.Conv) {
					t.Errorf("it sent %x", body)
				}
			})
		}
		if len(in.buf) > len(first)+len(second) {
			t.Errorf("%d bytes came of nothing", len(in.buf))
		}
		for ok := true; ok; {
			_, _, ok, _ = in.Next(protocol.MaxClientFrame)
		}
	})
}

func TestAHurriedPieceGetsThroughLostDatagramsWithoutAResend(t *testing.T) {
	client, server := NewClientKCP(1), NewServerKCP(1)
	var in Inbox
	if lost := flush(client, 0, "chat "); len(lost) != 1 || client.Due(false) < ServerAckDelay {
		t.Fatalf("an ordinary piece on a good link made %d datagrams, and more is due at %v", len(lost), client.Due(false))
	}
	client.Hurry()
	flush(client, 0, "steer") // lost too
	for _, body := range flush(client, repeatGap, "") {
		server.Input(repeatGap, body, &in)
	}
	if string(in.buf) != "chat steer" {
		t.Errorf("the stream is %q", in.buf)
	}
	flush(client, 2*repeatGap, "")
	if client.Due(false) < ServerAckDelay {
		t.Error("the repeats do not end")
	}
}

func TestOnALossyLinkTheServersNextDatagramMakesGoodTheLast(t *testing.T) {
	client, server := NewClientKCP(1), NewServerKCP(1)
	var in, discard Inbox
	flush(client, 0, "lost")
	server.Input(0, flush(client, 0, "shows the gap")[0], &discard)
	flush(server, 0, "one ")
	bodies := flush(server, time.Millisecond, "two")
	if client.Input(0, bodies[0], &in); len(bodies) != 1 || string(in.buf) != "one two" {
		t.Errorf("%d datagrams brought %q", len(bodies), in.buf)
	}
}

func TestALatestWinsMessageGivesWayOnlyToItsOwnKind(t *testing.T) {
	var n Newest
	aim, wave, other := protocol.Latest{ID: 300}, protocol.Latest{ID: 301}, protocol.Latest{Entity: 2, ID: 300}
	if !n.Take(aim, 9) || n.Take(aim, 8) || !n.Take(wave, 7) || !n.Take(other, 6) || !n.Take(aim, 10) {
		t.Error("the wrong messages were taken")
	}
	for entity := range uint64(2 * maxSubjects) {
		n.Take(protocol.Latest{Entity: 3 + entity}, 11)
	}
	if n.Take(aim, 9) || len(n.counters) > maxSubjects {
		t.Errorf("with %d subjects remembered, an old message was taken", len(n.counters))
	}
}
