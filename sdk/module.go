// Package sdk is what a Hotbay module imports. The same source builds as WASM
// and as a process.
//
// A module registers itself in init, and its set-up function subscribes to
// messages and events. Each handler is a transaction: its writes and sends take
// effect together when it returns nil, and not at all otherwise. A module's own
// memory can vanish at any time, so all that must last goes into attributes,
// the key-value store and timers.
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
func Register(name, version string, setup func(m *Module)) {
	guest.Register(func(conn *guest.Conn) guest.Handler {
		m := &Module{conn: conn, setup: setup, manifest: abi.Manifest{Name: name, Version: version}}
		m.tx.m = m
		return m.call
	})
}

// Main is the whole of a module's main function.
func Main() { guest.Main() }

// Module is one copy of a module. Apart from Logf and Warnf, its methods are for the set-up function.
type Module struct {
	conn     *guest.Conn
	setup    func(*Module)
	manifest abi.Manifest
	out      abi.Writer
	tx       Tx

	role     abi.Role
	scene    string
	settings []byte
	files    map[string][]byte
	refusal  error
	onMirror bool

	handlers   map[uint16][]handler
	timers     map[string]func(*Tx, Timer) error
	migrations []migration
	// calls handles the calls of roles other than a scene's. Each reader stands
	// on the call's first record, and the answer goes to out.
	calls map[abi.Op]func(r *abi.Reader)
	// parts holds what those roles keep for this copy, by their call.
	parts map[abi.Op]any
}

func (m *Module) call(input []byte) []byte {
	m.out.Reset()
	r := &m.tx.input
	*r = abi.Records(input)
	r.Next()
	switch op := r.Op(); op {
	case abi.OpEvent:
		m.finish(m.deliver(r))
	case abi.OpMigrate:
		m.finish(m.migrate(r))
	case abi.OpIdentify:
		m.out.Begin(abi.OpModule).Text(m.manifest.Name).Text(m.manifest.Version)
	case abi.OpSetup:
		m.start(r)
	default:
		if call := m.calls[op]; call != nil {
			call(r)
		} else {
			m.fail(fmt.Errorf("module %s does not take call %d", m.manifest.Name, op))
		}
	}
	return m.out.Done()
}

func (m *Module) start(r *abi.Reader) {
	m.role, m.scene, m.settings = abi.Role(r.U8()), r.Text(), slices.Clone(r.Bytes())
	m.files, m.handlers = map[string][]byte{}, map[uint16][]handler{}
	m.calls, m.parts = map[abi.Op]func(*abi.Reader){}, map[abi.Op]any{}
	for r.Next() {
		if r.Op() == abi.OpFile {
			path := r.Text()
			m.files[path] = slices.Clone(r.Bytes())
		}
	}
	m.setup(m)
	if m.refusal != nil {
		m.fail(m.refusal)
		return
	}
	for i := range m.manifest.Subscriptions {
		s := &m.manifest.Subscriptions[i]
		s.OnMirror = s.OnMirror || m.onMirror
	}
	m.manifest.Write(&m.out)
}

func (m *Module) finish(err error) {
	m.tx.open = false
	if err != nil {
		m.fail(err)
	}
}

func (m *Module) fail(err error) {
	var veto vetoError
	m.out.Begin(abi.OpFail).Text(err.Error()).Bool(errors.As(err, &veto))
}

type vetoError string

func (v vetoError) Error() string { return string(v) }

// Veto is the error for a message that the game's rules do not allow. Like any
// error it undoes the transaction and its text goes to the sender, but it is not
// logged as a failure.
func Veto(reason string) error { return vetoError(reason) }

// Refuse makes the load fail with err, for bad settings or data. What ran before keeps running.
func (m *Module) Refuse(err error) { m.refusal = errors.Join(m.refusal, err) }

// Settings is the module's table in hotbay.toml, as a JSON object. See typed.Settings.
func (m *Module) Settings() []byte { return m.settings }

// File is one of the data files that were loaded with the module, by its path below data/.
func (m *Module) File(path string) ([]byte, bool) {
	content, ok := m.files[path]
	return content, ok
}

// Files lists the module's data files in order.
func (m *Module) Files() []string { return slices.Sorted(maps.Keys(m.files)) }

// OnMirrors makes all of the module's subscriptions work on a mirror too.
func (m *Module) OnMirrors() { m.onMirror = true }

// Logf writes a line to the server's log, even if the transaction is undone.
func (m *Module) Logf(format string, args ...any) { m.log(0, fmt.Sprintf(format, args...)) }

// Warnf is Logf for a warning.
func (m *Module) Warnf(format string, args ...any) { m.log(4, fmt.Sprintf(format, args...)) }

// log sends at once, so that the line survives a crash later in the handler.
func (m *Module) log(level int32, line string) {
	m.out.Begin(abi.OpLog).I32(level).Text(line)
	m.exchange()
}

// exchange sends what has been written and returns the reply, which is valid until the next one.
func (m *Module) exchange() abi.Reader {
	reply := m.conn.Exchange(m.out.Done())
	m.out.Reset()
	return abi.Records(reply)
}

// Audience says who is told an attribute.
type Audience = abi.Audience

// Keeping says how an attribute is saved.
type Keeping = abi.Keeping

// The audiences and keepings.
const (
	Server = abi.Server // nobody
	Owner  = abi.Owner  // the player who has it
	Public = abi.Public // everyone in view

	Durable = abi.Durable // saved before anyone is told of the change
	Lazy    = abi.Lazy    // saved within 5 seconds
	Unsaved = abi.Unsaved // gone when the player logs out
)

// Declare says who is told an attribute and how it is saved. An attribute that
// no module declares is Server and Durable.
func (m *Module) Declare(attribute string, audience Audience, keeping Keeping) {
	m.manifest.Attributes = append(m.manifest.Attributes, abi.Attribute{Name: attribute, Audience: audience, Keeping: keeping})
}
