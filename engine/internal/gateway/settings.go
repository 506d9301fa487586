package gateway

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Settings is the [gateway] table of hotbay.toml.
type Settings struct {
	// MessageRate is how many numbered frames a second a client may send, and
	// MessageBurst how many at once.
	MessageRate  int `toml:"message_rate"`
	MessageBurst int `toml:"message_burst"`
	// BacklogKiB is how much a client may leave unacknowledged before it is dropped.
	BacklogKiB int `toml:"backlog_kib"`
	// LoginsPerMinute is the limit for one IPv4 address or IPv6 /64.
	LoginsPerMinute int `toml:"logins_per_minute"`
	// MaxSessions counts the logins that have yet to connect too.
	MaxSessions int `toml:"max_sessions"`
	MinBuild    int `toml:"min_build"`

	HeartbeatMS int `toml:"heartbeat_ms"`
	// ResumeWindowMS is the longest outage that a session outlives.
	ResumeWindowMS int `toml:"resume_window_ms"`

	// Origins are the web origins that may play, beside the server's own; "*" is any.
	Origins []string `toml:"origins"`
	// TrustedProxies are the addresses and networks whose X-Forwarded-For is believed.
	TrustedProxies []string `toml:"trusted_proxies"`
	// PublicKCP is the host and port that clients are told, if not those listened on.
	PublicKCP string `toml:"public_kcp"`
	// Sockets is how many UDP sockets share the port on Linux; 0 suits the cores.
	Sockets int `toml:"sockets"`

	publicURL string
}

// DefaultSettings are the settings of an empty table.
func DefaultSettings() Settings {
	return Settings{
		MessageRate: 50, MessageBurst: 100, BacklogKiB: 1024, LoginsPerMinute: 60,
		MaxSessions: 20000, HeartbeatMS: 2000, ResumeWindowMS: 30000,
	}
}

// Check names the first setting that is out of range, by its key.
func (s Settings) Check() error {
	for _, r := range []struct {
		key              string
		value, low, high int
	}{
		{"message_rate", s.MessageRate, 1, 1_000_000},
		{"message_burst", s.MessageBurst, 1, 1_000_000},
		{"backlog_kib", s.BacklogKiB, 128, 1 << 20},
		{"logins_per_minute", s.LoginsPerMinute, 1, 10_000_000},
		{"max_sessions", s.MaxSessions, 1, 10_000_000},
		{"min_build", s.MinBuild, 0, 1<<31 - 1},
		{"heartbeat_ms", s.HeartbeatMS, 100, 60_000},
		{"resume_window_ms", s.ResumeWindowMS, 0, 3_600_000},
		{"sockets", s.Sockets, 0, 64},
	} {
		if r.value < r.low || r.value > r.high {
			return fmt.Errorf("%s is %d; set it between %d and %d", r.key, r.value, r.low, r.high)
		}
	}
	for _, origin := range s.Origins {
		if u, err := url.Parse(origin); origin != "*" && (err != nil || u.Host == "" || u.Scheme+"://"+u.Host != origin) {
			return fmt.Errorf(`origins holds %q; write a scheme and host with no path, such as "https://play.example.com", or "*"`, origin)
		}
	}
	for _, proxy := range s.TrustedProxies {
		if _, err := parseNetwork(proxy); err != nil {
			return fmt.Errorf(`trusted_proxies holds %q; write an IP address or a network, such as "10.0.0.0/8"`, proxy)
		}
	}
	if s.PublicKCP != "" {
		_, port, _ := net.SplitHostPort(s.PublicKCP)
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
			return fmt.Errorf(`public_kcp is %q; write a host and port, such as "play.example.com:7700"`, s.PublicKCP)
		}
	}
	return nil
}

// At adds the URL at which clients reach this server, and its origin, if one is given.
func (s Settings) At(publicURL string) Settings {
	if u, err := url.Parse(publicURL); err == nil && u.Scheme != "" && u.Host != "" {
		s.Origins = append(slices.Clip(s.Origins), u.Scheme+"://"+u.Host)
		s.publicURL = publicURL
	}
	return s
}

func parseNetwork(text string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		addr = addr.Unmap()
		return addr.Prefix(addr.BitLen())
	}
	return netip.ParsePrefix(text)
}

// The limits that are not settings. docs/limits.md says what happens past each.
const (
	// connectWindow is how long a token may wait for its first link.
	connectWindow = 30 * time.Second
	// goodbyeWait is how long a client that said goodbye waits for the realm's last answers.
	goodbyeWait = 2 * time.Second
	// catchUp is how long after an outage a client may spend the messages that it saved up.
	catchUp = 5 * time.Second
	// floodSeconds is how many seconds' worth of frames may be refused for rate before the session is closed.
	floodSeconds = 20
	// A session may send packetsPerMessage datagrams or WebSocket messages for each
	// message of its rate, enough for the largest, and basePackets a second besides.
	packetsPerMessage = 64
	basePackets       = 2000
)

// latestRate is how many latest-wins messages a session may send. Further ones are dropped.
var latestRate = rate{perSecond: 240, burst: 240}

// limits are the settings in the units that sessions use.
type limits struct {
	heartbeat, silence, expiry time.Duration
	backlogBytes               int
	messages, refusals         rate
	packets, logins            rate
}

func (s Settings) limits() limits {
	heartbeat := time.Duration(s.HeartbeatMS) * time.Millisecond
	silence := protocol.SilentHeartbeats * heartbeat
	perSecond := float64(s.MessageRate)
	packets := perSecond*packetsPerMessage + basePackets
	return limits{
		heartbeat: heartbeat,
		silence:   silence,
		// An outage may start a heartbeat after the last packet, and its end takes time to notice.
		expiry:       silence + time.Duration(s.ResumeWindowMS)*time.Millisecond,
		backlogBytes: s.BacklogKiB << 10,
		messages:     rate{perSecond, float64(s.MessageBurst)},
		refusals:     rate{perSecond, perSecond * floodSeconds},
		packets:      rate{packets, 2 * packets},
		logins:       rate{float64(s.LoginsPerMinute) / 60, float64(s.LoginsPerMinute)},
	}
}

type rate struct{ perSecond, burst float64 }

// A bucket counts what was spent against a rate, so its zero value is full. Unlike
// a rate.Limiter it has no lock and no copy of the limit, of which a session would hold three.
type bucket struct {
	spent float64
	at    time.Duration
}

func (b *bucket) refill(now time.Duration, r rate) {
	if now > b.at {
		b.spent, b.at = max(0, b.spent-(now-b.at).Seconds()*r.perSecond), now
	}
}

func (b *bucket) take(now time.Duration, r rate) bool {
	b.refill(now, r)
	if b.spent+1 > r.burst {
		return false
	}
	b.spent++
	return true
}
