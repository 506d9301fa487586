package mind

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
)

// Stats are the counters of a scene's NPCs that have a behaviour.
type Stats struct {
	Scene string `json:"scene"`
	NPCs  int    `json:"npcs"`
	Awake int    `json:"awake"`
	// Turns counts the turns that were obeyed, and Stale those that came for a run that was over.
	Turns       uint64 `json:"turns"`
	Stale       uint64 `json:"stale"`
	Crashes     uint64 `json:"crashes"`
	LostLetters uint64 `json:"lost_letters"`

	Workers []WorkerStats `json:"workers"`
	// DelaysMS counts turns by the milliseconds from their event to their intents. Its last item stands for any more.
	DelaysMS []uint64 `json:"delays_ms,omitempty"`
}

// WorkerStats say what one worker has to do for a scene.
type WorkerStats struct {
	Module     string `json:"module"`
	Where      string `json:"where"`
	Running    int    `json:"running"`
	Queued     int    `json:"queued"`
	Unanswered int    `json:"unanswered"`
}

const maxDelayMS = 10_000

func (st *Stats) countTurn(eventMS, nowMS int64) {
	st.Turns++
	if eventMS != 0 {
		delay := int(min(max(nowMS-eventMS, 0), maxDelayMS))
		st.DelaysMS = entity.Extend(st.DelaysMS, delay)
		st.DelaysMS[delay]++
	}
}

// Stats copies the counters.
func (all *Minds) Stats(scene string) Stats {
	st := all.stats
	st.Scene, st.DelaysMS = scene, slices.Clone(st.DelaysMS)
	for _, w := range all.workers {
		st.Workers = append(st.Workers, WorkerStats{w.Module, w.Where, w.running, len(w.queue), w.unanswered})
	}
	return st
}

// Info is an NPC's AI as an operator or a test sees it.
type Info struct {
	Behaviour string `json:"behaviour"`
	Group     string `json:"group,omitempty"`
	// Status is "dormant", "starting", "running", "resting" after its behaviour has ended, or "undriven" if no module has that.
	Status   string `json:"status"`
	AlwaysOn bool   `json:"always_on"`
	// Module and Where are set while it runs. Where is "wasm", "process" or "ai:" and an AI server's name.
	Module string `json:"module,omitempty"`
	Where  string `json:"where,omitempty"`
	// Runs counts the starts of its behaviour, and Crashes its recent crashes.
	Runs    uint32 `json:"runs"`
	Crashes int    `json:"crashes"`
	State   string `json:"state"`
	// Trail is the latest states, oldest first.
	Trail  []string       `json:"trail,omitempty"`
	Target uint64         `json:"target,omitempty"`
	Home   [2]float64     `json:"home"`
	Notes  map[string]any `json:"notes,omitempty"`
}

var phaseNames = [...]string{"dormant", "undriven", "resting", "starting", "running", "running", "running"}

// Inspect returns nil for an entity without a behaviour.
func (all *Minds) Inspect(slot entity.Slot) *Info {
	m := all.at(slot)
	if m == nil {
		return nil
	}
	info := &Info{
		Behaviour: m.Behaviour, Group: m.Group, Status: phaseNames[m.Phase], AlwaysOn: m.AlwaysOn,
		Runs: m.Run, Crashes: m.Crashes, State: m.State, Trail: slices.Clone(m.Trail),
		Target: m.Target, Home: [2]float64{m.Home.X, m.Home.Y}, Notes: map[string]any{},
	}
	if m.worker != nil {
		info.Module, info.Where = m.worker.Module, m.worker.Where
	}
	for key, v := range m.Notes {
		info.Notes[key] = v.Any()
	}
	return info
}
