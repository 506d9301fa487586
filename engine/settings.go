package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"path/filepath"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/accounts"
	"github.com/hotbay-engine/hotbay/engine/internal/ai"
	"github.com/hotbay-engine/hotbay/engine/internal/backup"
	"github.com/hotbay-engine/hotbay/engine/internal/config"
	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/engine/internal/gateway"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/plugins"
)

// settings is all of hotbay.toml. docs/settings.md and docs/limits.md describe it.
type settings struct {
	design.Settings
	Listen struct {
		KCP        string   `toml:"kcp"`
		HTTP       string   `toml:"http"`
		Admin      string   `toml:"admin"`
		CertFile   string   `toml:"cert_file"`
		KeyFile    string   `toml:"key_file"`
		PublicURL  string   `toml:"public_url"`
		AdminHosts []string `toml:"admin_hosts"`
	} `toml:"listen"`
	Gateway  gateway.Settings  `toml:"gateway"`
	Accounts accounts.Settings `toml:"accounts"`
	Store    struct {
		store.Settings
		// CommitDelayMS slows every commit, to show how a game feels on a slow disk.
		CommitDelayMS int `toml:"commit_delay_ms"`
	} `toml:"store"`
	Ledger store.LedgerSettings `toml:"ledger"`
	Backup backup.Settings      `toml:"backup"`
	Limits plugins.Limits       `toml:"limits"`
	Nodes  node.Settings        `toml:"nodes"`
	clusterTables
	aiTables

	plan *design.Plan
}

func loadSettings(dir, path string) (*settings, error) {
	s := &settings{Settings: design.DefaultSettings(), Gateway: gateway.DefaultSettings(), Accounts: accounts.DefaultSettings(), Limits: plugins.DefaultLimits()}
	s.Listen.KCP, s.Listen.HTTP, s.Listen.Admin = "127.0.0.1:7700", "127.0.0.1:7700", "127.0.0.1:7701"
	s.clusterTables, s.AI, s.Ledger = defaultClusterTables(), ai.DefaultSettings(), store.DefaultLedgerSettings()
	s.Nodes = node.DefaultSettings()
	s.Backup = backup.DefaultSettings()
	f, err := config.Read(cmp.Or(path, filepath.Join(dir, "hotbay.toml")), s, true)
	if errors.Is(err, fs.ErrNotExist) && path == "" {
		return nil, fmt.Errorf("%s is no game: it has no hotbay.toml; hotbay new makes one", dir)
	} else if err != nil {
		return nil, err
	}
	s.plan = design.NewPlan(s.Settings, f, dir)
	f.Check("gateway", s.Gateway.Check())
	f.Check("accounts", s.Accounts.Check())
	f.Check("store", s.Store.Check())
	f.Check("limits", s.Limits.Check())
	config.Within(f, "store.commit_delay_ms", s.Store.CommitDelayMS, 0, 60_000)
	config.Within(f, "ledger.keep_days", s.Ledger.KeepDays, 1, 36_500)
	config.Within(f, "ledger.keep_mib", s.Ledger.KeepMiB, 1, 1<<20)
	config.Within(f, "backup.every_minutes", s.Backup.EveryMinutes, 1, 525_600)
	config.Within(f, "backup.keep", s.Backup.Keep, 1, 10_000)
	for _, l := range [][2]string{{"kcp", s.Listen.KCP}, {"http", s.Listen.HTTP}, {"admin", s.Listen.Admin}} {
		if _, _, err := net.SplitHostPort(l[1]); err != nil {
			f.Errorf("listen."+l[0], "%s is %q, and must be a host and a port, such as \"127.0.0.1:7700\"", l[0], l[1])
		}
	}
	if (s.Listen.CertFile == "") != (s.Listen.KeyFile == "") {
		f.Errorf("listen", "cert_file and key_file go together")
	}
	config.Within(f, "nodes.lease_ms", s.Nodes.LeaseMS, 400, 60_000)
	s.checkCluster(f)
	s.AI.Check(f)
	return s, f.Err()
}

func (s *Server) readSettings(context.Context) (err error) {
	for _, role := range s.options.Roles {
		if !slices.Contains([]string{"realm", "match", "mirror"}, role) {
			return fmt.Errorf("there is no role %q; the roles are realm, match and mirror", role)
		}
	}
	s.settings, err = loadSettings(s.dir, s.options.Settings)
	return err
}

// replan reads the settings and the maps again.
func (s *Server) replan() (*design.Plan, error) {
	read, err := loadSettings(s.dir, s.options.Settings)
	if read == nil {
		return nil, err
	}
	return read.plan, err
}

// cacheOf is the folder for the compiled modules of the game in dir.
func cacheOf(dir string, o Options) string {
	return cmp.Or(o.Cache, filepath.Join(cmp.Or(o.Data, filepath.Join(dir, "data")), "cache"))
}

// gameFile is the path of a file that hotbay.toml names, or "".
func (s *Server) gameFile(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.dir, name)
}
