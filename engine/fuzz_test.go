package engine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Nothing here listens or connects: the settings are only read and checked.
func FuzzSettingsAreSoundOrRefusedWithTheirFile(f *testing.F) {
	for _, seed := range []string{
		"[realm]\nname = 'a'\nid = 2\n[defaults]\ntick_rate = 30\nspeed = 4.5\n[[scene]]\nname = 's'\nmaps = ['a.map']\n[[template]]\nname = 't'\nlinger_seconds = 5",
		"[listen]\nkcp = ':1'\n[gateway]\norigins = ['*']\ntrusted_proxies = ['10.0.0.1']\npublic_kcp = 'a:1'\n[store]\ncommit_delay_ms = 1\n[limits]\nmemory_mib = 64",
		"[cluster]\nroles = ['realm', 'match']\nlease_ms = 6000\n[match.regions]\neu = ['a']\n[[activity]]\nname = 'duel'\ncarry = ['bag[potion]']\n[nats]\nlisten = ':1'",
		"[module.shop]\nscenes = ['main']\n[module.shop.settings]\nrate = nan\n[accounts.jwt]\nalgorithm = 'HS256'\n[ai]\nnpcs_per_copy = 5",
		"[defaults]\nspeed = nan",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	write := func(t testing.TB, name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(f, "a.map", "type octile\nheight 1\nwidth 2\nmap\n..\n")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsAny(text, `/\`) {
			return // it could name a file outside the folder
		}
		write(t, "hotbay.toml", text)
		s, err := loadSettings(dir, "")
		if err != nil {
			if !strings.HasPrefix(err.Error(), filepath.Join(dir, "hotbay.toml")+":") {
				t.Error(err)
			}
		} else if d := s.plan.Defaults; len(s.plan.World.Scenes) == 0 || s.plan.World.TimeZone == nil || d.TickRate < 1 || !(d.Speed > 0) {
			t.Errorf("%+v passed", s.plan)
		}
	})
}
