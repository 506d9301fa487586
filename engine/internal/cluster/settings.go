package cluster

import (
	"fmt"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/config"
	"github.com/hotbay-engine/hotbay/engine/internal/loan"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// The roles.
const (
	Realm  = "realm"
	Match  = "match"
	Mirror = "mirror"
)

// Settings is the [cluster] table of hotbay.toml. docs/cluster.md describes it.
type Settings struct {
	Roles []string `toml:"roles"`

	HeartbeatMS int `toml:"heartbeat_ms"`
	// SilenceMS is how long a server may go unheard before it counts as gone.
	SilenceMS int `toml:"silence_ms"`
	LeaseMS   int `toml:"lease_ms"`
	// MarginMS is how long home waits past a lease's end, for clocks that run at different rates.
	MarginMS int `toml:"margin_ms"`
	// HandoverMS bounds the placing of a match, and a client's way to its mirror.
	HandoverMS int `toml:"handover_ms"`
	// PatienceMS is how long a ticket waits for a match service, or for a mirror.
	PatienceMS int `toml:"patience_ms"`
}

// DefaultSettings are those of a file without the table.
func DefaultSettings() Settings {
	return Settings{Roles: []string{Realm, Match, Mirror}, HeartbeatMS: 1000, SilenceMS: 4000, LeaseMS: 6000, MarginMS: 2000, HandoverMS: 12_000, PatienceMS: 15_000}
}

// Check notes the mistakes of the [cluster] and [[activity]] tables in f.
func Check(f *config.File, s Settings, activities []loan.Terms) {
	for _, role := range s.Roles {
		if role != Realm && role != Match && role != Mirror {
			f.Errorf("cluster.roles", "there is no role %q; the roles are realm, match and mirror", role)
		}
	}
	if len(s.Roles) == 0 {
		f.Errorf("cluster.roles", "roles is empty; give any of realm, match and mirror")
	}
	config.Within(f, "cluster.heartbeat_ms", s.HeartbeatMS, 20, 10_000)
	config.Within(f, "cluster.silence_ms", s.SilenceMS, 3*s.HeartbeatMS, 300_000)
	config.Within(f, "cluster.lease_ms", s.LeaseMS, 3*s.HeartbeatMS, 60_000)
	config.Within(f, "cluster.margin_ms", s.MarginMS, max(s.LeaseMS/20, 50), 30_000)
	config.Within(f, "cluster.handover_ms", s.HandoverMS, 3*s.HeartbeatMS, 60_000)
	config.Within(f, "cluster.patience_ms", s.PatienceMS, s.SilenceMS, 3_600_000)
	for i, a := range activities {
		table := fmt.Sprint("activity.", i)
		if a.Activity == "" || len(a.Activity) > maxNameBytes {
			f.Errorf(table+".name", "an activity needs a name of 1 to %d bytes", maxNameBytes)
		} else if slices.ContainsFunc(activities[:i], func(b loan.Terms) bool { return b.Activity == a.Activity }) {
			f.Errorf(table+".name", "two activities are named %q", a.Activity)
		}
		checkSelectors(f, table+".attributes", a.Attributes)
		checkSelectors(f, table+".carry", a.Carry)
	}
}

func checkSelectors(f *config.File, key string, list []loan.Selector) {
	for _, s := range list {
		name, mapKey := s.Split()
		if err := attr.Check(name, mapKey, abi.Value{}); err != nil {
			f.Errorf(key, "%w", err)
		} else if mapKey == "" && name != string(s) {
			f.Errorf(key, "%q names no key; put one in the brackets, or write %q for all of them", s, name)
		}
	}
}

// times are the settings as durations.
type times struct{ heartbeat, silence, lease, margin, handover, patience time.Duration }

func (s Settings) times() times {
	return times{millis(s.HeartbeatMS), millis(s.SilenceMS), millis(s.LeaseMS), millis(s.MarginMS), millis(s.HandoverMS), millis(s.PatienceMS)}
}

func millis[T int | int64](n T) time.Duration { return time.Duration(n) * time.Millisecond }

// The fixed limits. docs/limits.md says what happens past each.
const (
	maxNameBytes = 128
	maxServers   = 8192
	maxOutgoing  = 8192 // messages that wait for NATS

	maxPlacements  = 256 // matches that one match service is placing at once
	maxFilingBytes = 512 << 10
	maxReportBytes = 256 << 10 // and one result more
	maxResultBytes = 256 << 10 // and one post more
	maxUnpaidBytes = 8 << 20   // one player's results that home has not committed
	maxHeldBytes   = 8 << 20   // one player's output that waits for them

	// batchEvery is how long a realm gathers tickets before it files them.
	batchEvery = 100 * time.Millisecond
	// refileBeats is how many heartbeats pass before a waiting ticket is filed again.
	refileBeats = 5
	// memory is how long servers, tickets and matches that are over are known, so that a late message cannot revive them.
	memory = 5 * time.Minute
	// homeTokenLife is how long a home token works once its loan has ended.
	homeTokenLife = 2 * time.Minute
	// salvage is how long a mirror goes on offering the results of a player who has left it.
	salvage = 2 * time.Minute
)
