package sdk

import (
	"context"
	"slices"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// answering is a copy with no line to an engine, so its handlers only read what they are given.
func answering(setup func(*Module)) *Module {
	m := &Module{setup: setup}
	m.tx.m = m
	m.call(new(abi.Writer).Begin(abi.OpSetup).Done())
	return m
}

// opsOf lists the records of an answer, which must be whole.
func opsOf(t *testing.T, answer []byte) (ops []abi.Op) {
	r := abi.Records(answer)
	for r.Next() {
		ops = append(ops, r.Op())
		if r.Op() == abi.OpEnded && abi.Ending(r.U8()) == abi.Crashed {
			t.Fatalf("%s\n%s", r.Text(), r.Text())
		}
	}
	if r.Err() != nil {
		t.Fatalf("the answer %x: %v", answer, r.Err())
	}
	return ops
}

func FuzzAnNPCSensesNoMoreThanItWasTold(f *testing.F) {
	var begin, senses abi.Writer
	begin.Text("wolf").Text("Wolf").Text("field").Text("pack").F64(1).F64(2).U64(3).Text("idle").U32(1).Text("note").Value(abi.IntValue(1))
	senses.I64(1000).U8(uint8(abi.Noticed)).F64(1).F64(2).F64(0).U8(0).Text("").Bool(false).
		U32(1).Text("hp").Text("").Value(abi.IntValue(9)).U32(1).U64(5).U16(300).Text("hi").U64(5).Bool(false)
	f.Add(slices.Concat(begin.Done(), senses.Done()), append(slices.Clone(senses.Done()), 255, 255, 255, 255))
	senses.U32(1).U64(5).U8(uint8(Player)).Text("").F64(3).F64(4).Value(abi.IntValue(7))
	f.Add(slices.Concat(begin.Done(), senses.Done()), senses.Done())
	f.Fuzz(func(t *testing.T, begin, wake []byte) {
		m := answering(func(m *Module) {
			m.Behaviour("watch", func(npc *Mind) {
				for npc.Sense(Senses{Attributes: []string{"hp"}}); ; npc.Yield() {
					seen := 0
					for s := range npc.Near() {
						if s.Value("hp"); seen > len(wake) {
							panic("it sees more than the wake-up has bytes")
						}
						seen++
					}
					if s, ok := npc.Target(); ok && s.ID != npc.target || len(npc.letters) > maxLetters {
						panic("it has the wrong target, or too many letters")
					}
				}
			})
		})
		turn := func(op abi.Op) *abi.Writer { return new(abi.Writer).Begin(op).U64(7).U32(1) }
		defer m.call(turn(abi.OpForget).Done())
		for _, call := range []*abi.Writer{turn(abi.OpBegin).Text("watch").Raw(begin), turn(abi.OpWake).Raw(wake), turn(abi.OpWake).Raw(wake)} {
			if ops := opsOf(t, m.call(call.Done())); ops[0] != abi.OpTurn || ops[len(ops)-1] != abi.OpAwait {
				t.Fatalf("its turn is %v", ops)
			}
		}
	})
}

func FuzzARuleIsGivenEachTicketOnceAndInOrder(f *testing.F) {
	ticket := new(abi.Writer).Begin(abi.OpTicket).U64(9).Text("north").I64(500).Text("data").U32(1).U64(1).U64(2).U64(3).I32(4).I64(5).Done()
	f.Add(uint32(2), slices.Repeat(ticket, 2))
	f.Add(uint32(1<<32-1), ticket)
	f.Fuzz(func(t *testing.T, count uint32, tickets []byte) {
		if count < 1<<32-1 {
			count %= 64 // making room for a full round would take all of the time
		}
		want, played := 0, false
		for r := abi.Records(tickets); r.Next(); {
			if r.Op() == abi.OpTicket {
				want++
			}
		}
		m := answering(func(m *Module) {
			m.Rule("duel", Rule{Play: func(r *Round) error {
				members := map[*TicketMember]bool{}
				for i, ticket := range r.Tickets {
					for j := range ticket.Members {
						if members[&ticket.Members[j]] {
							t.Fatal("two tickets share a member's memory")
						}
						members[&ticket.Members[j]] = true
					}
					if int(ticket.place) != i+1 {
						t.Fatalf("ticket %d has the place %d", i+1, ticket.place)
					}
				}
				if played = true; len(r.Tickets) > want || len(members) > len(tickets) {
					t.Fatalf("%d tickets of %d, with %d members", len(r.Tickets), want, len(members))
				}
				return nil
			}})
		})
		round := new(abi.Writer).Begin(abi.OpRound).Text("duel").Text("eu").Text("arena").I64(1).U32(count).Done()
		if ops := opsOf(t, m.call(append(round, tickets...))); len(ops) > 0 || !played {
			t.Errorf("the answer is %v", ops)
		}
	})
}

func FuzzAnyCallIsAnsweredAndNoClientReachesAListener(f *testing.F) {
	event := func(id uint16, origin abi.Origin, payload *abi.Writer) []byte {
		return new(abi.Writer).U16(id).U64(1).Bytes(payload.Done()).U8(uint8(origin)).U64(2).Text("town").U64(3).I64(4).I32(5).U64(6).Done()
	}
	for id := range uint16(24) {
		f.Add(uint16(abi.OpEvent), event(id, 0, new(abi.Writer).Text("x").Text("a").U32(1).Text("b").F64(1)))
	}
	f.Add(uint16(abi.OpEvent), event(300, abi.OriginClient, new(abi.Writer)))
	f.Add(uint16(abi.OpMigrate), event(0, 0, new(abi.Writer).U32(0).U32(1)))
	f.Add(uint16(abi.OpServe), new(abi.Writer).Text("x").Text("payload").U32(100).U64(1).Done())
	f.Add(uint16(abi.OpSetup), new(abi.Writer).U8(1).Text("town").Text("{}").Done())
	f.Fuzz(func(t *testing.T, op uint16, fields []byte) {
		m := answering(func(m *Module) {
			m.Listen(300, func(_ *Tx, msg Message) error {
				if msg.origin == abi.OriginClient {
					t.Error("a client reached a listener")
				}
				return Veto("no")
			})
			m.OnZoneEnter(func(_ *Tx, ev ZoneEvent) error {
				if len(ev.Zone.Properties) > len(fields) {
					t.Errorf("a zone of %d bytes has %d properties", len(fields), len(ev.Zone.Properties))
				}
				return nil
			})
			m.OnTimer("x", func(*Tx, Timer) error { return nil })
			m.OnReply("x", func(_ *Tx, r Reply) error { return r.Err })
			m.Migrate(1, func(*Tx, Entity) error { return nil }, nil)
			m.Service("x", func(_ context.Context, _ PlayerID, payload []byte) ([]byte, error) { return payload, nil })
		})
		if opsOf(t, m.call(new(abi.Writer).Begin(abi.Op(op)).Raw(fields).Done())); m.tx.open {
			t.Error("the transaction outlives its call")
		}
	})
}
