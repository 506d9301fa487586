// Package mention finds a player's name in what modules have saved of them elsewhere, such as the sender of a letter.
//
// A text counts as the name only where it stands beside the player's ID: in the neighbouring field of a protobuf message or a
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
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// maxDepth bounds the messages within messages that are looked into.
const maxDepth = 32

// A Player is an ID with every name that it has had.
type Player struct {
	ID    uint64
	Names []string
}

// Called reports whether a text is one of the names.
func (p Player) Called(text string) bool {
	key := fold.Name(text)
	return slices.ContainsFunc(p.Names, func(name string) bool { return fold.Name(name) == key })
}

// Blank gives the value of a row with question marks in place of each mention's bytes, so that its encoding stays whole.
func (p Player) Blank(key string, v abi.Value) abi.Value {
	if v.Data == "" {
		return v
	}
	id := strconv.FormatUint(p.ID, 10)
	if strings.Contains(key, id) && p.Called(v.Data) {
		v.Data = strings.Repeat("?", len(v.Data))
		return v
	}
	if !strings.Contains(v.Data, id) && !strings.Contains(v.Data, string(protowire.AppendVarint(nil, p.ID))) {
		return v
	}
	data := []byte(v.Data)
	payload := data
	if row := (saved.Row{Key: key}); row.Is(saved.PostName) || row.Is("$sent") {
		sent := saved.ReadPost("", v).Payload
		payload = data[bytes.Index(data, sent):][:len(sent)]
	}
	if json.Valid(payload) {
		p.blank(jsonFields(payload, id))
	} else {
		p.blankMessage(payload, 0)
	}
	v.Data = string(data)
	return v
}

// A field is the player's ID, or a text whose bytes lie in the value, or neither.
type field struct {
	isID bool
	text string
	raw  []byte
}

func (p Player) blank(fields []field) {
	for i, f := range fields {
		beside := i > 0 && fields[i-1].isID || i+1 < len(fields) && fields[i+1].isID
		if beside && p.Called(f.text) {
			copy(f.raw, bytes.Repeat([]byte("?"), len(f.raw)))
		}
	}
}

// blankMessage leaves alone what is no protobuf message.
func (p Player) blankMessage(data []byte, depth int) {
	var fields []field
	for len(data) > 0 {
		_, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return
		}
		_, _, head := protowire.ConsumeTag(data)
		var f field
		if kind == protowire.VarintType {
			number, _ := protowire.ConsumeVarint(data[head:])
			f.isID = number == p.ID
		} else if kind == protowire.BytesType {
			f.raw, _ = protowire.ConsumeBytes(data[head:])
			f.text = string(f.raw)
		}
		fields, data = append(fields, f), data[size:]
	}
	p.blank(fields)
	for i := 0; i < len(fields) && depth < maxDepth; i++ {
		p.blankMessage(fields[i].raw, depth+1)
	}
}

// jsonFields lists the values of a valid document, with an empty field for each bracket.
func jsonFields(data []byte, id string) (fields []field) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	for {
		start := d.InputOffset()
		token, err := d.Token()
		if err != nil {
			return fields
		}
		text, isText := token.(string)
		switch raw, rest := data[start:d.InputOffset()], data[d.InputOffset():]; {
		case bytes.HasPrefix(bytes.TrimSpace(rest), []byte(":")): // a key
		case text == id || token == json.Number(id):
			fields = append(fields, field{isID: true})
		case isText:
			fields = append(fields, field{text: text, raw: raw[bytes.IndexByte(raw, '"')+1 : len(raw)-1]})
		default:
			fields = append(fields, field{})
		}
	}
}
