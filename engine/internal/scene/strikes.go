package scene

import "time"

// Strikes counts, by module, the faults that one account's actions have caused.
// After a few, that module refuses the account for a time that doubles with each.
type Strikes map[string]strike

type strike struct {
	count  int
	lastMS int64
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
func (p *Player) Strike() { p.control(&strikeOrder{}) }

type strikeOrder struct{ bare }

func (*strikeOrder) obey(s *Scene, e *entity) { s.strike(e.player, anyModule) }

// strike counts against one version, by its hash, so that a fix lifts it.
func (s *Scene) strike(p *Player, hash string) {
	if p.strikes == nil {
		p.strikes = Strikes{}
	}
	k := p.strikes[hash]
	if s.nowMS-k.lastMS > StrikeMemory.Milliseconds() {
		k.count = 0
	}
	p.strikes[hash] = strike{k.count + 1, s.nowMS}
}

// throttled is how much longer a module refuses an entity's account.
func (s *Scene) throttled(e *entity, b *binding) time.Duration {
	if e == nil || e.player == nil || e.player.strikes == nil {
		return 0
	}
	var left time.Duration
	for _, k := range [...]strike{e.player.strikes[b.Hash], e.player.strikes[anyModule]} {
		left = max(left, throttle(k.count)-time.Duration(s.nowMS-k.lastMS)*time.Millisecond)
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
