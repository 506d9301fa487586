//go:build !wasip1

package main

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

// start runs scripts on a map with an NPC of the behaviour "a.lua", and a zone of script 7.
func start(t *testing.T, scripts map[string]string) (g *enginetest.Game, ann *enginetest.Player, npc uint64) {
	g = enginetest.New(t, enginetest.Options{
		Modules: []string{".", "../spawns"}, AllowFaults: true,
		Settings: "[[scene]]\nname = 'f'\nmaps = ['f.tmx']",
		Files: map[string]string{"maps/f.tmx": enginetest.Map(enginetest.Field(12, 12),
			enginetest.Zone{Name: "imp", Kind: "spawn", X: 2.5, Y: 2.5, Properties: map[string]string{"behaviour": "a.lua"}},
			enginetest.Zone{Name: "well", X: 10, Y: 10, Width: 2, Height: 2, Properties: map[string]string{"script": "7", "gift": "5"}})},
	})
	load(t, g, scripts)
	return g, g.Join("ann"), g.Entities("f", "imp")[0].ID
}

func load(t *testing.T, g *enginetest.Game, scripts map[string]string) {
	t.Helper()
	if err := g.LoadData("lua", scripts); err != nil {
		t.Fatal(err)
	}
}

func TestAScriptBlocksAndANewOneTakesOverItsNotes(t *testing.T) {
	g, _, npc := start(t, map[string]string{"a.lua": `return function(npc)
		local outcome = npc:move(4.5, 2.5)
		local ok, why = npc:ask(5000, "hello")
		npc:set_note("seen", table.concat({outcome, npc:position(), npc:near()[1].kind, why, tostring(npc:wait(0).noticed), tostring(npc:wait(0.1))}, ","))
		while true do pcall(npc.sleep, npc) end
	end`})
	g.Advance(2 * time.Second)
	load(t, g, map[string]string{"a.lua": `return function(npc) print("new", 2) npc:set_state(npc:note("seen")) npc:sleep() end`})
	g.Step(5)
	if got := g.Mind("f", npc).State; got != "arrived,4.5,player,no module takes message 5000 here,true,nil" || !strings.Contains(g.Log(), "a.lua:1: new 2") {
		t.Errorf("got %q", got)
	}
}

