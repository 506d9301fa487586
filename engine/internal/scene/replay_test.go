package scene

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

var seeds = flag.Uint64("seeds", 8, "how many random scenes to record and replay")

// A reel is a journal in memory.
type reel struct {
	snapshot []byte
	takes    [][]byte
}

func (r *reel) Code(*plugins.Module)     {}
func (r *reel) SceneClosed()             {}
func (r *reel) Snapshot(snapshot []byte) { r.snapshot = snapshot }
func (r *reel) Tick(take []byte) bool {
	r.takes = append(r.takes, slices.Clone(take))
	return true
}

func record(t testing.TB, s *Scene) *reel {
	r, done := &reel{}, make(chan error, 1)
	go func() { _, err := s.Record(r, nil); done <- err }()
	for len(done) == 0 {
		s.Answer()
		runtime.Gosched()
	}
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *reel) replay(t testing.TB, terrains []*Terrain, patches ...*Patch) *Replay {
	replay, err := NewReplay(r.snapshot, ReplayOptions{Maps: terrains, Patches: patches, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	return replay
}

// notReplayed names every field on which nothing in a later tick depends. A new field must be coded, or listed here.
var notReplayed = strings.Fields(`
	Scene.log Scene.inbox Scene.tape Scene.trace Scene.stats Scene.strain Scene.logGate Scene.deadline Scene.finder Scene.tx
	Scene.now Scene.nowMS Scene.utcOffset Scene.key Scene.call Scene.reply Scene.fields calendar.madeMS lifetime.finished
	Config.Store Config.Realm Config.Log Config.Rows World.TimeZone space.Terrain space.grid bucket.stirred
	Module.Copy Module.Down binding.calls binding.fuel binding.time binding.unmetered dice.tick dice.thrown modules.routes
	entity.touched entity.card entity.cardCut state.dirty state.sum state.summed timer.index timers.heap timers.parked
	Player.link Player.out Player.mu Player.scene Player.queue Player.work Player.next Player.awake Player.evicted Player.left Player.lease
	lendOrder.lender gate.confirmed gate.building gate.needed gate.sent gate.spare gate.closing heldErrand.Errand motions.sink
	views.bySlot views.mark views.near views.order views.sink views.out views.frame views.thin
	minds.senses minds.spareTurns minds.byID minds.likenesses minds.found minds.inRange minds.fields minds.sink mind.other mind.otherID
	MindStats.Turns MindStats.Stale MindStats.Crashes MindStats.LostLetters MindStats.DelaysMS crew.batch Driver.Worker Driver.Where`)

// unlike walks two scenes side by side, and returns the path of the first field that differs, or "".
type unlike map[[2]unsafe.Pointer]bool

func (seen unlike) in(a, b reflect.Value) string {
	if a.Kind() < reflect.Array || a.Kind() == reflect.String {
		return differ(a.Equal(b))
	}
	a, b = readable(a), readable(b)
	switch v := a.Interface().(type) {
	case *entity:
		if other := b.Interface().(*entity); v != nil && other != nil && v.gone {
			return differ(other.gone && v.id == other.id && (v.leaving == nil) == (other.leaving == nil))
		}
	case heldShow:
		if other := b.Interface().(heldShow); v.entity.gone || other.cell.key == "" {
			return differ(v.wait == other.wait)
		}
	case map[*cell]struct{}:
		return ""
	case state:
		other := b.Interface().(state)
		if path := seen.in(reflect.ValueOf(v.cells.Values()), reflect.ValueOf(other.cells.Values())); path != "" {
			return ".cells" + path
		}
		return differ(v.owner == other.owner && v.bytes == other.bytes)
	}
	switch a.Kind() {
	case reflect.Pointer:
		pair := [2]unsafe.Pointer{a.UnsafePointer(), b.UnsafePointer()}
		if a.IsNil() || b.IsNil() || seen[pair] {
			return differ(a.IsNil() == b.IsNil())
		}
		seen[pair] = true
		return seen.in(a.Elem(), b.Elem())
	case reflect.Struct:
		for _, i := range replayedFields(a.Type()) {
			if path := seen.in(a.Field(i), b.Field(i)); path != "" {
				return "." + a.Type().Field(i).Name + path
			}
		}
	case reflect.Slice, reflect.Array:
		for i := range min(a.Len(), b.Len()) {
			if path := seen.in(a.Index(i), b.Index(i)); path != "" {
				return fmt.Sprintf("[%d]%s", i, path)
			}
		}
		return differ(a.Len() == b.Len())
	case reflect.Map:
		for key, value := range a.Seq2() {
			if !b.MapIndex(key).IsValid() {
				return fmt.Sprintf("[%v] is missing", key)
			} else if path := seen.in(value, b.MapIndex(key)); path != "" {
				return fmt.Sprintf("[%v]%s", key, path)
			}
		}
		return differ(a.Len() == b.Len())
	default:
		return differ(a.Equal(b))
	}
	return ""
}

var fieldsOf = map[reflect.Type][]int{}

func replayedFields(t reflect.Type) []int {
	fields, known := fieldsOf[t]
	for i := 0; !known && i < t.NumField(); i++ {
		if !slices.Contains(notReplayed, t.Name()+"."+t.Field(i).Name) {
			fields = append(fields, i)
		}
	}
	fieldsOf[t] = fields
	return fields
}

func differ(same bool) string {
	if same {
		return ""
	}
	return " differs"
}

// readable lifts reflection's ban on unexported fields.
func readable(v reflect.Value) reflect.Value {
	if !v.CanAddr() {
		copied := reflect.New(v.Type()).Elem()
		copied.Set(v)
		return copied
	}
	return reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
}

func TestAReplayEqualsItsSceneFieldForFieldWhereverTheRecordingStarts(t *testing.T) {
	orders, late := map[reflect.Type]bool{}, 0
	for seed := range *seeds {
		c := newChaos(t, seed)
		for c.step(); c.tick < 1+seed%8*64 && !c.Finished(); {
			c.step()
		}
		if c.Finished() {
			continue
		}
		reel := record(t, c.Scene)
		replay, reader := reel.replay(t, chaosMaps(t)), reel.replay(t, chaosMaps(t))
		for n := 0; n < 300 && !c.Finished(); n++ {
			if n < 2 || n%100 == 0 {
				if path := (unlike{}).in(reflect.ValueOf(c.Scene), reflect.ValueOf(replay.s)); path != "" {
					t.Fatalf("seed %d, %d ticks after the snapshot: scene%s", seed, n, path)
				}
			}
			c.step()
			if err := reader.load(reel.takes[n]); err != nil {
				t.Fatal(err)
			}
			for _, in := range slices.Concat(append(slices.Collect(maps.Values(reader.queued)), reader.taken)...) {
				orders[reflect.TypeOf(in.order)] = true
			}
			clear(reader.queued)
			if same, err := replay.Step(reel.takes[n]); !same || err != nil {
				t.Fatalf("seed %d, tick %d: %v; scene%s", seed, c.tick, err, unlike{}.in(reflect.ValueOf(c.Scene), reflect.ValueOf(replay.s)))
			}
			if replay.take.lateAt > 0 {
				late++
			}
			if bytes.Contains(reel.takes[n], []byte("no journal may hold")) {
				t.Fatal("the store's own error is in the journal")
			}
		}
	}
	for _, order := range orderTypes {
		if !orders[order] {
			t.Errorf("no run had a %v", order)
		}
	}
	if late == 0 {
		t.Error("no tick was late")
	}
}

func TestTheHashThatIsKeptUpEqualsAFreshOne(t *testing.T) {
	c := newChaos(t, 1)
	for range 300 {
		c.step()
		kept := c.hash()
		if (&recorder{s: c.Scene}).stop(); c.hash() != kept {
			t.Fatalf("at tick %d", c.tick)
		}
	}
}

// A script is a module that adds records of its own to those of the puppet.
type script func(w *abi.Writer) error

func (script) Usage() plugins.Usage { return plugins.Usage{} }
func (script) Close()               {}

func (s script) Call(now time.Time, input []byte, x plugins.Exchanger) error {
	var w abi.Writer
	if err := cmp.Or(puppet{}.Call(now, input, x), s(&w)); err != nil {
		return err
	}
	_, err := x.Exchange(w.Done())
	return err
}

func TestAPatchIsPinpointedWhateverItChanges(t *testing.T) {
	terrains := []*Terrain{terrain(t, "field", 16, nil)}
	st := newStage(t, DefaultSettings(), terrains...)
	player := st.join()
	st.order(func(w *abi.Writer) {
		w.Begin(abi.OpSpawn).U8(uint8(abi.NPC)).Text("wolf").Text("").Text("").F64(2.5).F64(2.5)
	})
	st.step()
	reel := record(t, st.Scene)
	for hp := range int64(3) {
		st.step()
		player.command(new(abi.Writer).Begin(abi.OpSet).U64(2).Text("hp").Text("").Value(abi.IntValue(hp)))
		st.step()
	}
	for want, change := range map[string]func(w *abi.Writer){
		"": func(w *abi.Writer) {
			w.Begin(abi.OpPut).Text("k").Value(abi.IntValue(1)).Begin(abi.OpPut).Text("k").Value(abi.Value{})
		},
		"2 npc wolf hp: 1 -> 1.0":                      func(w *abi.Writer) { w.Begin(abi.OpSet).U64(2).Text("hp").Text("").Value(abi.FloatValue(1)) },
		`1 player  bag/fish: nothing -> "cod"`:         func(w *abi.Writer) { w.Begin(abi.OpSet).U64(1).Text("bag").Text("fish").Value(abi.StringValue("cod")) },
		"0 the scene k: nothing -> bytes 0xff":         func(w *abi.Writer) { w.Begin(abi.OpPut).Text("k").Value(abi.BytesValue([]byte{255})) },
		"2 npc wolf $exists: true -> false":            func(w *abi.Writer) { w.Begin(abi.OpRemove).U64(2) },
		"2 npc wolf $speed: 5 -> 2":                    func(w *abi.Writer) { w.Begin(abi.OpSetSpeed).U64(2).F64(2) },
		"0 the scene $door/field/3,4: open -> blocked": func(w *abi.Writer) { w.Begin(abi.OpBlock).Text("").I32(3).I32(4).Bool(true) },
		`1 player  $output: nothing -> message 301 to player 1: "hi"`: func(w *abi.Writer) {
			w.Begin(abi.OpSend).U8(uint8(abi.ToEntity)).U64(1).Text("").U16(301).Text("hi")
		},
		"2 npc wolf $timer/puppet/t: nothing -> due 2033-05-18 03:33:20.000, every 1s": func(w *abi.Writer) {
			w.Begin(abi.OpSetTimer).U64(2).Text("t").I64(2e12).I64(1000)
		},
	} {
		calls := 0
		patch := &Patch{Manifest: st.modules.bound[0].Manifest, Start: func(string, uint64) (plugins.Copy, error) {
			return script(func(w *abi.Writer) error {
				if calls++; calls == 2 {
					change(w)
				}
				return nil
			}), nil
		}}
		recorded, patched, got := reel.replay(t, terrains), reel.replay(t, terrains, patch), ""
		for n, take := range reel.takes {
			_, _ = recorded.Step(take)
			if _, err := patched.Step(take); err != nil {
				t.Fatal(err)
			}
			if list := patched.Differences(recorded, 5); len(list) > 0 && got == "" {
				d := list[0]
				if got = fmt.Sprintf("%d %s %s: %s -> %s", d.Entity, d.Who, d.Attribute, d.Recorded, d.Replayed); n != 3 || len(list) != 1 {
					t.Errorf("%v is found at tick %d", list, n)
				}
			}
		}
		if got != want || patch.Calls != 3 {
			t.Errorf("after %d calls it says %q, want %q", patch.Calls, got, want)
		}
	}
}

func TestAReplayGoesOnAfterAPatchHasTurnedTheWorldUpsideDown(t *testing.T) {
	for seed := range *seeds / 2 {
		c := newChaos(t, seed)
		for range 40 {
			c.step()
		}
		reel := record(t, c.Scene)
		for range 400 {
			c.step()
		}
		other := &chaos{Rand: c.Rand}
		start := func(string, uint64) (plugins.Copy, error) { return other, nil }
		manifest, added := *c.modules.bound[0].Manifest, *c.modules.bound[0].Manifest
		manifest.Schema, manifest.Attributes, added.Name = 9, nil, "added"
		patches := []*Patch{{Manifest: &manifest, Start: start}, {Manifest: &added, Start: start, Adds: true}}
		replay, faults := reel.replay(t, chaosMaps(t), patches...), 0
		other.Scene = replay.s
		for _, take := range reel.takes {
			if _, err := replay.Step(take); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			faults += len(replay.Faults())
		}
		if patches[0].Replaced == nil || patches[1].Replaced != nil || patches[1].Calls < 300 || faults == 0 {
			t.Errorf("seed %d: %d faults, and the patches are %+v and %+v", seed, faults, patches[0], patches[1])
		}
	}
}

func FuzzAnySnapshotAndTickAreRunOrRefused(f *testing.F) {
	for seed := range uint64(4) {
		c := newChaos(f, seed)
		for range 3 + 8*seed {
			c.step()
		}
		reel := record(f, c.Scene)
		c.swap()
		c.step()
		f.Add(reel.snapshot, reel.takes[0])
	}
	o := ReplayOptions{Maps: chaosMaps(f), Log: slog.New(slog.DiscardHandler), Start: func(string, string, uint64) (plugins.Copy, error) { return puppet{}, nil }}
	f.Fuzz(func(t *testing.T, snapshot, take []byte) {
		var results [2]string
		for i := range results {
			if replay, err := NewReplay(snapshot, o); err == nil {
				same, err := replay.Step(take)
				results[i] = fmt.Sprint(same, err, replay.Hash())
			}
		}
		if results[0] != results[1] {
			t.Errorf("two replays gave %q", results)
		}
	})
}
