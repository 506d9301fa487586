package engine_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// The messages of the module acquaint.
const acquaintMeet, acquaintLook = 5000, 5001

// With the build tag postgres, the tests in this file run on PostgreSQL.
func newAcquaintances(t *testing.T, scenes string) (tb *table, url string) {
	url = storetest.Options(t).URL
	tb = newTable(t, fmt.Sprintf("[store]\nurl = %q\n%s", url, scenes))
	tb.addModule("testdata/acquaint", "acquaint.wasm")
	tb.ok(tb.open())
	return tb, url
}

// answers sends JSON with a token, and checks the answer's status.
func (tb *table) answers(status int, token, method, path, body string) string {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), method, tb.AdminURL()+path, strings.NewReader(body))
	tb.ok(err)
	request.Header.Set("Authorization", "Bearer "+cmp.Or(token, tb.AdminToken()))
	response, err := http.DefaultClient.Do(request)
	tb.ok(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if tb.ok(err); response.StatusCode != status {
		tb.Fatalf("%s %s %s: %d %s, want %d", method, path, body, response.StatusCode, answer, status)
	}
	return string(answer)
}

func (tb *table) logIn(login protocol.LoginRequest) *client.Client {
	tb.Helper()
	c, err := client.Dial(tb.Context(), client.Options{URL: tb.URL(), Login: login})
	tb.ok(err)
	tb.Cleanup(func() { _ = c.Close(tb.Context()) })
	tb.next(c, client.Joined)
	return c
}

func (tb *table) cannotLogIn(login protocol.LoginRequest) {
	tb.Helper()
	_, err := client.Dial(tb.Context(), client.Options{URL: tb.URL(), Login: login})
	if refusal, refused := errors.AsType[*protocol.LoginError](err); !refused || refusal.Code != protocol.LoginBadCredentials {
		tb.Errorf("the login %+v gives %v", login, err)
	}
}

func (tb *table) eventually(want string, got func() string) {
	tb.Helper()
	for end := time.Now().Add(duelPatience); got() != want; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			tb.Fatalf("got %s, want %s", got(), want)
		}
	}
}

func (tb *table) sees(c *client.Client, want string) {
	tb.Helper()
	tb.eventually(want, func() string {
		answer, err := c.Request(tb.Context(), acquaintLook, nil)
		tb.ok(err)
		return string(answer.Payload)
	})
}

func (tb *table) meets(c *client.Client, other uint64, name string) {
	tb.Helper()
	_, err := c.Request(tb.Context(), acquaintMeet, fmt.Append(nil, other, " ", name))
	tb.ok(err)
}

// isErased waits for the erasing, after which only the audit log's record may hold the names.
func (tb *table) isErased(url string, player uint64, names ...string) {
	tb.Helper()
	tb.eventually("[]", func() string { return strings.TrimSpace(tb.admin(http.MethodGet, "/api/deletions")) })
	for _, name := range names {
		if traces := storetest.Traces(tb, tb.DataDir(), url, name); len(traces) != 1 || !strings.Contains(traces[0], `action="ERASE"`) {
			tb.Errorf("%s is left in %.3000q", name, traces)
		}
	}
	if traces := storetest.Traces(tb, tb.DataDir(), url, fmt.Sprintf(`owner="p:%d"`, player)); len(traces) > 0 {
		tb.Errorf("rows are left: %q", traces)
	}
}

func TestADeletionLeavesTheNamesOnlyInItsRecord(t *testing.T) {
	t.Parallel()
	tb, url := newAcquaintances(t, "[[scene]]\nname = 'town'\n[[scene]]\nname = 'ruins'")
	login := protocol.LoginRequest{Name: "Zelda", Password: "correct horse", Register: true}
	zelda, bob, eve := tb.logIn(login), tb.join("Bob", client.Options{}), tb.join("Eve", client.Options{})
	id := zelda.Player()
	tb.meets(zelda, bob.Player(), "Bob")
	var first struct{ Cursor string }
	tb.ok(json.Unmarshal([]byte(tb.admin(http.MethodGet, "/api/ledger?player=Zelda&limit=1")), &first))
	tb.answers(200, "", http.MethodPost, "/api/players/zelda/attributes", `{"attribute": "motto", "value": "Zelda rules"}`)
	tb.answers(200, "", http.MethodPost, "/api/players/Eve/move", `{"scene": "ruins"}`)
	tb.eventually("true", func() string {
		return fmt.Sprint(strings.Contains(tb.admin(http.MethodGet, "/api/players/Eve"), `"scene":"ruins"`))
	})
	tb.meets(eve, id, "Zelda")
	tb.ok(eve.Close(tb.Context()))
	tb.answers(200, "", http.MethodPost, "/api/accounts/Zelda/rename", `{"name": "Sheik"}`)

	// Eve stays offline, her scene is closed, and a parcel from Bob waits.
	tb.ok(errors.Join(zelda.Close(tb.Context()), tb.Close(tb.Context())))
	tb.write("hotbay.toml", fmt.Sprintf("[store]\nurl = %q\n[[scene]]\nname = 'town'", url))
	tb.ok(tb.open())
	bob = tb.join("Bob", client.Options{})
	tb.meets(bob, id, "Sheik")
	tb.sees(bob, "0 gold, 0 in the scene, 2 members, 0 returned")
	tb.answers(200, "", http.MethodPost, "/api/bans", `{"player": "Sheik", "reason": "Sheik cheats"}`)
	tb.answers(200, "", http.MethodDelete, "/api/accounts/Sheik", "")

	tb.isErased(url, id, "Zelda", "Sheik")
	tb.sees(bob, "0 gold, 0 in the scene, 1 members, 1 returned")
	tb.cannotLogIn(protocol.LoginRequest{Name: "Sheik", Password: login.Password})
	tb.cannotLogIn(protocol.LoginRequest{LoginToken: zelda.LoginToken()})
	if rest := tb.admin(http.MethodGet, "/api/ledger?cursor="+first.Cursor); !strings.Contains(rest, `"new":"?????"`) || strings.Contains(rest, fmt.Sprint(`"player":`, id)) {
		t.Errorf("after an erased entry, the ledger goes on with\n%s", rest)
	}
	if again := tb.logIn(login); again.Player() == id {
		t.Error("the name leads to the deleted player")
	}
}

