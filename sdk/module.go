package sdk

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/internal/guest"
)

// Register names the module and gives its set-up function, which runs once for
// each copy. Call it once, from init.
//
// The name is 1 to 64 of a-z, 0-9, _ and -. A module replaces the loaded one of its
// name. The version is a label for people: the engine tells versions apart by their bytes.
// Every copy's set-up must subscribe to and declare the same things.
func Register(name, version string, setup func(m *Module)) {
	guest.Register(func(conn *guest.Conn) guest.Handler {
		m := &Module{conn: conn, setup: setup, manifest: abi.Manifest{Name: name, Version: version}}
		m.tx.m = m
		return m.call
	})
}

// Main is the whole of a module's main function.
func Main() { guest.Main() }

// A Module is one copy of a module. Settings, File, Files, Logf and Warnf may be called
// at any time. Its other methods are for the set-up function, and panic after that.
type Module struct {
	conn     *guest.Conn
	setup    func(*Module)
	manifest abi.Manifest
	out      abi.Writer
	tx       Tx

	settingUp bool
	settings  []byte
	files     map[string][]byte
	refusal   error
	onMirror  bool

	handlers   map[uint16][]handler
	timers     map[string]timerHandler
	migrations []migration
	// calls handles the calls of roles other than a scene's. Each reader stands
	// on the call's first record, and the answer goes to out.
	calls map[abi.Op]func(r *abi.Reader)
	// parts holds what those roles keep for this copy, by their call.
	parts map[abi.Op]any
}

// Refuse makes the load fail with err, for bad settings or data. What ran before keeps
// running. It returns, so that one load can name several mistakes, and a nil err does nothing.
func (m *Module) Refuse(err error) {
	m.onlyInSetup()
	if err != nil {
		m.refusal = errors.Join(m.refusal, errors.New(err.Error())) // an operator reads all of it, also what wraps a veto
	}
}

// Settings is the module's table in hotbay.toml, as a JSON object. See typed.Settings.
func (m *Module) Settings() []byte { return m.settings }

// File is one of the data files that were loaded with the module, by its path below data/. See typed.File.
func (m *Module) File(path string) ([]byte, bool) {
	content, ok := m.files[path]
	return content, ok
}

// Files lists the module's data files in order.
func (m *Module) Files() []string { return slices.Sorted(maps.Keys(m.files)) }

// RunOnMirrors gives the option OnMirror to all of the module's subscriptions.
func (m *Module) RunOnMirrors() {
	m.onlyInSetup()
	m.onMirror = true
}

// Logf writes a line to the server's log, even if the transaction is undone.
func (m *Module) Logf(format string, args ...any) { m.log(abi.LogInfo, fmt.Sprintf(format, args...)) }

// Warnf is Logf for a warning.
func (m *Module) Warnf(format string, args ...any) {
	m.log(abi.LogWarning, fmt.Sprintf(format, args...))
}

// log sends at once, so that the line survives a crash later in the handler.
func (m *Module) log(level int32, line string) {
	m.out.Begin(abi.OpLog).I32(level).Text(line)
	m.exchange()
}
