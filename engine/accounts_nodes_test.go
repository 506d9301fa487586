//go:build postgres

package engine_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func TestAnAccountIsLoggedOutFromAnotherNodeThanItsPlayers(t *testing.T) {
	_, a, b := newFlock(t)
	for _, action := range []string{"reset", "logout"} {
		ann := a.logIn(protocol.LoginRequest{Device: "the secret of her device", Player: "Ann"})
		b.answers(200, "", http.MethodPost, "/api/accounts/Ann/"+action, "")
		if e := a.next(ann, client.Closed); e.Code != protocol.CloseKicked {
			t.Errorf("after a %s, the session ends with %v", action, e.Code)
		}
	}
}

func TestNodesGrantOnceAndEraseEverywhere(t *testing.T) {
	f, a, b := newFlock(t)
	a.addModule("testdata/acquaint", "acquaint.wasm")
	b.eventually("true", func() string {
		return fmt.Sprint(strings.Contains(b.admin(http.MethodGet, "/api/modules"), `"acquaint"`))
	})
	zelda, bob, eve := a.join("Zelda", client.Options{}), a.join("Bob", client.Options{}), a.join("Eve", client.Options{})
	for _, c := range []*client.Client{zelda, bob} {
		a.obey(c, "teleport island 1 1")
		a.says(c, "where", "island {1.0625 1.0625}")
	}
	var callers sync.WaitGroup
	for _, node := range []*table{a, b, a, b} {
		callers.Go(func() {
			for key := range 10 {
				node.answers(200, "", http.MethodPost, "/api/grants", fmt.Sprintf(`{"key": "%d", "player": "Bob", "message": "5010", "text": "1"}`, key))
			}
		})
	}
	callers.Wait()
	a.answers(200, "", http.MethodPost, "/api/grants", `{"key": "last", "scene": "far", "message": "5010", "text": "7"}`)
	a.meets(bob, zelda.Player(), "Zelda")
	a.meets(eve, zelda.Player(), "Zelda")
	a.meets(zelda, eve.Player(), "Eve")
	a.sees(bob, "10 gold, 7 in the scene, 3 members, 0 returned")

	a.answers(200, "", http.MethodDelete, "/api/accounts/Zelda", "")
	a.next(zelda, client.Closed)
	var settings struct{ Store struct{ URL string } }
	a.ok(toml.Unmarshal([]byte(f.settings), &settings))
	b.isErased(settings.Store.URL, zelda.Player(), "Zelda")
	a.sees(bob, "10 gold, 7 in the scene, 2 members, 0 returned")
}
