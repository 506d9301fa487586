package main

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/cmd/internal/bots/botstest"
)

func playAgainstFake(t *testing.T, input string, args ...string) (stdout, stderr string, err error) {
	t.Setenv("HOTBAY_SERVER", botstest.Start(t))
	t.Setenv("HOTBAY_PASSWORD", "")
	var out, errs bytes.Buffer
	root := rootCommand()
	root.SetArgs(append(args, "--websocket"))
	root.SetIn(strings.NewReader(input))
	root.SetOut(&out)
	root.SetErr(&errs)
	err = root.ExecuteContext(t.Context())
	return out.String(), errs.String(), err
}

func TestClientPrintsEveryAnswerBeforeItLeaves(t *testing.T) {
	out, _, err := playAgainstFake(t, "send 5000 a  <b>\r\n\nsend 5000 \xff\nwait 1ms\nmove 3.5 4\nsend 5002 Sir\nsend 5999", "client", "--name", "ada", "--json")
	want := `{"event":"joined","scene":"town","map":"town","entity":7,"x":100.5,"y":100.5}
{"event":"message","id":5000,"text":"a  <b>"}
{"event":"message","id":5000,"text":"` + "\uFFFD" + `","base64":"/w=="}
{"event":"move","entity":7,"x":3.5,"y":4,"moving":false,"path":[],"number":3}
{"event":"attribute","entity":7,"name":"title","key":"","value":"Sir"}
{"event":"refused","id":5999,"reason":"no module takes it","code":"unknown","number":5}
{"event":"closed","code":"bye","reason":""}
`
	if err != nil || out != want {
		t.Errorf("%v, with\n%s", err, out)
	}
}

func TestClientNamesABadLineAndGoesOn(t *testing.T) {
	bad := []string{"jump", "send 70000", "move 1", "move NaN 2", "move -1 2", "steer left", "stop now", "wait 5", "send 5000 " + strings.Repeat("x", 200_000)}
	out, errs, err := playAgainstFake(t, strings.Join(bad, "\n")+"\nsend 5000 still\n", "client", "--name", "ada")
	if err == nil || strings.Count(errs, "\n") != len(bad) || !strings.Contains(errs, `line 1: "jump"`) || !strings.Contains(out, `text="still"`) {
		t.Errorf("%v, with\n%s\n%s", err, out, errs)
	}
}

func TestClientFailsWithTheReasonAndLetsNoControlCharacterThrough(t *testing.T) {
	out, _, err := playAgainstFake(t, "send 5000 \x1b[2J\u009b\u202e\nsend 5001 go\x1b[2J\nwait 1h\n", "client", "--name", "ada")
	if err == nil || !strings.Contains(err.Error(), `(kicked): go\x1b[2J`) || strings.ContainsAny(out, "\x1b\u009b\u202e") || !strings.Contains(out, `\u202e`) {
		t.Errorf("%v, with %q", err, out)
	}
	if _, _, err = playAgainstFake(t, "", "client", "--name", "ada", "--password", "x"); err == nil || !strings.Contains(err.Error(), "(bad_credentials): no account ada") {
		t.Errorf("a wrong password gave %v", err)
	}
}

func TestBotsEndWithOneLineOfFigures(t *testing.T) {
	out, _, err := playAgainstFake(t, "", "bots", "-n", "5", "--for", "50ms", "--json")
	var line map[string]any
	if err != nil || json.Unmarshal([]byte(out), &line) != nil || line["connected"] != 5.0 || line["disconnects"] != 0.0 ||
		line["rtt_p99_ms"] == nil || line["bytes_in_per_bot_per_s"] == nil {
		t.Errorf("%v, with %s", err, out)
	}
}

func FuzzAPlayLineIsOneStepOrAnError(f *testing.F) {
	for _, line := range []string{"send 5000 hi", "move 1 2", "steer 90", "stop", "wait 1s", "# note", " \t"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if step, err := parsePlayLine(t.Context(), &playSchema{}, line); step.wait < 0 || (err != nil || step.wait > 0) && step.send != nil {
			t.Errorf("%q gave a wait of %v and %v", line, step.wait, err)
		}
	})
}
