package journal

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/amend"
	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/codec"
	"github.com/hotbay-engine/hotbay/engine/internal/loan"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A format1 converts the snapshot and the ticks of a journal of format 1 to those of today's.
//
// In format 1, a whole number or a boolean is an unsigned varint, and a float is 8 little-endian bytes. Text, bytes and
// lists are a count and then their items. A map is the list of its keys and then their values. Something optional follows
// a boolean. Something shared is a number, from 1 in the order of first mention or 0 for none, and its fields follow that mention.
type format1 struct {
	// maps is how many the scene has.
	maps    int
	rest    []byte
	depth   int
	drivers []*mind.Driver
}

// convert returns a record's body in today's format.
func (f *format1) convert(k kind, body []byte) (converted []byte, err error) {
	defer blameJournal(&err)
	f.rest = body
	switch k {
	case mapRecord:
		f.maps++
		return body, nil
	case snapshotRecord:
		converted = codec.Encode((&snapshot1{format1: f}).snapshot())
	case tickRecord:
		converted = codec.Encode(f.tick())
	default:
		return body, nil
	}
	f.expect(len(f.rest) == 0)
	return converted, nil
}

func (f *format1) expect(ok bool) {
	if !ok {
		panic("it is malformed")
	}
}

func (f *format1) number() uint64 {
	n, size := binary.Uvarint(f.rest)
	f.expect(size > 0)
	f.rest = f.rest[size:]
	return n
}

func (f *format1) flag() bool { return f.number() != 0 }

func (f *format1) count() int {
	n := f.number()
	f.expect(n <= uint64(len(f.rest)))
	return int(n)
}

func (f *format1) take(n int) (taken []byte) {
	taken, f.rest = f.rest[:n:len(f.rest)], f.rest[n:]
	return taken
}

// read fills what each argument points to: a number, a boolean, a string or a slice of those.
func (f *format1) read(pointers ...any) {
	for _, p := range pointers {
		switch v := reflect.ValueOf(p).Elem(); {
		case v.Kind() == reflect.Bool:
			v.SetBool(f.flag())
		case v.CanInt():
			v.SetInt(int64(f.number()))
		case v.CanUint():
			v.SetUint(f.number())
		case v.CanFloat():
			v.SetFloat(math.Float64frombits(little.Uint64(f.take(8))))
		case v.Kind() == reflect.String:
			v.SetString(string(f.take(f.count())))
		case v.Type() == reflect.TypeFor[[]byte]():
			v.SetBytes(f.take(f.count()))
		default:
			for range f.count() {
				item := reflect.New(v.Type().Elem())
				f.read(item.Interface())
				v.Set(reflect.Append(v, item.Elem()))
			}
		}
	}
}

// nest keeps a made-up journal from exhausting the stack.
func (f *format1) nest(read func()) {
	const deepest = 16
	f.depth++
	f.expect(f.depth < deepest)
	read()
	f.depth--
}

func plain[T any](f *format1) (v T) {
	f.read(&v)
	return v
}

func list1[T any](f *format1, item func(*T)) (list []T) {
	for i := range f.count() {
		list = append(list, *new(T))
		f.nest(func() { item(&list[i]) })
	}
	return list
}

func map1[K comparable, V any](f *format1, value func(*V)) map[K]V {
	m := map[K]V{}
	for _, key := range plain[[]K](f) {
		var v V
		value(&v)
		m[key] = v
	}
	return m
}

func plainMap1[K comparable, V any](f *format1) map[K]V { return map1[K](f, func(v *V) { f.read(v) }) }

func optional1[T any](f *format1, fields func(*T)) (p *T) {
	if f.flag() {
		p = new(T)
		fields(p)
	}
	return p
}

func shared1[T any](f *format1, known *[]*T, fields func(*T)) *T {
	n := f.number()
	if n == 0 {
		return nil
	}
	if n == uint64(len(*known))+1 {
		*known = append(*known, new(T))
		f.nest(func() { fields((*known)[n-1]) })
	}
	return (*known)[n-1]
}

func (f *format1) tick() (t tick[[]seat.Input]) {
	var inbox, queues []byte
	var lateAt uint64
	f.read(&t.UnixNS, &t.UTCOffset, &t.Down, &t.Thin, &inbox, &queues, &t.Woken, &t.Lapsed, &t.IDs, &t.Confirmed)
	f.read(&lateAt, &t.Digest.State, &t.Digest.Effects)
	if lateAt != 0 {
		t.Late.Flips = []uint64{lateAt}
	}
	t.Calls = list1(f, func(call *recordedCall) {
		f.read(&call.Hash, &call.Seed, &call.Exchanges)
		call.Fault = optional1(f, func(fault *plugins.Fault) { f.read(&fault.Kind, &fault.Message, &fault.Stack) })
	})
	f.rest = slices.Concat(f.rest, inbox, queues)
	t.Inbox = list1(f, f.input)
	for len(f.rest) > 0 {
		t.Queues = append(t.Queues, queue[[]seat.Input]{f.number(), f.flag(), list1(f, f.input)})
	}
	return t
}

