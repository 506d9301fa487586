package enginetest

import (
	"encoding/binary"
	"os/exec"
	"strings"
	"sync/atomic"

	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Notify sends a message to a scene's Listen handlers, as another scene's module would, steps until its
// consequences have settled, and returns its refusal. The payload is as for Player.Send.
func (g *Game) Notify(sceneName string, id uint16, payload any) error {
	g.t.Helper()
	_, err := g.tell(sceneName, scene.Message{ID: id, Payload: g.encode(payload)})
	g.Step(settleTicks)
	return err
}

func (g *Game) tell(sceneName string, m scene.Message) (answer []byte, err error) {
	g.t.Helper()
	var done atomic.Bool
	m.Done = func(got []byte, refusal error) {
		answer, err = append(answer, got...), refusal
		done.Store(true)
	}
	g.scene(sceneName).Tell(m)
	g.Until("the message has run", done.Load)
	return answer, err
}

// An NPC describes one for Spawn, by the fields of sdk.Spawn.
type NPC struct {
	Type, Name, Map  string
	X, Y, Speed      float64
	Behaviour, Group string
	AlwaysOn         bool
}

const spawnerName, spawnerPackage = "enginetest", "github.com/hotbay-engine/hotbay/engine/internal/spawner"

// Spawn adds an NPC to a scene, and returns its entity's ID. The first call loads a
// small module called enginetest to do that, which a scene that lists its modules must list too.
func (g *Game) Spawn(sceneName string, n NPC) uint64 {
	g.t.Helper()
	if _, loaded := g.catalog.Current().Find(spawnerName); !loaded {
		dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", spawnerPackage).Output()
		g.must(err)
		g.must(g.Load(strings.TrimSpace(string(dir))))
	}
	var w abi.Writer
	w.Text(n.Type).Text(n.Name).Text(n.Map).F64(n.X).F64(n.Y).F64(n.Speed).Text(n.Behaviour).Text(n.Group).Bool(n.AlwaysOn)
	order := new(abi.Writer).Text("spawn").Bytes(w.Done()).Text("").Done()
	id, err := g.tell(sceneName, scene.Message{ID: abi.EventCommand, Module: spawnerName, Payload: order})
	g.must(err)
	return binary.LittleEndian.Uint64(id)
}

// Stub answers a service's requests from now on, in place of any module that offers it. Its error is the request's failure.
func (g *Game) Stub(service string, answer func(player uint64, payload []byte) ([]byte, error)) {
	g.stubs.Store(service, realm.Stub(answer))
}

func (g *Game) stub(service string) realm.Stub {
	found, _ := g.stubs.Load(service)
	stub, _ := found.(realm.Stub)
	return stub
}
