package view

import (
	"sync/atomic"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// number is the slot by which clients know an entity.
func number(slot entity.Slot) uint32 { return uint32(slot - entity.First) }

// A card caches an entity's enter record and, from cut on, its public attributes.
type card struct {
	current atomic.Bool
	records []byte
	cut     int
}

// encodeNews encodes, once, what all who see an entity are told of it in this tick.
func (v *Views) encodeNews(slot entity.Slot, attributes bool) {
	if !v.Entities.Present(slot) || v.targets[slot].changed {
		return
	}
	t, start := &v.targets[slot], len(v.records)
	t.changed, t.attributes = true, attributes
	v.note(slot)
	v.Space.Stir(slot)
	if t.watchers > 0 || t.player {
		v.records = v.appendMotion(v.records, slot, v.Space.News(slot))
	}
	if attributes {
		news, c, before := v.Attributes.News(slot), v.cards.At(slot), len(v.records)
		v.records = appendRetracted(v.records, slot, news, abi.Public)
		v.records = appendPublic(v.records, slot, news)
		if len(v.records) > before {
			c.current.Store(false)
		}
	}
	t.news = span{uint32(start), uint32(len(v.records))}
}

// appendMotion appends an entity's gait and its course, as far as news asks for them.
func (v *Views) appendMotion(out []byte, slot entity.Slot, news space.News) []byte {
	b, n := v.Space.Body(slot), number(slot)
	if news&space.NewGait != 0 {
		out = protocol.AppendGait(out, n, b.Pace(), b.Mode, b.KeepsFacing, b.Facing)
	}
	if news&space.NewRadius != 0 {
		out = protocol.AppendBody(out, n, b.Radius())
	}
	switch {
	case news&space.NewCourse == 0:
		return out
	case v.Space.MapOf(slot).OnMesh():
		return appendMeshCourse(out, n, b)
	case b.AtRest():
		return protocol.AppendStand(out, n, b.Pos.X, b.Pos.Y, b.Facing)
	case b.Gait == space.Steering:
		return protocol.AppendSteer(out, n, b.Pos.X, b.Pos.Y, b.Heading)
	}
	return protocol.AppendPath(out, n, b.Pos.X, b.Pos.Y, b.Path)
}

func appendMeshCourse(out []byte, n uint32, b *space.Body) []byte {
	switch at := b.Place().Wire(); b.Gait {
	case space.Standing, space.Waiting:
		return protocol.AppendMeshStand(out, n, at, b.Facing)
	case space.Steering:
		return protocol.AppendMeshSteer(out, n, at, b.Heading, b.Slope)
	default:
		return protocol.AppendMeshPath(out, n, at, b.Path, b.Legs)
	}
}

// allMotion is the news that tell all of an entity's motion and body.
func (v *Views) allMotion(slot entity.Slot) space.News {
	news := space.NewGait | space.NewCourse
	if v.Space.Body(slot).Girth > 0 {
		news |= space.NewRadius
	}
	return news
}

// appendOwn appends what a player's prediction needs beside the course.
func (v *Views) appendOwn(out []byte, player entity.Slot) []byte {
	b := v.Space.Body(player)
	own := protocol.Own{
		At: protocol.Point(b.Pos), Wanted: b.Wanted, Speed: b.Speed, Taken: v.viewers.At(player).taken,
		Pushed: b.Gait == space.Pushed, Dashes: b.Dashes, Steers: b.Steers, Placed: v.Space.News(player)&space.NewPlace != 0,
		OnMesh: v.Space.MapOf(player).OnMesh(), Height: b.Height,
	}
	if own.Pushed {
		own.End = protocol.Point(b.Path[len(b.Path)-1])
	}
	if b.Goal.Frame != 0 { // it waits for its path
		own.Taken = min(own.Taken, b.Goal.Frame-1)
	}
	return protocol.AppendOwn(out, number(player), own)
}

// appendIntro appends the records that show an entity to someone who has not seen it.
func (v *Views) appendIntro(out []byte, slot entity.Slot) []byte {
	c := v.card(slot)
	out = append(out, c.records[:c.cut]...)
	out = v.appendMotion(out, slot, v.allMotion(slot))
	return append(out, c.records[c.cut:]...)
}

// card takes the lock only to write one. A scene that waits for a lock loses its core to the senders, for up to 10 ms.
func (v *Views) card(slot entity.Slot) *card {
	c := v.cards.At(slot)
	if c.current.Load() {
		return c
	}
	v.cardLock.Lock()
	defer v.cardLock.Unlock()
	if !c.current.Load() {
		info := v.Entities.Info(slot)
		c.records = protocol.AppendEnter(c.records[:0], number(slot), protocol.Enter{
			Entity: v.Entities.ID(slot), Kind: info.Kind, Name: info.Name, Type: info.Type, Player: info.Player, Realm: info.Realm,
		})
		c.cut = len(c.records)
		c.records = v.appendShown(c.records, slot, abi.Public)
		c.current.Store(true)
	}
	return c
}

// appendReset starts a player's view from nothing.
func (v *Views) appendReset(out []byte, player entity.Slot) []byte {
	reset, on := protocol.Reset{Scene: v.Scene, TickRate: v.TickRate, TimeMS: v.nowMS}, v.Space.MapOf(player)
	if on != nil {
		reset.Map, reset.Width, reset.Height, reset.Mesh = on.Name, on.Size.X, on.Size.Y, on.OnMesh()
		reset.MapVersion = on.ShortVersion()
	}
	out = protocol.AppendReset(out, number(player), reset)
	out = v.appendIntro(out, player)
	out = v.appendShown(out, player, abi.Owner)
	if v.Space.News(player)&space.NewFrame != 0 {
		out = protocol.AppendRequest(out, number(player), v.Space.Body(player).Frame)
		out = v.appendMotion(out, player, space.NewCourse)
	}
	if on != nil {
		out = v.appendOwn(out, player)
		for _, c := range on.Doors() {
			out = protocol.AppendCell(out, c.X, c.Y, on.Live.Blocked(c))
		}
	}
	return out
}

// appendOwnNews appends what has changed of a player's map and of the player.
func (v *Views) appendOwnNews(out []byte, player entity.Slot, on *space.Map) []byte {
	if on != nil {
		out = append(out, on.DoorNews...)
	}
	t := &v.targets[player]
	if !t.changed {
		return out
	}
	news := v.Space.News(player)
	if news&space.NewFrame != 0 {
		out = protocol.AppendRequest(out, number(player), v.Space.Body(player).Frame)
	}
	out = v.appendMotion(out, player, news)
	if news&space.NewCourse != 0 && on != nil {
		out = v.appendOwn(out, player)
	}
	if t.attributes {
		out = appendRetracted(out, player, v.Attributes.News(player), abi.Owner)
		out = appendRetracted(out, player, v.Attributes.News(player), abi.Public)
		out = v.appendOwnAttributes(out, player)
	}
	return out
}

func appendEntry(out []byte, slot entity.Slot, e *attr.Entry) []byte {
	name, key := e.Names()
	return protocol.AppendAttr(out, number(slot), name, key, e.Shown)
}

func appendRetracted(out []byte, slot entity.Slot, news *attr.News, audience abi.Audience) []byte {
	for i := range news.Retracted {
		if e := &news.Retracted[i]; e.Audience == audience {
			out = appendEntry(out, slot, e)
		}
	}
	return out
}

func appendPublic(out []byte, slot entity.Slot, news *attr.News) []byte {
	for _, e := range news.Shown {
		if e.Audience == abi.Public {
			out = appendEntry(out, slot, e)
		}
	}
	return out
}

// appendShown appends all of an entity's attributes of one audience.
func (v *Views) appendShown(out []byte, slot entity.Slot, audience abi.Audience) []byte {
	for e := range v.Attributes.Each(slot, "") {
		if e.Audience == audience && e.Shown.Kind != abi.None {
			out = appendEntry(out, slot, e)
		}
	}
	return out
}
