package module

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Binding is a version at work in the scene. Its Copy is nil from a fault until Replace.
type Binding struct {
	Version
	// Downgrade is the binding of Version.Down.
	Downgrade *Binding
	// BrokenAt is the tick of its latest fault or start.
	BrokenAt uint64
	stats    Stats // with the fuel of its earlier copies
	dice     dice
	// unmetered is set once its copy has turned out to be a process.
	unmetered bool
}

// Name is the module's.
func (b *Binding) Name() string { return b.Manifest.Name }

// Seed gives a call its random seed.
func (b *Binding) Seed(tick uint64, id uint16, subject uint64) uint64 {
	return b.dice.throw(tick, id, subject)
}

// epoch turns the monotonic clock, which is the cheaper one to read, into a number.
var epoch = time.Now()

// timePerFuel is the most time that a unit of fuel answers for.
const timePerFuel = 10 * time.Nanosecond

// Call calls the copy. It returns the time that this took, and the part of it that the module answers for.
func (b *Binding) Call(now time.Time, input []byte, x plugins.Exchanger) (spent, charged time.Duration, err error) {
	fuel := b.burnt()
	started := time.Since(epoch)
	err = b.Copy.Call(now, input, x)
	spent = time.Since(epoch) - started
	b.stats.Calls++
	b.stats.Time += spent
	if b.unmetered {
		return spent, spent, err
	}
	// What its fuel does not explain was a wait for a core, or a pause of the machine.
	return spent, min(spent, time.Duration(b.burnt()-fuel)*timePerFuel), err
}

// burnt is the fuel that the copy has used so far. WASM has burnt some in its set-up. A process never
// does, and its usage is dear to read, so it is asked once.
func (b *Binding) burnt() (fuel uint64) {
	if !b.unmetered {
		fuel = b.Copy.Usage().Fuel
		b.unmetered = fuel == 0
	}
	return fuel
}

// SwapCopy gives the binding another copy, or none, and returns the one that it had. It must have had one.
func (b *Binding) SwapCopy(next *Copy) (old *Copy) {
	b.stats.Fuel += b.Copy.Usage().Fuel
	old, b.Copy = b.Copy, next
	return old
}

// Break takes away a copy that has faulted.
func (b *Binding) Break(tick uint64) {
	b.SwapCopy(nil)
	b.BrokenAt = tick
	b.stats.Faults++
}

// Refused counts a call in which its module has refused or failed the transaction.
func (b *Binding) Refused() { b.stats.Refusals++ }

// Stats says what it has used.
func (b *Binding) Stats() Stats {
	st := b.stats
	st.Name, st.Hash = b.Name(), b.Hash
	if b.Copy != nil {
		usage := b.Copy.Usage()
		st.Fuel, st.MemoryBytes = st.Fuel+usage.Fuel, usage.MemoryBytes
	}
	return st
}

// A Route is who takes one ID, in order, and what it has cost so far.
type Route struct {
	Subscribers []Subscriber
	MessageStats
}

// A Subscriber is a binding with its subscription to one ID.
type Subscriber struct {
	*Binding
	abi.Subscription
}

// A Set is the modules of one scene. Its zero value has none.
type Set struct {
	// Lineup is the latest, without its Modules.
	Lineup
	// Bound holds a binding for each module, in order of name. All also holds their downgrades.
	Bound, All []*Binding
	Routes     map[uint16]*Route
}

// Subscribers lists who takes an ID, in the order in which they are called.
func (s *Set) Subscribers(id uint16) []Subscriber {
	if r := s.Routes[id]; r != nil {
		return r.Subscribers
	}
	return nil
}

// Handler returns the named module if it takes an engine event and may run here, or else nil.
func (s *Set) Handler(event uint16, name string, mirror bool) *Binding {
	for _, sub := range s.Subscribers(event) {
		if sub.Name() == name && !sub.Quarantined && (sub.OnMirror || !mirror) {
			return sub.Binding
		}
	}
	return nil
}

// TakesBack reports whether the module that sent a post has a handler for its return.
func (s *Set) TakesBack(post saved.Post) bool {
	takers := s.Returns[post.Message]
	return slices.Contains(takers, post.Module) || post.Module == "" && len(takers) > 0
}

// Broken reports that a copy has faulted within some ticks of this one, and has yet to be replaced.
func (s *Set) Broken(tick, within uint64) bool {
	return slices.ContainsFunc(s.All, func(b *Binding) bool { return b.Copy == nil && !b.Quarantined && tick-b.BrokenAt < within })
}

