package scene

import (
	"reflect"
	"slices"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// orderTypes gives each order its number in a journal. A new one goes at the end.
var orderTypes = []reflect.Type{
	reflect.TypeFor[*admitOrder](), reflect.TypeFor[*switchOrder](), reflect.TypeFor[*replaceOrder](), reflect.TypeFor[*postOrder](),
	reflect.TypeFor[*stopOrder](), reflect.TypeFor[*messageOrder](), reflect.TypeFor[*turnsOrder](), reflect.TypeFor[*driveOrder](),
	reflect.TypeFor[*tendOrder](), reflect.TypeFor[*traceOrder](), reflect.TypeFor[*pauseOrder](), reflect.TypeFor[*refreshOrder](),
	reflect.TypeFor[*evictOrder](), reflect.TypeFor[*refuseOrder](), reflect.TypeFor[*summonOrder](), reflect.TypeFor[*statusOrder](),
	reflect.TypeFor[*attributeOrder](), reflect.TypeFor[*strikeOrder](), reflect.TypeFor[*canLendOrder](), reflect.TypeFor[*lendOrder](),
}

func (c *codec) inputs(list *[]input) { codeList(c, list, c.input) }

func (c *codec) input(in *input) {
	switch c.all(&in.kind); in.kind {
	case inFrame:
		c.all(&in.frame, &in.number, &in.payload)
	case inNotice, inForward, inReply:
		c.all(&in.number)
		c.notice(&in.notice)
	default:
		n := c.number(uint64(slices.Index(orderTypes, reflect.TypeOf(in.order))))
		if !c.expect(in.kind == inControl && n < uint64(len(orderTypes))) {
			return
		}
		if c.reading() {
			in.order = reflect.New(orderTypes[n].Elem()).Interface().(order)
		}
		in.order.code(c)
	}
}

func (c *codec) notice(p **Notice) {
	codeOptional(c, p, func(n *Notice) { c.all(&n.ID, &n.Payload, &n.FromScene, &n.From, &n.Cause, &n.Module) })
}

// bare is part of each order of which a journal keeps nothing but its type.
type bare struct{}

func (bare) code(*codec) {}

func (o *admitOrder) code(c *codec) {
	if c.player(&o.player); c.expect(o.player != nil) {
		c.state(&o.player.state)
	}
}

func (o *turnsOrder) code(c *codec)  { c.all(&o.turns) }
func (o *evictOrder) code(c *codec)  { c.all(&o.closeCode, &o.reason) }
func (o *refuseOrder) code(c *codec) { c.all(&o.id, &o.reason) }
func (o *summonOrder) code(c *codec) { c.all(&o.instance) }
func (o *statusOrder) code(c *codec) { c.all(&o.status, &o.activity, &o.reason) }

func (o *postOrder) code(c *codec) {
	c.all(&o.ID, &o.To, &o.From, &o.Returned, &o.Message, &o.Payload, &o.Cause)
}

func (o *messageOrder) code(c *codec) {
	if c.all(&o.id, &o.payload); c.reading() {
		o.verdict = func(error) {}
	}
}

func (o *attributeOrder) code(c *codec) {
	c.all(&o.name, &o.key)
	if c.value(&o.value); c.reading() {
		o.verdict = func(error) {}
	}
}

func (o *canLendOrder) code(c *codec) {
	if c.terms(&o.terms); c.reading() {
		o.done = func(map[string]uint32, error) {}
	}
}

func (o *lendOrder) code(c *codec) {
	if c.terms(&o.terms); c.reading() {
		o.lender = nobody{}
	}
}

func (c *codec) terms(t *Terms) { c.all(&t.Activity, &t.Attributes, &t.Carry) }

func (o *driveOrder) code(c *codec) {
	c.all(&o.dormantAfter)
	codeList(c, &o.drivers, c.driver)
}

// driver numbers drivers through the whole journal, since an NPC restarts only when it gets another one.
func (c *codec) driver(p **Driver) {
	var drivers *table[Driver]
	if c.reading() {
		drivers = &c.reader.drivers
	} else {
		drivers = &c.writer.drivers
	}
	codeShared(c, drivers, p, func(d *Driver) {
		everywhere := c.flag(d.Maps == nil)
		if c.all(&d.Module, &d.Behaviours, &d.Maps); c.reading() {
			if d.Worker = (nobody{}); !everywhere && d.Maps == nil {
				d.Maps = []string{}
			}
		}
	})
}

func (o *switchOrder) code(c *codec) {
	if c.lineup(&o.lineup); c.reading() {
		o.done = func(result Switched) {
			for _, retired := range result.Retired {
				retired.Close()
			}
		}
	}
}

func (o *replaceOrder) code(c *codec) {
	c.all(&o.hash)
	if c.copy(o.hash, &o.copy); c.expect(o.copy != nil) && c.reading() {
		o.unused = o.copy.Close
	}
}

func (c *codec) lineup(l *Lineup) {
	c.all(&l.Generation)
	codeMap(c, &l.Attributes, func(a *abi.Attribute) { c.all(&a.Name, &a.Audience, &a.Keeping) })
	codeMap(c, &l.Listened, func(on *bool) { c.all(on) })
	codeMap(c, &l.Schemas, func(n *uint32) { c.all(n) })
	codeList(c, &l.Modules, func(m *Module) {
		c.module(m, true)
		codeOptional(c, &m.Down, func(down *Module) { c.module(down, false) })
	})
	if c.reading() && c.err == nil {
		c.fail(c.reader.patches.apply(l))
	}
}

func (c *codec) module(m *Module, patchable bool) {
	var w abi.Writer
	if !c.reading() {
		m.Manifest.Write(&w)
	}
	records := abi.Records(c.bytes(w.Done()))
	if c.all(&m.Hash, &m.Quarantined); c.reading() {
		for m.Manifest = new(abi.Manifest); records.Next(); {
			m.Manifest.Read(&records)
		}
		if c.expect(records.Err() == nil && m.Manifest.Schema <= abi.MaxSchema) && patchable {
			c.reader.patches.claim(m)
		}
	}
	c.copy(m.Hash, &m.Copy)
}

// How a replay gets a copy.
const (
	noCopy     = iota
	taped      // its calls are in the journal
	startedNew // from its code and a seed
)

func (c *codec) copy(hash string, p *plugins.Copy) {
	how, seed := uint64(noCopy), uint64(0)
	if seeded := repeatable(*p); seeded != nil {
		how, seed = startedNew, seeded.Seed
		c.writer.journal.Code(seeded.Module)
	} else if *p != nil {
		how = taped
	}
	how, seed = c.number(how), c.number(seed)
	if c.reading() && how != noCopy && c.err == nil {
		var err error
		*p, err = c.reader.startCopy(hash, seed, how == taped)
		c.fail(err)
	}
}

func (c *codec) value(v *abi.Value) { c.all(&v.Kind, &v.Bits, &v.Data) }

// player leaves out the state, which an entity may hold, and the outbox, on which nothing in the world depends.
func (c *codec) player(player **Player) {
	codeOptional(c, player, func(p *Player) {
		c.all(&p.Player, &p.Account, &p.Name, &p.Guest, &p.Realm, &p.paused, &p.status, &p.arrived, &p.first)
		c.all(&p.speed, &p.ownSpeed, &p.mode, &p.committed, &p.generation)
		c.spot(&p.place.Spot)
		c.spot(&p.place.exit)
		codeMap(c, (*map[string]strike)(&p.strikes), func(k *strike) { c.all(&k.count, &k.lastMS) })
		rest := p.work.inputs[p.next:]
		if c.inputs(&rest); c.reading() {
			p.link, p.work.inputs = nobody{}, rest
		}
	})
}

func (c *codec) spot(s *Spot) { c.all(&s.Scene, &s.Map, &s.X, &s.Y, &s.Facing) }

func (c *codec) state(p **state) {
	if c.reading() {
		*p = &state{}
	}
	st := *p
	c.all(&st.owner)
	fields := func(v *cell) {
		c.all(&v.key, &v.stamp, &v.audience, &v.keeping, &v.faults, &v.dirty, &v.stored)
		if c.value(&v.value); !c.flag(v.shown == v.value) {
			c.value(&v.shown)
		} else if c.reading() {
			v.shown = v.value
		}
	}
	n := c.count(st.cells.Len())
	if !c.reading() {
		st.cells.Scan(func(_ string, v *cell) bool { fields(v); return true })
		return
	}
	for ; n > 0 && c.err == nil; n-- {
		v := &cell{}
		fields(v)
		st.cells.Set(v.key, v)
		if st.bytes += v.size(); v.dirty {
			st.dirty = append(st.dirty, v)
		}
	}
}
