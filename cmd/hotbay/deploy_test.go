package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDeployNamesTheCanariesThatGoOn(t *testing.T) {
	s := startShift(t)
	game, tried := filepath.Dir(s.server.DataDir()), filepath.Join(t.TempDir(), "greeter.wasm")
	code, err := os.ReadFile(filepath.Join(game, "modules", "greeter.wasm"))
	const emptySection = "\x00\x02\x01x"
	s.check(errors.Join(err, os.WriteFile(tried, append(code, emptySection...), 0o644)))
	s.do("module load --canary hall "+tried, "on trial")
	s.do("deploy "+game, "or `rollback`: greeter")
	s.do("module rollback greeter", "rolled back")
	if out := s.do("deploy "+game, "the server runs this game already"); strings.Contains(out, "canaries") {
		t.Error(out)
	}
}
