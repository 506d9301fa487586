package match

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/plugins"
)

// DefaultRegion holds every realm while the settings name no region.
const DefaultRegion = "default"

// Settings are the [match] table of hotbay.toml.
type Settings struct {
	// Regions gives the names of each region's realms.
	Regions map[string][]string `toml:"regions"`
	// TicketTimeoutSeconds is how long a ticket may wait.
	TicketTimeoutSeconds int `toml:"ticket_timeout_seconds"`
	// MaxTickets is how many may wait in all queues together.
	MaxTickets int `toml:"max_tickets"`
	// RuleFuel bounds one round of a WASM rule, RuleTimeoutMS one of a process, and RuleMemoryMiB a copy of either.
	RuleFuel      int64 `toml:"rule_fuel"`
	RuleTimeoutMS int   `toml:"rule_timeout_ms"`
	RuleMemoryMiB int   `toml:"rule_memory_mib"`
}

// DefaultSettings leave room for a round over MaxTickets.
func DefaultSettings() Settings {
	return Settings{TicketTimeoutSeconds: 300, MaxTickets: 200_000, RuleFuel: 1_000_000_000, RuleTimeoutMS: 5000, RuleMemoryMiB: 1024}
}

// Check says what is wrong with the settings, starting with the key.
func (s Settings) Check() error {
	for _, n := range []struct {
		key         string
		value, most int64
	}{
		{"ticket_timeout_seconds", int64(s.TicketTimeoutSeconds), 24 * 60 * 60},
		{"max_tickets", int64(s.MaxTickets), 1_000_000},
		{"rule_fuel", s.RuleFuel, 100_000_000_000},
		{"rule_timeout_ms", int64(s.RuleTimeoutMS), 600_000},
		{"rule_memory_mib", int64(s.RuleMemoryMiB), 4095},
	} {
		if n.value < 1 || n.value > n.most {
			return fmt.Errorf("%s is %d; it must be from 1 to %d", n.key, n.value, n.most)
		}
	}
	regionOf := map[string]string{}
	for _, region := range slices.Sorted(maps.Keys(s.Regions)) {
		if region == "" || slices.Contains(s.Regions[region], "") {
			return fmt.Errorf("regions has an empty name in %q; name each region and realm", region)
		}
		for _, realm := range s.Regions[region] {
			if first, ok := regionOf[realm]; ok && first != region {
				return fmt.Errorf("regions puts realm %q in both %q and %q; keep one", realm, first, region)
			}
			regionOf[realm] = region
		}
	}
	return nil
}

// Region is the one that a realm is in.
func (s Settings) Region(realm string) (region string, ok bool) {
	if len(s.Regions) == 0 {
		return DefaultRegion, true
	}
	for region, realms := range s.Regions {
		if slices.Contains(realms, realm) {
			return region, true
		}
	}
	return "", false
}

func (s Settings) limits() *plugins.Limits {
	const recordsMiB = 64
	return &plugins.Limits{
		Fuel: uint64(s.RuleFuel), CallTimeoutMS: s.RuleTimeoutMS,
		MemoryMiB: s.RuleMemoryMiB, ProcessMemoryMiB: s.RuleMemoryMiB, RecordsMiB: recordsMiB,
	}
}
