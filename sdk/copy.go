package sdk

import (
	"fmt"
	"slices"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// call answers one of the engine's calls to this copy.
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
	_, _, m.settings = r.U8(), r.Bytes(), slices.Clone(r.Bytes()) // the role and the scene change nothing here
	m.files, m.handlers = map[string][]byte{}, map[uint16][]handler{}
	m.calls, m.parts = map[abi.Op]func(*abi.Reader){}, map[abi.Op]any{}
	for r.Next() {
		if r.Op() == abi.OpFile {
			path := r.Text()
			m.files[path] = slices.Clone(r.Bytes())
		}
	}
	if m.runSetup(); m.refusal != nil {
		m.fail(m.refusal)
		return
	}
	for i := range m.manifest.Subscriptions {
		s := &m.manifest.Subscriptions[i]
		s.OnMirror = s.OnMirror || m.onMirror
	}
	m.manifest.Write(&m.out)
}

func (m *Module) runSetup() {
	m.settingUp = true
	defer func() {
		// A set-up goes on after Refuse, and may trip over the data that it lacks. The refusal names the cause.
		if m.settingUp = false; m.refusal != nil {
			_ = recover()
		}
	}()
	m.useSchemas()
	m.setup(m)
}

// onlyInSetup guards the manifest, which the engine reads once.
func (m *Module) onlyInSetup() {
	if !m.settingUp {
		panic("sdk: this method of Module is for the set-up function, and was called after that had returned")
	}
}

func (m *Module) provide(p abi.Provision) {
	m.onlyInSetup()
	m.manifest.Provides = append(m.manifest.Provides, p)
}

func (m *Module) finish(err error) {
	m.tx.open, m.tx.migrating = false, false
	if err != nil {
		m.fail(err)
	}
}

func (m *Module) fail(err error) {
	text, vetoed := failure(err)
	m.out.Begin(abi.OpFail).Text(text).Bool(vetoed)
}

// exchange sends what has been written and returns the reply, which is valid until the next one.
func (m *Module) exchange() abi.Reader {
	reply := m.conn.Exchange(m.out.Done())
	m.out.Reset()
	return abi.Records(reply)
}