func (f *format1) input(in *seat.Input) {
	const frame, forClients, reply, order = 0, 2, 3, 4
	switch kind := f.number(); kind {
	case frame:
		f.read(&in.Frame, &in.Number, &in.Payload)
	case order:
		in.Order = f.order()
	default:
		owner := f.number()
		n, module := f.notice()
		n.ForClients, in.Order = kind == forClients, n
		if kind == reply {
			in.Order = scene.Format1Reply{Owner: owner, Module: module, Cause: n.Cause, Payload: n.Payload}
		}
	}
}

func (f *format1) notice() (n *request.Notice, module string) {
	n = optional1(f, func(n *request.Notice) { f.read(&n.ID, &n.Payload, &n.FromScene, &n.From, &n.Cause, &module) })
	return n, module
}

func (f *format1) order() any {
	text := func() string { return plain[string](f) }
	switch n := f.number(); n {
	case 0:
		admit := optional1(f, f.player)
		_, admit.Character.Attributes = text(), list1(f, f.entry)
		return admit
	case 1:
		return scene.Switch{Lineup: f.lineup()}
	case 2:
		return scene.Replace{Hash: text(), Copy: f.copy()}
	case 3:
		var p saved.Post
		f.read(&p.ID, &p.To, &p.From, &p.Returned, &p.Message, &p.Payload, &p.Cause)
		return scene.Deliver{Post: p}
	case 5:
		return scene.Message{ID: plain[uint16](f), Payload: plain[[]byte](f)}
	case 6:
		return scene.Turns{Records: plain[[]byte](f)}
	case 7:
		return scene.Drive{DormantAfter: plain[time.Duration](f), Drivers: list1(f, f.driver)}
	case 12:
		return scene.Evict{Code: plain[protocol.CloseCode](f), Reason: text()}
	case 13:
		return scene.Refuse{ID: plain[uint16](f), Reason: text()}
	case 14:
		return scene.Summon{Instance: text()}
	case 15:
		return scene.SetStatus{Status: plain[abi.Status](f), Activity: text(), Code: text()}
	case 16:
		return scene.Amend{Amendment: amend.Amendment{Set: []saved.Row{saved.AttributeRow("", text(), text(), f.value())}}}
	case 18:
		return scene.CanLend{Terms: f.terms()}
	case 19:
		return scene.Lend{Terms: f.terms()}
	default:
		bare := map[uint64]any{4: scene.Stop{}, 8: scene.Tend{}, 9: scene.SetTrace{}, 10: scene.Pause{}, 11: scene.Refresh{}, 17: scene.Strike{}}
		f.expect(bare[n] != nil)
		return bare[n]
	}
}

func (f *format1) terms() (t loan.Terms) {
	f.read(&t.Activity, &t.Attributes, &t.Carry)
	return t
}

func (f *format1) value() (v abi.Value) {
	f.read(&v.Kind, &v.Bits, &v.Data)
	return v
}

func (f *format1) spot(s *saved.Spot) { f.read(&s.Scene, &s.Map, &s.X, &s.Y, &s.Facing) }

func (f *format1) player(a *scene.Admit) {
	who, c := &a.Identity, &a.Character
	f.read(&who.Player, &who.Account, &who.Name, &who.Guest, &who.Realm, &c.Paused, &c.Status, &c.Arrived, &c.First)
	f.read(&c.Speed, &c.OwnSpeed, &c.Mode, &c.Committed, &c.Generation)
	f.spot(&c.Place.At)
	f.spot(&c.Place.Exit)
	c.Strikes = map1[string](f, func(s *scene.Streak) { f.read(&s.Count, &s.LastMS) })
	a.Pending = list1(f, f.input)
}

func (f *format1) entry(e *attr.Entry) {
	f.read(&e.Key, &e.Stamp, &e.Audience, &e.Keeping, &e.Faults, &e.Dirty, &e.Stored)
	e.Value = f.value()
	e.Shown = e.Value
	if same := f.flag(); !same {
		e.Shown = f.value()
	}
}

func (f *format1) driver(d *mind.Driver) {
	*d = *shared1(f, &f.drivers, func(d *mind.Driver) {
		d.ID = uint64(len(f.drivers))
		if everywhere := f.flag(); !everywhere {
			d.Maps = []string{}
		}
		f.read(&d.Module, &d.Behaviours, &d.Maps)
	})
}

func (f *format1) lineup() module.Lineup {
	return module.Lineup{
		Generation: f.number(),
		Attributes: map1[string](f, func(a *abi.Attribute) { f.read(&a.Name, &a.Audience, &a.Keeping) }),
		Listened:   plainMap1[uint16, bool](f),
		Schemas:    plainMap1[string, uint32](f),
		Modules: list1(f, func(m *module.Version) {
			f.module(m)
			m.Down = optional1(f, f.module)
		}),
	}
}

func (f *format1) module(m *module.Version) {
	m.Manifest = new(abi.Manifest)
	for records := abi.Records(plain[[]byte](f)); records.Next(); {
		m.Manifest.Read(&records)
	}
	f.read(&m.Hash, &m.Quarantined)
	m.Copy = f.copy()
}

func (f *format1) copy() *module.Copy {
	const none, process = 0, 1
	how, seed := f.number(), f.number()
	if how == none {
		return nil
	}
	return &module.Copy{Repeatable: how != process, Seed: seed}
}
