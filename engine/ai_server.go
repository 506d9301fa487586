package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"

	"github.com/hotbay-engine/hotbay/engine/internal/ai"
	"github.com/hotbay-engine/hotbay/engine/internal/ailink"
	"github.com/hotbay-engine/hotbay/engine/internal/bus"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/keyfile"
	"github.com/hotbay-engine/hotbay/engine/internal/logs"
	"github.com/hotbay-engine/hotbay/internal/folder"
	"github.com/hotbay-engine/hotbay/plugins"
)

// AIOptions describe an AI server. What is left empty comes from hotbay.toml.
type AIOptions struct {
	// Name tells it from the realm's other AI servers; one is made from the process ID by default.
	Name string
	// Maps are those whose NPCs it takes over; all by default.
	Maps []string
	// Realm is the name of the realm to join, and NATS the URL at which that is reached.
	Realm, NATS string
	// Settings is another file to read in place of the game's hotbay.toml.
	Settings string
	// Cache is the folder for compiled modules; data/cache in the game's folder by default.
	Cache string
	// AllowProcessUpload lets the realm send native code, which runs outside the sandbox.
	AllowProcessUpload bool

	// Log takes the server's log, as text or as JSON. It may be nil.
	Log     io.Writer
	LogJSON bool
}

// RunAI runs an AI server for the game in dir until ctx ends. It runs the behaviours
// of the realm's modules and of those in its own modules folder, and saves nothing.
// A realm that is away is no error: it is tried again for ever.
func RunAI(ctx context.Context, dir string, o AIOptions) error {
	o.Name = cmp.Or(o.Name, fmt.Sprint("ai-", os.Getpid()))
	if err := ailink.CheckName(o.Name); err != nil {
		return err
	}
	settings, err := loadSettings(dir, o.Settings)
	if err != nil {
		return err
	}
	nats, err := dialling(settings.NATS, o.NATS)
	if err != nil {
		return err
	}
	handler := logs.New(cmp.Or(o.Log, io.Discard), logs.Options{JSON: o.LogJSON})
	defer handler.Close()
	log := slog.New(handler)

	keys := keyfile.NewWatcher(log)
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go keys.Run(watching)
	b, err := bus.Open(ctx, bus.Options{Settings: nats, Dir: dir, Keys: keys, Name: o.Name, Logger: log})
	if err != nil {
		return err
	}
	defer b.Close()
	host, err := plugins.NewHost(plugins.HostOptions{Dir: cacheOf(dir, Options{Cache: o.Cache}), Limits: settings.Limits, Logger: log})
	if err != nil {
		return err
	}
	defer host.Close()
	modules, err := folder.Find(dir, "modules")
	if err != nil {
		return err
	}
	// Clients, posts and saved values are the realm's, so only the realm refuses a schema.
	own, err := catalog.Open(ctx, catalog.Options{
		Host: host, Folder: modules, Plan: settings.plan, Logger: log, ForceFolder: true,
	})
	if err != nil {
		return err
	}
	defer own.Close()
	own.Judge()
	own.Watch(ctx)
	pool := ai.NewPool(settings.AI)
	defer pool.Close()
	ailink.Serve(ctx, ailink.ServeOptions{
		Bus: b, Realm: cmp.Or(o.Realm, settings.Realm.Name), Name: o.Name, Maps: o.Maps, Patience: settings.aiPatience(),
		Pool: pool, Host: host, Catalog: own, AllowNative: o.AllowProcessUpload, Log: log,
	})
	return nil
}

// dialling turns a [nats] table, which may be the realm's own, into that of a server which connects to it.
func dialling(s bus.Settings, url string) (bus.Settings, error) {
	if s.URL = cmp.Or(url, s.URL); s.URL == "" {
		host, port, err := net.SplitHostPort(s.Listen)
		if err != nil || port == "0" {
			return s, errors.New(`an AI server needs the realm's NATS: give --nats URL, or put listen = "127.0.0.1:4222" under [nats] in the hotbay.toml of both`)
		}
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "localhost"
		}
		if s.URL = "nats://" + net.JoinHostPort(host, port); s.CertFile != "" {
			s.URL = "tls://" + net.JoinHostPort(host, port)
		}
	}
	s.Listen = ""
	return s, nil
}
