package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const liveSettings = "[[scene]]\nname = 'town'\n[[scene]]\nname = 'jail'\n"

const claim, craft, give, look = 5000, 5001, 5002, 5003

// A studio runs the module daily on the real program, and operates it with the real commands.
type studio struct {
	*testing.T
	game   *gameFolder
	server *server
}

func (s *studio) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *studio) crash() {
	if s.server != nil {
		s.server.kill()
	}
	var err error
	s.server, err = s.game.start(s.Context())
	s.check(err)
}

func (s *studio) try(line string) (string, error) {
	cmd := exec.CommandContext(s.Context(), s.game.binary, strings.Fields(line)...)
	cmd.Dir, cmd.Env = s.game.dir, append(os.Environ(), "HOTBAY_TOKEN="+s.game.token, "HOTBAY_ADMIN="+s.server.adminURL)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// do runs a command. Its output, with single spaces, must hold all that is wanted.
func (s *studio) do(line string, wanted ...string) string {
	s.Helper()
	output, err := s.try(line)
	for _, want := range append(wanted, "") {
		if err != nil || !strings.Contains(strings.Join(strings.Fields(output), " "), want) {
			s.Fatalf("hotbay %s gives %v, and should say %q:\n%.3000s", line, err, want, output)
		}
	}
	return output
}

func (s *studio) refused(line, want string) {
	s.Helper()
	if output, err := s.try(line); err == nil || !strings.Contains(output, want) {
		s.Fatalf("hotbay %s gives %v, and should be refused with %q:\n%s", line, err, want, output)
	}
}

func (s *studio) until(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("waited in vain until %s", what)
		}
	}
}

func (s *studio) join(name string) *client.Client {
	s.Helper()
	c, err := s.server.joinAsGuest(s.Context(), name)
	s.check(err)
	s.Cleanup(func() { abandon(c) })
	return c
}

func (s *studio) ask(c *client.Client, id uint16, payload string) string {
	s.Helper()
	answer, err := c.Request(s.Context(), id, []byte(payload))
	s.check(err)
	return string(answer.Payload)
}

func (s *studio) has(c *client.Client, want string) {
	s.Helper()
	got := ""
	defer func() {
		if got != want {
			s.Logf("the player has %s", got)
		}
	}()
	s.until("the player has "+want, func() bool { got = s.ask(c, look, ""); return got == want })
}

func (s *studio) leave(c *client.Client) {
	s.check(c.Close(s.Context()))
	s.until("the player is offline", func() bool {
		var p struct{ Online bool }
		return s.server.admin(s.Context(), "GET", fmt.Sprint("/api/players/", c.Player()), nil, &p) == nil && !p.Online
	})
}

func TestAStudioRunsALiveGame(t *testing.T) {
	s := &studio{T: t}
	_, err := inCheckout(t.Context(), Options{Short: true}, func(ctx context.Context, e *env) (_ Result, err error) {
		if s.game, err = e.newGame(ctx, "live", liveSettings, dailySource); err != nil {
			return nil, err
		}
		s.crash()
		defer func() { s.server.kill() }()
		for _, part := range []func(*studio){doubledReward, restoredPlayer, waitingPosts, changesAndCommands, closedRealm} {
			part(s)
		}
		return nil, nil
	})
	s.check(err)
}

