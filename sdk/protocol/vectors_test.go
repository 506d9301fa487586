package protocol

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/internal/vectors"
)

func page(t testing.TB) vectors.Page { return vectors.Read(t, "../../docs/protocol.md") }

func same(t *testing.T, got, want any) {
	t.Helper()
	if b, ok := want.(vectors.Hex); ok {
		want = []byte(b)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestIntegersAndTheHelloAreAsThePageSays(t *testing.T) {
	p := page(t)
	for _, v := range p.Uvarints {
		same(t, binary.AppendUvarint(nil, uint64(v.Value)), v.Hex)
		same(t, (&reader{b: v.Hex}).uvarint(), uint64(v.Value))
	}
	for _, v := range p.Varints {
		same(t, binary.AppendVarint(nil, v.Value), v.Hex)
		same(t, (&reader{b: v.Hex}).varint(), v.Value)
	}
	h := Hello{p.Hello.Link, p.Hello.Received, [TokenSize]byte(p.Hello.Token), [CookieSize]byte(p.Hello.Cookie)}
	same(t, AppendHello(nil, h), p.Hello.Hex)
	same(t, must(ParseHello(p.Hello.Hex)), h)
}

func ciphers(p vectors.Page) (client, server *Cipher) {
	return must(NewCipher(p.Session, p.ClientKey, p.ServerKey)), must(NewCipher(p.Session, p.ServerKey, p.ClientKey))
}

func TestDatagramsAreAsThePageSaysAndNoBitCanChange(t *testing.T) {
	p := page(t)
	for _, v := range p.Datagrams {
		from, to := ciphers(p)
		if v.From == "server" {
			from, to = to, from
		}
		from.sent = v.Counter - 1
		same(t, from.Seal(nil, DatagramKind(v.Kind), v.Body), v.Hex)
		for bit := range 8 * len(v.Hex) {
			d := bytes.Clone(v.Hex)
			d[bit/8] ^= 1 << (bit % 8)
			if _, _, _, err := to.Open(d); err == nil {
				t.Fatalf("it opens with bit %d changed", bit)
			}
		}
		if _, _, _, err := from.Open(bytes.Clone(v.Hex)); err == nil {
			t.Error("it opens when reflected to its sender")
		}
		kind, body, _, err := to.Open(bytes.Clone(v.Hex))
		same(t, []any{kind, body, err}, []any{DatagramKind(v.Kind), []byte(v.Body), nil})
	}
	from, to := ciphers(p)
	for _, v := range p.Replay {
		from.sent = v.Counter - 1
		if _, _, _, err := to.Open(from.Seal(nil, DatagramData, nil)); (err == nil) != v.Taken {
			t.Errorf("counter %d gave %v", v.Counter, err)
		}
	}
}

func TestFramesAreAsThePageSays(t *testing.T) {
	p := page(t)
	for _, v := range p.Frames {
		kind, body, n, err := SplitFrame(v.Hex, MaxServerFrame)
		same(t, []any{kind, n, err}, []any{FrameType(v.Type), len(v.Hex), nil})
		var made []byte
		switch kind {
		case FrameAck:
			made = AppendAck(nil, v.Received)
			same(t, must(ParseAck(body)), v.Received)
		case FrameClose:
			c := Close{CloseCode(v.Code), v.Received, v.Reason}
			made = AppendClose(nil, c)
			same(t, must(ParseClose(body)), c)
		case FrameMessage:
			made = AppendMessage(nil, v.ID, v.Payload)
			id, payload, err := ParseMessage(body)
			same(t, []any{id, payload, err}, []any{v.ID, []byte(v.Payload), nil})
		case FrameRefused:
			made = AppendRefused(nil, v.Number, v.ID, Refusal(v.Code), v.Reason)
			same(t, must(ParseRefused(body)), Refused{v.Number, v.ID, Refusal(v.Code), v.Reason, 0})
		case FramePing:
			stamp, stamped := ParsePing(body)
			same(t, []any{stamp.Microseconds(), stamped}, []any{v.Stamp, v.Stamp != 0})
			if made = AppendFrame(nil, kind, nil); stamped {
				made = AppendPing(nil, stamp)
			}
		case FramePong:
			pong := Pong{time.Duration(v.Stamp) * time.Microsecond, time.Duration(v.Held) * time.Microsecond, time.UnixMicro(v.Time)}
			made = AppendPong(nil, pong)
			same(t, must(ParsePong(body)), pong)
		case FrameMoment:
			m := Moment{v.Due, v.Seen, Point{v.X, v.Y}}
			made = AppendMoment(nil, m)
			same(t, must(ParseMoment(body)), m)
		case FrameLatest:
			l := Latest{v.Entity, v.ID, v.Payload}
			made = AppendLatest(nil, l)
			same(t, must(ParseLatest(body)), l)
		case FrameRequest:
			made = AppendRequestFrame(nil, v.ID, v.Payload)
		case FrameAnswer:
			made = AppendAnswer(nil, v.Number, v.ID, v.Payload)
			number, id, payload, err := ParseAnswer(body)
			same(t, []any{number, id, payload, err}, []any{v.Number, v.ID, []byte(v.Payload), nil})
		case FrameMove:
			made = AppendFrame(nil, kind, AppendPosition(nil, v.X, v.Y))
		case FrameSteer:
			made = AppendFrame(nil, kind, []byte{byte(HeadingOf(Heading(v.Heading).Angle()))})
		case FrameStatus, FrameHandover:
			value := map[FrameType]any{FrameStatus: &Status{}, FrameHandover: &Handover{}}[kind]
			same(t, json.Unmarshal(v.JSON, value), nil)
			made = AppendFrame(nil, kind, must(json.Marshal(value)))
		default:
			made = AppendFrame(nil, kind, nil)
		}
		same(t, made, v.Hex)
		for cut := range len(v.Hex) {
			if _, _, n, err := SplitFrame(v.Hex[:cut], MaxServerFrame); n != 0 || err != nil {
				t.Errorf("the first %d bytes of %x gave %d, %v", cut, v.Hex, n, err)
			}
		}
	}
	for _, bad := range p.BadFrames {
		if _, _, _, err := SplitFrame(bad, MaxServerFrame); err == nil {
			t.Errorf("%x is taken", bad)
		}
	}
}

func recordOf(v vectors.Record) Record {
	r := Record{
		Slot: v.Slot, X: v.X, Y: v.Y, Heading: Heading(v.Heading), Speed: v.Speed, Mode: v.Mode,
		KeepsFacing: v.KeepsFacing, Blocked: v.Blocked, Number: v.Number, Radius: v.Radius,
		Kind: map[string]RecordKind{"reset": RecordReset, "enter": RecordEnter, "cell": RecordCell, "leave": RecordLeave, "stand": RecordStand,
			"path": RecordPath, "steer": RecordSteer, "gait": RecordGait, "attr": RecordAttr, "request": RecordRequest,
			"own": RecordOwn, "body": RecordBody, "step": RecordStep}[v.Record],
	}
	for _, p := range v.Points {
		r.Points = append(r.Points, Point{p[0], p[1]})
	}
	switch r.Kind {
	case RecordOwn:
		own := Own{Point{v.X, v.Y}, r.Points[0], r.Heading, v.Flags&1 != 0, v.Flags&2 != 0, v.Flags&4 != 0, v.Flags&8 != 0, v.Speed, v.Number, false, 0}
		r = Record{Kind: RecordOwn, Slot: v.Slot, Own: own}
	case RecordReset:
		r.Reset = Reset{v.Scene, v.Map, v.TickRate, v.Width, v.Height, v.TimeMS, false, v.MapVersion}
	case RecordEnter:
		r.Enter = Enter{v.Entity, abi.EntityKind(v.Kind), v.Player, v.Name, v.Type, v.Realm}
	case RecordAttr:
		r.Name, r.Key = v.Name, v.Key
		switch abi.Kind(v.Kind) {
		case abi.Int:
			r.Value = abi.IntValue(int64(v.Value.(float64)))
		case abi.Float:
			r.Value = abi.FloatValue(v.Value.(float64))
		case abi.String:
			r.Value = abi.StringValue(v.Value.(string))
		case abi.Bytes:
			r.Value = abi.BytesValue(must(hex.DecodeString(v.Value.(string))))
		}
	}
	return r
}

func appendRecord(b []byte, r Record) []byte {
	switch r.Kind {
	case RecordReset:
		return AppendReset(b, r.Slot, r.Reset)
	case RecordEnter:
		return AppendEnter(b, r.Slot, r.Enter)
	case RecordCell:
		return AppendCell(b, int(r.X), int(r.Y), r.Blocked)
	case RecordOwn:
		return AppendOwn(b, r.Slot, r.Own)
	case RecordBody:
		return AppendBody(b, r.Slot, r.Radius)
	case RecordStep:
		return AppendStep(b)
	case RecordLeave:
		return AppendLeave(b, r.Slot)
	case RecordStand:
		return AppendStand(b, r.Slot, r.X, r.Y, r.Heading)
	case RecordPath:
		return AppendPath(b, r.Slot, r.X, r.Y, r.Points)
	case RecordSteer:
		return AppendSteer(b, r.Slot, r.X, r.Y, r.Heading)
	case RecordGait:
		return AppendGait(b, r.Slot, r.Speed, r.Mode, r.KeepsFacing, r.Heading)
	case RecordAttr:
		return AppendAttr(b, r.Slot, r.Name, r.Key, r.Value)
	}
	return AppendRequest(b, r.Slot, r.Number)
}

func TestViewsAreAsThePageSays(t *testing.T) {
	p := page(t)
	var view ViewReader
	for _, v := range p.Views {
		same(t, view.Start(v.Hex), v.Tick)
		var made []byte
		for _, want := range v.Records {
			view.Record = Record{}
			same(t, view.Next(), true)
			same(t, view.Record, recordOf(want))
			made = appendRecord(made, recordOf(want))
		}
		if view.Next() || view.Err() != nil || !bytes.HasSuffix(v.Hex, made) {
			t.Errorf("tick %d encodes as %x and ends with %v", v.Tick, made, view.Err())
		}
	}
	for _, bad := range p.BadViews {
		if view.Start(bad); view.Next() || view.Err() == nil {
			t.Errorf("%x is taken", bad)
		}
	}
}
