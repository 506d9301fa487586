//go:build !wasip1

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/relay"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

func start(t *testing.T, url string) *enginetest.Game {
	return enginetest.New(t, enginetest.Options{
		Modules:  []string{"../internal/testdata/relay"},
		Settings: fmt.Sprintf("scene = [{name = 'town', maps = ['a.tmx']}]\nmodule.webhook.settings.url = %q", url),
		Files:    map[string]string{"maps/a.tmx": enginetest.Map(enginetest.Field(3, 3))},
	})
}

// join loads the webhook with a URL, and logs a player in.
func join(t *testing.T, url string) (*enginetest.Game, *enginetest.Player) {
	g := start(t, url)
	if err := g.Load("."); err != nil {
		t.Fatal(err)
	}
	return g, g.Join("ann")
}

// await steps the game until a service, which runs by the wall clock, has done something.
func await(t *testing.T, g *enginetest.Game, done func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !done(); g.Step(1) {
		if time.Sleep(time.Millisecond); time.Now().After(end) {
			t.Fatal("gave up waiting")
		}
	}
}

// arrives sends feedback, and waits for the word on it.
func arrives(t *testing.T, g *enginetest.Game, p *enginetest.Player, text string) bool {
	t.Helper()
	var got *messages.FeedbackSent
	enginetest.Send(p, &messages.Feedback{Text: text})
	await(t, g, func() bool { got = enginetest.Last[messages.FeedbackSent](p.Take()); return got != nil })
	return got.Ok
}

func TestNewsIsPostedAsJSONAndTheReplyReachesThePlayer(t *testing.T) {
	bodies := make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- r.Method + " " + r.Header.Get("Content-Type") + " " + string(body)
	}))
	defer hook.Close()
	g, ann := join(t, hook.URL)
	posted := func(want string) {
		t.Helper()
		await(t, g, func() bool { return len(bodies) > 0 })
		if got := <-bodies; got != "POST application/json "+want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	posted(fmt.Sprintf(`{"event":"new_player","realm":"hotbay","player":%d,"name":"ann"}`, ann.ID))
	if !arrives(t, g, ann, `more "wolves"`) {
		t.Error("ann was told of a failure")
	}
	posted(fmt.Sprintf(`{"event":"feedback","realm":"hotbay","player":%d,"name":"ann","text":"more \"wolves\""}`, ann.ID))
	if got := enginetest.Ask(ann, &messages.Feedback{Text: "and bears"}); !strings.Contains(got.Refused(), "once a minute") {
		t.Errorf("more feedback at once: %v", got)
	}
	ann.Do(relay.ID, relay.Order("announce", &messages.Publish{Body: `{"boss":"down"}`}))
	posted(`{"boss":"down"}`)
}

func TestAFailureIsToldAndLoggedWithoutTheURL(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"status 302": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/elsewhere", http.StatusFound) },
		"EOF":        func(_ http.ResponseWriter, r *http.Request) { _, _ = io.ReadAll(r.Body); panic(http.ErrAbortHandler) },
	} {
		hook := httptest.NewServer(handler)
		defer hook.Close()
		g, ann := join(t, hook.URL+"/s3cret")
		if arrives(t, g, ann, "hello") || !strings.Contains(g.Log(), want) || strings.Contains(g.Log(), "s3cret") {
			t.Errorf("%s: ann was told of no failure, or the log is %s", want, g.Log())
		}
	}
}

func TestWithoutAURLItDoesNothingAndABadOneRefusesTheLoad(t *testing.T) {
	g, ann := join(t, "")
	ann.Do(relay.ID, relay.Order("announce", &messages.Publish{Body: "{}"}))
	if got := enginetest.Ask(ann, &messages.Feedback{Text: "hello"}); !strings.Contains(got.Refused(), "no module takes") || strings.Contains(g.Log(), "level=WARN") {
		t.Errorf("feedback: %v", got)
	}
	if err := start(t, "hook").Load("."); err == nil || !strings.Contains(err.Error(), "url in hotbay.toml") {
		t.Errorf("got %v", err)
	}
}