func doubledReward(s *studio) {
	bots := make([]*client.Client, 300)
	everyone := func(f func(i int) error) { s.check(inParallel(len(bots), 32, f)) }
	logIn := func(i int) (err error) {
		bots[i], err = s.server.joinAsGuest(s.Context(), fmt.Sprint("bot", i))
		return err
	}
	claims := func(times func(i int) int) {
		everyone(func(i int) (err error) {
			for n := 0; n < times(i) && err == nil; n++ {
				_, err = bots[i].Request(s.Context(), claim, nil)
			}
			return err
		})
	}
	doubled := func(i int) int { return 1 + i%3 }
	everyone(logIn)
	claims(func(int) int { return 1 })
	code, err := os.ReadFile(filepath.Join(s.game.dir, "modules", "daily.wasm"))
	s.check(errors.Join(err, s.game.write("bad.wasm", string(bytes.ReplaceAll(code, []byte("daily-1.0.0"), []byte("daily-1.1.0"))))))
	s.do("module load bad.wasm")
	claims(doubled)
	s.check(inParallel(200, 32, func(i int) error { return bots[i].Close(s.Context()) }))
	var metrics string
	s.check(s.server.admin(s.Context(), "GET", "/metrics", nil, &metrics))
	if !strings.Contains(metrics, `hotbay_game_rewards_total{module="daily"} 900`) || !strings.Contains(metrics, `hotbay_game_reward{module="daily"} 200`) {
		s.Error("the module's counter or gauge is wrong")
	}
	s.do("module rollback daily")
	s.do("ledger summary --module daily --attribute gold", "30000 0 300 100 300", "120000 0 600 200 300")

	gains := s.do("ledger gains --attribute gold --module daily --version 1.1.0")
	for i, c := range bots {
		if !strings.Contains(gains, fmt.Sprintf("\n%d,bot%d,%d,%d\n", c.Player(), i, 200*doubled(i), doubled(i))) || strings.Count(gains, "\n") != 301 {
			s.Fatalf("bot%d is wrong in:\n%s", i, gains)
		}
	}
	s.check(s.game.write("gains.csv", "\ufeff"+strings.NewReplacer("\n", "\r\n", ",", ";").Replace(gains)))
	s.do("post 5010 {gained} --list gains.csv", "300 players")
	s.do("post 5011 --all --expires 30d", "everyone")
	for round := range 2 {
		s.crash()
		for _, c := range bots {
			abandon(c)
		}
		everyone(logIn)
		for i := 0; i < len(bots) && round == 1; i++ {
			s.has(bots[i], fmt.Sprint(100+100*doubled(i), " gold, 0 swords, 1 apologies, in town"))
		}
	}
	everyone(func(i int) error { return bots[i].Close(s.Context()) })
	if lines := s.do("ledger --json --attribute apologies --since 1h"); strings.Count(lines, `"old":null,"new":1,"module":"daily","version":"1.0.0"`) != 300 || strings.Count(lines, "\n") != 300 {
		s.Errorf("the apologies are not one each:\n%s", lines)
	}
}

func restoredPlayer(s *studio) {
	ann, bob := s.join("Ann"), s.join("Bob")
	s.ask(ann, claim, "")
	s.ask(ann, craft, "1h")
	then := time.Now().Format(time.RFC3339Nano)
	s.check(s.game.write("ann.json", s.do("player export Ann")))
	s.ask(ann, give, fmt.Sprint(bob.Player()))
	s.ask(ann, craft, "1ms")
	s.has(ann, "30 gold, 1 swords, 0 apologies, in town")
	s.do("ledger --player Ann", "Ann swords: nothing -> 1 (daily 1.0.0, timer craft", `$event/craft: nothing -> "sword"`, "$account/claims: nothing -> 1")
	s.do("player restore Ann --to "+then, "gold 30 70", "swords 1 nothing", "TRADED WITH SINCE TRANSACTIONS Bob 1", "add --yes")
	s.do("player compare Ann ann.json", "Changes to Ann: 3.")
	s.refused("player restore Ann --to 7d --yes", "has existed only since")
	s.do("player restore Ann --yes --to "+then, "They are saved")
	s.has(ann, "70 gold, 0 swords, 0 apologies, in town")
	s.crash()
	s.do("player compare Ann ann.json", "Changes to Ann: 0.")
	s.do("player show Ann", "TIMER DUE daily/craft 20", "$account/claims 1")

	// Undoing the restore, offline, and then going back by the export.
	var entry struct{ Time time.Time }
	s.check(json.Unmarshal([]byte(s.do("ledger --json --player Ann --attribute swords -n 1")), &entry))
	s.do("player restore Ann --yes --to " + entry.Time.Format(time.RFC3339Nano))
	ann = s.join("Ann")
	s.has(ann, "30 gold, 1 swords, 0 apologies, in town")
	s.do("player import Ann ann.json --yes")
	s.has(ann, "70 gold, 0 swords, 0 apologies, in town")
	s.do("player show Ann", "TIMER DUE daily/craft 20")
	s.leave(ann)
}

