package scene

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

// Differences compares the latest tick with that of a replay without patches: the entities in
// the order of their IDs, then the doors, and if all those agree, the first output that does not.
func (r *Replay) Differences(recorded *Replay, limit int) []Difference {
	if r.got == recorded.got {
		return nil
	}
	var list []Difference
	was, is := recorded.s, r.s
	ids := slices.AppendSeq(slices.AppendSeq([]uint64{0}, maps.Keys(was.entities)), maps.Keys(is.entities))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		a, b := was.find(id), is.find(id)
		note := func(attribute, recorded, replayed string) {
			if e := cmp.Or(a, b); recorded != replayed && len(list) < limit {
				list = append(list, Difference{id, e.who(), e.playerID(), attribute, recorded, replayed})
			}
		}
		if a == nil || b == nil {
			note("$exists", strconv.FormatBool(a != nil), strconv.FormatBool(b != nil))
			continue
		}
		if a.state.hash() != b.state.hash() {
			diffCells(a.state, b.state, note)
		}
		if a.traits() != b.traits() {
			diffTraits(a.traits(), b.traits(), note)
		}
	}
	for i, sp := range is.spaces {
		for _, at := range append(sp.doorCells(), was.spaces[i].doorCells()...) {
			if a, b := was.spaces[i].grid.Walkable(at), sp.grid.Walkable(at); a != b && len(list) < limit {
				words := map[bool]string{true: "open", false: "blocked"}
				list = append(list, Difference{Who: is.root.who(), Attribute: fmt.Sprintf("$door/%s/%d,%d", sp.Name, at.X, at.Y), Recorded: words[a], Replayed: words[b]})
			}
		}
	}
	if len(list) == 0 && r.got.output != recorded.got.output {
		return r.diffOutputs(r.comparable(recorded.outputs), r.comparable(r.outputs))
	}
	return list
}

func (e *entity) who() string {
	switch {
	case e.id == 0:
		return "the scene"
	case e.player != nil:
		return "player " + e.name
	}
	return strings.TrimSpace(kindNames[e.kind] + " " + cmp.Or(e.name, e.typ))
}

// diffCells passes over schema numbers: a migration that changes nothing else is no difference in play.
func diffCells(a, b *state, note func(attribute, recorded, replayed string)) {
	keys := append(a.cells.Keys(), b.cells.Keys()...)
	slices.Sort(keys)
	// Modules' own attributes come first, since timers and posts mostly follow from them.
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(strings.Count(a[:1], "$"), strings.Count(b[:1], "$")) })
	for _, full := range slices.Compact(keys) {
		name, key, _ := strings.Cut(full, "\x00")
		was, is := a.value(full), b.value(full)
		if was == is || name == schemaName {
			continue
		}
		show, label := showValue, strings.TrimSuffix(name+"/"+strings.ReplaceAll(key, "\x00", "/"), "/")
		switch name {
		case storeName:
			label = key
		case timerName:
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
		{"$motion", func(t traits) any { return [...]string{"standing", "walking", "steering", "pushed"}[t.gait] }},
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
func (r *Replay) comparable(outputs []output) []output {
	return slices.DeleteFunc(slices.Clone(outputs), func(o output) bool {
		return o.kind == outCall && slices.ContainsFunc(r.options.Patches, func(p *Patch) bool { return p.Manifest.Name == o.to })
	})
}

func (r *Replay) diffOutputs(recorded, replayed []output) []Difference {
	i := 0
	for i < min(len(recorded), len(replayed)) && recorded[i].fold(0) == replayed[i].fold(0) {
		i++
	}
	var was, is *output
	if i < len(recorded) {
		was = &recorded[i]
	}
	if i < len(replayed) {
		is = &replayed[i]
	}
	if was == nil && is == nil {
		return nil
	}
	e := cmp.Or(r.s.byPlayer[cmp.Or(was, is).player], r.s.root)
	d := Difference{e.id, e.who(), e.playerID(), "$output", was.String(), is.String()}
	if d.Recorded == d.Replayed {
		a, b := showFrom(was.payload, is.payload)
		d.Recorded, d.Replayed = was.title()+": "+a, is.title()+": "+b
	}
	return []Difference{d}
}

func (o *output) title() string {
	switch o.kind {
	case outMessage:
		return fmt.Sprintf("message %d to player %d", o.id, o.player)
	case outRefusal:
		return fmt.Sprintf("refusal of message %d to player %d", o.id, o.player)
	case outPost:
		return fmt.Sprintf("post %d to %s", o.id, o.to)
	case outErrand:
		return fmt.Sprintf("operation %d from %s to the realm", o.id, o.to)
	}
	return fmt.Sprintf("message %d to the process module %s", o.id, o.to)
}

func (o *output) String() string {
	if o == nil {
		return absent
	}
	return o.title() + ": " + showBytes(o.payload)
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
