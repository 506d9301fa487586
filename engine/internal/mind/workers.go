package mind

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Worker runs behaviours off the tick, and answers with the records that TakeTurns takes.
type Worker interface {
	// Think takes one tick's OpBegin, OpWake and OpForget records. It returns at once, and does not keep them.
	Think(batch []byte)
}

// A Driver is a worker and the NPCs that it may take. It never changes.
type Driver struct {
	// ID tells a scene's drivers apart. Without a Worker, as in a replay, the batches go nowhere.
	ID     uint64
	Worker Worker `cbor:"-"`
	// Module provides the Behaviours, and Where says where it runs, for people.
	Module     string
	Where      string `cbor:"-"`
	Behaviours []string
	// Maps is nil for all.
	Maps []string
}

// A worker is a driver at work in the scene.
type worker struct {
	Driver
	batch               abi.Writer
	queue               []entity.Ref
	running, unanswered int
}

// Drive changes the drivers. Each NPC goes to the first that may take it, and starts afresh if that is
// another than before. An NPC that nobody watches goes dormant after dormantAfter.
func (all *Minds) Drive(drivers []Driver, dormantAfter time.Duration) {
	clear(all.warned)
	old := all.workers
	all.workers, all.dormantAfter = nil, all.ticks(dormantAfter)
	for _, d := range drivers {
		w := &worker{Driver: d}
		if i := slices.IndexFunc(old, func(w *worker) bool { return w.ID == d.ID }); i >= 0 {
			w = old[i]
		}
		all.workers = append(all.workers, w)
	}
	for slot := range all.Entities.All() {
		// One that rests after a crash gets another chance, as the change may have mended it.
		if m := all.at(slot); m != nil && m.Phase != dormant && (m.worker == nil || m.worker != all.workerFor(m)) {
			all.restart(m, abi.Lost)
		}
	}
}

func (all *Minds) workerFor(m *mind) *worker {
	on := all.Space.MapOf(m.NPC.Slot)
	for _, w := range all.workers {
		if slices.Contains(w.Behaviours, m.Behaviour) && (w.Maps == nil || on != nil && slices.Contains(w.Maps, on.Name)) {
			return w
		}
	}
	return nil
}

// beginRuns starts some of the behaviours that wait for it.
func (all *Minds) beginRuns() {
	n := 0
	for waiting, begun := len(all.starting), 0; n < waiting && begun < maxBeginsPerTick; n++ {
		m := all.of(all.starting[n])
		if m == nil {
			continue
		}
		if m.Phase == starting {
			begun++
			all.stand(m)
		}
		m.Queued = false
		if m.Phase == starting {
			all.beginRun(m)
		}
	}
	all.starting = slices.Delete(all.starting, 0, n)
}

func (all *Minds) beginRun(m *mind) {
	if b := all.Space.Body(m.NPC.Slot); m.Map != b.Map {
		m.Map, m.Home = b.Map, b.Place()
	}
	w := all.workerFor(m)
	if w == nil {
		m.Phase = undriven
		all.warn("", fmt.Sprintf("no loaded module has the behaviour %q, so its NPCs stand still", m.Behaviour))
		return
	}
	m.worker, m.Senses, m.Phase, m.EventMS = w, nil, ready, 0
	m.Run++
	w.queue = append(w.queue, m.NPC)
	w.running++
}

// warn logs a line once for each change of drivers.
func (all *Minds) warn(module, line string) {
	const most = 256
	if !all.warned[line] && len(all.warned) < most {
		all.warned[line] = true
		all.World.Log(module, slog.LevelWarn, line)
	}
}

// Think sends each worker its batch, after this tick's views. What a slow worker has
// no room for stays in its queue, where an NPC's events gather into one later wake-up.
func (all *Minds) Think() {
	if all.Awake() {
		all.looks = entity.Extend(all.looks, all.Entities.Slots())
		all.notice()
	}
	for _, w := range all.workers {
		all.wakeQueued(w)
		// Behind a worker that does not answer, NPCs that have ended meanwhile must not pile up.
		if len(w.queue) > 2*w.running+1024 {
			all.tidy(w)
		}
		if w.batch.Len() > 0 && w.Worker != nil {
			w.Worker.Think(w.batch.Done())
		}
		w.batch.Reset()
	}
}

func (all *Minds) wakeQueued(w *worker) {
	n := 0
	for ; n < min(len(w.queue), maxWakesPerTick) && w.unanswered < maxUnanswered && w.batch.Len() < maxBatchBytes; n++ {
		if n%256 == 255 && all.World.Late() {
			break
		}
		if n%surveysAtOnce == 0 {
			all.surveyAhead(w, w.queue[n:min(len(w.queue), n+maxUnanswered-w.unanswered)])
		}
		if n%prefetchRun == 0 {
			all.prefetch(w.queue[n:])
		}
		if m := all.of(w.queue[n]); m.waitsFor(w) {
			all.sensed = entity.Extend(all.sensed, n%surveysAtOnce)
			all.wake(m, &all.sensed[n%surveysAtOnce])
		}
	}
	w.queue = slices.Delete(w.queue, 0, n)
}

func (m *mind) waitsFor(w *worker) bool { return m != nil && m.Phase == ready && m.worker == w }

// tidy keeps in a worker's queue only those who wait for a wake-up, once each.
func (all *Minds) tidy(w *worker) {
	listed := map[entity.Ref]bool{}
	w.queue = slices.DeleteFunc(w.queue, func(npc entity.Ref) bool {
		stale := !all.of(npc).waitsFor(w) || listed[npc]
		listed[npc] = true
		return stale
	})
}
