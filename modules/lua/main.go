//go:build !wasip1

// Lua runs designers' scripts. data/NAME.lua is the behaviour "NAME.lua", and
// data/zones/ID.lua runs when someone enters a zone with that script ID. Each
// returns a function. docs/lua.md lists what scripts can call.
package main

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("lua", "1.0.0", func(m *sdk.Module) {
		box, zones := newSandbox(m), map[int]*lua.LFunction{}
		for _, file := range m.Files() {
			name, isScript := strings.CutSuffix(file, ".lua")
			if !isScript {
				continue
			}
			source, _ := m.File(file)
			script, err := box.load(file, source)
			switch id, _ := strconv.Atoi(path.Base(name)); {
			case err != nil:
				m.Refuse(err)
			case path.Dir(file) != "zones":
				m.Behaviour(file, func(npc *sdk.Mind) { box.behave(script, npc) })
			case id == 0 || zones[id] != nil:
				m.Refuse(fmt.Errorf("%s: name a zone's script by its own script ID, as in zones/7.lua", file))
			default:
				zones[id] = script
			}
		}
		// Without a subscription, no scene needs a process of its own.
		if len(zones) > 0 {
			m.OnZoneEnter(func(tx *sdk.Tx, ev sdk.ZoneEvent) error {
				if script := zones[ev.Zone.Script]; script != nil {
					return box.enter(script, tx, ev)
				}
				return nil
			}, sdk.OnMirror())
		}
	})
}

func main() { sdk.Main() }
