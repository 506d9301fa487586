package simulation

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog/catalogtest"
	"github.com/hotbay-engine/hotbay/plugins"
)

const (
	steps = 600
	// patience is how long a healthy server gets to finish all that is left at the end. It covers one retry of stuck posts.
	patience = 40 * time.Second
)

// A run is one seed's simulation: the server, its clients, and all that they have been told.
type run struct {
	t *testing.T
	*workshop
	random *rand.Rand
	dir    string
	began  time.Time

	host  *plugins.Host
	shelf catalogtest.Shelf
	// servers has one place for a realm by itself, and three for one on nodes. latest is the catalog that has changed last.
	servers []*server
	latest  *catalog.Catalog
	players []*player
	orders  []*order // by serial
	lineups []lineup // oldest first
	// versions counts those that have been made.
	versions int
	// books is what the database holds.
	books books
	// lastDown is when the store was last found down, and lastUnwell when it was last so much as slow.
	lastDown, lastUnwell time.Time

	// skew is how wrong the server's clock is, and pulses counts those that clients have heard.
	skew   time.Duration
	pulses int

	bus bus
	// frozen holds every link that has been. unburied is set while a dead node is on the roll.
	frozen   []*link
	unburied bool

	trace   []string
	reached map[string]int
	broken  string // the first promise that was
}

// simulate runs one seed, and fails the test if a promise is broken. An even seed has three nodes.
func simulate(t *testing.T, w *workshop, seed uint64) *run {
	r := &run{workshop: w, random: rand.New(rand.NewPCG(seed, 0)), dir: t.TempDir(), reached: map[string]int{}}
	defer func() {
		if t.Failed() {
			t.Logf("seed %d failed; repeat it with: go test ./engine/internal/simulation -run Promises -args -seed %d -trace", seed, seed)
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		r.t, r.began = t, time.Now()
		r.openHost()
		r.servers, r.bus.r = make([]*server, 1+2*(1-seed%2)), r
		for place := range r.servers {
			r.start(place)
			defer func() { r.servers[place].kill() }()
		}
		r.enrol()
		r.play()
		r.settle()
		if r.broken != "" {
			t.Errorf("%s\nafter:\n%s", r.broken, strings.Join(r.trace[max(0, len(r.trace)-30):], "\n"))
		}
	})
	return r
}

// play takes random steps. Each seed has a mix of its own, which leaves some kinds of trouble
// out, since one kind can hide what another would have shown.
func (r *run) play() {
	type event struct {
		do    func()
		every int // steps, on average
	}
	events := []event{{r.logIn, 6}, {r.move, 3}, {r.send, 1}, {r.send, 2}, {r.burst, 25}}
	troubles := []event{
		{r.logOut, 25}, {r.dropOut, 40}, {r.swap, 60}, {r.changeWeather, 30}, {r.crash, 200}, {r.riot, 300}, {r.between, 2}, {r.between, 2},
	}
	if r.shared() {
		troubles = append(troubles, event{r.roughenBus, 80}, event{r.moveScene, 30}, event{r.drain, 400}, event{r.cutOffNode, 500})
	} else {
		troubles = append(troubles, event{r.restart, 400}, event{r.setClockBack, 400})
	}
	for _, e := range troubles {
		if r.chance(5) {
			continue
		}
		e.every = e.every/2 + r.random.IntN(e.every)
		events = append(events, e)
	}
	for i := 0; i < steps && r.broken == ""; i++ {
		for _, j := range r.random.Perm(len(events)) {
			if r.chance(events[j].every) {
				events[j].do()
			}
		}
		r.step()
		r.revive()
	}
}

// settle ends all trouble and brings everyone in. Then nothing may be left over.
func (r *run) settle() {
	if r.broken != "" {
		return
	}
	r.calmDown()
	if r.skew != 0 {
		r.skew = time.Hour // a timer that was saved before a jump, and not running then, has kept its time
	}
	r.catchUp(true)
	r.load(r.open()[0], mustSucceed, r.newVersion(maxSchema), true)
	for end := time.Now().Add(patience); r.broken == ""; r.step() {
		left := r.books.unsettled
		for _, p := range r.players {
			if p.session == nil {
				r.join(p)
			}
			if waits := p.unsettled(); waits != "" {
				left = waits
			}
		}
		if left == "" {
			r.idle()
			if r.shared() {
				r.drain()
			} else {
				r.restart()
			}
			r.checkLedger()
			return
		}
		if time.Now().After(end) {
			r.fail("after %v without trouble, %s", patience, left)
		}
	}
}

// idle leaves a lazy change of each player alone for as long as it may go unsaved.
func (r *run) idle() {
	for _, p := range r.players {
		r.orderTo(p, "ping")
	}
	for range lazyPromise/tick + 4 {
		r.step()
	}
}

// step lets a tick's time pass, ticks the scenes, and makes the checks that are not made as output leaves or as a commit
// ends. Beside this, only a swap (see switching), an instance's opening and a stop tick the scenes.
func (r *run) step() {
	time.Sleep(tick)
	for _, s := range r.servers {
		if s != nil && !s.dead {
			s.Step()
		}
	}
	if r.shared() {
		r.tendNodes()
	}
	r.followCatalog()
	r.checkWhereabouts()
	r.checkLazySaves()
}

// between has the scenes take their input ahead of the next tick.
func (r *run) between() {
	r.note("a step")
	for _, s := range r.living() {
		s.Between()
	}
}

// chance is true once in n times.
func (r *run) chance(n int) bool { return r.random.IntN(n) == 0 }

func pick[T any](r *run, choices ...T) T { return choices[r.random.IntN(len(choices))] }

// note adds a line to the trace, which holds all input, output and saved rows.
func (r *run) note(format string, args ...any) {
	if r.broken != "" {
		return
	}
	line := fmt.Sprintf("%8.3f ", time.Since(r.began).Seconds()) + fmt.Sprintf(format, args...)
	if r.trace = append(r.trace, line); *tracing {
		fmt.Println(line)
	}
}

func (r *run) digest() [sha256.Size]byte { return sha256.Sum256([]byte(strings.Join(r.trace, "\n"))) }

func (r *run) reach(milestone string) { r.reached[milestone]++ }

// fail records a broken promise. The run ends with its step, since this may be called from within a tick.
func (r *run) fail(format string, args ...any) {
	if r.broken == "" {
		r.broken = fmt.Sprintf(format, args...)
	}
}

func (r *run) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
