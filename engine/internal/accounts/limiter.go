package accounts

import (
	"net/netip"
	"sync"
	"time"
)

// maxTracked bounds a limiter's keys. Past it, those least recently used are forgotten.
const maxTracked = 100_000

// A limiter allows each key a burst of attempts, which come back evenly over a
// period. An attempt is taken before it is judged, so parallel guesses cannot
// overdraw, and given back if it turns out not to count.
type limiter struct {
	period, each time.Duration

	mu sync.Mutex
	// The maps hold when each key will have all its attempts again.
	recent, older map[string]time.Time
}

func newLimiter(burst int, period time.Duration) *limiter {
	return &limiter{period: period, each: period / time.Duration(burst), recent: map[string]time.Time{}}
}

// take uses one attempt, or says how long it is until there is one.
func (l *limiter) take(key string, now time.Time) (wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	whole := l.pull(key)
	if whole.Before(now) {
		whole = now
	}
	if wait = max(0, whole.Add(l.each).Sub(now)-l.period); wait == 0 {
		whole = whole.Add(l.each)
	}
	l.put(key, whole)
	return wait
}

func (l *limiter) giveBack(key string, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if whole := l.pull(key).Add(-l.each); whole.After(now) {
		l.put(key, whole)
	}
}

func (l *limiter) pull(key string) time.Time {
	whole, ok := l.recent[key]
	if !ok {
		whole = l.older[key]
	}
	delete(l.recent, key)
	delete(l.older, key)
	return whole
}

func (l *limiter) put(key string, whole time.Time) {
	if len(l.recent) >= maxTracked/2 {
		l.recent, l.older = map[string]time.Time{}, l.recent
	}
	l.recent[key] = whole
}

// parseAddress takes an IP address with or without a port. Anything else is invalid.
func parseAddress(address string) netip.Addr {
	ip, err := netip.ParseAddr(address)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(address)
		ip = withPort.Addr()
	}
	return ip.Unmap().WithZone("")
}

// source is what limits count by. One IPv6 subscriber has a whole /64.
func source(address string) string {
	ip := parseAddress(address)
	if ip.Is6() {
		return netip.PrefixFrom(ip, 64).Masked().String()
	}
	return ip.String()
}

// A quota is one key of one limiter.
type quota struct {
	limiter *limiter
	key     string
}

// take uses an attempt from every quota, or from none and says how long to wait.
func (a *Accounts) take(quotas []quota) time.Duration {
	for i, q := range quotas {
		if wait := q.limiter.take(q.key, a.opts.Now()); wait > 0 {
			a.giveBack(quotas[:i])
			return wait
		}
	}
	return 0
}

func (a *Accounts) giveBack(quotas []quota) {
	for _, q := range quotas {
		q.limiter.giveBack(q.key, a.opts.Now())
	}
}
