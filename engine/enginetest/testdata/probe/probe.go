// Package probe is a module that obeys scripts, so that one build serves every test.
//
// A script is commands parted by ";". A command is words, and {a script} is one word.
// The data file "setup" is the script of its set-up, and a message's payload that of its handler.
package probe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/hotbay-engine/hotbay/sdk"
)

// Say is the ID of all that the probe tells clients, and Inner that of what it sends to modules.
const (
	Say   = 301
	Inner = 400
)

type words []string

func (w words) f(i int) float64 { n, _ := strconv.ParseFloat(w[i], 64); return n }
func (w words) i(i int) int64   { n, _ := strconv.ParseInt(w[i], 10, 64); return n }

// p reads two words as a point. The second may end with a height, as in "3^4".
func (w words) p(i int) sdk.Point {
	y, height, _ := strings.Cut(w[i+1], "^")
	return sdk.Point{X: w.f(i), Y: words{y}.f(0), Height: words{height}.f(0)}
}

func parse(script string) (commands []words) {
	var command words
	depth, start := 0, 0
	script += ";"
	for i, c := range script {
		switch {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case depth == 0 && (c == ' ' || c == ';'):
			if word := script[start:i]; strings.HasPrefix(word, "{") {
				command = append(command, word[1:len(word)-1])
			} else if word != "" {
				command = append(command, word)
			}
			if start = i + 1; c == ';' && len(command) > 0 {
				commands, command = append(commands, append(command, "", "", "", "", "")), nil
			}
		}
	}
	return commands
}

type probe struct {
	*sdk.Module
	name string
}

// Register registers the probe under a name.
func Register(name string) {
	sdk.Register(name, "1", func(m *sdk.Module) {
		script, _ := m.File("setup")
		for _, w := range parse(string(script)) {
			probe{m, name}.setUp(w)
		}
	})
}

func (p probe) setUp(w words) {
	on := func(tx *sdk.Tx, e sdk.Entity) error { return p.run(tx, e, w[1]) }
	tell := func(tx *sdk.Tx, e sdk.Entity, what ...any) error {
		tx.SendToScene("", Say, []byte(strings.TrimSpace(fmt.Sprintln(what...))))
		return on(tx, e)
	}
	switch w[0] {
	case "handle":
		p.Handle(uint16(w.i(1)), func(tx *sdk.Tx, msg sdk.Message) error {
			handling = msg
			return p.run(tx, msg.Sender, w[3]+";"+string(msg.Payload))
		}, sdk.Priority(int32(w.i(2))))
	case "latest":
		p.HandleLatest(uint16(w.i(1)), func(tx *sdk.Tx, msg sdk.Message) error { return p.run(tx, msg.Sender, string(msg.Payload)) })
	case "onhit":
		p.OnHit(func(tx *sdk.Tx, i sdk.Impact) error {
			return tell(tx, i.Target, "hit", describe(i.Hit), "by", i.Owner.Name(), string(i.Data))
		})
	case "listen":
		p.Listen(Inner, func(tx *sdk.Tx, msg sdk.Message) error {
			handling = msg
			return p.run(tx, msg.Subject, string(msg.Payload))
		})
		if w[1] != "" {
			p.OnReturn(Inner, func(tx *sdk.Tx, msg sdk.Message) error {
				return p.run(tx, msg.Subject, strings.ReplaceAll(w[1], "WHY", "{"+msg.Reason+"}"))
			})
		}
		fallthrough
	case "timers":
		p.OnTimer("t", func(tx *sdk.Tx, t sdk.Timer) error { return p.run(tx, t.Owner, string(t.Payload)) })
	case "declare":
		p.Declare(w[1], map[string]sdk.Audience{"owner": sdk.Owner, "public": sdk.Public}[w[2]], map[string]sdk.Keeping{"lazy": sdk.Lazy, "unsaved": sdk.Unsaved}[w[3]])
	case "migrate":
		var down sdk.Migration
		if w[3] != "" {
			down = func(tx *sdk.Tx, e sdk.Entity) error { return p.run(tx, e, w[3]) }
		}
		p.Migrate(int(w.i(1)), func(tx *sdk.Tx, e sdk.Entity) error { return p.run(tx, e, w[2]) }, down)
	case "dislike": // settings that hold a word
		if strings.Contains(string(p.Settings()), w[1]) {
			p.Refuse(errors.New("the price is wrong"))
		}
	case "onstart":
		p.OnStart(func(tx *sdk.Tx) error { return on(tx, sdk.Entity{}) })
	case "ontick":
		p.OnTick(func(tx *sdk.Tx) error { return on(tx, sdk.Entity{}) })
	case "onconnect":
		p.OnConnect(func(tx *sdk.Tx, e sdk.Entity, first bool) error { return tell(tx, e, "connect", e.Name(), first) })
		p.OnSceneEnter(func(tx *sdk.Tx, e sdk.Entity) error { return tell(tx, e, "enter", tx.Scene().Name, e.Name()) })
		p.OnSceneLeave(func(tx *sdk.Tx, e sdk.Entity) error { return tell(tx, e, "leave", tx.Scene().Name, e.Name()) })
		p.OnDisconnect(func(tx *sdk.Tx, e sdk.Entity) error { return tell(tx, e, "disconnect", e.Name()) })
	case "onzone":
		p.OnZoneEnter(func(tx *sdk.Tx, ev sdk.ZoneEvent) error { return tell(tx, ev.Entity, "in", ev.Zone.Name) })
		p.OnZoneLeave(func(tx *sdk.Tx, ev sdk.ZoneEvent) error {
			tx.SendToScene("", Say, []byte("out "+ev.Zone.Name))
			return nil
		})
	case "onmove":
		p.OnMove(func(tx *sdk.Tx, move sdk.MoveRequest) error { return on(tx, move.Entity) })
	case "onarrive":
		p.OnArrive(func(tx *sdk.Tx, e sdk.Entity, o sdk.Outcome) error {
			return tell(tx, e, [...]string{"arrived", "failed", "stopped"}[o])
		})
	case "guards":
		p.Behaviour("guard", guard)
		p.Behaviour("attacker", attacker)
	case "onreply":
		p.OnReply("echo", func(tx *sdk.Tx, r sdk.Reply) error {
			return tell(tx, r.Owner, "reply", string(r.Note), string(r.Payload), r.Err)
		})
	case "service":
		p.Service("echo", func(ctx context.Context, _ sdk.PlayerID, payload []byte) ([]byte, error) {
			if string(payload) == "slow" {
				<-ctx.Done()
			}
			return payload, ctx.Err()
		})
	default:
		if !p.setUpRealm(w) {
			misbehave(w[0])
		}
	}
}