func waitingPosts(s *studio) {
	s.refused("post 5011 --to Ann --to Nobody", `no player "Nobody", so nothing was posted`)
	s.refused("post 5999 --all", "no module takes message 5999")
	bob := s.join("Bob")
	var batches [2]struct{ ID uint64 }
	for i, line := range []string{"post 5012 --to Ann --to Bob --json", "post 5012 --all --json"} {
		s.check(json.Unmarshal([]byte(s.do(line)), &batches[i]))
	}
	s.do("post 5011 --to Ann --expires 1ms")
	s.do("post retry")
	s.do("player show Bob", "POSTS WAITING: 2")
	s.do(fmt.Sprint("post withdraw --player Bob ", batches[1].ID))
	s.do("player show Bob", "POSTS WAITING: 1")
	for _, b := range batches {
		s.do(fmt.Sprint("post withdraw ", b.ID))
	}
	s.do("post list", "5012 2 players withdrawn")
	ann := s.join("Ann")
	s.until("no post waits", func() bool { return !strings.Contains(s.do("player show Ann")+s.do("player show Bob"), "POSTS") })
	s.has(ann, "70 gold, 0 swords, 0 apologies, in town")

	// A batch that was a mistake stays withdrawn, when one who has consumed it is restored.
	then := time.Now().Format(time.RFC3339Nano)
	s.check(json.Unmarshal([]byte(s.do("post 5011 --to Ann --json")), &batches[0]))
	s.has(ann, "70 gold, 0 swords, 1 apologies, in town")
	s.do(fmt.Sprint("post withdraw ", batches[0].ID))
	s.do("player restore Ann --yes --to "+then, "Changes to Ann: 1.")
	s.has(ann, "70 gold, 0 swords, 0 apologies, in town")

	var last struct {
		Cursor uint64 `json:",string"`
	}
	s.check(json.Unmarshal([]byte(s.do("ledger --json --newest -n 1")), &last))
	s.do(fmt.Sprint("ledger --cursor ", last.Cursor))
	s.refused(fmt.Sprint("ledger --cursor ", last.Cursor+1e9), "an older backup has been restored")
	s.leave(ann)
	s.leave(bob)
}

func changesAndCommands(s *studio) {
	// Ann comes and goes while the additions race.
	var ann *client.Client
	s.check(inParallel(61, 16, func(i int) (err error) {
		if i == 20 {
			ann, err = s.server.joinAsGuest(s.Context(), "Ann")
			return err
		}
		return s.server.admin(s.Context(), "POST", "/api/players/Ann/attributes", map[string]any{"attribute": "gold", "add": true, "value": 1}, nil)
	}))
	s.do("player move Ann jail")
	s.has(ann, "130 gold, 0 swords, 0 apologies, in jail")
	s.do("command list", "daily gift Give a player a gold coin luck=INT")
	s.do("command run daily gift luck=7 --player Ann", `{"by":"operator","with":{"luck":7}}`)
	s.refused("command run daily gift luck=much --player Ann", "is no int")
	s.refused("command run daily gift", "name a player")
	s.do("audit", `POST /api/commands/daily/gift for "Ann" with {"luck":7}`)
	s.do("ledger --player Ann --newest -n 1", "gold: 130 -> 131 (daily 1.0.0, command gift, by operator")
	s.leave(ann)
	s.refused("player move Ann moon", "the realm has town, jail")
	s.do("player move Ann town")
	s.do("player add Ann gold -- -31", "gold is 100, and was 131")
	s.do("player set Ann motto =1+1")
	s.do("player export --all --csv gold,motto", ",100,'=1+1")
	s.do("player list --all -n 7", "7 listed; go on with --after")
	if n := strings.Count(s.do("player export --all"), "\n"); n != 302 {
		s.Errorf("%d players are exported", n)
	}
}

func closedRealm(s *studio) {
	s.do("player set Ann staff 1 --account")
	ann, bob := s.join("Ann"), s.join("Bob")
	s.do("maintenance start --in 1h --message soon", "the realm closes at")
	next := func(kind client.EventKind) client.Event {
		for e := range bob.Events() {
			if e.Kind == kind {
				return e
			}
		}
		s.Fatalf("the session ended before %s", kind)
		return client.Event{}
	}
	if e := next(client.Message); e.ID != protocol.MaintenanceID || !strings.Contains(string(e.Payload), `"message":"soon"`) {
		s.Errorf("the announcement is %d %s", e.ID, e.Payload)
	}
	s.do("maintenance start --in 1s --message mending")
	if e := next(client.Closed); e.Reason != "mending" {
		s.Errorf("Bob is sent out with %q", e.Reason)
	}
	s.has(ann, "100 gold, 0 swords, 0 apologies, in town")
	s.crash()
	if _, err := s.server.joinAsGuest(s.Context(), "Bob"); err == nil || !strings.Contains(err.Error(), "mending") {
		s.Errorf("Bob's login gives %v", err)
	}
	s.join("Ann")
	s.do("maintenance end", "the realm is open")
	s.join("Bob")
}
