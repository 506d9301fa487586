package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine"
	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A shift is an operator at a running realm, which has the greeter module.
type shift struct {
	author
	server *engine.Server
}

func startShift(t *testing.T) shift {
	s, dir := shift{author: author{t}}, t.TempDir()
	built, err := enginetest.Build("../../engine/internal/console/testdata/greeter", false)
	s.check(err)
	code, err := os.ReadFile(built)
	s.check(err)
	for path, content := range map[string]string{
		"hotbay.toml":          "[[scene]]\nname = 'hall'\nmaps = ['hall.tmx']\n[[template]]\nname = 'cellar'\nmaps = ['hall.tmx']\n",
		"maps/hall.tmx":        enginetest.Map(".#.... ...... ...... ......", enginetest.Zone{Kind: "start", X: 4, Y: 1, Width: 1, Height: 1}),
		"modules/greeter.wasm": string(code),
	} {
		path = filepath.Join(dir, path)
		s.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
	}
	const anyPort = "127.0.0.1:0"
	o := engine.Options{KCP: anyPort, HTTP: anyPort, Admin: anyPort, Guests: true, Log: t.Output()}
	if cache, err := os.UserCacheDir(); err == nil {
		o.Cache = filepath.Join(cache, "hotbay", "test")
	}
	s.server, err = engine.Start(t.Context(), dir, o)
	s.check(err)
	t.Cleanup(func() { s.check(s.server.Close(context.Background())) })
	t.Setenv("HOTBAY_ADMIN", s.server.AdminURL())
	t.Setenv("HOTBAY_TOKEN", s.server.AdminToken())
	return s
}

func (s shift) dial(name string) (*client.Client, error) {
	return client.Dial(s.Context(), client.Options{URL: s.server.URL(), Login: protocol.LoginRequest{Guest: name}})
}

func (s shift) join(name string) *client.Client {
	s.Helper()
	c, err := s.dial(name)
	s.check(err)
	s.Cleanup(func() { _ = c.Close(s.Context()) })
	s.next(c, client.Joined)
	return c
}

func (s shift) next(c *client.Client, kind client.EventKind) client.Event {
	s.Helper()
	for giveUp := time.After(2 * time.Minute); ; {
		select {
		case e, open := <-c.Events():
			if e.Kind == kind {
				return e
			} else if !open {
				s.Fatalf("the session ended before %s: %v", kind, c.Err())
			}
		case <-giveUp:
			s.Fatalf("no %s came", kind)
		}
	}
}

func (s shift) closed(c *client.Client, code protocol.CloseCode, reason string) {
	s.Helper()
	if e := s.next(c, client.Closed); e.Code != code || !strings.Contains(e.Reason, reason) {
		s.Errorf("the session ended with %v %q, want %v %q", e.Code, e.Reason, code, reason)
	}
}

func (s shift) shutOut(name string) {
	s.Helper()
	_, err := s.dial(name)
	if refusal, _ := errors.AsType[*protocol.LoginError](err); refusal == nil || refusal.Code != protocol.LoginBanned {
		s.Errorf("%s's login gives %v, and not the ban", name, err)
	}
}

// until repeats a command until done accepts its output.
func (s shift) until(line string, done func(output string) bool) {
	s.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(s.do(line, "")); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("waited in vain on hotbay %s:\n%s", line, s.do(line, ""))
		}
	}
}

func holding(want string) func(string) bool {
	return func(output string) bool { return strings.Contains(output, want) }
}

func TestAPlayerIsShownAndSetOnlineAndOfflineWhateverTheirValues(t *testing.T) {
	s := startShift(t)
	ann := s.join("Ann/1")
	s.do("player list", "1 listed, 1 online")
	s.do("player set ann/1 gold 5", "gold is 5, and was nothing")
	s.do("player set ann/1 bag/potion 2", "bag/potion is 2")
	s.refused("player set ann/1 gold 1oo", "not a 64-bit integer")
	s.refused("player set ann/1 $place 1", "no attribute name")
	s.refused("player set ann/1 gold", "a value or --delete")
	s.refused("player show bob", `player "bob": not found`)
	s.do("message send 5004 --as ann/1", "handled")
	s.do("message send 5010 parcel --as ann/1", "handled")
	show := func(state string) {
		s.until("player show ann/1", holding(fmt.Sprintf("POSTS WAITING: 1\n6000 from p:%d  parcel", ann.Player())))
		for _, want := range []string{state, `"gold":5`, `"nan":{"float":"NaN"}`, `"huge":{"int":"9223372036854775807"}`, `"\"broken\\xff\"":{"base64":"/g=="}`, `"map":"hall"`} {
			s.do(fmt.Sprintf("player show %d --json", ann.Player()), want)
		}
		s.do("player show ann/1", `"\x1b[2J<img`)
	}
	show(`"online":true`)

	s.do("player kick ann/1 --reason rest", "kicked: Ann/1")
	s.closed(ann, protocol.CloseKicked, "rest")
	s.until("player find AN", holding("offline"))
	s.refused("player kick ann/1", "not online")
	show(`"online":false`)
	s.do("player set ann/1 bag/potion --delete", "is nothing, and was 2")
	s.do("player set ann/1 greetings 41", "greetings is 41")
	s.join("Ann/1")
	s.do("message send 5000 --as ann/1", "handled")
	if shown := s.do("player show ann/1 --json", `"greetings":42`); strings.Contains(shown, "potion") {
		t.Errorf("the deleted key is back: %s", shown)
	}
	s.do("audit", `"bag/potion" from 2 to nothing`)
	s.do("audit", "FAILED (value:")
}