func (p probe) run(tx *sdk.Tx, e sdk.Entity, script string) error {
	say := func(what ...any) { e.Send(Say, []byte(strings.TrimSpace(fmt.Sprintln(what...)))) }
	names := func(list []sdk.Entity) (names []string) {
		for _, found := range list {
			names = append(names, found.Name())
		}
		return names
	}
	for _, w := range parse(script) {
		var err error
		switch w[0] {
		case "only": // by one module
			if w[1] == p.name {
				err = p.run(tx, e, w[2])
			}
		case "if": // an attribute has a value
			if e.ID() != 0 && e.Int(w[1]) == w.i(2) {
				err = p.run(tx, e, w[3])
			}
		case "player": // unless this is the scene
			if e.ID() != 0 {
				err = p.run(tx, e, w[1])
			}
		case "as":
			for _, other := range tx.Find(sdk.Area{}, 0, 0) {
				if other.Name() == w[1] {
					err = p.run(tx, other, w[2])
				}
			}
		case "fail":
			err = errors.New(w[1])
		case "veto":
			err = sdk.Veto(w[1])
		case "say":
			say(w[1])
		case "reply":
			handling.Reply(Say, []byte(w[1]))
		case "forward":
			handling.Forward(w[1], Inner, []byte(w[2]))
		case "announce":
			tx.Announce(e, Inner, []byte(w[1]))
		case "latest":
			e.SendLatest(Say, []byte(w[1]))
		case "latestview":
			e.SendLatestToView(Say, []byte(w[1]))
		case "name":
			say(p.name)
		case "view":
			e.SendToView(Say, []byte(w[1]))
		case "toscene":
			tx.SendToScene(w[1], Say, []byte(w[2]))
		case "toplayer":
			tx.SendToPlayer(sdk.PlayerID(w.i(1)), Say, []byte(w[2]))
		case "torealm":
			tx.SendToRealm(Say, []byte(w[1]))
		case "call":
			tx.Call(e, Inner, []byte(w[1]))
		case "recall":
			tx.Call(e, Inner, []byte("recall"))
		case "notify":
			tx.NotifyScene(w[1], Inner, []byte(w[2]))
		case "notifyplayer":
			tx.NotifyPlayer(sdk.PlayerID(w.i(1)), Inner, []byte(w[2]))
		case "post":
			tx.PostToPlayer(sdk.PlayerID(w.i(1)), Inner, []byte(w[2]))
		case "postscene":
			tx.PostToScene(w[1], Inner, []byte(w[2]))
		case "request":
			tx.Request(sdk.Request{Service: "echo", Payload: []byte(w[1]), Timeout: time.Duration(w.i(2)) * time.Millisecond, Owner: e, Note: []byte("n")})
		case "add":
			e.SetInt(w[1], e.Int(w[1])+w.i(2))
		case "addshared":
			e.OfAccount().SetInt(w[1], e.OfAccount().Int(w[1])+w.i(2))
		case "times":
			e.SetInt(w[1], e.Int(w[1])*w.i(2))
		case "get":
			say(e.Int(w[1]))
		case "delete":
			e.Delete(w[1])
		case "kinds":
			e.SetFloat("f", 1.5)
			e.SetText("s", "é")
			e.SetBytes("b", []byte{0, 1})
			fallthrough
		case "values":
			say(e.Float("f"), e.Text("s"), e.Bytes("b"), e.Has("b"), e.Has("none"))
		case "big":
			e.SetBytes(w[1], make([]byte, w.i(2)))
		case "mapset":
			if e.Map(w[1]).SetInt(w[2], w.i(3)); w.i(3) == 0 {
				e.Map(w[1]).Delete(w[2])
			}
		case "entries":
			say(entries(e.Map(w[1]).Entries()))
		case "put":
			tx.Store().SetInt(w[1], tx.Store().Int(w[1])+w.i(2))
		case "prefix":
			say(entries(tx.Store().Prefix(w[1], int(w.i(2)))))
		case "timer", "savedtimer", "scenetimer":
			t := sdk.Timer{Name: "t:" + w[1], After: time.Duration(w.i(2)) * time.Millisecond, Every: time.Duration(w.i(4)) * time.Millisecond, Payload: []byte(w[3])}
			if t.Saved = w[0] != "timer"; w[0] != "scenetimer" {
				t.Owner = e
			}
			tx.SetTimer(t)
		case "weekly":
			monday := tx.Now().Truncate(7 * 24 * time.Hour).Add(7 * 24 * time.Hour)
			tx.SetTimer(sdk.Timer{Name: "t:weekly", At: monday, Saved: true, Payload: []byte(w[1])})
		case "broken":
			if _, mended := p.File("mended"); !mended {
				err = p.run(tx, e, w[1])
			}
		case "cancel":
			tx.CancelTimer(e, "t:"+w[1])
		case "time":
			say(tx.Local().Format(time.RFC3339)[:16], tx.Local().Location())
		case "random":
			say(tx.Rand().Uint64())
		case "newid":
			say(tx.NewID())
		case "spawn":
			tx.Spawn(sdk.Spawn{Name: w[1], Type: "thing", At: w.p(2)})
		case "remove":
			e.Remove()
		case "kick":
			e.Kick(w[1])
		case "settings":
			say(string(p.Settings()))
		case "where":
			say(e.Info().Map, e.Position())
		case "goto":
			e.MoveTo(w.p(1))
		case "stop":
			e.Stop()
		case "push":
			e.Push(w.f(1), w.f(2), w.f(3))
		case "dash":
			e.Dash(w.f(1), w.f(2), w.f(3))
		case "body":
			e.SetRadius(w.f(1))
			e.SetTeam(uint16(w.i(2)))
		case "cast":
			say(describe(tx.Cast(ray(e, w))))
		case "seencast":
			say(describe(tx.Seen().Cast(ray(e, w))))
		case "seencircle":
			say(names(tx.Seen().Find(sdk.Circle("", w.p(1), w.f(3)), sdk.Player, 0)))
		case "seensight":
			say(tx.Seen().LineOfSight("", w.p(1), w.p(3)))
		case "seenwhere":
			other, _ := tx.Player(sdk.PlayerID(w.i(1)))
			say(tx.Seen().Position(other))
		case "launch":
			tx.Launch(sdk.Projectile{Ray: ray(e, w), Type: "arrow", Speed: w.f(4), Data: []byte("data")})
		case "speed":
			e.SetSpeed(w.f(1))
		case "visit":
			e.Teleport(sdk.Place{Scene: w[1]})
		case "teleport":
			e.Teleport(sdk.Place{Map: w[1], At: w.p(2)})
		case "hide", "show":
			viewer, _ := tx.Player(sdk.PlayerID(w.i(1)))
			e.HideFrom(viewer, w[0] == "hide")
		case "block", "free":
			tx.SetBlocked("", int(w.i(1)), int(w.i(2)), w[0] == "block")
		case "shut", "open":
			zone, _ := tx.ZoneNamed("", w[1])
			tx.SetZoneBlocked(zone, w[0] == "shut")
		case "centre":
			zone, _ := tx.ZoneNamed("", w[1])
			say(zone.Center(), zone.Bottom, zone.Top)
		case "guard": // spawns an NPC that follows the first player whom it senses
			tx.Spawn(sdk.Spawn{Name: w[1], Type: "guard", At: w.p(2), Behaviour: "guard", AlwaysOn: true})
		case "crowd":
			e.SetCrowd(sdk.Crowd{Radius: w.f(1), Blocks: w[2] == "blocks"})
		case "walker":
			e.SetWalker(sdk.Walker{Width: int(w.i(1)), Costs: map[string]float64{w[2]: w.f(3)}})
		case "pathto":
			say(e.PathTo(w.p(1)))
		case "npc": // spawns one at a point, and runs a script as it
			err = p.run(tx, tx.Spawn(sdk.Spawn{Type: "npc", At: w.p(1), Behaviour: w[4], AlwaysOn: true}), w[3])
		case "each": // of the NPCs runs one of the scripts, which are parted by "|"
			scripts := strings.Split(w[1], "|")
			for i, npc := range tx.Find(sdk.Area{}, sdk.NPC, 0) {
				err = errors.Join(err, p.run(tx, npc, scripts[i]))
			}
		case "path":
			say(tx.Path("", w.p(1), w.p(3)))
		case "sight":
			say(tx.LineOfSight("", w.p(1), w.p(3)))
		case "nearest":
			say(tx.Nearest("", w.p(1), int(w.i(3))))
		case "circle":
			say(names(tx.Find(sdk.Circle("", w.p(1), w.f(3)), sdk.NPC, int(w.i(4)))))
		case "rectangle":
			say(names(tx.Find(sdk.Rectangle("", w.p(1), w.f(3), w.f(4)), sdk.NPC, 0)))
		case "cone":
			say(names(tx.Find(sdk.Cone("", w.p(1), w.f(3), w.f(4), w.f(5)), sdk.NPC, 0)))
		case "inzone":
			say(names(tx.Find(tx.Zones("")[w.i(1)].Area(), sdk.NPC, 0)))
		case "instance":
			tx.EnterInstance(sdk.Instance{Template: "cave", Key: w[1], Params: []byte(w[1])}, e.Player())
		case "params":
			say(string(tx.Scene().Params))
		case "exit":
			e.LeaveInstance()
		case "logs":
			for {
				p.Logf("again")
			}
		case "sends":
			for {
				say("again")
			}
		default:
			if !p.runRealm(tx, e, w) {
				misbehave(w[0])
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// guard follows the first player whom it senses, and then tells them all the heights that it knows.
func guard(n *sdk.Mind) {
	for {
		for seen := range n.Near() {
			outcome := n.Follow(seen.ID, 1.5, time.Minute)
			n.Send(300, fmt.Appendf(nil, "toscene {} {%d %.0f %.0f %.0f}", outcome, n.Home().Height, seen.At.Height, n.Position().Height))
			n.Sleep(sdk.Forever)
		}
		n.Wait(sdk.Noticed, sdk.Forever)
	}
}

// attacker keeps close to the first player whom it senses.
func attacker(n *sdk.Mind) {
	n.Sense(sdk.Senses{Radius: 40})
	for {
		for seen := range n.Near() {
			if n.Follow(seen.ID, 1.5, time.Minute) != sdk.Arrived {
				n.Send(300, []byte("toscene {} lost"))
			}
			break
		}
		n.Sleep(time.Second)
	}
}

// handling is the latest message, for the commands that answer it.
var handling sdk.Message

// ray reads an angle, a range and a spared team.
func ray(e sdk.Entity, w words) sdk.Ray {
	return sdk.Ray{Map: e.Info().Map, From: e.Position(), Angle: w.f(1), Range: w.f(2), Owner: e, SparedTeam: uint16(w.i(3))}
}

func describe(hit sdk.Hit) string {
	what := "nothing"
	if hit.Wall {
		what = "wall"
	} else if hit.Target.ID() != 0 {
		what = hit.Target.Name()
	}
	return fmt.Sprintf("%s %.2f %.2f", what, hit.At.X, hit.At.Y)
}

func entries(list []sdk.Entry) (text string) {
	for _, entry := range list {
		text += fmt.Sprint(entry.Key, "=", entry.Int(), " ")
	}
	return text
}

var hoard [][]byte

//nolint:staticcheck // it is meant to misbehave
func deeper(n int) int { return deeper(n+1) + 1 }

//nolint:staticcheck // it is meant to
func misbehave(how string) {
	switch how {
	case "loop":
		for {
		}
	case "recurse":
		deeper(0)
	case "hog":
		for {
			block := make([]byte, 16<<20)
			for i := 0; i < len(block); i += 4096 {
				block[i] = 1
			}
			hoard = append(hoard, block)
		}
	case "pointer":
		*(*byte)(unsafe.Add(nil, 0xfff00000)) = 1
	case "quit":
		os.Exit(3)
	default:
		panic("the probe was told to " + how)
	}
}
