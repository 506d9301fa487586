package engine_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/hotbay-engine/hotbay/engine"
	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	password      = "correct-horse-battery"
	deviceSecret  = "a-device-secret-of-some-length"
	processSecret = "the-webhook's-signing-key"
	probeSetup    = "handle 300; listen; onreply; declare hp public lazy;"
)

func (tb *table) built(module string, process bool) []byte {
	tb.Helper()
	path, err := enginetest.Build("enginetest/testdata/"+module, process)
	tb.ok(err)
	code, err := os.ReadFile(path)
	tb.ok(err)
	return code
}

// recordPlay records a scene with the process module b, and with the WASM module a if wasm is set.
func recordPlay(t *testing.T, wasm bool) (*table, []byte) {
	tb := newTable(t, fmt.Sprintf("[[scene]]\nname = 'home'\nmaps = ['isle.tmx']\nwithout = ['counter']\n[module.b.settings]\nkey = %q", processSecret))
	tb.write("maps/isle.tmx", enginetest.Map(enginetest.Field(9, 9)))
	tb.write("modules/b.plugin", string(tb.built("b", true)))
	if tb.write("modules/b/data/setup", "service; handle 310"); wasm {
		tb.write("modules/a.wasm", string(tb.built("a", false)))
		tb.write("modules/a/data/setup", probeSetup)
	} else {
		tb.write("modules/b/data/setup", "service; handle 310;"+probeSetup)
	}
	tb.ok(tb.open())
	login := func(request protocol.LoginRequest) *client.Client {
		c, err := client.Dial(t.Context(), client.Options{URL: tb.URL(), Login: request})
		tb.ok(err)
		t.Cleanup(func() { _ = c.Close(context.Background()) })
		tb.next(c, client.Joined)
		return c
	}
	ann := login(protocol.LoginRequest{Name: "Ann", Password: password, Register: true})
	tb.obey(ann, "add gold 5; spawn wolf 2 2; block 4 4; timer beat 50 {add beats 1} 50; goto 8 8; speed 1")

	tb.admin("POST", "/api/scenes/home/recording")
	bob := login(protocol.LoginRequest{Device: deviceSecret, Player: "Bob"})
	tb.obey(bob, fmt.Sprintf("random; newid; time; post %d {add gold 2}", ann.Player()))
	tb.obey(ann, "as wolf {add hp 7}; request hello 5000")
	tb.next(ann, client.Message)
	_, err := bob.Send(310, []byte("random; add luck 1"))
	tb.ok(err)
	_, err = bob.Send(300, []byte("spawn ghost 1 1; loop"))
	tb.ok(err)
	tb.next(bob, client.Refused)
	if wasm {
		tb.write("modules/a/data/setup", probeSetup+"onstart {put starts 1}")
		for giveUp := time.Now().Add(2 * time.Minute); tb.obey(ann, "prefix starts 1")[0] == ""; time.Sleep(50 * time.Millisecond) {
			if time.Now().After(giveUp) {
				t.Fatal("the changed module is not swapped in")
			}
		}
	}
	tb.ok(bob.Close(t.Context()))
	tb.obey(ann, "spawn last 3 3; add gold 1")
	return tb, tb.stopRecording("home")
}

func (tb *table) stopRecording(scene string) []byte {
	var info struct{ Name string }
	tb.ok(json.Unmarshal([]byte(tb.admin("DELETE", "/api/scenes/"+scene+"/recording")), &info))
	return []byte(tb.admin("GET", "/api/journals/"+info.Name))
}

func replay(t *testing.T, journal []byte, modules ...engine.ReplayModule) (engine.ReplayReport, error) {
	o := engine.ReplayOptions{Modules: modules}
	if cache, err := os.UserCacheDir(); err == nil {
		o.Cache = filepath.Join(cache, "hotbay", "test")
	}
	return engine.Replay(t.Context(), bytes.NewReader(journal), o)
}

