// Package mention finds deleted players' names in what modules have saved of them elsewhere, such as the sender of a letter.
//
// A text counts as a name only where it stands beside the player's ID: in the neighbouring field of a protobuf message or a
// JSON object, or under a key that holds the ID. So a player who is called "potion" takes no potion with them.
package mention

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	// maxDepth bounds the messages within messages that are looked into.
	maxDepth = 32
	// An ID has 42 to 53 bits.
	minDigits, minVarint, maxVarint = 13, 6, 8
)

// A Player is an ID with every name that it has had.
type Player struct {
	ID    uint64
	Names []string
}

// A Set holds players' folded names by their IDs. Searching for many costs no more than for one.
type Set map[uint64][]string

// Add adds a player.
func (s Set) Add(p Player) {
	for _, name := range p.Names {
		s[p.ID] = append(s[p.ID], fold.Name(name))
	}
}

// Calls reports whether a text is a name of one of these players.
func (s Set) Calls(text string, players ...uint64) bool {
	return slices.ContainsFunc(players, func(id uint64) bool { return s[id] != nil && slices.Contains(s[id], fold.Name(text)) })
}

// InText lists those whose IDs a text holds in digits.
func (s Set) InText(text string) (players []uint64) {
	digits := 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && '0' <= text[i] && text[i] <= '9' {
			digits++
			continue
		}
		if digits >= minDigits {
			if id, _ := strconv.ParseUint(text[i-digits:i], 10, 64); s[id] != nil {
				players = append(players, id)
			}
		}
		digits = 0
	}
	return players
}

// inVarints lists those whose IDs some bytes may hold in protobuf's form.
func (s Set) inVarints(data string) (players []uint64) {
	continued := 0
	for i := range len(data) {
		if data[i] >= 0x80 {
			continued++
			continue
		}
		for size := minVarint; size <= min(continued+1, maxVarint); size++ {
			if id, _ := protowire.ConsumeVarint([]byte(data[i+1-size : i+1])); s[id] != nil {
				players = append(players, id)
			}
		}
		continued = 0
	}
	return players
}

// Erase gives a row's value with question marks in place of each mention's bytes, so that its encoding stays whole.
// It gives none for a row that must go: a membership of a group, or one that leads from a name in its key to the ID.
func (s Set) Erase(rowKey string, v abi.Value) abi.Value {
	name, key, _ := strings.Cut(rowKey, "\x00")
	if name == saved.GroupName {
		_, part, within, isPart := saved.SplitGroupKey(key)
		if !isPart {
			within, _, _ = strings.Cut(strings.TrimPrefix(key, "\x00"), "\x00")
		}
		if (!isPart || part == abi.GroupMember) && s.InText(within) != nil {
			return abi.Value{}
		}
		key = within
	}
	last := key[strings.LastIndexAny(key, "/:")+1:]
	if v.Kind == abi.Int && s.Calls(last, uint64(v.Int())) {
		return abi.Value{}
	}
	keyed, held := s.InText(key), append(s.InText(v.Data), s.inVarints(v.Data)...)
	if v.Data == "" || len(keyed)+len(held) == 0 {
		return v
	}
	data := []byte(v.Data)
	blanker{s, keyed}.blankValue(payloadOf(name, v, data))
	if onlyID := len(held) > 0 && v.Data == strconv.FormatUint(held[0], 10); (onlyID || v.Data != string(data)) && s.Calls(last, held...) {
		return abi.Value{}
	}
	v.Data = string(data)
	return v
}

// payloadOf is the part of a copy of a value's bytes that a module has written.
func payloadOf(name string, v abi.Value, data []byte) []byte {
	payload := data
	switch name {
	case saved.PostName, "$sent":
		payload = saved.ReadPost("", v).Payload
	case saved.TimerName:
		payload = timer.Read(v).Payload
	}
	return data[bytes.Index(data, payload):][:len(payload)]
}

// A blanker works on one value, whose key holds the IDs of the players in keyed.
type blanker struct {
	Set
	keyed []uint64
}

// A field is a number, or a text whose bytes lie in the value, or neither.
type field struct {
	number uint64
	text   string
	raw    []byte
}

func textField(text string, raw []byte) field {
	number, _ := strconv.ParseUint(text, 10, 64) // JSON often has IDs as strings
	return field{number, text, raw}
}

func (b blanker) blankValue(payload []byte) {
	b.blank([]field{{text: string(payload), raw: payload}})
	b.blankWithin(payload, 0)
}

func (b blanker) blank(fields []field) {
	for i, f := range fields {
		before, after := fields[max(i-1, 0)].number, fields[min(i+1, len(fields)-1)].number
		if len(f.raw) > 0 && (b.Calls(f.text, before, after) || b.Calls(f.text, b.keyed...)) {
			copy(f.raw, bytes.Repeat([]byte("?"), len(f.raw)))
		}
	}
}

// blankWithin leaves alone what is neither JSON nor a protobuf message.
func (b blanker) blankWithin(data []byte, depth int) {
	if json.Valid(data) {
		b.blank(jsonFields(data))
		return
	}
	fields := messageFields(data)
	b.blank(fields)
	for i := 0; i < len(fields) && depth < maxDepth; i++ {
		b.blankWithin(fields[i].raw, depth+1)
	}
}

func messageFields(data []byte) (fields []field) {
	for len(data) > 0 {
		_, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return nil
		}
		_, _, head := protowire.ConsumeTag(data)
		var f field
		switch kind {
		case protowire.VarintType:
			f.number, _ = protowire.ConsumeVarint(data[head:])
		case protowire.BytesType:
			raw, _ := protowire.ConsumeBytes(data[head:])
			f = textField(string(raw), raw)
		}
		fields, data = append(fields, f), data[size:]
	}
	return fields
}

// jsonFields lists the values of a valid document and those of its keys that are numbers, with an empty field for each bracket.
func jsonFields(data []byte) (fields []field) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	for {
		start := d.InputOffset()
		token, err := d.Token()
		if err != nil {
			return fields
		}
		raw, rest := data[start:d.InputOffset()], data[d.InputOffset():]
		switch value := token.(type) {
		case json.Number:
			fields = append(fields, textField(string(value), nil))
		case string:
			if !bytes.HasPrefix(bytes.TrimSpace(rest), []byte(":")) {
				fields = append(fields, textField(value, raw[bytes.IndexByte(raw, '"')+1:len(raw)-1]))
			} else if key := textField(value, nil); key.number != 0 {
				fields = append(fields, key)
			}
		default:
			fields = append(fields, field{})
		}
	}
}
