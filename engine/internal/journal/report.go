package journal

import "time"

// The limits of a report.
const (
	maxDifferences = 20
	maxFaults      = 50
)

// A Report is what a replay has found.
type Report struct {
	Realm   string    `json:"realm"`
	Scene   string    `json:"scene"`
	Started time.Time `json:"started"`
	// Ticks counts those that were replayed, and Seconds is the time that they spanned.
	Ticks     uint64  `json:"ticks"`
	FirstTick uint64  `json:"first_tick"`
	LastTick  uint64  `json:"last_tick"`
	Seconds   float64 `json:"seconds"`
	// Hash is that of the world after the last tick.
	Hash string `json:"hash"`
	// End is why the recording ended. It is empty if the journal is Cut, as by a crash.
	End string `json:"end"`
	Cut bool   `json:"cut"`

	// Identical is set if every tick came out as it was recorded, and no build has Changes or differs AtStart.
	Identical bool `json:"identical"`
	// Modules are the builds that were tried.
	Modules []Tried `json:"modules"`
	// AtStart is what their start handlers would do otherwise than the recorded ones, if they were swapped in at the first tick.
	AtStart []Difference `json:"at_start"`
	// Divergence is the first tick that they changed, or nil.
	Divergence *Divergence `json:"divergence"`
	// Faults lists each kind of fault once, in the order of their first ticks.
	Faults []Fault `json:"faults"`
}

// Tried is a build that ran on the recorded play.
type Tried struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Place is "replaced", "added" if the recording has no module of its name, or "excluded" if the settings keep it out of the scene.
	Place string `json:"place"`
	// Changes are those beside its handlers, which no tick shows: in what it declares, and its data files.
	Changes []string `json:"changes"`
	Calls   uint64   `json:"calls"`
	// Behaviours is set if it has some. They do not run in a replay, where NPCs do as they were recorded to.
	Behaviours bool `json:"behaviours"`
}

// A Divergence is the first tick that came out otherwise.
type Divergence struct {
	Tick        uint64       `json:"tick"`
	Time        time.Time    `json:"time"`
	Differences []Difference `json:"differences"`
}

// A Fault is a module's abnormal end in a replay, with the first Tick of Count like it.
type Fault struct {
	Tick  uint64 `json:"tick"`
	Count int    `json:"count"`
	// Recorded is set if the same call had the same fault on the server.
	Recorded bool   `json:"recorded"`
	Module   string `json:"module"`
	// ID is that of the message or event, and Player the one whose action led to it.
	ID      uint16 `json:"id"`
	Player  uint64 `json:"player,omitempty"`
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Stack   string `json:"stack,omitempty"`
}

func (r *Report) addTick(replay *replayer, first time.Time) {
	r.Ticks++
	if r.Ticks == 1 {
		r.FirstTick = replay.number
	}
	r.LastTick, r.Seconds = replay.number, replay.now().Sub(first).Seconds()
	r.addFaults(r.LastTick, replay.faults)
}

func (r *Report) addFaults(tick uint64, list []replayedFault) {
faults:
	for _, f := range list {
		for i := range r.Faults {
			if like := &r.Faults[i]; like.Module == f.Module && like.ID == f.Message && like.Kind == f.Kind && like.Recorded == f.recorded {
				like.Count++
				continue faults
			}
		}
		if len(r.Faults) < maxFaults {
			r.Faults = append(r.Faults, Fault{tick, 1, f.recorded, f.Module, f.Message, f.Player, f.Kind, f.Fault.Fault.Message, f.Stack})
		}
	}
}
