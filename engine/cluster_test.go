package engine_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/cluster"
	"github.com/hotbay-engine/hotbay/internal/relay"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func TestOneProcessWithNoClusterSettingsTakesPlayersToAMatchAndBack(t *testing.T) {
	t.Parallel()
	s := startDuel(t, "solo", 1, "")
	ada, bob := s.join("ada"), s.join("bob")
	meet(ada, bob)
	reward := ada.ask(duelStrike, "a")
	_, err := client.Dial(t.Context(), client.Options{URL: s.URL(), Login: protocol.LoginRequest{Guest: "ada"}})
	if refusal, _ := errors.AsType[*protocol.LoginError](err); refusal == nil || refusal.Code != protocol.LoginAway {
		t.Errorf("a login while away gives %v", err)
	}
	set, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.AdminURL()+"/api/players/ada/attributes", strings.NewReader(`{"attribute": "bag/potion", "value": 5}`))
	set.Header = http.Header{"Authorization": {"Bearer " + s.AdminToken()}, "Content-Type": {"application/json"}}
	if response, err := http.DefaultClient.Do(set); err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusUnprocessableEntity {
		t.Errorf("an operator's write while away gives %v, %v", response, err)
	}
	ada.goesHome()
	ada.expect(duelAudit, "999 999 "+reward+"=1")
	want := []string{"requested", "matching", "matched", "away", "returning", "idle"}
	if got := slices.Compact(ada.statuses); !slices.Equal(got, want) {
		t.Errorf("the statuses were %v, want %v", got, want)
	}
	bob.goesHome()
	s.await("the match's end", func(st cluster.Status) bool { return len(st.Loans) == 0 && st.Servers[0].Matches == 0 })
}

func TestOnlyListedAttributesGoOutAndNothingLingersForASecondLoan(t *testing.T) {
	t.Parallel()
	nats := duelNATS(t)
	startDuel(t, "hub", 3, "match,mirror", nats, duelCalm)
	a, b := startDuel(t, "north", 1, "realm", nats, duelCalm).join("ada"), startDuel(t, "south", 2, "realm", nats, duelCalm).join("ada")
	for round := range 2 {
		meet(a, b)
		a.ask(duelStrike, "a")
		a.expect(duelSurvey, fmt.Sprintf("gold=0 level=7 pass=1 potion=%d sword=0 data=pair ada@north:team0:wounds0 ada@south:team1:wounds1", 999-round))
		a.expect(duelAudit, "transfer works only at home, not on a mirror")
		a.goesHome()
		b.goesHome()
	}
	a.expect(duelSurvey, "gold=998 level=7 pass=0 potion=998 sword=1 data=")
	b.expect(duelAudit, "998 1000")
}

func TestATicketEndsWithAStableCode(t *testing.T) {
	t.Parallel()
	nats := duelNATS(t)
	north := startDuel(t, "north", 1, "realm", nats, duelCalm)
	startDuel(t, "hub", 3, "match,mirror", nats, duelCalm, "[match.regions]\neu = [\"north\"]")
	ada, bob := north.join("ada"), north.join("bob")
	for payload, code := range map[string]string{"golf": "no_activity", "chess": "no_rule", "duel 12345": "offline"} {
		ada.say(duelSignUp, payload)
		ada.becomes("idle:" + code)
	}

	ada.say(duelSignUp, fmt.Sprint("duel ", bob.Player()))
	bob.becomes("matching")
	bob.say(duelSignUp, "duel")
	bob.becomes("matching:busy")
	bob.say(duelCancel, "")
	ada.becomes("idle:cancelled")

	ada.say(duelSignUp, fmt.Sprint("duel ", bob.Player()))
	bob.becomes("matching")
	if err := bob.Close(t.Context()); err != nil {
		t.Error(err)
	}
	ada.becomes("idle:offline")
	north.await("empty queues", func(st cluster.Status) bool { return len(st.Queues) == 0 || st.Queues[0].Tickets == 0 })

	south := startDuel(t, "south", 2, "realm", nats, duelCalm)
	eve := south.join("eve")
	eve.say(duelSignUp, "duel")
	eve.becomes("idle:no_region")
	south.await("the problem", func(st cluster.Status) bool { return strings.Contains(fmt.Sprint(st.Problems), "south has no region") })
}

