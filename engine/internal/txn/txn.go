// Package txn owns a scene's transaction while it is under way: whom it is about, what it will send, what it has cost, and why it fails.
package txn

import (
	"fmt"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// The limits of a transaction. docs/limits.md says what happens past each.
const (
	MaxReasonBytes = 512
	maxRecords     = 100_000
	maxSends       = 16_384
	maxBytes       = 8 << 20
	maxLogs        = 1000
	maxWork        = 3_000_000 // the engine's own labour, in steps of some 20 ns
)

// A Refusal is why a transaction had no effect.
type Refusal struct {
	Code   protocol.Refusal
	Reason string
	// Module is set when the refusal is a failure. Its reason is then for that module's author, and not for players.
	Module string
	// By is the module whose handler has returned it, as an error or a veto.
	By string
	// Overload is set for a queue that is full.
	Overload bool
}

// TryLater is the refusal of a transaction that should run again, unchanged, when a
// faulted copy has been replaced or the store is back.
var TryLater = &Refusal{Code: protocol.RefusedUnavailable, Reason: "the server is recovering; try again"}

// Refusalf makes a refusal that is no failure.
func Refusalf(code protocol.Refusal, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Reason: fmt.Sprintf(format, args...)}
}

// Logged reports that the refusal belongs in the log.
func (r *Refusal) Logged() bool { return r.Module != "" || r.Overload }

// A Message is what a module is called with.
type Message struct {
	ID        uint16
	Origin    abi.Origin
	Subject   entity.Slot
	Payload   []byte
	From      uint64
	FromScene string
	// Optional marks one that needs no subscriber.
	Optional bool
	// Aside marks an announcement and the calls that follow from it, whose replies answer no request.
	Aside bool
	// A post that has returned is for the Module that sent it, if that is known, and says Why.
	Module, Why string
}

// A Send is a message to clients in this scene.
type Send struct {
	Route   abi.Route
	Entity  entity.Slot
	ID      uint16
	Payload []byte
	// Answers is the number of the request that it answers, or 0.
	Answers uint64
	Latest  bool
	// On and At are where the entity was when a message to its view was sent.
	On *space.Map
	At maps.Point
}

// An Effect is what a journal notes of something that leaves the scene, or of a call into a module.
type Effect struct {
	Kind   EffectKind
	Player uint64
	// To is a post's receiver, or the module of a request or a call.
	To      string
	ID      uint16
	Payload []byte
}

// An EffectKind is part of the hashes in journals.
type EffectKind uint8

// The kinds of effect.
const (
	EffectMessage EffectKind = iota
	EffectRefusal
	EffectPost
	EffectRequest // ID and Payload are the module's record
	EffectCall
)

// A Tx is the transaction under way. Writes go straight to the scene's parts, which can
// undo them; sends are gathered here, and go out on commit.
type Tx struct {
	Head
	// Undo runs, last first, if it fails. After runs if it commits.
	Undo, After []func()
	// Calls are the messages from one module to others within it.
	Calls []Message
	Sends []Send
	// Requests are for the realm, and Effects describes them while the scene has a journal.
	Requests []any
	Effects  []Effect
	// Batch is saved beside the rows of the attributes.
	saved.Batch
	// Pending holds the timers that wait for the replies to its requests to services.
	Pending []attr.Write
	// Turns and Events are for the ledger.
	Turns  []Turn
	Events []Event
	arena  []byte
}

// A Turn is one call into a module, which has made the attributes' writes from FirstWrite on.
type Turn struct {
	By, Caller ledger.Author
	FirstWrite int
}

// An Event is what a Module has added to the ledger.
type Event struct {
	Module, Name string
	About        entity.Slot
	Value        abi.Value
}

// A Waiter is a piece of work that can wait for the answer to a question: the frame at the head of an Entity's
// queue, its timer or post of a Key, or else the event or order of a Number. The zero value cannot wait.
type Waiter struct {
	Entity entity.Ref
	Key    string
	Number uint64
}

