package sdk

import (
	"math/rand/v2"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Tx is a handler's access to its scene. It reads its own writes, and is valid
// only while a handler runs. A write that cannot be obeyed, such as one to an
// entity that is gone or past a limit, fails the whole transaction with the cause.
type Tx struct {
	m             *Module
	open          bool
	migrating     bool
	waits         bool // a handler is being stopped to wait for an answer
	input, fields abi.Reader

	tick, seed uint64
	timeMS     int64
	zone       localZone
	pcg        rand.PCG
	random     *rand.Rand
	seeded     bool
	scene      *Scene
}

func (tx *Tx) begin(r *abi.Reader) Message {
	msg := Message{ID: r.U16(), Subject: Entity{tx, r.U64()}, Payload: r.Bytes(), origin: abi.Origin(r.U8())}
	msg.FromPlayer, msg.FromScene = PlayerID(r.U64()), r.Text()
	tx.tick, tx.timeMS, _, tx.seed = r.U64(), r.I64(), r.I32(), r.U64()
	msg.GameCode, msg.Reason = abi.SplitReason(r.Text())
	tx.open, tx.seeded = true, false
	msg.Sender, msg.Returned = Entity{tx: tx}, msg.origin == abi.OriginReturnedPost
	if msg.origin == abi.OriginClient || msg.origin == abi.OriginCall || msg.origin == abi.OriginLatest {
		msg.Sender = msg.Subject
	}
	return msg
}

// flushBytes is how much a handler gathers before it hands its writes over, so
// that a flood meets the engine's limits before it fills the module's memory.
const flushBytes = 256 << 10

// begins starts a record.
func (tx *Tx) begins(op abi.Op) *abi.Writer {
	if tx == nil {
		panic("sdk: the zero Entity is nobody; check Exists first")
	}
	if !tx.open {
		panic("sdk: a Tx or an Entity was used outside a handler")
	}
	if tx.m.out.Len() > flushBytes {
		tx.m.exchange()
	}
	return tx.m.out.Begin(op)
}

// reject fails the transaction for a mistake that the SDK can name better than the engine.
func (tx *Tx) reject(reason string) { tx.begins(abi.OpFail).Text(reason).Bool(false) }

// ask sends the query just written and stands on its first result. Where there is none, the reader gives zeros.
func (tx *Tx) ask() (r abi.Reader, found bool) {
	r = tx.m.exchange()
	found = r.Next()
	return r, found
}

// list sends the query just written and reads each of its results.
func list[T any](tx *Tx, read func(r *abi.Reader) T) []T {
	var items []T
	for r := tx.m.exchange(); r.Next(); {
		items = append(items, read(&r))
	}
	return items
}

// Rand is the scene's random source, which a replay repeats.
func (tx *Tx) Rand() *rand.Rand {
	if tx.random == nil {
		tx.random = rand.New(&tx.pcg)
	}
	if !tx.seeded {
		tx.pcg.Seed(tx.seed, tx.tick)
		tx.seeded = true
	}
	return tx.random
}

// NewID returns a number that is unique across realms and never reused. It fits in 53 bits.
func (tx *Tx) NewID() uint64 {
	tx.begins(abi.OpNewID)
	r, _ := tx.ask()
	return r.U64()
}