func TestATicketEndsWhenThereIsNoServiceOrNoMirrorThatCanReadThePlayer(t *testing.T) {
	t.Parallel()
	nats := duelNATS(t)
	ada := startDuel(t, "lonely", 1, "realm", duelHasty).join("ada")
	ada.say(duelSignUp, "duel")
	ada.becomes("idle:no_service")

	home := startDuel(t, "north", 1, "realm,match", nats, duelHasty, "[module.transfer.settings]\nnewer = true")
	startDuel(t, "old", 2, "mirror", nats, duelHasty)
	home.await("the mirror", func(st cluster.Status) bool { return len(st.Servers) == 2 })
	ada, bob := home.join("ada"), home.join("bob")
	ada.say(duelSignUp, "duel")
	bob.say(duelSignUp, "duel")
	ada.becomes("idle:no_mirror")
	ada.expect(duelAudit, "1000 1000")
}

func TestTheLeastLoadedMirrorThatAcceptsGetsTheMatch(t *testing.T) {
	t.Parallel()
	nats := duelNATS(t)
	home := startDuel(t, "north", 1, "realm,match", nats, duelCalm)
	startDuel(t, "ahead", 2, "mirror", nats, duelCalm, "[module.transfer.settings]\nnewer = true")
	startDuel(t, "first", 3, "mirror", nats, duelCalm)
	startDuel(t, "second", 4, "mirror", nats, duelCalm)
	home.await("the mirrors", func(st cluster.Status) bool { return len(st.Servers) == 4 })
	meet(home.join("a"), home.join("b"))
	home.await("its load", func(st cluster.Status) bool { return st.Servers[2].Participants == 2 })
	meet(home.join("c"), home.join("d"))
	var mirrors []string
	for _, loan := range home.await("the loans", func(st cluster.Status) bool { return len(st.Loans) == 4 }).Loans {
		mirrors = append(mirrors, loan.Mirror)
	}
	if want := []string{"first", "first", "second", "second"}; !slices.Equal(mirrors, want) {
		t.Errorf("the players went to %v, want %v", mirrors, want)
	}
}

func TestAVetoKeepsAPlayerHomeAndTheOtherWaitsOnWithTheirAge(t *testing.T) {
	t.Parallel()
	s := startDuel(t, "solo", 1, "", duelCalm)
	ada, bob := s.join("ada"), s.join("bob")
	ada.say(duelSignUp, "duel")
	queued := func(st cluster.Status) bool { return len(st.Queues) == 1 && st.Queues[0].Tickets == 1 }
	s.await("an old ticket", func(st cluster.Status) bool { return queued(st) && st.Queues[0].OldestSeconds > 1 })
	bob.say(duelSet, "grounded 1")
	bob.say(duelSignUp, "duel")
	bob.becomes("idle:vetoed")
	bob.expect(duelAudit, "1000 1000")
	if q := s.await("the other ticket", queued).Queues[0]; q.OldestSeconds < 1 {
		t.Errorf("the ticket lost its age: %+v", q)
	}

	bob.say(duelSet, "grounded 0")
	bob.say(duelSet, "fickle 1")
	bob.say(duelSignUp, "duel")
	ada.enters("arena")
	bob.enters("town")
	bob.becomes("idle:vetoed")
	bob.expect(duelAudit, "1000 1000")
}

