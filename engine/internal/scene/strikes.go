package scene

import (
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
)

// Strikes counts the faults that one account's actions have caused, by the hash of the module's version, so that
// a fix lifts them. After a few, that module refuses the account for a time that doubles with each.
type Strikes map[string]Streak

// A Streak is a number of faults, and the time of the last.
type Streak struct {
	Count  int
	LastMS int64
}

const (
	freeStrikes   = 3
	firstThrottle = time.Second
	maxThrottle   = time.Minute
	// StrikeMemory is how long an account's strikes outlast its last one.
	StrikeMemory = 5 * time.Minute
)

// anyModule is the key of strikes that throttle all of an account's messages.
const anyModule = ""

// Strike counts a fault that the player's action caused in another scene. There is
// no telling which of their messages led there, so it counts against all.
func (p *Player) Strike() { p.order(&Strike{}) }

// Strike is the order of Player.Strike.
type Strike struct{}

func (*Strike) obey(s *Scene, r *resident) { r.character.Strikes.add(anyModule, s.nowMS) }

func (all *Strikes) add(hash string, nowMS int64) {
	streak := (*all)[hash]
	if nowMS-streak.LastMS > StrikeMemory.Milliseconds() {
		streak.Count = 0
	}
	put(all, hash, Streak{streak.Count + 1, nowMS})
}

func (all Strikes) setBack(ms int64) {
	for hash, streak := range all {
		all[hash] = Streak{streak.Count, streak.LastMS - ms}
	}
}

// throttled is how much longer a module refuses an entity's account.
func (s *Scene) throttled(slot entity.Slot, b *module.Binding) (left time.Duration) {
	r := s.residents.at(slot)
	if r == nil || len(r.character.Strikes) == 0 {
		return 0
	}
	for _, streak := range [...]Streak{r.character.Strikes[b.Hash], r.character.Strikes[anyModule]} {
		left = max(left, throttle(streak.Count)-time.Duration(s.nowMS-streak.LastMS)*time.Millisecond)
	}
	return left
}

// throttle is the pause that follows so many faults.
func throttle(faults int) time.Duration {
	if faults < freeStrikes {
		return 0
	}
	return min(firstThrottle<<min(faults-freeStrikes, 16), maxThrottle)
}
