package generate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
	"github.com/hotbay-engine/hotbay/cmd/internal/generate/testdata/zoo/messages"
	"github.com/hotbay-engine/hotbay/internal/schema"
)

const head = `syntax = "proto3"; import "hotbay.proto"; `

// gameWith writes files under a new game's messages folder, given as names and texts in turn.
func gameWith(t *testing.T, files ...string) string {
	game := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(game, Folder, files[i])
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(files[i+1]), 0o644))
	}
	return game
}

// carried is the schema as the server gets it from a module.
func carried(t *testing.T, game string) *schema.Schema {
	t.Helper()
	loaded, err := model.Load(t.Context(), filepath.Join(game, Folder))
	check(t, err)
	s, err := schema.Parse(string(loaded.Descriptors))
	check(t, err)
	return s
}

func TestWhichChangesBreakASchema(t *testing.T) {
	const before = head + `
		message Cast { option (hotbay.id) = 5000; string spell = 1; Spot at = 2; School school = 3; }
		message Spot { float x = 1; }
		enum School { FIRE = 0; ICE = 1; }
		message Pet { int32 age = 1; }
		message Hero { option (hotbay.attributes) = true; int64 gold = 1; map<string, Pet> pets = 2; }`
	record := schema.Record{}.With(carried(t, gameWith(t, "game.proto", before)))
	for _, c := range []struct {
		old, now, want string
		onlySaved      bool
	}{
		{"string spell = 1;", "string spell = 1; int32 power = 4;", "", false},
		{"string spell = 1;", "", "", false},
		{"string spell = 1;", "optional string spell = 1;", "", false},
		{"string spell = 1;", `string charm = 1 [(hotbay.was) = "spell"];`, "", false},
		{"string spell = 1;", "reserved 1; int32 spell = 4;", "", false},
		{"Spot", "Place", "", false},
		{"ICE", "FROST", "", false},
		{"int64 gold = 1;", "int64 gold = 7;", "", false},
		{"import", "package game; import", "", false},
		{"message Cast {", `message Spell { option (hotbay.formerly) = "Cast";`, "", false},
		{"string spell", "string target", "Cast.target reuses the number 1 of spell", false},
		{"string spell", "int32 spell", "Cast.spell was string and is now int32", false},
		{"string spell", "repeated string spell", "Cast.spell was string and is now repeated string", false},
		{"spell = 1", "spell = 4", "Cast.spell was field 1 and is now field 4", false},
		{"float x", "double x", "Spot.x was float and is now double", false},
		{"Spot at", "Pet at", "Pet.age reuses the number 1 of x", false},
		{"School school", "Spot school", "Cast.school was School and is now Spot", false},
		{"ICE = 1", "AIR = 1; ICE = 2", "ICE of School was 1 and is now 2", false},
		{"message Cast", "message Trade", "the ID 5000 was Cast and is now Trade", false},
		{"5000", "5001", "Cast had the ID 5000 and now has 5001", false},
		{"int64 gold", "string gold", "the attribute gold was int64 and is now string", true},
		{"map<string,", "map<int32,", "the attribute pets was map<string, Pet> and is now map<int32, Pet>", true},
		{"int32 age", "string age", "Pet.age was int32 and is now string", true},
	} {
		next := carried(t, gameWith(t, "game.proto", strings.ReplaceAll(before, c.old, c.now)))
		breaks := record.Breaks(next)
		if c.want == "" && len(breaks) > 0 ||
			c.want != "" && (len(breaks) != 1 || !strings.HasPrefix(breaks[0].Text, c.want) || breaks[0].OnlySaved != c.onlySaved) {
			t.Errorf("%q in place of %q breaks %v", c.now, c.old, breaks)
		}
		if again := record.With(next).Breaks(next); len(again) > 0 {
			t.Errorf("%q breaks itself: %v", c.now, again)
		}
	}
}

