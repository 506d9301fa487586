package journal

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Difference is one thing that came out otherwise with patches than it was recorded.
type Difference struct {
	// Entity is 0 for the scene itself. Who describes it for people.
	Entity uint64 `json:"entity"`
	Who    string `json:"who"`
	Player uint64 `json:"player,omitempty"`
	// Attribute is a name, "name/key" for one key of a map, or a key of the scene's store. The engine's own start with $.
	Attribute string `json:"attribute"`
	Recorded  string `json:"recorded"`
	Replayed  string `json:"replayed"`
}

const absent = "nothing"

// differences compares the latest tick with that of a replay without patches: the entities in
// the order of their IDs, then the doors, and if all those agree, the first effect that does not.
func (r *replayer) differences(recorded *replayer, limit int) []Difference {
	if r.got == recorded.got {
		return nil
	}
	was, is := recorded.scene.Parts(), r.scene.Parts()
	ids := []uint64{0}
	for _, world := range [...]world.Parts{was, is} {
		for slot := range world.Entities.All() {
			ids = append(ids, world.Entities.ID(slot))
		}
	}
	slices.Sort(ids)
	var list []Difference
	for _, id := range slices.Compact(ids) {
		if len(list) < limit {
			list = append(list, diffEntity(was, is, id)...)
		}
	}
	list = append(list, diffDoors(was, is)...)
	if len(list) == 0 && r.got.Effects != recorded.got.Effects {
		return r.diffEffects(r.comparable(recorded.effects), r.comparable(r.effects))
	}
	return list[:min(len(list), limit)]
}

// about starts a difference of an entity.
func about(world world.Parts, slot entity.Slot) Difference {
	info, d := world.Entities.Info(slot), Difference{Entity: world.Entities.ID(slot), Who: "the scene"}
	if d.Entity != 0 {
		d.Who, d.Player = strings.TrimSpace(inspect.KindNames[info.Kind]+" "+cmp.Or(info.Name, info.Type)), info.Player
	}
	return d
}

func diffEntity(was, is world.Parts, id uint64) (list []Difference) {
	a, b := was.Entities.Find(id), is.Entities.Find(id)
	d := about(was, a)
	if a == entity.Nobody {
		d = about(is, b)
	}
	note := func(attribute, recorded, replayed string) {
		if recorded != replayed {
			d.Attribute, d.Recorded, d.Replayed = attribute, recorded, replayed
			list = append(list, d)
		}
	}
	if a == entity.Nobody || b == entity.Nobody {
		note("$exists", strconv.FormatBool(a != entity.Nobody), strconv.FormatBool(b != entity.Nobody))
		return list
	}
	if was.Attributes.Hash(a) != is.Attributes.Hash(b) {
		diffValues(valuesOf(was, a), valuesOf(is, b), note)
	}
	if id != 0 && traitsOf(was, a) != traitsOf(is, b) {
		diffTraits(traitsOf(was, a), traitsOf(is, b), note)
	}
	return list
}

func diffDoors(was, is world.Parts) (list []Difference) {
	words, d := map[bool]string{true: "open", false: "blocked"}, about(is, entity.Scene)
	for i, m := range is.Space.Maps() {
		recorded := was.Space.Maps()[i]
		for _, at := range append(m.Doors(), recorded.Doors()...) {
			d.Recorded, d.Replayed = words[!recorded.Live.Blocked(at)], words[!m.Live.Blocked(at)]
			if d.Recorded != d.Replayed {
				d.Attribute = fmt.Sprintf("$door/%s/%d,%d", m.Name, at.X, at.Y)
				list = append(list, d)
			}
		}
	}
	return list
}

func valuesOf(world world.Parts, slot entity.Slot) map[string]abi.Value {
	values := map[string]abi.Value{}
	for e := range world.Attributes.Each(slot, "") {
		values[e.Key] = e.Value
	}
	return values
}

// diffValues passes over schema numbers: a migration that changes nothing else is no difference in play.
func diffValues(a, b map[string]abi.Value, note func(attribute, recorded, replayed string)) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	// Modules' own attributes come first, since timers and posts mostly follow from them.
	slices.SortFunc(keys, func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.Count(a[:1], "$"), strings.Count(b[:1], "$")), cmp.Compare(a, b))
	})
	for _, full := range slices.Compact(keys) {
		name, key, _ := strings.Cut(full, "\x00")
		was, is := a[full], b[full]
		if was == is || name == saved.SchemaName {
			continue
		}
		show, label := showValue, strings.TrimSuffix(name+"/"+strings.ReplaceAll(key, "\x00", "/"), "/")
		switch name {
		case saved.StoreName:
			label = key
		case saved.TimerName:
			show = showTimer
		}
		recorded, replayed := show(was), show(is)
		if recorded == replayed {
			recorded, replayed = showFrom([]byte(was.Data), []byte(is.Data))
		}
		note(label, recorded, replayed)
	}
}

