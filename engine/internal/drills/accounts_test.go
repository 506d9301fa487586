//go:build postgres && unix

package drills

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/engine/internal/accounts/issuertest"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func TestAnIssuerRotatesItsKeysAndIsDownForAMinuteUnderLogins(t *testing.T) {
	t.Parallel()
	g, issuer := newGame(t, ""), issuertest.Start(t, "RS256")
	g.configure(fmt.Sprintf("[gateway]\nlogins_per_minute = 6000\n[[accounts.issuer]]\nname = 'mock'\nissuer = %q\njwks_url = %[1]q\naudiences = [%q]\n%s",
		issuer.URL, issuertest.Audience, sampleScenes))
	g.start()
	logins := map[string]int{}
	logIn := func(jwt string) string {
		status, answer := post(g.url+"/login", "", fmt.Sprintf(`{"jwt": %q}`, jwt))
		var refusal protocol.LoginError
		if g.ok(json.Unmarshal([]byte(answer), &refusal)); status == http.StatusOK {
			refusal.Code = "admitted"
		}
		logins[refusal.Code]++
		return refusal.Code
	}
	var known string
	for range 3 {
		issuer.Rotate()
		known = issuer.Token("ann")
		g.until("the new key is taken", func() bool {
			code := logIn(known)
			if code != "admitted" && code != protocol.LoginUnavailable {
				t.Fatalf("a token with a new key gets %s", code)
			}
			return code == "admitted"
		})
	}
	issuer.Down.Store(true)
	issuer.Rotate()
	unknown, fetches := issuer.Token("ann"), issuer.Fetches.Load()
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		if old, fresh := logIn(known), logIn(unknown); old != "admitted" || fresh != protocol.LoginUnavailable {
			t.Fatalf("while the issuer is down, a known key gets %s and a new one %s", old, fresh)
		}
	}
	fetches = issuer.Fetches.Load() - fetches
	issuer.Down.Store(false)
	g.until("the issuer's return is noticed", func() bool { return logIn(unknown) == "admitted" })
	if players := g.do("player", "export", "--all"); strings.Count(players, "\n") != 1 {
		t.Errorf("one subject has the players\n%s", players)
	}
	t.Logf("logins: %v; requests to the issuer while it was down: %d", logins, fetches)
}

// One order is worth 1,000 gold, and is sent ten times to each of ten servers. So that every kill may
// come between a commit and its answer, each server is also sent an order of its own, for 1 gold.
func TestAPurchaseThatIsSent100TimesAcross10KillsIsGrantedOnce(t *testing.T) {
	onBothBackEnds(t, func(g *game) {
		g.configure("commit_delay_ms = 10\n" + sampleScenes)
		built, err := enginetest.Build(root+"/engine/testdata/acquaint", false)
		g.ok(err)
		g.ok(os.Mkdir(filepath.Join(g.dir, "modules"), 0o755))
		g.ok(os.Symlink(built, filepath.Join(g.dir, "modules", "acquaint.wasm")))
		g.start()
		ann, shop := protocol.LoginRequest{Guest: "Ann"}, strings.TrimSpace(g.do("operator", "add", "shop", "--scope", "grants"))
		g.ok(g.logIn(ann).Close(g.Context()))
		var mu sync.Mutex
		posts, unanswered := map[string]uint64{}, 0
		buy := func(admin, key string, gold int) {
			status, answer := post(admin+"/api/grants", shop, fmt.Sprintf(`{"key": %q, "player": "Ann", "message": "5010", "text": "%d"}`, key, gold))
			var granted struct{ Post uint64 }
			mu.Lock()
			defer mu.Unlock()
			if status == 0 {
				unanswered++
			} else if json.Unmarshal([]byte(answer), &granted) != nil || status != http.StatusOK || posts[key] != 0 && posts[key] != granted.Post {
				g.Errorf("%s was post %d, and now gets %d %s", key, posts[key], status, answer)
			} else {
				posts[key] = granted.Post
			}
		}
		random := rand.New(rand.NewPCG(1, 1))
		for round := range 10 {
			if round%2 == 1 {
				g.logIn(ann)
			}
			var sending sync.WaitGroup
			for range 10 {
				sending.Go(func() { buy(g.admin, "order", 1000) })
				sending.Go(func() { buy(g.admin, fmt.Sprint("order-", round), 1) })
			}
			time.Sleep(time.Duration(random.IntN(80)) * time.Millisecond)
			g.kill()
			sending.Wait()
			g.start()
			buy(g.admin, fmt.Sprint("order-", round), 1)
		}
		g.do("grant", "order", "5010", "1000", "--to", "Ann")
		c := g.logIn(ann)
		g.until("no post waits", func() bool { return !strings.Contains(g.do("player", "show", "Ann"), "POSTS") })
		if answer, err := c.Request(g.Context(), 5001, nil); err != nil || !strings.HasPrefix(string(answer.Payload), "1010 gold") {
			g.Errorf("Ann has %s, %v", answer.Payload, err)
		}
		g.Logf("%d of 200 requests had no answer", unanswered)
	})
}