func TestRequiredFieldsNeitherComeNorGo(t *testing.T) {
	with := func(label string) *schema.Schema {
		return carried(t, gameWith(t, "game.proto", `syntax = "proto2"; message Cast { `+label+` }`))
	}
	none, required := with(""), with("required int32 power = 1;")
	if len(schema.Record{}.With(none).Breaks(required)) != 1 || len(schema.Record{}.With(required).Breaks(none)) != 1 {
		t.Error("one of them passes")
	}
}

func TestPayloadsGoToJSONAndBack(t *testing.T) {
	set := schema.Set{carried(t, zoo)}
	for _, written := range [][2]string{{"zoo.Feed", `{"food":"fish"}`}, {"feed", "\ufeff {\"food\": \"fish\"}\r\n"}, {"5002", `{"food":"fish"}`}, {"5002", "\n\x04fish"}} {
		id, payload, err := set.Payload(written[0], []byte(written[1]))
		var feed messages.Feed
		if err != nil || id != 5002 || feed.Unmarshal(payload) != nil || feed.Food != "fish" {
			t.Errorf("%q gave %d %q, %v", written, id, payload, err)
		}
	}
	if _, payload, _ := set.Payload("6000", []byte("{raw}")); string(payload) != "{raw}" {
		t.Errorf("an ID outside the schema gets %q", payload)
	}
	if _, _, err := set.Payload("Feed", []byte(`{"fod":1}`)); err == nil || !strings.Contains(err.Error(), `{"food":"","portions":0}`) {
		t.Errorf("a mistyped field gave %v", err)
	}
	if _, _, err := set.Payload("eed", nil); err == nil {
		t.Error("a part of a name is taken")
	}
	feed, _ := set.ByID(5002)
	if got := string(feed.JSON([]byte("\n\x04fish"))); got != `{"food":"fish"}` || feed.JSON([]byte("\n\x05fish")) != nil {
		t.Errorf("it shows %s", got)
	}
}

func TestAttributesGoToJSONAndBack(t *testing.T) {
	set := schema.Set{carried(t, zoo)}
	for _, c := range []struct {
		name, key, text string
		stored          any // nil for a mistake
		shown           string
	}{
		{"coins", "", "-5", int64(-5), ""},
		{"aim", "", "2", 2.0, ""},
		{"motto", "", "12", "12", ""},
		{"zoo.fed", "", "true", int64(1), "true"},
		{"hat", "", "COLOUR_INFRARED", int64(-1), `"COLOUR_INFRARED"`},
		{"secret", "", "18446744073709551615", int64(-1), `"18446744073709551615"`},
		{"cages", "7", `{"label": "a"}`, "\n\x01a", `{"label":"a"}`},
		{"coins", "", "many", nil, ""},
		{"coins", "", "null", nil, ""},
		{"coins", "key", "1", nil, ""},
		{"served", "", "1", nil, ""},
		{"served", "fish", "3000000000", nil, ""},
		{"cages", "07", "{}", nil, ""},
		{"hat", "", "PINK", nil, ""},
		{"home", "", `{}, "coins": 1`, nil, ""},
	} {
		a, _ := set.Attribute(c.name)
		v, err := a.Value(c.key, c.text)
		got := v.Any()
		if b, isBytes := got.([]byte); isBytes {
			got = string(b)
		}
		if (err != nil) != (c.stored == nil) || err == nil && (got != c.stored || string(a.JSON(v.Any())) != c.shown) {
			t.Errorf("%+v gave %#v, shown as %s, and %v", c, got, a.JSON(v.Any()), err)
		}
	}
}

func TestOnlyWhatClientsHaveIsPublished(t *testing.T) {
	published := schema.Set{carried(t, zoo)}.Publish()
	set, err := published.Set()
	check(t, err)
	for word, wanted := range map[string]bool{"Feed": true, "Counted": true, "served": true, "REFUSAL_TOO_POOR": true, "Pay": false, "secret": false} {
		if strings.Contains(string(published.Descriptors[0]), word) != wanted {
			t.Errorf("%s is published: %t", word, !wanted)
		}
	}
	if home, ok := set.Attribute("home"); !ok || string(home.JSON([]byte("\n\x01a"))) != `{"label":"a"}` {
		t.Error("a client cannot show an attribute")
	}
}
