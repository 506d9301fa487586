package operator

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func TestAFollowerWhoNeverReadsCostsNeitherASceneNorAnotherFollower(t *testing.T) {
	var tr tracer
	deaf, ann, seven := tr.follow(0, 300), tr.follow(1, 0), tr.follow(1, 7)
	payload := make([]byte, 3*maxTracePayload)
	for i := range traceBacklog + 5 {
		payload[0] = byte(i)
		tr.offer(inspect.Trace{ID: 300, Player: 1, Payload: payload})
		tr.offer(inspect.Trace{ID: 301, Player: 2})
		payload[0]++ // as a scene reuses its memory
		if got := <-ann.backlog; got.Payload[0] != byte(i) || len(got.Payload) != maxTracePayload || got.bytes != len(payload) {
			t.Fatalf("trace %d came as %d, with %d of %d bytes", i, got.Payload[0], len(got.Payload), got.bytes)
		}
	}
	if deaf.missed.Load() != 5 || ann.missed.Load() != 0 || len(seven.backlog) != 0 {
		t.Errorf("they missed %d and %d, and the follower of another ID got %d", deaf.missed.Load(), ann.missed.Load(), len(seven.backlog))
	}
}

func TestFollowersAreLimitedAndOneWhoLeavesMakesRoom(t *testing.T) {
	var tr tracer
	var last *follower
	for range maxFollowers {
		last = tr.follow(1, 0)
	}
	if last == nil || tr.follow(1, 0) != nil {
		t.Fatalf("the limit is not %d", maxFollowers)
	}
	tr.unfollow(last)
	if tr.offer(inspect.Trace{Player: 1}); len(last.backlog) > 0 || tr.follow(1, 0) == nil {
		t.Error("the follower who left still counts")
	}
}

func TestATracedTextThatIsCutInsideACharacterStaysText(t *testing.T) {
	api := &API{Options: Options{Realm: realm.New(realm.Options{})}}
	f := api.tracer.follow(0, 300)
	api.tracer.offer(inspect.Trace{ID: 300, Payload: []byte(strings.Repeat("€", 500))})
	api.tracer.offer(inspect.Trace{ID: 300, Payload: []byte{1, 0}})
	if line := api.describeTrace(<-f.backlog, seat.Identity{}, nil); line.Text != strings.Repeat("€", maxTracePayload/3) || line.Bytes != 1500 {
		t.Errorf("got %+v", line)
	}
	if line := api.describeTrace(<-f.backlog, seat.Identity{}, nil); line.Text != "" || len(line.Base64) != 2 {
		t.Errorf("got %+v", line)
	}
}

func TestAValueKeepsItsAttributesTypeUnlessAnotherIsGiven(t *testing.T) {
	refused := abi.Value{}
	for _, test := range []struct {
		raw, typ string
		old      any
		want     abi.Value
	}{
		{`5`, "", nil, abi.IntValue(5)},
		{`"9223372036854775807"`, "", nil, abi.IntValue(1<<63 - 1)},
		{`"1.5"`, "", nil, abi.FloatValue(1.5)},
		{`"NaN"`, "", nil, abi.StringValue("NaN")},
		{`"5"`, "", 0.5, abi.FloatValue(5)},
		{`5`, "", "old", abi.StringValue("5")},
		{`"{}"`, "", []byte("old"), abi.BytesValue([]byte("{}"))},
		{`"1oo"`, "text", int64(1), abi.StringValue("1oo")},
		{`"/w=="`, "base64", nil, abi.BytesValue([]byte{0xff})},
		{`" 3\n"`, "", nil, abi.IntValue(3)},
		{`"1,000"`, "text", nil, abi.StringValue("1,000")},
		{`"1,2,3"`, "", nil, abi.StringValue("1,2,3")},
		{`"1,000"`, "", nil, refused},
		{`"2,5"`, "", nil, refused},
		{`"1oo"`, "", int64(1), refused},
		{`1.5`, "int", nil, refused},
		{`"Inf"`, "float", nil, refused},
		{`"?"`, "base64", nil, refused},
		{`1`, "bool", nil, refused},
		{`null`, "", nil, refused},
		{`{}`, "", nil, refused},
		{``, "", nil, refused},
	} {
		if got, err := parseValue(json.RawMessage(test.raw), test.typ, test.old); got != test.want || (err != nil) != (test.want == refused) {
			t.Errorf("%s as %q over %v: got %+v, %v", test.raw, test.typ, test.old, got, err)
		}
	}
}

func FuzzAParsedValueCanBeShown(f *testing.F) {
	f.Add(`"1e999"`, "")
	f.Add(`-9007199254740993`, "int")
	f.Add(`"/w=="`, "base64")
	f.Fuzz(func(t *testing.T, raw, typ string) {
		v, err := parseValue(json.RawMessage(raw), typ, nil)
		if err == nil && v.Kind == abi.None {
			t.Error("it would delete the attribute")
		}
		if _, err := json.Marshal(shownValue(v.Any())); err != nil {
			t.Error(err)
		}
	})
}

func FuzzABansTermIsAlwaysToCome(f *testing.F) {
	for _, seed := range []string{"7d", "0d", "65535d", "-1h", "90m", "d", "1.5d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if term, err := parseTerm("for", text); err == nil && (term <= 0 || term > maxBanDays*24*time.Hour) || text == "7d" && term != 168*time.Hour {
			t.Errorf("%q is %v", text, term)
		}
	})
}
