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
			name, isScript := scriptName(m, file)
			if !isScript {
				continue
			}
			source, _ := m.File(file)
			script, err := box.load(file, source)
			id, notID := strconv.Atoi(path.Base(name))
			switch {
			case err != nil:
				m.Refuse(err)
			case !strings.EqualFold(path.Dir(file), "zones"):
				if notID == nil {
					m.Warnf("%s is a behaviour; move it to zones/%d.lua if it is a zone's script", file, id)
				}
				m.Behaviour(name+".lua", func(npc *sdk.Mind) { box.behave(script, npc) })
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

// scriptName returns a script's path without its ending. A file that was saved as a script and has
// got a further ending, as Notepad and TextEdit add one, refuses the load.
func scriptName(m *sdk.Module, file string) (name string, isScript bool) {
	ending := strings.ToLower(path.Ext(file))
	name = file[:len(file)-len(path.Ext(file))]
	if (ending == ".txt" || ending == ".rtf") && strings.EqualFold(path.Ext(name), ".lua") {
		m.Refuse(fmt.Errorf("%s: a script's name ends in .lua; save it as plain text, named %s", file, name))
	}
	return name, ending == ".lua"
}

func main() { sdk.Main() }
