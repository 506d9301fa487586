package journal

import (
	"bytes"
	"flag"
	"fmt"
	"log/slog"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/codec"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

var seeds = flag.Uint64("seeds", 8, "how many random scenes to record and replay")

// A reel is a journal in memory.
type reel struct {
	snap  *scene.Snapshot
	start []byte
	ticks [][]byte
}

func (r *reel) code(*plugins.Module)          {}
func (r *reel) Stop(string)                   {}
func (r *reel) snapshot(snap *scene.Snapshot) { r.snap = snap }
func (r *reel) tick(coded []byte) bool {
	r.ticks = append(r.ticks, coded)
	return true
}

func (c *chaos) record(t testing.TB) *reel {
	r, done := &reel{}, make(chan error, 1)
	go func() {
		_, err := c.Record(nil, func(s *scene.Scene, snap *scene.Snapshot) scene.Journal { return hurried{record(s, snap, r), c} })
		done <- err
	}()
	for len(done) == 0 {
		c.Answer()
		runtime.Gosched()
	}
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	r.start = codec.Encode(r.snap.Complete())
	return r
}

func (r *reel) replay(t testing.TB, terrains []*space.Terrain, patches ...*patch) *replayer {
	replay, err := newReplayer(r.start, replayOptions{maps: terrains, patches: patches, log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	return replay
}

// notReplayed names every field on which nothing in a later tick depends, or which only the snapshots of two
// scenes can be compared by. A new field must be in its part's snapshot, or listed here.
var notReplayed = strings.Fields(`
	scene.Scene.log scene.Scene.inbox scene.Scene.journal scene.Scene.replayed scene.Scene.trace scene.Scene.stats scene.Scene.strain scene.Scene.population scene.Scene.packing
	scene.Scene.logLimit scene.Scene.tx scene.Scene.now scene.Scene.utcOffset scene.Scene.call scene.Scene.host
	scene.Scene.fields scene.Scene.frame timer.Calendar.madeMS scene.Life.finished scene.Config.Store scene.Config.Realm scene.Config.Log
	scene.Scene.maps scene.Config.Maps world.Info.TimeZone module.Version.Copy module.Binding.stats
	module.Binding.unmetered module.dice.tick module.dice.thrown module.Set.Routes timer.Schedule.heap timer.Schedule.parked
	timer.Schedule.byEntry scene.resident.seat scene.Player.seat scene.Character.Paused scene.residents.closing scene.Lend.lender scene.heldRequest.Request
	scene.Scene.inSteps scene.Scene.longestStep scene.Scene.busy scene.Scene.chained scene.resident.hops scene.resident.owed scene.resident.owedUntil scene.residents.owed scene.Player.Stay request.Asker.Stay
	entity.Table.recent entity.Table.heads
	saved.Gate.OnSafe saved.Gate.store saved.Gate.tick saved.Gate.down saved.Gate.confirmed saved.Gate.building saved.Gate.needed saved.Gate.sent saved.Gate.spare saved.Gate.place
	attr.Table.key attr.Table.writes attr.Table.wait attr.Table.held attr.set.tree attr.set.plain attr.set.dirty attr.Table.copies attr.Entry.copied
	space.Config.Terrains space.Space.observer space.Space.finders space.Space.ahead space.Map.hands space.Space.searches space.Space.round space.Space.near space.Space.members space.Space.sink
	history.History.path space.flights.starts space.flights.longest space.Map.Terrain space.Map.Live space.bucket.stirred
	view.Config.Watched view.Views.cards view.Views.thin view.Views.tick view.Views.nowMS view.Views.onPiece view.Views.inTurns view.Views.noted view.Views.lookers view.Views.findings view.Views.cardLock view.viewer.outbox view.viewer.taken
	mind.Config.World mind.Minds.tick mind.Minds.nowMS mind.Minds.minds mind.Minds.senses mind.Minds.looks mind.Minds.scouts mind.Minds.sensed
	mind.Minds.fields mind.Minds.sink mind.Minds.warned mind.Stats.Turns mind.Stats.Stale mind.Stats.Crashes mind.Stats.LostLetters mind.Stats.DelaysMS
	mind.worker.batch mind.Driver.Worker`)

// bySlot names the plain arrays that, like columns, count only at the slots of entities.
var bySlot = strings.Fields(`scene.residents.bySlot saved.Gate.marks view.Views.targets mind.Minds.has history.History.trails`)

// compare returns the path of the first field in which two scenes differ, or "".
func compare(a, b *scene.Scene) string {
	u := unlike{map[[2]unsafe.Pointer]bool{}, slices.AppendSeq([]entity.Slot{entity.Scene}, a.Parts().Entities.All())}
	if path := u.in(reflect.ValueOf(a), reflect.ValueOf(b)); path != "" {
		return path
	}
	var snapshots [2]scene.Snapshot
	if codec.Decode(codec.Encode(a.Snapshot()), &snapshots[0]) != nil || codec.Decode(codec.Encode(b.Snapshot()), &snapshots[1]) != nil {
		return " cannot be decoded"
	}
	return u.in(reflect.ValueOf(snapshots[0]), reflect.ValueOf(snapshots[1]))
}

// unlike walks two values side by side.
type unlike struct {
	pairs map[[2]unsafe.Pointer]bool
	slots []entity.Slot
}

func (seen unlike) inSlots(a, b reflect.Value) string {
	at := func(v reflect.Value, slot int) reflect.Value {
		if v.Kind() == reflect.Slice && slot < v.Len() {
			return v.Index(slot)
		} else if v.Kind() == reflect.Slice {
			return reflect.New(v.Type().Elem()).Elem()
		}
		pages := v.Field(0)
		page := pages.Type().Elem().Elem()
		if slot/page.Len() >= pages.Len() {
			return reflect.New(page.Elem()).Elem()
		}
		return pages.Index(slot / page.Len()).Elem().Index(slot % page.Len())
	}
	for _, slot := range seen.slots {
		if path := seen.in(at(a, int(slot)), at(b, int(slot))); path != "" {
			return fmt.Sprintf("[%d]%s", slot, path)
		}
	}
	return ""
}

func (seen unlike) in(a, b reflect.Value) string {
	if a.Kind() < reflect.Array || a.Kind() == reflect.String {
		return differ(a.Equal(b))
	}
	a, b = readable(a), readable(b)
	switch name := a.Type().String(); {
	case strings.HasPrefix(name, "entity.Column["):
		return seen.inSlots(a, b)
	case name == "scene.resident" && a.FieldByName("gone").Bool():
		return differ(b.FieldByName("gone").Bool())
	case a.Kind() == reflect.Interface && !a.IsNil() && !b.IsNil():
		return seen.in(a.Elem(), b.Elem())
	}
	switch a.Kind() {
	case reflect.Pointer:
		pair := [2]unsafe.Pointer{a.UnsafePointer(), b.UnsafePointer()}
		if a.IsNil() || b.IsNil() || seen.pairs[pair] {
			return differ(a.IsNil() == b.IsNil())
		}
		seen.pairs[pair] = true
		return seen.in(a.Elem(), b.Elem())
	case reflect.Struct:
		for _, i := range replayedFields(a.Type()) {
			in := seen.in
			if slices.Contains(bySlot, a.Type().String()+"."+a.Type().Field(i).Name) {
				in = seen.inSlots
			}
			if path := in(a.Field(i), b.Field(i)); path != "" {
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
	case reflect.Func: // an order's callback, which no replay has
	default:
		return differ(a.Equal(b))
	}
	return ""
}

var fieldsOf = map[reflect.Type][]int{}

func replayedFields(t reflect.Type) []int {
	fields, known := fieldsOf[t]
	for i := 0; !known && i < t.NumField(); i++ {
		if !slices.Contains(notReplayed, t.String()+"."+t.Field(i).Name) {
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
		reel := c.record(t)
		replay := reel.replay(t, chaosMaps(t))
		for n := 0; n < 300 && !c.Finished(); n++ {
			if n < 2 || n%100 == 0 {
				if path := compare(c.Scene, replay.scene); path != "" {
					t.Fatalf("seed %d, %d ticks after the snapshot: scene%s", seed, n, path)
				}
			}
			c.step()
			if same, err := replay.step(reel.ticks[n]); !same || err != nil {
				t.Fatalf("seed %d, tick %d: %v; scene%s", seed, c.tick, err, compare(c.Scene, replay.scene))
			}
			var recorded tick[[]seat.Input]
			if err := codec.Decode(reel.ticks[n], &recorded); err != nil {
				t.Fatal(err)
			}
			for _, q := range append(recorded.Queues, queue[[]seat.Input]{Inputs: recorded.Inbox}) {
				for _, in := range q.Inputs {
					orders[reflect.TypeOf(in.Order)] = true
				}
			}
			late += len(recorded.Late.Flips)
			if bytes.Contains(reel.ticks[n], []byte("no journal may hold")) {
				t.Fatal("the store's own error is in the journal")
			}
		}
	}
	orders[reflect.TypeFor[scene.Format1Reply]()] = true // TestSnapshotsAndTicksOfFormat1Replay has those
	for _, order := range scene.Orders {
		if _, ownOrder := order.(scene.Reload); !orders[reflect.TypeOf(order)] && !ownOrder {
			t.Errorf("no run had a %T", order)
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
		fresh := c.Parts()
		fresh.Attributes = attr.NewTable(fresh.Entities, saved.NewGate(scene.Nowhere{}, fresh.Entities, 1))
		fresh.Attributes.Restore(c.Parts().Attributes.Snapshot(), nil)
		if hash(fresh) != hash(c.Parts()) {
			t.Fatalf("at tick %d", c.tick)
		}
	}
}

var puppet = &abi.Manifest{Name: "puppet", Subscriptions: []abi.Subscription{{ID: 300, Senders: abi.FromClients | abi.FromModules}}}

// newCalm is a scene on an open field in which nothing happens by chance. Its one module is a script that adds nothing.
func newCalm(t testing.TB, side int) (*chaos, []*space.Terrain) {
	grid, _ := maps.NewGrid(side, side, nil)
	field, err := space.NewTerrain(&maps.Map{Name: "field", Grid: grid})
	if err != nil {
		t.Fatal(err)
	}
	c := &chaos{clock: time.Unix(1e9, 0)}
	c.Scene = scene.New(scene.Config{
		Name: "test", Settings: world.DefaultSettings(), Maps: []*space.Terrain{field}, World: &world.Info{TimeZone: time.UTC},
		Store: scene.Nowhere{}, Realm: &scene.Rehearsal{}, Log: slog.New(slog.DiscardHandler),
	})
	idle := &module.Copy{Copy: script(func(*abi.Writer) error { return nil })}
	c.Switch(scene.Switch{Lineup: module.Lineup{Generation: 1, Modules: []module.Version{{Manifest: puppet, Hash: "1", Copy: idle}}}, Done: func(scene.Switched) {}})
	return c, c.Maps()
}

func (c *chaos) calmStep() {
	c.clock = c.clock.Add(c.Period())
	c.Tick(c.clock)
}

// A script is a module that hands a message's payload to the engine as records, and adds its own.
type script func(w *abi.Writer) error

func (script) Usage() plugins.Usage { return plugins.Usage{} }
func (script) Close()               {}

func (s script) Call(_ time.Time, input []byte, x plugins.Exchanger) error {
	var w abi.Writer
	r := abi.Records(input)
	r.Next()
	r.U16()
	r.U64()
	if err := s(w.Raw(r.Bytes())); err != nil {
		return err
	}
	_, err := x.Exchange(w.Done())
	return err
}

func TestAPatchIsPinpointedWhateverItChanges(t *testing.T) {
	c, terrains := newCalm(t, 16)
	player := scene.NewPlayer(seat.Identity{Player: 1}, scene.Nowhere{})
	c.Admit(player, scene.Character{})
	c.Notify(&request.Notice{ID: 300, Payload: new(abi.Writer).Begin(abi.OpSpawn).U8(uint8(abi.NPC)).Text("wolf").Text("").Text("").F64(2.5).F64(2.5).Done()})
	c.calmStep()
	reel := c.record(t)
	for hp := range int64(3) {
		c.calmStep()
		set := new(abi.Writer).U16(300).Begin(abi.OpSet).U64(2).Text("hp").Text("").Value(abi.IntValue(hp))
		player.Receive(seat.Input{Frame: protocol.FrameMessage, Number: 1, Payload: set.Done()})
		c.calmStep()
	}
	for want, change := range map[string]func(w *abi.Writer){
		"": func(w *abi.Writer) {
			w.Begin(abi.OpPut).Text("k").Value(abi.IntValue(1)).Begin(abi.OpPut).Text("k").Value(abi.Value{})
		},
		"2 npc wolf hp: 1 -> 1.0":                      func(w *abi.Writer) { w.Begin(abi.OpSet).U64(2).Text("hp").Text("").Value(abi.FloatValue(1)) },
		`1 player bag/fish: nothing -> "cod"`:          func(w *abi.Writer) { w.Begin(abi.OpSet).U64(1).Text("bag").Text("fish").Value(abi.StringValue("cod")) },
		"0 the scene k: nothing -> bytes 0xff":         func(w *abi.Writer) { w.Begin(abi.OpPut).Text("k").Value(abi.BytesValue([]byte{255})) },
		"2 npc wolf $exists: true -> false":            func(w *abi.Writer) { w.Begin(abi.OpRemove).U64(2) },
		"2 npc wolf $speed: 5 -> 2":                    func(w *abi.Writer) { w.Begin(abi.OpSetSpeed).U64(2).F64(2) },
		"0 the scene $door/field/3,4: open -> blocked": func(w *abi.Writer) { w.Begin(abi.OpBlock).Text("").I32(3).I32(4).Bool(true) },
		`1 player $output: nothing -> message 301 to player 1: "hi"`: func(w *abi.Writer) {
			w.Begin(abi.OpSend).U8(uint8(abi.ToEntity)).U64(1).Text("").U16(301).Text("hi")
		},
		"2 npc wolf $timer/puppet/t: nothing -> due 2033-05-18 03:33:20.000, every 1s": func(w *abi.Writer) {
			w.Begin(abi.OpSetTimer).U64(2).Text("t").I64(2e12).I64(1000)
		},
	} {
		calls := 0
		patch := &patch{manifest: puppet, start: func(string, uint64) (plugins.Copy, error) {
			return script(func(w *abi.Writer) error {
				if calls++; calls == 2 {
					change(w)
				}
				return nil
			}), nil
		}}
		recorded, patched, got := reel.replay(t, terrains), reel.replay(t, terrains, patch), ""
		for n, take := range reel.ticks {
			_, _ = recorded.step(take)
			if _, err := patched.step(take); err != nil {
				t.Fatal(err)
			}
			if list := patched.differences(recorded, 5); len(list) > 0 && got == "" {
				d := list[0]
				if got = fmt.Sprintf("%d %s %s: %s -> %s", d.Entity, d.Who, d.Attribute, d.Recorded, d.Replayed); n != 3 || len(list) != 1 {
					t.Errorf("%v is found at tick %d", list, n)
				}
			}
		}
		if got != want || patch.calls != 3 {
			t.Errorf("after %d calls it says %q, want %q", patch.calls, got, want)
		}
	}
}

func TestAReplayGoesOnAfterAPatchHasTurnedTheWorldUpsideDown(t *testing.T) {
	for seed := range *seeds / 2 {
		c := newChaos(t, seed)
		for range 40 {
			c.step()
		}
		reel := c.record(t)
		for range 400 {
			c.step()
		}
		other := &chaos{Rand: c.Rand, clock: c.clock}
		start := func(string, uint64) (plugins.Copy, error) { return other, nil }
		manifest, added := *c.Snapshot().Lineup.Modules[0].Manifest, *c.Snapshot().Lineup.Modules[0].Manifest
		manifest.Schema, manifest.Attributes, added.Name = 9, nil, "added"
		patches := []*patch{{manifest: &manifest, start: start}, {manifest: &added, start: start, adds: true}}
		replay, faults := reel.replay(t, chaosMaps(t), patches...), 0
		other.Scene = replay.scene
		for _, take := range reel.ticks {
			if _, err := replay.step(take); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			faults += len(replay.faults)
		}
		if patches[0].replaced == nil || patches[1].replaced != nil || patches[1].calls < 300 || faults == 0 {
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
		reel := c.record(f)
		c.swap()
		c.step()
		f.Add(reel.start, reel.ticks[0])
	}
	o := replayOptions{maps: chaosMaps(f), log: slog.New(slog.DiscardHandler), start: func(string, string, uint64) (plugins.Copy, error) { return absentProcess{}, nil }}
	f.Fuzz(func(t *testing.T, snapshot, take []byte) {
		var results [2]string
		for i := range results {
			if replay, err := newReplayer(snapshot, o); err == nil {
				same, err := replay.step(take)
				results[i] = fmt.Sprint(same, err, replay.got)
			}
		}
		if results[0] != results[1] {
			t.Errorf("two replays gave %q", results)
		}
	})
}
