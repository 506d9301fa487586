package main

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

func TestAnOperatorUsesMessagesAndAttributesByName(t *testing.T) {
	s := startShift(t)
	keeper, err := enginetest.Build("../internal/generate/testdata/zoo/modules/keeper", false)
	s.check(err)
	s.do("module unload greeter", "unloaded")
	s.do("module load "+keeper, "loaded: keeper")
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
