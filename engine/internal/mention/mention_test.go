package mention

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const ann, bob uint64 = 1<<41 | 77, 4095<<41 | 78

func message(fields ...any) string {
	var data []byte
	for i, f := range fields {
		if text, isText := f.(string); isText {
			data = protowire.AppendString(protowire.AppendTag(data, protowire.Number(i+1), protowire.BytesType), text)
		} else {
			data = protowire.AppendVarint(protowire.AppendTag(data, protowire.Number(i+16), protowire.VarintType), f.(uint64))
		}
	}
	return string(data)
}

func deleted() Set {
	s := Set{}
	s.Add(Player{ann, []string{"Ann", "potion"}})
	s.Add(Player{bob, []string{"Bö<"}})
	return s
}

func TestANameGoesOnlyWhereItStandsBesideItsID(t *testing.T) {
	id := fmt.Sprint(ann)
	// NAME is Ann before, and question marks after.
	for _, c := range []struct {
		key   string
		value func(name string) string
	}{
		{"letter\x00", func(n string) string { return message("potion", "Eve", ann+1, n, ann, "hello", "Ann") }},
		{"board\x00", func(n string) string { return message(message(ann, n), message(ann+1, "Ann")) }},
		{"lot\x00", func(n string) string {
			return `{"item": "potion", "n": 1, "seller": "` + id + `", "name": "` + n + `"}`
		}},
		{"roster\x00", func(n string) string { return `{"` + id + `": "` + n + `", "7": "Ann"}` }},
		{"friends\x00" + id, func(n string) string { return n }},
		{saved.GroupName + "\x00" + saved.GroupKey("g", abi.GroupValue, id), func(n string) string { return message(uint64(1), n) }},
		{"$post\x001", func(n string) string {
			_, _, v := saved.Post{ID: 1, Payload: []byte(message(n, ann))}.Row().Attribute()
			return v.Data
		}},
		{"$timer\x00t", func(n string) string {
			return timer.Value{Payload: []byte(message(n, ann))}.Encode(new(abi.Writer)).Data
		}},
		{"bag\x00potion", func(string) string { return message(ann) }},
		{"motto\x00", func(string) string { return "Ann" }},
		{"friends\x001" + id, func(string) string { return "Ann" }},
	} {
		if got := deleted().Erase(c.key, abi.StringValue(c.value("ANN"))); got != abi.StringValue(c.value("???")) {
			t.Errorf("%q becomes %q, want %q", c.key, got.Data, c.value("???"))
		}
	}
	escaped := fmt.Sprintf(`[%d,"B\u00f6\u003c"]`, bob)
	if got := deleted().Erase("a\x00", abi.StringValue(escaped)).Data; got != fmt.Sprintf(`[%d,"%s"]`, bob, strings.Repeat("?", 13)) {
		t.Errorf("%s becomes %s", escaped, got)
	}
}

func TestMembershipsAndDirectoriesOfNamesGo(t *testing.T) {
	id, one := fmt.Sprint(ann), abi.IntValue(1)
	for _, c := range []struct {
		key   string
		value abi.Value
		goes  bool
	}{
		{saved.GroupName + "\x00" + saved.GroupKey("g", abi.GroupMember, id), one, true},
		{saved.GroupName + "\x00" + saved.GroupKey(id, abi.GroupsOf, "g"), one, true},
		{saved.GroupName + "\x00" + saved.GroupKey("party/"+id, abi.GroupMember, "5"), one, false},
		{saved.GroupName + "\x00" + saved.GroupKey("5", abi.GroupsOf, "party/"+id), one, false},
		{"$kv\x00names/ann", abi.IntValue(int64(ann)), true},
		{"$kv\x00names/ann", abi.StringValue(id), true},
		{"$kv\x00names/ann", abi.StringValue(`{"id":` + id + `,"name":"Ann"}`), true},
		{"bag\x00potion", one, false},
	} {
		if got := deleted().Erase(c.key, c.value); (got == abi.Value{}) != c.goes || !c.goes && got != c.value {
			t.Errorf("%q becomes %v", c.key, got)
		}
	}
}

func FuzzErase(f *testing.F) {
	f.Add("$post\x00", message(ann, "Ann"))
	f.Add("$groups\x00\x00", fmt.Sprintf(`{"%d":"Ann"}`, ann))
	f.Fuzz(func(t *testing.T, key, data string) {
		if got := deleted().Erase(key, abi.StringValue(data)); got.Kind != abi.None && len(got.Data) != len(data) {
			t.Errorf("%q becomes %q", data, got.Data)
		}
	})
}