func TestAScriptRunsHoweverItWasSavedOrIsRefusedByName(t *testing.T) {
	const idle, greet = "return function(npc) npc:set_state('up') npc:sleep() end", `return function(who) who:send(5001, "é") end`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(greet)
	g, ann, npc := start(t, map[string]string{"a.LUA": "\ufeff" + idle, "Zones/7.LUA": wide, "notes.txt": "", "a.lua.bak": ""})
	ann.Walk(10.5, 10.5)
	if got := ann.Take().Text(5001); got != "é" || g.Mind("f", npc).State != "up" {
		t.Errorf("the zone said %q, and the NPC is %+v", got, g.Mind("f", npc))
	}
	for want, files := range map[string]map[string]string{
		"zones/7.lua.txt: a script's name ends in .lua": {"zones/7.lua.txt": greet},
		"a.lua:2: the text is not UTF-8":                {"a.lua": "\nlocal name = '\xb1\xa6'\n" + idle},
		"a.lua:2: there is a curly quote":               {"a.lua": "\nlocal name = “Bo”\n" + idle},
	} {
		if err := g.LoadData("lua", files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestErrorsAndRunawaysAreReportedWithFileAndLine(t *testing.T) {
	g, _, npc := start(t, nil)
	for body, want := range map[string]string{
		"npc:send(messages.Attack, {taget = 1})":   "Attack has no field",
		"npc:send(messages.Attack, {target = -1})": "Attack.target cannot be this number",
		"npc:send(5000, {})":                       "the schema has no message 5000",
		"local t = {} for i = 1, 20000 do t[i] = 1 end npc:send(messages.Muster, {party = t})": "at most 10000 values",
		"npc.x.y = 1":       "attempt to index",
		"npc:move('left')":  "number expected",
		"npc.sleep(1)":      "with a colon",
		"npc:run({}, 'x')":  `no state "x"`,
		"while true do end": "without waiting",
		"local t = {} for i = 1, 20000 do table.insert(t, i) end":  "a list holds",
		"while true do npc:face(1, 1) end":                         "without waiting",
		"while true do print('here') end":                          "without waiting",
		"npc:sense{range = 3}":                                     `no field "range"`,
		"npc:sense{kinds = 'wolf'}":                                `no kind "wolf"`,
		"npc:sense{attributes = 'hp'}":                             "takes a table",
		"npc:interrupt_if(function() npc:yield() end) npc:sleep()": "must not wait",
		"while true do xpcall(function() while true do end end, function() while true do end end) end": "without waiting",
		"while true do pcall(function() while true do end end) end":                                    "without waiting",
		"local function f() return 1 + f() end f()":                                                    "overflow",
		"local s = ('x'):rep(1e9)":                                                                     "at most",
	} {
		load(t, g, map[string]string{"a.lua": "return function(npc)\n" + body + "\nend"})
		g.Step(4)
		if f := g.Faults(); g.Mind("f", npc).Status != "resting" || !strings.Contains(f[0], "a.lua:2:") || !strings.Contains(f[0], want) {
			t.Errorf("%s: %.300s", body, f)
		}
	}
}

func TestATableByEntityIDStaysSmall(t *testing.T) {
	box := newSandbox(nil)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := box.load("a.lua", []byte(`local threat, found = {[5000000] = 1}, 0
		threat[6000000] = 2
		table.insert(threat, 7000000, 4)
		for _, n in pairs(threat) do found = found + n end
		assert(found == 7 and threat[6000000] == 2)
		return function() end`))
	if runtime.ReadMemStats(&after); err != nil || after.TotalAlloc-before.TotalAlloc > 4<<20 {
		t.Errorf("it took %d bytes: %v", after.TotalAlloc-before.TotalAlloc, err)
	}
}

func TestAListPastItsLimitIsAnErrorAndIsNeverCutShort(t *testing.T) {
	box := newSandbox(nil)
	run := func(items int, use string) error {
		_, err := box.load("a.lua", fmt.Appendf(nil, "local t = {} for i = 1, %d do t[i] = i end\n%s\nreturn function() end", items, use))
		return err
	}
	for _, use := range []string{
		"local n = #t", "local f = function() return {1, {n = 1 + #(t)}} end f()", "for _ in ipairs(t) do end", "unpack(t, 1, 2)",
		"table.concat(t, '', 1, 2)", "table.remove(t)", "table.sort(t)", "table.getn(t)", "table.maxn(t)",
	} {
		if err := run(maxListItems, use); err != nil {
			t.Errorf("%s, of a full list: %v", use, err)
		}
		if err := run(maxListItems+1, use); err == nil || !strings.Contains(err.Error(), "a.lua:2: a list holds at most 16384") {
			t.Errorf("%s gave %v", use, err)
		}
	}
	if err := run(0, "for i = 1, 20000 do t[#t+1] = i end"); err == nil || !strings.Contains(err.Error(), "a list holds") {
		t.Errorf("appending gave %v", err)
	}
	if err := run(3, `local function two() return "ab", t end assert(#t == 3 and #two() == 2 and #{#t, #""} == 2 and not pcall(function() return #nil end))`); err != nil {
		t.Error(err)
	}
}

func TestSensesWithoutARadiusKeepTheUsualOne(t *testing.T) {
	g, _, npc := start(t, map[string]string{"a.lua": `return function(npc) npc:sense{attributes = {"hp"}} npc:set_state("sees " .. #npc:near()) npc:sleep() end`})
	if g.Step(4); g.Mind("f", npc).State != "sees 1" {
		t.Errorf("it is %+v", g.Mind("f", npc))
	}
}

func TestAScriptThatWaitsMayComputeForEver(t *testing.T) {
	g, _, npc := start(t, map[string]string{"a.lua": `return function(npc) while true do for i = 1, 100000 do end for i = 1, 10 do print(i) npc:face(i, 1) end npc:yield() end end`})
	if g.Step(30); len(g.Faults()) > 0 || g.Mind("f", npc).Status != "running" {
		t.Errorf("%v", g.Faults())
	}
}

func TestABadScriptRefusesTheLoadAndTheOldOneRunsOn(t *testing.T) {
	g, _, npc := start(t, map[string]string{"a.lua": `return function(npc) npc:sleep() end`})
	for _, bad := range [][3]string{
		{"a.lua", "\nreturn function(npc) if end", "a.lua line:2"},
		{"a.lua", "x = 1", "a.lua must end with"},
		{"a.lua", "while true do end", "without waiting"},
		{"zones/well.lua", "return function() end", "script ID"},
	} {
		if err := g.LoadData("lua", map[string]string{bad[0]: bad[1]}); err == nil || !strings.Contains(err.Error(), bad[2]) {
			t.Errorf("%s: %v", bad[1], err)
		}
	}
	if m := g.Mind("f", npc); m.Runs != 1 || m.Status != "running" {
		t.Errorf("it is %+v", m)
	}
}

func TestScriptsHaveNoWayToFilesOrTheSystem(t *testing.T) {
	g, _, npc := start(t, map[string]string{"a.lua": `return function(npc)
		npc:set_state("found" .. #{os or io or debug or package or require or module or dofile or loadfile or load or loadstring or getfenv or _G or coroutine or nil})
		npc:sleep()
	end`})
	if got := g.Mind("f", npc).State; got != "found0" {
		t.Errorf("got %q", got)
	}
}

func TestAZonesScriptRunsAsATransactionWhenSomeoneEnters(t *testing.T) {
	g, ann, _ := start(t, map[string]string{"zones/7.lua": `return function(who, zone)
		who:set("wishes", who:number("wishes") + zone.properties.gift)
		who:send(5001, who:name() .. " at the " .. zone.name)
		who:spawn("frog", 1, 1)
		assert(who:number("wishes") < 10, "the well is dry")
	end`})
	for range 2 {
		ann.Walk(10.5, 10.5)
		ann.Walk(5.5, 5.5)
	}
	if got := ann.Take().Texts(5001); len(got) != 1 || got[0] != "ann at the well" || ann.Int("wishes") != 5 || len(g.Entities("f", "frog")) != 1 {
		t.Errorf("ann got %q and has %v", got, ann.Entity().Attributes)
	}
	if !strings.Contains(g.Log(), "zones/7.lua:5: the well is dry") {
		t.Error("the log lacks the error")
	}
}

func TestAScriptSendsAndReadsTheSchemasMessagesAsTables(t *testing.T) {
	g, ann, npc := start(t, map[string]string{
		"a.lua": `return function(npc)
			npc:tell(npc:id(), messages.Dialog, {name = "Ada", offers = {{id = "q", ready = true, reward = {items = {pelt = 2}}}}})
			local d = npc:receive().fields
			npc:set_state(table.concat({d.name, d.entity, d.offers[1].id, tostring(d.offers[1].ready), d.offers[1].reward.items.pelt}, ","))
			npc:sleep()
		end`,
		"zones/7.lua": `return function(who) who:send(messages.Announced, {text = "é", goods = {gold = 5}}) end`,
	})
	ann.Walk(10.5, 10.5)
	if got := enginetest.Last[messages.Announced](ann.Take()); got == nil || got.Text != "é" || got.Goods.Gold != 5 {
		t.Errorf("the zone said %+v", got)
	}
	if got := g.Mind("f", npc).State; got != "Ada,0,q,true,2" {
		t.Errorf("the NPC read %q", got)
	}
}

func TestAScriptPicksAFloorOfAMeshByItsHeight(t *testing.T) {
	g := enginetest.New(t, enginetest.Options{
		Modules: []string{".", "../spawns"}, Settings: "[[scene]]\nname = 'f'\nmaps = ['f.obj']",
		Files: map[string]string{
			"maps/f.obj": "v -9 0 0\nv 0 0 0\nv 0 0 9\nv -9 0 9\nf 1 2 3 4\nv -9 4 0\nv 0 4 0\nv 0 4 9\nv -9 4 9\nf 5 6 7 8\n",
			"maps/f.obj.toml": "[[link]]\nfrom = [-1, 4, 1]\nto = [-1, 0, 2]\n" +
				"[[zone]]\nname = 'imp'\nkind = 'spawn'\ncenter = [-5, 4, 5]\nproperties = {behaviour = 'a.lua'}",
		},
	})
	load(t, g, map[string]string{"a.lua": `return function(npc)
		npc:move(-7, 7)
		local above = npc:height()
		npc:move(-7, 7, nil, 0)
		npc:set_state(table.concat({npc:home_height(), above, npc:height()}, ","))
		npc:sleep()
	end`})
	g.Join("ann")
	g.Advance(15 * time.Second)
	if got := g.Mind("f", g.Entities("f", "imp")[0].ID).State; got != "4,4,0" {
		t.Errorf("its heights were %q", got)
	}
}
