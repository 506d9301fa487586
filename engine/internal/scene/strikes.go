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

func (s *Scene) strike(p *Player, b *binding) {
	if p.strikes == nil {
		p.strikes = Strikes{}
	}
	// Strikes are against one version, so a fix lifts them.
	k := p.strikes[b.Hash]
	if s.nowMS-k.lastMS > StrikeMemory.Milliseconds() {
		k.count = 0
	}
	p.strikes[b.Hash] = strike{k.count + 1, s.nowMS}
}

// throttled is how much longer a module refuses an entity's account.
func (s *Scene) throttled(e *entity, b *binding) time.Duration {
	if e == nil || e.player == nil || e.player.strikes == nil {
		return 0
	}
	k := e.player.strikes[b.Hash]
	if k.count < freeStrikes {
		return 0
	}
	throttle := min(firstThrottle<<min(k.count-freeStrikes, 16), maxThrottle)
	return max(throttle-time.Duration(s.nowMS-k.lastMS)*time.Millisecond, 0)
}