func TestABanEndsTheSessionsThatItCoversAndShutsThemOutUntilItIsLifted(t *testing.T) {
	s := startShift(t)
	ann, bob := s.join("ann"), s.join("bob")
	s.refused("player ban ann --for soon", "not a time")
	s.refused("player ban ann --address 127.0.0.1", "give one of")
	s.refused("player ban --address nowhere", "not an address")
	s.refused("player unban ann", "not found")

	s.do("player ban ann --for 7d --reason spam", "sessions ended: 1")
	s.closed(ann, protocol.CloseBanned, "spam")
	s.shutOut("ann")
	s.do("player show ann", "this account is banned until")
	var bans []banInfo
	s.check(json.Unmarshal([]byte(s.do("player bans --json", `"players":["ann"]`)), &bans))
	if term := bans[0].Until.Sub(bans[0].Created); term.Round(time.Hour) != 7*24*time.Hour {
		t.Errorf("the ban lasts %v", term)
	}
	s.do("message send 5000 --as bob", "handled")
	s.do("player unban ann", "unbanned: account")
	ann = s.join("ann")

	s.do("player ban --address 127.0.0.0/8", "for ever; sessions ended: 2")
	s.closed(ann, protocol.CloseBanned, "address")
	s.closed(bob, protocol.CloseBanned, "address")
	s.shutOut("eve")
	s.do("player unban --address 127.0.0.0/8", "unbanned")
	s.join("bob")
	s.do("audit", "(ann) for 7d: spam")
}

func TestMessagesAreSentByHandAndTracedIntoAnInstanceWhoseCountsOutliveIt(t *testing.T) {
	s := startShift(t)
	ann := s.join("ann")
	s.join("bob")
	ofAnn, ofID := s.start("trace --player ann --json"), s.start("trace --id 5002")
	s.until("message send 6000 ping --all", func(string) bool { return strings.Contains(ofAnn.String(), `"kind":"sent","id":6000`) })
	if e := s.next(ann, client.Message); e.ID != 6000 || string(e.Payload) != "ping" {
		t.Errorf("the client got %+v", e)
	}
	s.until("status", func(string) bool {
		s.refused("message send 5002 today --as bob", "refused: not today")
		return strings.Contains(ofID.String(), "refused: not today")
	})
	s.do("message send 6001 --to ann", "clients: 1")
	s.refused("message send 6001 --as ann", "no module takes message 6001")
	s.refused("message send 9 --as ann", "the engine's own")
	s.refused("message send 5007 --as ann", "only modules")
	s.do("message send 5007 onward --scene hall", "handled")
	s.do("scene inspect hall", `motto      "onward"`)

	s.do("message send 5005 --as ann", "handled")
	cellar := s.next(ann, client.Joined).Scene
	s.do("message send 5009 below --as ann", "handled")
	s.await(ofAnn, `"kind":"call","id":5007`)
	s.do("message send 5000 you --as ann", "handled")
	s.await(ofAnn, `"text":"hello you"`)
	if traced := ofAnn.String(); !strings.Contains(traced, cellar) || strings.Contains(traced, "bob") {
		t.Errorf("ann's trace should reach %s, and leave bob out:\n%s", cellar, traced)
	}
	s.do("scene inspect "+cellar, "below")
	s.do("module list --json", `"copies":2`)
	s.do("message send 5006 --as ann", "handled")
	s.until("scene list", func(list string) bool { return !strings.Contains(list, cellar) })
	s.do("message send 5000 me --as bob", "handled")
	s.do("message list --json", `"module":"greeter","id":5000,"priority":0,"from_clients":true,"from_modules":false,"on_mirror":false}],"count":2,"bytes":5`)

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.server.AdminURL()+"/metrics", nil)
	s.check(err)
	request.Header.Set("Authorization", "Bearer "+s.server.AdminToken())
	answer, err := http.DefaultClient.Do(request)
	s.check(err)
	defer answer.Body.Close()
	metrics, err := io.ReadAll(answer.Body)
	s.check(err)
	for _, want := range []string{"hotbay_players 2\n", `hotbay_messages_total{id="5000"} 2`, `hotbay_scene_players{scene="hall"} 2`, "hotbay_gateway_logins_total 2\n", "hotbay_store_up 1\n", "go_goroutines"} {
		if !strings.Contains(string(metrics), want) {
			t.Errorf("the metrics lack %q", want)
		}
	}
}

func TestASceneShowsItsMapEntitiesDoorsAndAIState(t *testing.T) {
	s := startShift(t)
	s.join("ann")
	s.do("message send 5008 --as ann", "handled")
	s.do("scene map hall hall --json", `"width":6,"height":4,"blocked":"AgAA"`)
	s.do("scene map hall hall", "start")
	s.do("scene entities hall --json", `"doors":[{"x":0,"y":0,"blocked":true}]`)
	s.do("scene entities hall -n 1", "and more")
	s.do("scene entities hall", "2.5, 2.5 on hall")
	s.until("scene inspect hall 2", holding(`"watching"`))
	s.do("scene inspect hall 2 --json", `"mood":{"base64":"/w=="}`)
	s.do("scene ai", "greeter (wasm)")
	s.do("scene timing hall", "ticks")
	s.refused("scene inspect hall 99", "no entity 99")
	s.refused("scene entities attic", `no scene "attic"`)
	s.refused("scene entities hall --map attic", `no map "attic"`)
	s.refused("scene entities hall -n 99999", "too many")
}
