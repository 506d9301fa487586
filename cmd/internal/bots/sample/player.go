package sample

import (
	"math"
	"time"

	"github.com/hotbay-engine/hotbay/cmd/internal/bots"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	// beat is the usual time between a bot's decisions.
	beat = time.Second
	// queuePause keeps a bot from asking on and on while the battleground is closed.
	queuePause = 10 * time.Second
	// sparOdds is one in how many errands begin with a challenge to the waiting bot.
	sparOdds = 40
)

// A player is one bot's behaviour. It goes by what it sees, so it recovers from any refusal or death.
type player struct {
	*bots.Bot
	troupe *Troupe
	walker bots.Walker // for maps that it does not know
	entity uint64

	// The errand: a place on a map, and how many beats to stay there.
	errandMap string
	place     point
	stay      int

	queued   bool // or further on its way to a match
	queueAt  time.Time
	talkAt   time.Time
	haggling int // beats spent in this trade
	delving  int // decisions made in this dungeon
	inParty  bool
}

// Act implements bots.Behaviour.
func (p *player) Act(b *bots.Bot) time.Duration {
	me, here := b.Client.World().Self()
	mapName := b.Client.World().Place().Map
	switch {
	case !here || messages.FighterOf(me).MaxHealth() > 0 && messages.FighterOf(me).Health() <= 0:
		return beat
	case mapName == battleground:
		if wait, fighting := p.fight(me, math.Inf(1)); fighting {
			return wait
		}
		p.walk(me, p.around(arena, 3))
		return beat
	case mapName == dungeon:
		return p.delve(me)
	case mapName != town && mapName != forest:
		return p.walker.Act(b)
	}
	if !p.troupe.Gathered && !p.queued && time.Now().After(p.queueAt) && p.troupe.challenger.CompareAndSwap(nil, p) {
		p.queue()
	}
	p.delving = 0
	p.chat(mapName)
	if p.troupe.Restless {
		p.socialise(me)
	}
	if p.trade(me) {
		return beat
	}
	return p.runErrand(me, mapName)
}

func (p *player) runErrand(me client.Entity, mapName string) time.Duration {
	if p.stay <= 0 {
		p.chooseErrand(me)
	}
	away := distance(me, p.place)
	if mapName == forest {
		sight := 3.0 // on the way, only what attacks
		if p.errandMap == forest && away < 10 && p.place != cave {
			sight = 8
		}
		if wait, fighting := p.fight(me, sight); fighting {
			return wait
		}
	}
	switch {
	case mapName != p.errandMap:
		p.walk(me, warps[mapName])
	case away > 4 || p.place == cave:
		p.walk(me, p.place)
	case me.Moving:
	default:
		if p.stay--; len(messages.PlayerOf(me).Shop().Wares) > 0 {
			p.shop(me)
		} else if p.Random.IntN(4) == 0 {
			p.walk(me, p.around(p.place, 2))
		} else if mapName == town && p.Random.IntN(12) == 0 {
			p.askForTrade(me)
		}
	}
	return beat/2 + time.Duration(p.Random.Int64N(int64(beat)))
}

// chooseErrand makes every third bot a keen hunter, and keeps most of the others in town, where newcomers start.
func (p *player) chooseErrand(me client.Entity) {
	hunts := p.Random.IntN(12) == 0 || p.Index%3 == 2 && p.Random.IntN(3) > 0
	switch {
	case p.troupe.Gathered:
		p.errandMap, p.place, p.stay = town, p.around(square, squareReach), 2+p.Random.IntN(7)
		return
	case p.errandMap == forest:
		p.errandMap, p.place, p.stay = town, shop, 3
	case p.troupe.Restless && p.Random.IntN(delveOdds) == 0:
		p.errandMap, p.place, p.stay = forest, cave, 1
	case hunts && messages.FighterOf(me).Health() > 0:
		p.errandMap, p.place, p.stay = forest, pick(p, grounds), 5+p.Random.IntN(10)
	default:
		p.errandMap, p.place, p.stay = town, p.around(pick(p, sights), 1.5), 2+p.Random.IntN(7)
	}
	if !p.queued && p.Random.IntN(sparOdds) == 0 {
		p.queue()
	}
}

func (p *player) queue() {
	p.queued = true
	p.send(&messages.BattleJoin{})
}

// leaveQueue lets another bot be the challenger.
func (p *player) leaveQueue() { p.troupe.challenger.CompareAndSwap(p, nil) }