func diffTraits(a, b traits, note func(attribute, recorded, replayed string)) {
	for _, trait := range []struct {
		name string
		of   func(traits) any
	}{
		{"$name", func(t traits) any { return strconv.Quote(t.name) }},
		{"$type", func(t traits) any { return strconv.Quote(t.typ) }},
		{"$player", func(t traits) any { return t.player }},
		{"$position", func(t traits) any { return fmt.Sprintf("%v, %v on %s", t.pos.X, t.pos.Y, t.onMap) }},
		{"$height", func(t traits) any { return t.height }},
		{"$motion", func(t traits) any {
			return [...]string{"standing", "walking", "steering", "pushed", "flying", "waiting"}[t.gait]
		}},
		{"$goal", func(t traits) any { return fmt.Sprintf("%v, %v", t.goal.X, t.goal.Y) }},
		{"$speed", func(t traits) any { return t.speed }},
		{"$facing", func(t traits) any { return fmt.Sprintf("%v degrees", float64(t.facing)*360/256) }},
		{"$mode", func(t traits) any { return t.mode }},
		{"$hidden", func(t traits) any { return fmt.Sprintf("from the set %x", t.hidden) }},
		{"$state", func(t traits) any { return strconv.Quote(t.state) }},
		{"$target", func(t traits) any { return t.target }},
	} {
		note(trait.name, fmt.Sprint(trait.of(a)), fmt.Sprint(trait.of(b)))
	}
}

// comparable leaves out the calls into a process that a patch stands in for, since the patch answers for itself.
func (r *replayer) comparable(effects []txn.Effect) []txn.Effect {
	return slices.DeleteFunc(slices.Clone(effects), func(e txn.Effect) bool {
		return e.Kind == txn.EffectCall && slices.ContainsFunc(r.patches, func(p *patch) bool { return p.manifest.Name == e.To })
	})
}

func (r *replayer) diffEffects(was, is []txn.Effect) []Difference {
	for len(was) > 0 && len(is) > 0 && fold(0, was[0]) == fold(0, is[0]) {
		was, is = was[1:], is[1:]
	}
	if len(was)+len(is) == 0 {
		return nil
	}
	d := about(r.scene.Parts(), r.scene.Slot(slices.Concat(was, is)[0].Player))
	d.Attribute, d.Recorded, d.Replayed = "$output", showFirst(was), showFirst(is)
	if d.Recorded == d.Replayed {
		a, b := showFrom(was[0].Payload, is[0].Payload)
		d.Recorded, d.Replayed = title(was[0])+": "+a, title(is[0])+": "+b
	}
	return []Difference{d}
}

func title(e txn.Effect) string {
	switch e.Kind {
	case txn.EffectMessage:
		return fmt.Sprintf("message %d to player %d", e.ID, e.Player)
	case txn.EffectRefusal:
		return fmt.Sprintf("refusal of message %d to player %d", e.ID, e.Player)
	case txn.EffectPost:
		return fmt.Sprintf("post %d to %s", e.ID, e.To)
	case txn.EffectRequest:
		return fmt.Sprintf("operation %d from %s to the realm", e.ID, e.To)
	}
	return fmt.Sprintf("message %d to the process module %s", e.ID, e.To)
}

func showFirst(effects []txn.Effect) string {
	if len(effects) == 0 {
		return absent
	}
	return title(effects[0]) + ": " + showBytes(effects[0].Payload)
}

func showValue(v abi.Value) string {
	switch v.Kind {
	case abi.None:
		return absent
	case abi.Int:
		return strconv.FormatInt(v.Int(), 10)
	case abi.Float:
		text := strconv.FormatFloat(v.Float(), 'g', -1, 64)
		if !strings.ContainsAny(text, ".eIN") {
			text += ".0"
		}
		return text
	case abi.Bytes:
		return "bytes " + showBytes([]byte(v.Data))
	}
	return showBytes([]byte(v.Data))
}

func showTimer(v abi.Value) string {
	if v.Kind == abi.None {
		return absent
	}
	fields := abi.Fields([]byte(v.Data))
	due, period, _, payload := time.UnixMilli(fields.I64()), time.Duration(fields.I64())*time.Millisecond, fields.U64(), fields.Bytes()
	text := "due " + due.UTC().Format("2006-01-02 15:04:05.000")
	if period > 0 {
		text += fmt.Sprintf(", every %v", period)
	}
	if len(payload) > 0 {
		text += ", with " + showBytes(payload)
	}
	return text
}

func showBytes(b []byte) string {
	const most = 200
	start, more := b[:min(len(b), most)], ""
	if len(b) > most {
		more = fmt.Sprintf("… (%d bytes)", len(b))
	}
	if !utf8.Valid(b) {
		return fmt.Sprintf("0x%x%s", start, more)
	}
	return strconv.Quote(string(bytes.ToValidUTF8(start, nil))) + more
}

// showFrom shows two values that start alike from where they part.
func showFrom(a, b []byte) (string, string) {
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	return fmt.Sprintf("from byte %d, %s", at, showBytes(a[at:])), fmt.Sprintf("from byte %d, %s", at, showBytes(b[at:]))
}
