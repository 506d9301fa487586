// Package vectors reads the test vectors of docs/protocol.md, for the tests of the packages under sdk.
package vectors

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"os"
	"testing"
)

// Hex is bytes that the page writes in hex.
type Hex []byte

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hex) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode([]byte{}, text)
	return err
}

// Page is the whole block.
type Page struct {
	Uvarints, Varints []struct {
		Value int64
		Hex   Hex
	}
	Hello struct {
		Link               uint32
		Received           uint64
		Token, Cookie, Hex Hex
	}
	Session   uint32
	ClientKey Hex `json:"client_key"`
	ServerKey Hex `json:"server_key"`
	Datagrams []struct {
		From      string
		Kind      uint8
		Counter   uint32
		Body, Hex Hex
	}
	Replay []struct {
		Counter uint32
		Taken   bool
	}
	Frames    []Frame
	BadFrames []Hex `json:"bad_frames"`
	KCP       struct {
		Conv   uint32
		Bodies []Hex
		Stream Hex
	}
	Views    []View
	BadViews []Hex `json:"bad_views"`
}

// A Frame has the fields of its type.
type Frame struct {
	Type, Code, Heading uint8
	ID                  uint16
	Received, Number    uint64
	Entity, Due         uint64
	Stamp, Held, Time   int64
	Seen                float64
	Reason              string
	X, Y                float64
	JSON                json.RawMessage
	Payload, Hex        Hex
}

// A View is a view frame, and the world after it.
type View struct {
	Tick    uint64
	Hex     Hex
	Records []Record
	World   []struct {
		At, X, Y float64
		Entity   uint64
		Facing   uint8
		Moving   bool
	}
}

// A Record has the fields of its kind.
type Record struct {
	Record, Scene, Map, Name, Type, Realm, Key string
	MapVersion                                 string `json:"map_version"`

	Slot                       uint32
	TickRate                   int   `json:"tick_rate"`
	TimeMS                     int64 `json:"time_ms"`
	Width, Height              int
	Entity, Player, Number     uint64
	Kind, Mode, Heading, Flags uint8
	X, Y, Speed, Radius        float64
	Points                     [][2]float64
	KeepsFacing                bool `json:"keeps_facing"`
	Blocked                    bool
	Value                      any
}

// Read parses the page at a path.
func Read(t testing.TB, path string) (page Page) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	_, block, _ := bytes.Cut(text, []byte("```json"))
	in := json.NewDecoder(bytes.NewReader(block))
	in.DisallowUnknownFields()
	if err := in.Decode(&page); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	for _, n := range []int{len(page.Uvarints), len(page.Varints), len(page.Datagrams), len(page.Replay), len(page.Frames),
		len(page.BadFrames), len(page.KCP.Bodies), len(page.Views), len(page.BadViews)} {
		if n == 0 {
			t.Fatalf("%s lacks a kind of vector", path)
		}
	}
	return page
}
