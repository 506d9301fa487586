package generate

import (
	"bytes"
	"context"
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
	"github.com/hotbay-engine/hotbay/cmd/internal/generate/testdata/zoo/messages"
)

const zoo = "testdata/zoo"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var zooType = sync.OnceValue(func() protoreflect.MessageDescriptor {
	files, err := model.Compile(context.Background(), zoo+"/messages")
	if err != nil {
		panic(err)
	}
	return files[len(files)-1].Messages().ByName("Zoo")
})

// reference decodes as google.golang.org/protobuf does, without the unknown fields.
func reference(b []byte) (*dynamicpb.Message, error) {
	m := dynamicpb.NewMessage(zooType())
	return m, proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(b, m)
}

// A trial is bytes for a decoder, and what must come of them.
type trial struct {
	input []byte
	// want is nil for bytes that must be refused.
	want *dynamicpb.Message
}

func trials(t testing.TB, rounds int) (all []trial) {
	add := func(b []byte) {
		want, err := reference(b)
		if err != nil {
			want = nil
		}
		all = append(all, trial{b, want})
	}
	random := func(r values) []byte {
		m := dynamicpb.NewMessage(zooType())
		r.fill(m, pick(r, 1, 3, 20))
		b, err := proto.MarshalOptions{Deterministic: true}.Marshal(m)
		check(t, err)
		return b
	}
	for seed := range uint64(rounds) {
		r := values{rand.New(rand.NewPCG(seed, 19)), seed%2 == 0}
		b := random(r)
		add(b)
		add(b[:r.IntN(len(b)+1)])
		add(slices.Concat(b, random(r))) // the second is merged into the first
	}
	for _, odd := range []string{
		"", "00", "07", "0c", "18", "18ffffffffffffffffff02", "18ffffffffffffffffff01", "7202c328", "7203eda080", "72ffffffffffffffff7f",
		"a00101a2010102", // a list that comes both loose and packed
		"1a0100",         // a known number with another wire type
		"a33e", "a33eac3e",
	} {
		b, err := hex.DecodeString(odd)
		check(t, err)
		add(b)
	}
	fields := zooType().Fields()
	block := func(name protoreflect.Name, b []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, fields.ByName(name).Number(), protowire.BytesType), b)
	}
	add(block("ledger", nil))    // it lacks required fields
	add(block("by_string", nil)) // an entry without key or value
	var deep []byte
	for depth := range 200 {
		deep = block("annex", deep)
		if depth == 90 {
			add(deep)
		}
	}
	return append(all, trial{deep, nil})
}

// written is the value that each language builds by hand, so that a mistake which its decoder undoes still shows.
const written = `{
	"oneDouble": -1.5, "oneFloat": 0.25, "oneInt32": -3, "oneInt64": "-9007199254740993", "oneUint32": 4294967295,
	"oneUint64": "18446744073709551615", "oneSint32": -7, "oneSint64": "-8", "oneFixed32": 4000000000, "oneFixed64": "10",
	"oneSfixed32": -11, "oneSfixed64": "-12", "oneBool": true, "oneString": "é🦉", "oneBytes": "AP8=", "colour": "COLOUR_INFRARED",
	"cage": {"label": "owls", "animalIds": [1, 300]}, "maybeInt32": 0, "byString": {"a": {"label": "b"}}, "word": ""
}`

// judge compares what a language has made of the trials with the reference. The
// first result is the written value, and each other is an input encoded again, or nil.
func judge(t *testing.T, all []trial, results [][]byte) {
	first := dynamicpb.NewMessage(zooType())
	check(t, protojson.Unmarshal([]byte(written), first))
	all = append([]trial{{nil, first}}, all...)
	if len(results) != len(all) {
		t.Fatalf("%d results for %d trials", len(results), len(all))
	}
	for i, trial := range all {
		got := dynamicpb.NewMessage(zooType())
		switch {
		case (results[i] == nil) != (trial.want == nil):
			t.Fatalf("trial %d: refused is %t for %.200x", i, results[i] == nil, trial.input)
		case trial.want == nil:
		case proto.Unmarshal(results[i], got) != nil || !proto.Equal(got, trial.want):
			t.Fatalf("trial %d: it gives\n%.2000v\nand the reference\n%.2000v", i, got, trial.want)
		}
	}
}

func echo(b []byte) ([]byte, error) {
	var z messages.Zoo
	if err := z.Unmarshal(b); err != nil {
		return nil, err
	}
	again, err := z.Marshal()
	return append([]byte{}, again...), err
}

func TestGoAgreesWithProtobuf(t *testing.T) {
	first, _ := (&messages.Zoo{
		OneDouble: -1.5, OneFloat: 0.25, OneInt32: -3, OneInt64: -9007199254740993, OneUint32: 4294967295,
		OneUint64: 18446744073709551615, OneSint32: -7, OneSint64: -8, OneFixed32: 4000000000, OneFixed64: 10,
		OneSfixed32: -11, OneSfixed64: -12, OneBool: true, OneString: "é🦉", OneBytes: []byte{0, 255}, Colour: messages.ZooColourInfrared,
		Cage: &messages.ZooCage{Label: "owls", AnimalIDs: []uint32{1, 300}}, MaybeInt32: new(int32),
		ByString: map[string]*messages.ZooCage{"a": {Label: "b"}}, Choice: &messages.Zoo_Word{},
	}).Marshal()
	all, results := trials(t, 200), [][]byte{first}
	for _, trial := range all {
		result, _ := echo(trial.input)
		results = append(results, result)
		if again, _ := echo(result); !bytes.Equal(again, result) {
			t.Fatalf("equal values have other bytes: %x", trial.input)
		}
	}
	judge(t, all, results)
}

func FuzzGoDecodesAsProtobufDoes(f *testing.F) {
	for _, trial := range trials(f, 8) {
		f.Add(trial.input[:min(len(trial.input), 1<<10)])
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		result, err := echo(b)
		want, refused := tolerantReference(t, b)
		if err != nil {
			// Generated code has lower limits, and wants the required fields in each part of a message that comes in several.
			stricter := func(cause string) bool { return strings.Contains(err.Error(), cause) }
			if refused == nil && !slices.ContainsFunc([]string{"too deeply", "out of range", "required"}, stricter) {
				t.Fatalf("only the generated code refuses it: %v", err)
			}
			return
		}
		check(t, refused)
		got, err := reference(result)
		if check(t, err); !proto.Equal(got, want) {
			t.Fatalf("it gives\n%v\nand the reference\n%v", got, want)
		}
	})
}

// tolerantReference passes over an input at which dynamicpb panics: an entry of a map whose key comes again with another wire type.
func tolerantReference(t *testing.T, b []byte) (*dynamicpb.Message, error) {
	defer func() {
		if p := recover(); p != nil {
			t.Skip(p)
		}
	}()
	return reference(b)
}