func TestAfterADeletionInTheSampleGameOnlyItsRecordHoldsTheNames(t *testing.T) {
	onBothBackEnds(t, func(g *game) {
		g.useSample("auction", "friends", "guilds", "inventory", "mail", "party")
		g.do("build", "--no-check")
		g.start()
		zelda := protocol.LoginRequest{Name: "Zelda", Password: "correct horse", Register: true}
		id := g.logIn(zelda).Player()
		g.logIn(protocol.LoginRequest{Guest: "Bob"})
		eve := g.logIn(protocol.LoginRequest{Guest: "Eve"})
		send := func(player, message, payload string) { g.do("message", "send", message, payload, "--as", player) }
		g.do("player", "set", "Zelda", "bag/potion", "5")
		for _, other := range []string{"Bob", "Eve"} {
			send("Zelda", "MailSend", fmt.Sprintf(`{"to": %q, "text": "hello"}`, other))
			send(other, "MailSend", `{"to": "Zelda", "text": "hello"}`)
			send(other, "FriendAdd", `{"name": "Zelda"}`)
		}
		send("Zelda", "AuctionSell", `{"item": "potion", "count": 1, "buyout": 10}`)
		send("Zelda", "PartyInvite", `{"name": "Bob"}`)
		send("Bob", "GuildFound", `{"name": "Knights"}`)
		send("Bob", "GuildInvite", `{"name": "Zelda"}`)
		var guild []string
		g.until("the guild is founded", func() bool {
			guild = regexp.MustCompile(`guild/(\d+)`).FindStringSubmatch(g.do("ledger", "--scene", "world"))
			return guild != nil
		})
		g.until("she is in the guild", func() bool {
			// An answer that overtakes the invitation is refused.
			_, _ = run(g.dir, g.program, "message", "send", "GuildAnswer", `{"accept": true, "guild": `+guild[1]+`}`, "--as", "Zelda")
			return strings.Contains(g.do("ledger", "--scene", "world"), fmt.Sprint("member/", id))
		})
		g.untilSays("lot/", "ledger", "--scene", "world")
		g.untilSays("hello", "player", "show", "Eve")
		g.ok(eve.Close(g.Context()))
		g.do("account", "rename", "Zelda", "Sheik")
		if export := g.do("account", "export", "Sheik"); !json.Valid([]byte(export)) || !strings.Contains(export, `"Zelda"`) {
			g.Errorf("the export is %s", export)
		}
		before := len(storetest.Traces(g, g.data(), g.storeURL, "Zelda"))

		g.do("account", "delete", "Sheik", "--yes")
		g.kill()
		g.start()
		g.untilSays("every deleted account is erased", "account", "deletions")
		for _, name := range []string{"Zelda", "Sheik"} {
			if traces := storetest.Traces(g, g.data(), g.storeURL, name); len(traces) != 1 || !strings.Contains(traces[0], `action="ERASE"`) {
				g.Errorf("%s is left in %.9000q", name, traces)
			}
		}
		if shown := g.do("player", "show", "Eve"); !strings.Contains(shown, "?????") || !strings.Contains(shown, "hello") {
			g.Errorf("Eve has lost her letter:\n%s", shown)
		}
		g.Logf("%d rows held the name", before)
	})
}