// fight goes for the nearest enemy in sight, if there is one.
func (p *player) fight(me client.Entity, sight float64) (wait time.Duration, fighting bool) {
	team := messages.FighterOf(me).Team()
	foe, found := p.Client.World().Nearest(sight, func(e client.Entity) bool {
		if e.Kind != abi.NPC && team == "" {
			return false
		}
		other := messages.FighterOf(e)
		return other.Health() > 0 && (e.Kind == abi.NPC || other.Team() != "" && other.Team() != team)
	})
	if !found {
		return 0, false
	}
	if messages.FighterOf(me).Health() < messages.FighterOf(me).MaxHealth()/3 && messages.PlayerOf(me).Bag()["potion"] > 0 && team == "" {
		p.send(&messages.UsePotion{})
	}
	at := point{foe.X, foe.Y}
	away := distance(me, at)
	if away > 1.2 { // close in even from within reach, since a corner may be in the way
		p.Move(foe.X+(me.X-foe.X)/away, foe.Y+(me.Y-foe.Y)/away)
	}
	if away > 2.3 {
		return beat / 2, true
	}
	p.send(&messages.Attack{Target: foe.ID})
	if foe.Kind == abi.Player { // as hard as a slow newcomer, whatever the bot's level
		return 90 * time.Millisecond * time.Duration(min(max(messages.FighterOf(me).Damage(), 10), 100)), true
	}
	return 700 * time.Millisecond, true
}

func (p *player) chat(mapName string) {
	if now := time.Now(); now.After(p.talkAt) {
		wait := 45 + p.Random.IntN(90)
		if p.talkAt.IsZero() {
			wait = 3 + p.Random.IntN(60)
		} else {
			p.send(&messages.Say{Text: pick(p, smallTalk[mapName])})
		}
		p.talkAt = now.Add(time.Duration(wait) * time.Second)
	}
}

// Event implements bots.Behaviour.
func (p *player) Event(_ *bots.Bot, e client.Event) {
	switch e.Kind {
	case client.Joined:
		p.entity = e.Entity
	case client.Message:
		p.read(e)
	case client.Status:
		status := e.Status.Status
		if p.queued = status != "idle"; status != "requested" && status != "matching" {
			p.leaveQueue()
			p.queueAt = time.Now().Add(queuePause)
		}
	case client.Travelling, client.Closed: // a new session starts with no ticket
		p.queued, p.queueAt = false, time.Now().Add(queuePause)
		p.leaveQueue()
	case client.Refused:
		if e.ID == (&messages.BattleJoin{}).MessageID() {
			p.queued, p.queueAt = false, time.Now().Add(queuePause)
			p.leaveQueue()
		}
		if e.Refusal == protocol.RefusedNoPath { // as on a map that has been edited
			p.stay = 0
		}
	default:
	}
}

func (p *player) read(e client.Event) {
	t := p.troupe
	if asked, is := client.As[messages.TradeAsked](e); is {
		p.send(&messages.TradeAsk{Entity: asked.GetBy().Entity})
	}
	if line, is := client.As[messages.Heard](e); is && line.Player == p.Client.Player() {
		t.count(&t.tally.Lines)
	}
	if hit, is := client.As[messages.Struck](e); is && hit.Health == 0 && hit.Attacker == p.entity {
		t.count(&t.tally.Kills)
	}
	switch e.ID {
	case (&messages.MailCollected{}).MessageID():
		t.count(&t.tally.Letters)
	case (&messages.DungeonCleared{}).MessageID():
		t.count(&t.tally.Dungeons)
	case (&messages.Sold{}).MessageID():
		t.count(&t.tally.Sales)
	case (&messages.TradeDone{}).MessageID():
		t.count(&t.tally.Trades)
	case (&messages.BattleOver{}).MessageID():
		t.count(&t.tally.Battles)
	}
}

// send ignores an error: a client that has ended is counted by its Closed event.
func (p *player) send(v client.FromClients) { _, _ = client.Send(p.Client, v) }

// walk lets a walk that is under way end first.
func (p *player) walk(me client.Entity, to point) {
	if !me.Moving {
		p.Move(to.x, to.y)
	}
}

func (p *player) around(at point, spread float64) point {
	return point{at.x + (2*p.Random.Float64()-1)*spread, at.y + (2*p.Random.Float64()-1)*spread}
}

func distance(e client.Entity, to point) float64 { return math.Hypot(to.x-e.X, to.y-e.Y) }

func pick[T any](p *player, from []T) T { return from[p.Random.IntN(len(from))] }
