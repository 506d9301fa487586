package typed

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"testing"
	"time"
)

type inner struct {
	Depth uint8 `json:"depth"`
	Name  string
}

type everything struct {
	inner
	Name   string
	Flag   *bool `json:"flag,omitempty"`
	Small  int8
	Share  float32
	Quoted int64 `json:",string"`
	Hidden int   `json:"-"`
	Bytes  []byte
	Pair   [2]int
	Parts  []*everything
	Counts map[int]uint
	Hosts  map[netip.Addr]string
	At     time.Time
	Raw    json.RawMessage
	Number json.Number
	Any    any
}

func FuzzJSONIsReadAsTheStandardLibraryReadsIt(f *testing.F) {
	for _, seed := range []string{
		`{"depth": 255, "name": "a\"\\\/\b\f\n\r\t\u00e9\ud83d\ude00\ud83d é", "FLAG": false, "Small": -128, "Share": -1.5e+3}`,
		`{"Quoted": "12", "Bytes": "aGk=", "Pair": [1, 2, 3], "Parts": [null, {"Pair": [7]}, {"Parts": []}], "Counts": {"-3": 4}}`,
		`{"Hosts": {"127.0.0.1": "here"}, "At": "2030-01-31T12:00:00Z", "Raw": [ 1 ], "Number": 1e400, "Any": {"a": [1, "b", null, true, {}]}}`,
		`{"Small": 128}`, `{"Small": 01}`, `{"Share": 1.}`, `{"Name": "\u12"}`, `{"Name": 1}`, `{"Counts": {"x": 1}}`, `[`, `nul`, `"\`, "\"\xff\"",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var plain, wantPlain any
		err, wantErr := unmarshal(text, &plain, false), json.Unmarshal(text, &wantPlain)
		if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(plain, wantPlain) {
			t.Fatalf("got %#v, %v; want %#v, %v", plain, err, wantPlain, wantErr)
		}
		// Strictly, since the two differ in how a repeated key adds to a list.
		var got, want everything
		err, wantErr = unmarshal(text, &got, true), json.Unmarshal(text, &want)
		if wantErr == nil && (unmarshal(text, new(everything), false) != nil || err == nil && !reflect.DeepEqual(got, want)) {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
	})
}

func TestAValueThatDoesNotFitIsAMistake(t *testing.T) {
	for _, text := range []string{`{"Small": 128}`, `{"depth": -1}`, `{"Counts": {"x": 1}}`, `{"Hidden": 1}`, `{"At": 5}`, `{"Hosts": {"x": ""}}`} {
		if err := unmarshal([]byte(text), new(everything), true); err == nil {
			t.Errorf("%s was taken", text)
		}
	}
}