// Replace gives a new copy to the broken binding of a version, and reports false if there is none.
func (s *Set) Replace(hash string, next *Copy) bool {
	for _, b := range s.All {
		if b.Hash == hash && b.Copy == nil && !b.Quarantined {
			b.Copy = next
			return true
		}
	}
	return false
}

// Tidy lets the copies collect their garbage, on other goroutines.
func (s *Set) Tidy() {
	for _, b := range s.All {
		if b.Copy != nil {
			plugins.Tidy(b.Copy.Copy)
		}
	}
}

// Release gives up every copy.
func (s *Set) Release() (copies Copies) {
	for _, b := range s.All {
		if b.Copy != nil {
			copies = append(copies, b.Copy)
			b.Copy = nil
		}
	}
	return copies
}

// Snapshot is the lineup with its copies as they are now.
func (s *Set) Snapshot() Lineup {
	l := s.Lineup
	for _, b := range s.Bound {
		v := b.Version
		if b.Downgrade != nil {
			v.Down = new(b.Downgrade.Version)
		}
		l.Modules = append(l.Modules, v)
	}
	return l
}

// Bind routes messages to a lineup's modules, and returns the copies that it has no more use for.
func (s *Set) Bind(l Lineup, tick, sceneSeed uint64) (retired Copies) {
	old := s.All
	s.Lineup, s.Bound, s.All = l, nil, nil
	s.Modules = nil
	bind := func(next Version) *Binding {
		b := &Binding{Version: next, BrokenAt: tick, dice: newDice(sceneSeed, next.Manifest.Name)}
		i := slices.IndexFunc(old, func(b *Binding) bool { return b.Hash == next.Hash && b.Quarantined == next.Quarantined })
		if i >= 0 && next.Copy == nil {
			b = old[i]
			old = slices.Delete(old, i, i+1)
		}
		b.Down, b.Downgrade = nil, nil
		s.All = append(s.All, b)
		return b
	}
	for _, next := range l.Modules {
		b := bind(next)
		if next.Down != nil {
			b.Downgrade = bind(*next.Down)
		}
		s.Bound = append(s.Bound, b)
	}
	for _, b := range old {
		if b.Copy != nil {
			retired = append(retired, b.Copy)
		}
	}
	s.reroute()
	return retired
}

func (s *Set) reroute() {
	for _, r := range s.Routes {
		r.Subscribers = nil
	}
	for _, b := range s.Bound {
		for _, sub := range b.Manifest.Subscriptions {
			r := cmp.Or(s.Routes[sub.ID], &Route{})
			r.Subscribers = append(r.Subscribers, Subscriber{b, sub})
			put(&s.Routes, sub.ID, r)
		}
	}
	for _, r := range s.Routes {
		slices.SortStableFunc(r.Subscribers, func(a, b Subscriber) int { return cmp.Compare(b.Priority, a.Priority) })
	}
}

// Stats are what the running version of a module has used in one scene.
type Stats struct {
	Name        string        `json:"name"`
	Hash        string        `json:"hash"`
	Calls       uint64        `json:"calls"`
	Refusals    uint64        `json:"refusals"`
	Faults      uint64        `json:"faults"`
	Time        time.Duration `json:"time_ns"`
	Fuel        uint64        `json:"fuel"`
	MemoryBytes uint64        `json:"memory_bytes"`
}

// Add sums in what another copy has used.
func (st *Stats) Add(o Stats) {
	st.Name, st.Hash = o.Name, o.Hash
	st.Calls, st.Refusals, st.Faults = st.Calls+o.Calls, st.Refusals+o.Refusals, st.Faults+o.Faults
	st.Time, st.Fuel, st.MemoryBytes = st.Time+o.Time, st.Fuel+o.Fuel, st.MemoryBytes+o.MemoryBytes
}

// MessageStats are what one ID has cost in one scene. Its time includes the calls that it led to.
type MessageStats struct {
	Count  uint64        `json:"count"`
	Bytes  uint64        `json:"bytes"`
	Errors uint64        `json:"errors"`
	Time   time.Duration `json:"time_ns"`
}

// Add counts a message of so many bytes.
func (st *MessageStats) Add(bytes int, took time.Duration, refused bool) {
	st.Count++
	st.Bytes += uint64(bytes)
	st.Time += took
	if refused {
		st.Errors++
	}
}
