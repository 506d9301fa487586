package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine"
)

func TestClusterStatusShowsServersQueuesAndProblemsAsText(t *testing.T) {
	admin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"nats":"connected","service":"A","regions":{"north":"eu"},"problems":["no mirror is running"],
			"servers":[{"name":"north","id":1,"instance":"B","roles":["realm","match"],"players":3}],
			"queues":[{"region":"eu","activity":"duel\u001b","tickets":2,"players":4,"oldest_seconds":7.5}]}`)
	}))
	defer admin.Close()
	var out strings.Builder
	root := rootCommand()
	root.SetOut(&out)
	root.SetArgs([]string{"cluster", "status", "--admin", admin.URL, "--token", "t"})
	if err := root.ExecuteContext(t.Context()); err != nil {
		t.Fatal(err)
	}
	text := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"north 1 realm,match(standby) eu 3", "eu - 2 4 7s", "problem no mirror is running"} {
		if !strings.Contains(text, want) || strings.Contains(text, "\x1b") {
			t.Errorf("%q is missing from %q, or a control character is in it", want, text)
		}
	}
}

func TestClusterRunWritesSettingsThatAServerTakesAndNeverSharesTheGamesDatabase(t *testing.T) {
	game := t.TempDir()
	settings := "[store]\nurl = \"postgres://127.0.0.1:1/live\"\n[[scene]]\nname = \"town\"\n[[activity]]\nname = \"duel\"\n"
	settings += "[backup]\nfolder = \"backups\"\n"
	if err := os.WriteFile(filepath.Join(game, "hotbay.toml"), []byte(settings), 0o644); err != nil {
		t.Fatal(err)
	}
	s := &localServer{Name: "match", Role: "match", id: 4, Data: filepath.Join(game, "data", "match")}
	if err := s.configure(game, 0, s.clusterSettings("127.0.0.1:0")); err != nil {
		t.Fatal(err)
	}
	if written, err := os.ReadFile(s.Data + ".toml"); err != nil || strings.Contains(string(written), "backups") {
		t.Errorf("it shares the game's backups: %s, %v", written, err)
	}
	server, err := engine.Start(t.Context(), game, engine.Options{Settings: s.Data + ".toml", Data: s.Data})
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Close(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestNodeRunLeavesTheFoldersOfARunThatIsStillGoing(t *testing.T) {
	a, game := author{t}, t.TempDir()
	a.check(os.WriteFile(filepath.Join(game, "hotbay.toml"), nil, 0o644))
	const anyPort = "127.0.0.1:0"
	data := filepath.Join(game, "data", "nodes", "b")
	server, err := engine.Start(t.Context(), game, engine.Options{KCP: anyPort, HTTP: anyPort, Admin: anyPort, Data: data})
	a.check(err)
	a.refused("node run --port 0 --bots 0 --for 1ms "+game, "another server is using")
	a.check(server.Close(t.Context()))
	a.check(clearLastRun(t.Context(), game, []*localServer{{Name: "b"}}))
	if _, err := os.Stat(data); err == nil {
		t.Error("the last run's folder is still there")
	}
}
