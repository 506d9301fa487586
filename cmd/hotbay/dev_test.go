package main

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// A transcript is a command's output, which a test reads while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// An author types commands in a game's folder.
type author struct{ *testing.T }

func (a author) run(ctx context.Context, out *transcript, line string) error {
	root := rootCommand()
	root.SetArgs(strings.Fields(line))
	root.SetOut(out)
	root.SetErr(out)
	return root.ExecuteContext(ctx)
}

// start runs a command until the test ends.
func (a author) start(line string) *transcript {
	out, ended := &transcript{}, make(chan error, 1)
	go func() { ended <- a.run(a.Context(), out, line) }()
	a.Cleanup(func() {
		if err := <-ended; err != nil || a.Failed() {
			a.Errorf("hotbay %s: %v\n%s", line, err, out)
		}
	})
	return out
}

func (a author) do(line, want string) string {
	a.Helper()
	var out transcript
	if err := a.run(a.Context(), &out, line); err != nil || !strings.Contains(out.String(), want) {
		a.Fatalf("hotbay %s: %v\n%s\nwant %q", line, err, &out, want)
	}
	return out.String()
}

func (a author) refused(line, want string) {
	a.Helper()
	if err := a.run(a.Context(), &transcript{}, line); err == nil || !strings.Contains(err.Error(), want) {
		a.Fatalf("hotbay %s: error %v, want one with %q", line, err, want)
	}
}

func (a author) await(out *transcript, want string) {
	a.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !strings.Contains(out.String(), want); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			a.Fatalf("%q never came", want)
		}
	}
}

func (a author) check(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a author) edit(file, old, new string) {
	a.Helper()
	source, err := os.ReadFile(file)
	a.check(err)
	a.check(os.WriteFile(file, bytes.Replace(source, []byte(old), []byte(new), 1), 0o644))
}

func TestAuthorsLoopFromANewGameToARollback(t *testing.T) {
	a := author{t}
	t.Setenv("HOTBAY_ADMIN", "")
	t.Setenv("HOTBAY_TOKEN", "")
	t.Chdir(t.TempDir())
	a.do("new .", "made a game")
	a.check(os.RemoveAll("modules")) // the sample modules have tests of their own
	a.check(os.WriteFile("hotbay.toml", []byte("[[scene]]\nname = \"void\"\n"), 0o644))
	a.do("module new counter", "message 5000")
	a.refused("status", "no server is running")

	dev := a.start("dev --kcp 127.0.0.1:0 --http 127.0.0.1:0 --admin 127.0.0.1:0")
	a.do("status --wait 3m", "ready")
	a.do("module list --json", `[{"name":"counter","version":"1.0.0","runtime":"wasm","state":"running","messages":[5000]`)
	a.refused("module list --token wrong", "token is missing or wrong")
	a.refused("module lode x", `no command "lode"`)

	const source = "modules/counter/main.go"
	a.edit(source, `"1.0.0"`, "two")
	a.await(dev, "undefined: two")
	a.do("module list", "1.0.0")
	a.edit(source, "two", `"2.0.0"`)
	a.await(dev, "module replaced module=counter version=2.0.0")

	a.check(os.MkdirAll("modules/counter/data", 0o755))
	a.check(os.WriteFile("modules/counter/data/rules.txt", nil, 0o644))
	a.do("build modules/counter -o "+filepath.Join("out", "any.wasm"), "built")
	// The upload and the folder hold the same version.
	a.do("module load out/any.wasm", "counter 2.0.0")
	a.do("module list --json", `"data_files":["rules.txt"]`)
	a.refused("module load hotbay.toml", "hotbay.toml: not a module")

	a.do("module unload counter", "unloaded: counter 2.0.0")
	a.refused("module unload counter", "not loaded")
	a.do("module rollback counter", "rolled back: counter 2.0.0")
	var history []moduleChange
	a.check(json.Unmarshal([]byte(a.do("module history counter --json", "")), &history))
	if len(history) != 5 {
		t.Fatalf("%+v", history)
	}
	a.do("module faults", "no faults")
	a.do("logs --module counter -n 1", "module rolled back")
}