func TestAPlayerWhoNeverReachesTheMirrorGetsEverythingBackAndATokenWorksOnce(t *testing.T) {
	t.Parallel()
	tokens, tried := make(chan string, 2), make(chan struct{})
	wall := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var login protocol.LoginRequest
		_ = json.NewDecoder(r.Body).Decode(&login)
		tokens <- login.Handover
		select {
		case <-tried:
		case <-r.Context().Done():
		}
		w.WriteHeader(http.StatusForbidden)
		_ = json.NewEncoder(w).Encode(protocol.LoginError{Code: protocol.LoginDisabled, Message: "no way through"})
	}))
	defer wall.Close()
	nats := duelNATS(t)
	home := startDuel(t, "north", 1, "realm,match", nats, duelCalm)
	mirror := startDuel(t, "walled", 2, "mirror", nats, duelCalm)
	address := mirror.URL()
	mirror.stop()
	mirror.appendSettings(fmt.Sprintf("[listen]\npublic_url = %q\n", wall.URL))
	mirror.start()

	ada, bob := home.join("ada"), home.join("bob")
	ada.say(duelSignUp, "duel")
	bob.say(duelSignUp, "duel")
	body, _ := json.Marshal(protocol.LoginRequest{Handover: <-tokens})
	login := func() int {
		response, err := http.Post(address+"/login", "application/json", bytes.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	first := login()
	for first == http.StatusServiceUnavailable {
		first = login()
	}
	if second := login(); first != http.StatusOK || second != http.StatusUnauthorized {
		t.Errorf("the token got %d, and then %d", first, second)
	}
	close(tried)
	for _, d := range []*duellist{ada, bob} {
		d.becomes("idle:interrupted")
		d.expect(duelSurvey, "gold=1000 level=7 pass=0 potion=1000 sword=1 data=")
	}
}

func TestAHomeThatIsDownHoldsOnlyItsOwnPlayersRewardAndPaysItAfterARestart(t *testing.T) {
	t.Parallel()
	nats := duelNATS(t)
	startDuel(t, "hub", 3, "match,mirror", nats, duelCalm)
	north := startDuel(t, "north", 1, "realm", nats, duelCalm)
	a, b := north.join("ada"), startDuel(t, "south", 2, "realm", nats, duelCalm).join("bob")
	meet(a, b)
	north.stop()
	a.say(duelStrike, "late")
	for !strings.Contains(b.ask(duelSurvey, ""), "bob@south:team1:wounds1") {
		time.Sleep(50 * time.Millisecond) // within the rate of messages
	}
	b.ask(duelStrike, "meanwhile")
	for len(a.Events()) > 0 {
		if e := <-a.Events(); e.Kind == client.Message {
			t.Fatalf("%s is shown as paid while home is down", e.Payload)
		}
	}
	north.start()
	reward := a.until("the reward", func(e client.Event) bool { return e.Kind == client.Message }).Payload
	a.goesHome()
	a.expect(duelAudit, fmt.Sprintf("999 999 %s=1", reward))
}

func TestTicketsOutliveTheMatchServiceAndPlayersOutliveTheMirror(t *testing.T) {
	t.Parallel()
	nats := duelNATS(t)
	home, hub := startDuel(t, "north", 1, "realm", nats, duelCalm), startDuel(t, "hub", 3, "match,mirror", nats, duelCalm)
	ada, bob := home.join("ada"), home.join("bob")
	ada.say(duelSignUp, "duel")
	ada.becomes("matching")
	hub.stop()
	hub.start()
	bob.say(duelSignUp, "duel")
	ada.enters("arena")
	reward := ada.ask(duelStrike, "a")
	hub.stop()
	ada.becomes("idle:interrupted")
	ada.expect(duelAudit, "999 999 "+reward+"=1")
}

func TestTheYoungerOfTwoRealmsWithOneIDIsNotMatched(t *testing.T) {
	t.Parallel()
	nats := duelNATS(t)
	const brisk = "[cluster]\nheartbeat_ms = 50\nsilence_ms = 4000\n"
	north := startDuel(t, "north", 1, "", nats, brisk)
	eve := startDuel(t, "copy", 1, "realm", nats, brisk).join("eve")
	eve.say(duelSignUp, "duel")
	eve.becomes("idle:realm_conflict")
	north.await("the problem", func(st cluster.Status) bool { return strings.Contains(fmt.Sprint(st.Problems), "realm copy (ID 1)") })
	meet(north.join("ada"), north.join("bob"))
}

func TestAPlayerWhoIsCutOffKeepsTheirTicketAndSpoilsNoMatch(t *testing.T) {
	t.Parallel()
	s := startDuel(t, "north", 1, "", duelCalm, "[gateway]\nheartbeat_ms = 500\nresume_window_ms = 120000\n")
	line, err := relay.New(s.KCPAddr(), relay.Faults{})
	if err != nil {
		t.Fatal(err)
	}
	defer line.Close()
	ada, bob, cy := s.dial(client.Options{URL: s.URL(), Via: line.Via}, "ada"), s.join("bob"), s.join("cy")
	ada.say(duelSignUp, "duel")
	ada.becomes("matching")
	line.SetDown(true)
	// What the relay had taken before may still arrive, but it has by the time of an answer to bob.
	bob.ask(duelAudit, "")
	meet(bob, cy)
	line.SetDown(false)
	bob.goesHome()
	bob.say(duelSignUp, "duel")
	ada.enters("arena")
}

func TestAPlayerWhoDropsOutOfAMatchRejoinsItWithTheirNextLogin(t *testing.T) {
	t.Parallel()
	nats := duelNATS(t)
	startDuel(t, "hub", 3, "match,mirror", nats, duelCalm, "[gateway]\nheartbeat_ms = 200\nresume_window_ms = 1000\n")
	home := startDuel(t, "north", 1, "realm", nats, strings.Replace(duelCalm, "heartbeat_ms = 50", "heartbeat_ms = 500", 1))
	ada, crash := home.joinFragile("ada")
	bob := home.join("bob")
	meet(ada, bob)
	first := ada.ask(duelStrike, "a")
	crash()
	ada = home.rejoin("ada")
	second := ada.ask(duelStrike, "b")
	if got := ada.ask(duelSurvey, ""); !strings.Contains(got, "potion=998") || !strings.Contains(got, "bob@north:team1:wounds2") {
		t.Errorf("back in the match, she finds %q", got)
	}
	ada.goesHome()
	ada.expect(duelAudit, fmt.Sprintf("999 998 %s=1 %s=1", first, second))
}