func TestARecordedScene(t *testing.T) {
	tb, journal := recordPlay(t, true)
	whole, err := replay(t, journal)
	if tb.ok(err); !whole.Identical || whole.Cut || whole.Ticks < 10 || len(whole.Faults) != 1 || whole.Faults[0].Kind != "fuel" || !whole.Faults[0].Recorded {
		t.Fatalf("got %+v", whole)
	}
	patch := func(module, setup string) engine.ReplayModule {
		return engine.ReplayModule{Name: module + ".wasm", Source: plugins.Source{Code: tb.built(module, false), Files: map[string][]byte{"setup": []byte(setup)}}}
	}

	t.Run("holds no passwords, tokens or keys", func(t *testing.T) {
		stream, err := zstd.NewReader(bytes.NewReader(journal))
		tb.ok(err)
		defer stream.Close()
		plain, err := io.ReadAll(stream)
		if tb.ok(err); !bytes.Contains(plain, []byte("spawn ghost")) {
			t.Fatal("the players' messages cannot be seen in it")
		}
		for _, secret := range []string{password, deviceSecret, processSecret, tb.AdminToken(), "$argon2", "127.0.0.1"} {
			if bytes.Contains(plain, []byte(secret)) || bytes.Contains(journal, []byte(secret)) {
				t.Errorf("it holds %q", secret)
			}
		}
	})
	t.Run("replays up to its last whole tick when it is cut", func(t *testing.T) {
		earlier := whole.Ticks
		for _, cut := range []int{6, 333} {
			r, err := replay(t, journal[:len(journal)-cut])
			if err != nil || !r.Cut || !r.Identical || r.Ticks > earlier || r.Ticks == 0 {
				t.Errorf("without %d bytes: %+v, %v", cut, r, err)
			}
			earlier = r.Ticks
		}
		if earlier == whole.Ticks {
			t.Error("no cut lost a tick")
		}
		if _, err := replay(t, journal[:1000]); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("without its snapshot: %v", err)
		}
	})
	t.Run("pinpoints another build's first difference", func(t *testing.T) {
		r, err := replay(t, journal, patch("a", "handle 300 0 {as wolf {if hp 7 {add hp 1}}}; listen; onreply; declare hp public lazy; onstart {put starts 1}"))
		if tb.ok(err); r.Identical || r.Ticks != whole.Ticks || r.Modules[0].Place != "replaced" || r.Divergence == nil || r.Divergence.Tick < whole.Faults[0].Tick {
			t.Fatalf("got %+v", r)
		}
		if d := r.Divergence.Differences[0]; fmt.Sprint(d.Who, d.Attribute, d.Recorded, d.Replayed) != "npc wolfhp78" {
			t.Errorf("got %+v", r.Divergence)
		}
	})
	t.Run("reports a build's fault and goes on", func(t *testing.T) {
		r, err := replay(t, journal, patch("b", "handle 310 0 {pointer}"))
		if tb.ok(err); r.Ticks != whole.Ticks || r.Faults[0].Recorded || r.Faults[0].Module != "b" || r.Faults[0].ID != 310 || r.Divergence.Tick != r.Faults[0].Tick {
			t.Errorf("got %+v", r)
		}
	})
	t.Run("finds no difference in a build that plays the same", func(t *testing.T) {
		r, err := replay(t, journal, patch("b", "handle 310; ontick {}"))
		if tb.ok(err); !r.Identical || r.Hash != whole.Hash || r.Modules[0].Calls != whole.Ticks+1 {
			t.Errorf("got %+v with %+v", r, r.Divergence)
		}
	})
	t.Run("fails a build for what no recorded tick shows", func(t *testing.T) {
		const same = "handle 300; listen; onreply; declare hp public lazy; onstart {put starts 1}"
		for setup, check := range map[string]func(r engine.ReplayReport) bool{
			strings.Replace(same, "put starts 1", "pointer", 1): func(r engine.ReplayReport) bool {
				return r.Faults[0].Tick == r.FirstTick && r.Faults[0].ID == 1 && !r.Faults[0].Recorded
			},
			strings.Replace(same, "public lazy", "owner unsaved", 1): func(r engine.ReplayReport) bool {
				return r.Divergence == nil && r.AtStart[0].Attribute == "starts" && slices.Equal(r.Modules[0].Changes, []string{"attribute hp was public and lazy, and is its owner's and unsaved"})
			},
			strings.Replace(same, "300", "300 0 {if luck 1 {pointer}}", 1): func(r engine.ReplayReport) bool {
				return r.Faults[0].Tick == whole.Faults[0].Tick && !r.Faults[0].Recorded
			},
		} {
			if r, err := replay(t, journal, patch("a", setup)); err != nil || r.Identical || !check(r) {
				t.Errorf("%s: got %+v, %v", setup, r, err)
			}
		}
	})
	t.Run("leaves out a build that the settings keep out of the scene", func(t *testing.T) {
		r, err := replay(t, journal, patch("counter", ""))
		if tb.ok(err); !r.Identical || r.Modules[0].Place != "excluded" {
			t.Errorf("got %+v", r)
		}
	})
	t.Run("refuses a build that it would never call", func(t *testing.T) {
		if _, err := replay(t, journal, patch("b", "")); err == nil || !strings.Contains(err.Error(), "b.wasm: module b has no handlers") {
			t.Error(err)
		}
	})
}

func TestABuildStandsInForAModuleFromWhenThatWasLoaded(t *testing.T) {
	tb := newTable(t, "")
	tb.ok(tb.open())
	ann := tb.join("ann", client.Options{})
	tb.admin("POST", "/api/scenes/main/recording")
	const setup = "handle 300; ontick {put ticks 1}"
	tb.write("modules/a/data/setup", setup)
	tb.write("modules/a.wasm", string(tb.built("a", false)))
	for giveUp := time.Now().Add(2 * time.Minute); ; {
		_, err := ann.Send(300, []byte("say here"))
		if tb.ok(err); tb.next(ann, client.Message, client.Refused).Kind == client.Message {
			break
		} else if time.Now().After(giveUp) {
			t.Fatal("the module is not loaded")
		}
	}
	tb.obey(ann, "add gold 1")
	source := plugins.Source{Code: tb.built("a", false), Files: map[string][]byte{"setup": []byte(setup)}}
	if r, err := replay(t, tb.stopRecording("main"), engine.ReplayModule{Source: source}); err != nil || !r.Identical || r.Modules[0].Calls == 0 {
		t.Errorf("got %+v with %+v, %v", r, r.Divergence, err)
	}
}

// journal1 stands for the journals that users keep. Once it has been released it is never written again.
const journal1 = "testdata/format1/home.journal"

var writeJournal1 = flag.Bool("write-journal1", false, "write "+journal1)

func TestAJournalOfFormat1Replays(t *testing.T) {
	if *writeJournal1 {
		tb, journal := recordPlay(t, false)
		tb.ok(os.WriteFile(journal1, journal, 0o644))
	}
	if runtime.GOARCH != "amd64" {
		t.Skip("it was recorded on amd64")
	}
	journal, err := os.ReadFile(journal1)
	if err != nil {
		t.Fatal(err)
	}
	if r, err := replay(t, journal); err != nil || !r.Identical || r.Ticks < 10 || r.End != "it was stopped" || len(r.Faults) != 1 {
		t.Errorf("got %+v, %v", r, err)
	}
}
