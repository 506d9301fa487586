package bench

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

// An oath is the witness's word on a player and their scene.
type oath struct {
	deeds           int64
	scene           string
	turn, oddPulses int64
}

// A nodeRecord is what the bots have been told, and the harm that it shows.
type nodeRecord struct {
	// disconnects counts the sessions that have ended, and dropped the requests that no handler has answered.
	// stalled counts those that were refused since the database took too long, as it does on a starved machine.
	disconnects, dropped, stalled atomic.Int64
	// reason describes the last of either.
	reason atomic.Value
	// abort ends the run.
	abort func(error)

	mu          sync.Mutex
	kinds       map[string]int
	turns       map[oath]bool // by scene and turn
	longestWait time.Duration

	lost, duplicated, sharedTurns, oddPulses, unansweredButSaved int64
	harms                                                        []error
}

func newNodeRecord(abort func(error)) *nodeRecord {
	return &nodeRecord{abort: abort, kinds: map[string]int{}, turns: map[oath]bool{}}
}

func (r *nodeRecord) acknowledge(kind string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kinds[kind]++
}

func (r *nodeRecord) noteWait(d time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.longestWait = max(r.longestWait, d)
}

// takeLongestWait returns the longest that a request has taken since the last call.
func (r *nodeRecord) takeLongestWait() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	d := r.longestWait
	r.longestWait = 0
	return d
}

// harm needs the lock.
func (r *nodeRecord) harm(count *int64, n int64, format string, args ...any) {
	*count += n
	if n > 0 && len(r.harms) < 10 {
		r.harms = append(r.harms, fmt.Errorf(format, args...))
		r.abort(errors.New("the bots have seen harm, after which their record means nothing"))
	}
}

// check holds an oath against the deeds that a bot was told of, and those that it was left in doubt about.
func (r *nodeRecord) check(bot string, told, inDoubt int64, o oath) {
	r.mu.Lock()
	defer r.mu.Unlock()
	const differ = "%s was told of %d deeds, with %d in doubt, and %d are saved"
	r.harm(&r.lost, max(told-o.deeds, 0), differ, bot, told, inDoubt, o.deeds)
	r.harm(&r.duplicated, max(o.deeds-told-inDoubt, 0), differ, bot, told, inDoubt, o.deeds)
	r.unansweredButSaved += min(max(o.deeds-told, 0), inDoubt)
	r.harm(&r.oddPulses, max(o.oddPulses-r.oddPulses, 0), "a scene's pulse has come twice or not at all")
	turn := oath{scene: o.scene, turn: o.turn}
	if r.turns[turn] {
		r.harm(&r.sharedTurns, 1, "turn %d of %s was given twice", o.turn, o.scene)
	}
	r.turns[turn] = true
}

// countGoods holds all that exists against what so many bots were given.
func (r *nodeRecord) countGoods(bots []string, found crashGoods) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, bot := range bots {
		for i := range nodeItems {
			item := traderItem(bot, i)
			r.harm(&r.lost, max(1-found.Items[item], 0), "%s is gone", item)
			r.harm(&r.duplicated, max(found.Items[item]-1, 0), "there are %d of %s", found.Items[item], item)
		}
	}
	given := int64(nodeGold * len(bots))
	r.harm(&r.lost, max(given-found.Gold, 0), "of %d gold, %d is left", given, found.Gold)
	r.harm(&r.duplicated, max(found.Gold-given, 0), "%d gold has become %d", given, found.Gold)
}

func (r *nodeRecord) verdict() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return errors.Join(r.harms...)
}

func (r *nodeRecord) addFigures(result Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	result["acknowledged_by_kind"], result["unanswered_but_saved"] = maps.Clone(r.kinds), r.unansweredButSaved
	result["lost"], result["duplicated"], result["two_owners"] = r.lost, r.duplicated, r.sharedTurns+r.oddPulses
}
