package main

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/testdata/zoo/messages"
	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

// startZoo runs the keeper module, and also returns its file.
func startZoo(t *testing.T) (shift, string) {
	s := startShift(t)
	keeper, err := enginetest.Build("../internal/generate/testdata/zoo/modules/keeper", false)
	s.check(err)
	s.do("module unload greeter", "unloaded")
	s.do("module load "+keeper, "loaded: keeper")
	return s, keeper
}

func TestTheGoClientPlaysWithGeneratedCode(t *testing.T) {
	s, _ := startZoo(t)
	ann := s.join("ann")
	sent := &messages.Zoo{OneInt64: 9, Cage: &messages.ZooCage{Label: "owls"}}
	_, err := client.Send(ann, sent)
	s.check(err)
	if got, ok := client.As[messages.Zoo](s.next(ann, client.Message)); !ok || got.OneInt64 != 9 {
		t.Errorf("the reply is %+v", got)
	}
	go func() {
		for range ann.Events() {
		}
	}()
	if got, err := client.Ask(t.Context(), ann, sent); err != nil || got.GetCage().Label != "owls" {
		t.Errorf("the answer is %+v, %v", got, err)
	}
	if err := client.Do(t.Context(), ann, &messages.Feed{Food: "fish", Portions: 10}); !errors.Is(err, messages.RefusalTooPoor) {
		t.Errorf("the refusal is %v", err)
	}
	if self, _ := ann.World().Self(); messages.KeeperOf(self).Home().Label != "owls" {
		t.Errorf("ann is told %+v", self)
	}
}

func TestAnOperatorUsesMessagesAndAttributesByName(t *testing.T) {
	s, keeper := startZoo(t)
	s.join("ann")
	s.do("message list", "5002 zoo.Feed")

	s.do("player set ann coins 9", "coins is 9")
	s.do(`player set ann cages/7 {"label":"owls"}`, `cages/7 is {"label":"owls"}`)
	s.do("player set ann hat COLOUR_INFRARED", `hat is "COLOUR_INFRARED"`)
	s.refused("player set ann coins many", "coins is of type int64")
	s.do("player show ann --json", `"cages/7":{"json":{"label":"owls"}}`)

	trace := s.start("trace --id Pay")
	// Nothing says when the trace has begun.
	for deadline := time.Now().Add(time.Minute); !strings.Contains(trace.String(), `{"coins":"1"}`); {
		if time.Now().After(deadline) {
			t.Fatal("the call was not traced")
		}
		s.do("player set ann coins 1", "")
		s.do(`message send Feed {"food":"fish","portions":1} --as ann`, "handled")
	}
	s.refused(`message send Feed {"fod":"fish"} --as ann`, `unknown field "fod"`)
	s.refused("message send Fed --as ann", "no name in the schema")

	var out bytes.Buffer
	root := rootCommand()
	root.SetArgs([]string{"client", "--name", "bob", "--json", "--server", s.server.URL()})
	root.SetIn(strings.NewReader("send Feed\nsend Zoo {\"cage\": {\"label\": \"bats\"}}\n"))
	root.SetOut(&out)
	s.check(root.ExecuteContext(t.Context()))
	for _, want := range []string{`"message":"zoo.Feed","reason":"not hungry"`, `"game_code":1`} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the client has not printed %s:\n%s", want, &out)
		}
	}

	// The name of a field is also in the module's descriptors, which makes this a build with another field in its place.
	code, err := os.ReadFile(keeper)
	s.check(err)
	other := t.TempDir() + "/keeper.wasm"
	s.check(os.WriteFile(other, bytes.ReplaceAll(code, []byte("portions"), []byte("calories")), 0o644))
	s.refused("module load "+other, "zoo.Feed.calories reuses the number 2 of portions")
	s.do("module load --force "+other, "replaced: keeper")
	s.do("audit", "by force")
	s.do("message list --json", `"example":{"food":"","calories":0}`)
}
