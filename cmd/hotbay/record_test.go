package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/client"
)

func TestAnOperatorRecordsScenesAndTriesAPatchOnThem(t *testing.T) {
	s, dir := startShift(t), t.TempDir()
	journal, ann := filepath.Join(dir, "hall.journal"), s.join("ann")
	s.refused("record start attic", `no scene "attic" is open`)
	s.refused("record stop hall", "is not being recorded")
	s.refused("record start hall --limit-mib 1", "do not fit the size limit")
	s.refused("record start hall --for -1s", "is not a time such as")
	s.do("record list --json", "[]")

	s.do("record start hall --for 1ms", "recording hall")
	s.until("record list", holding("its time was up"))
	s.do("message send 5008 --as ann", "handled")
	name := strings.Fields(s.do("record start hall", "recording hall to hall-"))[3]
	s.refused("record start hall", "is being recorded already")
	s.refused("record delete "+name, "end that first")
	s.do("message send 5000 there --as ann", "handled")
	s.refused("message send 5003 ouch --as ann", "greeter failed")
	_, err := ann.Send(5005, nil)
	s.check(err)
	s.until("scene list", holding("cellar#"))
	s.do("record stop hall -o "+journal, "it was stopped; copied to")
	s.do("replay "+journal, "every tick is identical")

	// An instance's journal ends with it.
	var scenes []struct{ Name string }
	s.check(json.Unmarshal([]byte(s.do("scene list --json", "")), &scenes))
	cellar := strings.Fields(s.do("record start "+scenes[0].Name, "to cellar-"))[3]
	s.until("player show ann", holding("cellar#"))
	_, err = ann.Send(5006, nil)
	s.check(err)
	s.next(ann, client.Joined)
	s.until("record list", holding("the scene closed"))
	s.do("record get "+cellar+" -o "+journal+"2", "wrote")
	s.do("replay --json "+journal+"2", `"end":"the scene closed","cut":false,"identical":true`)
	s.do("record delete "+cellar, "removed")
	s.refused("record get "+cellar, "there is no journal")
	s.refused("record get ../admin.token -o "+journal, "there is no journal")
	s.refused("replay "+dir, "is a directory")

	patch := filepath.Join(filepath.Dir(s.server.DataDir()), "modules", "greeter.wasm")
	s.check(errors.Join(os.Mkdir(filepath.Join(dir, "files"), 0o755), os.WriteFile(filepath.Join(dir, "files", "greeting.txt"), []byte("hi\x1b"), 0o644)))
	s.do("replay "+journal+" --module "+patch, "recorded fault at tick")
	var out transcript
	err = s.run(t.Context(), &out, "replay "+journal+" --module "+patch+" --data-files "+filepath.Join(dir, "files"))
	if err == nil || !strings.Contains(out.String(), "(player ann), $output: recorded message 5001") || !strings.Contains(out.String(), `"hi\x1b there"`) {
		t.Errorf("%v\n%s", err, &out)
	}
}
