package sdk

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// setUp starts a copy that has no engine, and returns why it refused to load, or "".
func setUp(setup func(*Module)) (m *Module, refusal string) {
	m = &Module{setup: setup}
	m.tx.m = m
	r := abi.Records(m.call(new(abi.Writer).Begin(abi.OpSetup).Done()))
	if r.Next() && r.Op() == abi.OpFail {
		refusal = r.Text()
	}
	return m, refusal
}

func panicOf(f func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	f()
	return ""
}

func TestAMistakeInTheSetUpRefusesTheLoadAndNamesItself(t *testing.T) {
	timer := func(*Tx, Timer) error { return nil }
	step := func(*Tx, Entity) error { return nil }
	for want, setup := range map[string]func(*Module){
		"use 256 or above":          func(m *Module) { m.Handle(100, nil) },
		"must be Migrate(1)":        func(m *Module) { m.Migrate(2, step, nil) },
		"no function to migrate up": func(m *Module) { m.Migrate(1, nil, step) },
		"called twice":              func(m *Module) { m.OnTimer("a", timer); m.OnTimer("b", timer); m.OnTimer("a", timer) },
		"before the colon":          func(m *Module) { m.OnTimer("a:1", timer) },
		"no fish":                   func(m *Module) { m.Refuse(errors.New("no fish")); panic("index out of range") },
	} {
		if _, got := setUp(setup); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := panicOf(func() { setUp(func(m *Module) { m.Refuse(nil); panic("its own") }) }); got != "its own" {
		t.Errorf("a panic without a refusal became %q", got)
	}
}

func TestTheManifestCannotChangeAfterTheSetUp(t *testing.T) {
	m, _ := setUp(func(*Module) {})
	for i, late := range []func(){
		func() { m.Handle(300, nil) },
		func() { m.OnTick(nil) },
		func() { m.OnTimer("a", nil) },
		func() { m.Declare("a", Public, Lazy) },
		func() { m.Migrate(1, nil, nil) },
		func() { m.Behaviour("a", nil) },
		func() { m.Service("a", nil) },
		func() { m.Rule("a", Rule{Play: func(*Round) error { return nil }}) },
		func() { m.Refuse(errors.New("late")) },
		m.RunOnMirrors,
	} {
		if got := panicOf(late); !strings.Contains(got, "for the set-up function") {
			t.Errorf("call %d: %s", i, got)
		}
	}
}
