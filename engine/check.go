package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/internal/folder"
	"github.com/hotbay-engine/hotbay/plugins"
)

// Check says what a new server would refuse of the game in dir: its settings, its maps, and its built modules with
// their data files. It opens no database and no address, and leaves only compiled modules, in the server's cache.
func Check(ctx context.Context, dir string, o Options) error {
	s, host, err := openForCheck(dir, o)
	if err != nil {
		return err
	}
	defer host.Close()
	modules, err := folder.Find(dir, "modules")
	if err != nil {
		return err
	}
	c, err := catalog.Open(ctx, catalog.Options{Host: host, Folder: modules, Plan: s.plan})
	if err != nil {
		return err
	}
	defer c.Close()
	if problems := c.Problems(); len(problems) > 0 {
		return errors.New(strings.Join(problems, "\n"))
	}
	return nil
}

// CheckModule is Check for one module, under the settings of the game in dir, or under none if dir is "".
func CheckModule(ctx context.Context, dir string, o Options, module plugins.Source) error {
	var host *plugins.Host
	var settingsOf func(string) []byte
	var s *settings
	var err error
	if dir == "" {
		host, err = plugins.NewHost(plugins.HostOptions{Dir: o.Cache})
	} else {
		s, host, err = openForCheck(dir, o)
	}
	if err != nil {
		return err
	}
	defer host.Close()
	if s != nil {
		settingsOf = s.plan.ModuleSettings
	}
	_, err = host.Open(ctx, module, settingsOf)
	return err
}

func openForCheck(dir string, o Options) (*settings, *plugins.Host, error) {
	s, err := loadSettings(dir, o.Settings)
	if err != nil {
		return nil, nil, err
	}
	host, err := plugins.NewHost(plugins.HostOptions{Dir: cacheOf(dir, o), Limits: s.Limits})
	return s, host, err
}