func TestAnOwnerExportsAndDeletesTheirAccountAndAnOperatorMendsOne(t *testing.T) {
	t.Parallel()
	tb, url := newAcquaintances(t, "[[scene]]\nname = 'town'")
	device := protocol.LoginRequest{Device: "a secret of her device", Player: "Zelda"}
	zelda := tb.logIn(device)
	var reset protocol.LoginRequest
	tb.ok(json.Unmarshal([]byte(tb.answers(200, "", http.MethodPost, "/api/accounts/Zelda/reset", "")), &reset))
	tb.next(zelda, client.Closed)
	tb.cannotLogIn(protocol.LoginRequest{LoginToken: zelda.LoginToken()})

	var account protocol.Account
	tb.ok(json.Unmarshal([]byte(tb.admin(http.MethodGet, "/api/accounts/Zelda")), &account))
	tb.answers(200, "", http.MethodDelete, "/api/accounts/Zelda/credentials/"+account.Credentials[0].ID, "")
	tb.answers(422, "", http.MethodDelete, "/api/accounts/Zelda/credentials/"+account.Credentials[1].ID, "")
	reset.Player = "Midna"
	midna := tb.logIn(reset)
	tb.answers(200, "", http.MethodPost, "/api/accounts/Zelda/logout", "")
	tb.next(midna, client.Closed)

	midna, bob := tb.logIn(reset), tb.join("Bob", client.Options{})
	tb.answers(422, "", http.MethodPost, "/api/accounts/Bob/rename", `{"name": "ZeIda"}`)
	tb.meets(midna, bob.Player(), "Bob")
	tb.meets(bob, midna.Player(), "Midna")
	export, err := midna.ExportAccount(tb.Context())
	tb.ok(err)
	for _, part := range []string{`"name":"Zelda"`, fmt.Sprintf(`"friends/%d":"Bob"`, bob.Player()), `"$account/rival":`, `"attribute":"$timer"`, `"attribute":"$event/met"`} {
		if !bytes.Contains(export, []byte(part)) || bytes.Contains(export, []byte("argon2")) {
			t.Errorf("the export lacks %s, or holds a secret: %s", part, export)
		}
	}
	if midna.DeleteAccount(tb.Context(), "a guess") == nil {
		t.Fatal("a deletion needs no password")
	}
	tb.ok(midna.DeleteAccount(tb.Context(), reset.Password))
	tb.next(midna, client.Closed)
	tb.isErased(url, midna.Player(), "Zelda", "Midna")
}

func TestAGrantNeedsOnlyItsScopeAndItsKeyTakesNoOtherContent(t *testing.T) {
	t.Parallel()
	tb, _ := newAcquaintances(t, "[[scene]]\nname = 'town'")
	var shop struct{ Token string }
	tb.ok(json.Unmarshal([]byte(tb.answers(200, "", http.MethodPost, "/api/operators", `{"name": "shop", "scopes": ["grants"]}`)), &shop))
	grant := func(status int, key, to, text string) string {
		t.Helper()
		return tb.answers(status, shop.Token, http.MethodPost, "/api/grants", fmt.Sprintf(`{"key": %q, %s, "message": "5010", "text": %q}`, key, to, text))
	}
	const toAnn, toTown = `"player": "Ann"`, `"scene": "town"`
	grant(404, "order-1", toAnn, "500")
	ann := tb.join("Ann", client.Options{})
	first := grant(200, "order-1", toAnn, "500")
	grant(200, "order-2", toTown, "7")
	tb.sees(ann, "500 gold, 7 in the scene, 0 members, 0 returned")
	grant(409, "order-1", toAnn, "501")
	grant(409, "order-1", toTown, "500")
	grant(400, "", toAnn, "1")
	grant(400, "order-3", toAnn+", "+toTown, "1")
	grant(404, "order-3", `"scene": "moon"`, "1")
	tb.answers(403, shop.Token, http.MethodGet, "/api/players/Ann", "")
	tb.answers(403, shop.Token, http.MethodPost, "/api/posts", `{"message": "5010", "all": true}`)

	tb.ok(ann.Close(tb.Context()))
	tb.answers(200, "", http.MethodPost, "/api/accounts/Ann/rename", `{"name": "Anna"}`)
	if again := grant(200, "order-1", toAnn, "500"); again != strings.Replace(first, `"repeated":false`, `"repeated":true`, 1) || again == first {
		t.Errorf("the first answer is %s, and the next %s", first, again)
	}
	grant(200, "order-3", `"player": "Anna"`, "1")
	tb.sees(tb.join("Anna", client.Options{}), "501 gold, 7 in the scene, 0 members, 0 returned")
}