// A Head is what each transaction starts afresh. It can still be read after the transaction's end.
type Head struct {
	// Subject is the entity that the transaction is about, Player that entity's ID as a player,
	// and Cause the player whose action led to it, at any distance. Each may be missing.
	Subject       entity.Slot
	Player, Cause uint64
	// Source is for the ledger. An Unlisted one only passes a post on, and is left out of that.
	Source   ledger.Source
	Unlisted bool
	// Answer is what a handler has given to an operator's command.
	Answer []byte
	// Hops counts the notices and posts that have led to it.
	Hops int
	// Module is the one that is running, and Message the ID that it was called with, which may be Aside.
	Module  string
	Message uint16
	Aside   bool
	// Asker is set until the transaction answers or forwards a client's message.
	Asker request.Asker
	// Moment is what the subject's client saw, and Trip the round trip that the server has measured to it.
	Moment protocol.Moment
	Trip   time.Duration
	// AsSeen is set while the next query is to look back to that.
	AsSeen bool
	// Waiter is the work that it is a run of, and Asked is set if that must wait for an answer.
	Waiter Waiter
	Asked  bool
	// Latest is set for a latest-wins message, which must change nothing durable.
	Latest bool
	// Client is set when the subject's own client asked for it, and Starting when a module sets up a scene or a player.
	Client, Starting bool
	// Migrating is set in a migration, which may touch state that is behind and sends nothing.
	Migrating bool
	// Durable is set if it must be saved before it is shown. Changing something durable sets it at its end.
	Durable bool
	// Removes is set once it has removed an entity, which is then Gone but still has its slot.
	Removes bool
	Err     *Refusal

	// These count towards its limits. Work is the engine's own, in steps of some 20 ns.
	Records, Bytes, Logs, Work int
	// Time is how long it has spent in modules, and Charged the part of it that they answer for.
	Time, Charged time.Duration
}

// Clear lets go of all that the transaction has gathered.
func (t *Tx) Clear() {
	t.Undo, t.After, t.Calls, t.Sends = Emptied(t.Undo), Emptied(t.After), Emptied(t.Calls), Emptied(t.Sends)
	t.Requests, t.Effects, t.Pending = Emptied(t.Requests), Emptied(t.Effects), Emptied(t.Pending)
	t.Turns, t.Events = t.Turns[:0], Emptied(t.Events)
	t.Rows, t.Posts, t.arena = Emptied(t.Rows), Emptied(t.Posts), t.arena[:0]
}

// Emptied is list with no items and no references, and its memory kept.
func Emptied[T any](list []T) []T {
	clear(list)
	return list[:0]
}

// Keep copies bytes into memory that lasts until Clear.
func (t *Tx) Keep(b []byte) []byte {
	t.arena = append(t.arena, b...)
	return t.arena[len(t.arena)-len(b):]
}

// Refuse dooms the transaction. The first refusal stands.
func (t *Tx) Refuse(r *Refusal) {
	if t.Err == nil {
		t.Err = r
	}
}

// Fail dooms the transaction for something that the running module got wrong.
func (t *Tx) Fail(format string, args ...any) {
	t.Refuse(&Refusal{Code: protocol.RefusedByModule, Reason: fmt.Sprintf(format, args...), Module: t.Module})
}

// Overloaded dooms the transaction for a queue that is full.
func (t *Tx) Overloaded(reason string) {
	t.Refuse(&Refusal{Code: protocol.RefusedUnavailable, Reason: reason, Overload: true})
}

// Finite reports whether all the numbers are usable on a map, or dooms the transaction.
func (t *Tx) Finite(numbers ...float64) bool {
	for _, n := range numbers {
		if !space.Usable(n) {
			t.Fail("%v is no usable position, angle or distance", n)
			return false
		}
	}
	return true
}

// Fits reports whether something is within its limit, or dooms the transaction.
func (t *Tx) Fits(what string, size, limit int) bool {
	if size > limit {
		t.Fail("%s is %d bytes long, and the limit is %d", what, size, limit)
	}
	return size <= limit
}

// Named reports whether modules may give an attribute this name, or dooms the transaction.
func (t *Tx) Named(attribute string) bool {
	err := attr.Check(attribute, "", abi.Value{})
	if err != nil {
		t.Fail("%v", err)
	}
	return err == nil
}

// Flooded says which limit the transaction has passed, or is empty.
func (t *Tx) Flooded() string {
	switch {
	case t.Bytes > maxBytes:
		return fmt.Sprintf("more than %d MiB of writes and sends", maxBytes>>20)
	case t.Records > maxRecords:
		return fmt.Sprintf("more than %d reads, writes and sends", maxRecords)
	case t.Logs > maxLogs:
		return fmt.Sprintf("more than %d log lines", maxLogs)
	case len(t.Sends)+len(t.Requests)+len(t.Posts) > maxSends:
		return fmt.Sprintf("more than %d sends", maxSends)
	case t.Work > maxWork:
		return "too many searches, scans and broadcasts"
	}
	return ""
}

// Clip cuts text to a limit, as valid UTF-8.
func Clip(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "\uFFFD")
}
