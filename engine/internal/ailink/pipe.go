// Package ailink joins AI servers to a realm over NATS: the realm's end (Hub) and
// the AI server's (Serve). It carries the same records as a worker in the realm gets.
//
// A session is two streams of records, cut into numbered messages. Nothing is sent
// twice: a gap or a silence ends the session at both ends, and since the realm
// holds all that must last, a new session only starts the behaviours again.
package ailink

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/ai"
	"github.com/hotbay-engine/hotbay/engine/internal/bus"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// The records of a session. A stream is a number that stands for one worker.
const (
	opWant   abi.Op = iota + 1 // to the AI server: wants as JSON
	opThink                    // to the AI server: stream u64, hash text, scene text, batch bytes
	opClose                    // to the AI server: stream u64
	opOffers                   // to the realm: offers as JSON
	opTurns                    // to the realm: stream u64, turns bytes
	opFault                    // to the realm: a catalog.FaultReport as JSON
)

const (
	version = 1

	chunkBytes = 512 << 10
	// maxBacklog is how much may wait to be sent, and the most that one record may take.
	maxBacklog = 64 << 20
	heartbeat  = 250 * time.Millisecond
	goodbye    = math.MaxUint64
)

var errGoodbye = errors.New("the other end has closed it")

// A hello asks to join. Its answer is empty, or the reason of a refusal.
type hello struct {
	Version int      `json:"version"`
	Session string   `json:"session"`
	Name    string   `json:"name"`
	Maps    []string `json:"maps"`
}

type wants struct {
	Number  uint64   `json:"number"`
	Modules []wanted `json:"modules"`
}

// A wanted module is fetched in parts, by requests of: hash text, code bool, offset u64.
type wanted struct {
	Name       string `json:"name"`
	Hash       string `json:"hash"`
	Runtime    string `json:"runtime"`
	CodeSum    string `json:"code_sum"`
	CodeBytes  int    `json:"code_bytes"`
	FilesBytes int    `json:"files_bytes"`
	Settings   []byte `json:"settings"`
}

// offers answer the wants of a number. Refused holds the reasons by module.
type offers struct {
	Number  uint64            `json:"number"`
	Modules []ai.Offer        `json:"modules"`
	Refused map[string]string `json:"refused"`
}

func joinSubject(realm, node string) string {
	return strings.TrimSuffix("ai.join."+hex.EncodeToString([]byte(realm))+"."+node, ".")
}

func nodesSubject(realm string) string { return "ai.nodes." + hex.EncodeToString([]byte(realm)) }

func subject(session, part string) string { return "ai.session." + session + "." + part }

// A pipe is one end of a session. It is over when its context is.
type pipe struct {
	ctx  context.Context
	fail context.CancelCauseFunc
	bus  *bus.Bus
	more chan struct{}

	mu      sync.Mutex
	backlog abi.Writer
	silence time.Duration

	// These belong to the subscription's goroutine.
	received uint64
	partial  []byte
}

func newPipe(ctx context.Context, b *bus.Bus) *pipe {
	p := &pipe{bus: b, more: make(chan struct{}, 1)}
	p.ctx, p.fail = context.WithCancelCause(ctx)
	return p
}

// send queues a record, and returns at once.
func (p *pipe) send(op abi.Op, fields func(*abi.Writer)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return
	}
	if fields(p.backlog.Begin(op)); p.backlog.Len() > maxBacklog {
		p.fail(fmt.Errorf("more than %d MiB wait to be sent", maxBacklog>>20))
	}
	select {
	case p.more <- struct{}{}:
	default:
	}
}

func (p *pipe) sendJSON(op abi.Op, v any) {
	text, err := json.Marshal(v)
	if err != nil {
		p.fail(err)
	}
	p.send(op, func(w *abi.Writer) { w.Bytes(text) })
}

// pump sends until the session is over, and returns why. Silence is counted in
// heartbeats, so that a stall of this process is not held against the other.
func (p *pipe) pump(to string, patience time.Duration) error {
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	var (
		taken   abi.Writer
		message []byte
		number  uint64
	)
	for {
		var waited time.Duration
		select {
		case <-p.ctx.Done():
			_ = p.bus.Publish(to, binary.LittleEndian.AppendUint64(nil, goodbye)) // silence says the same, later
			return context.Cause(p.ctx)
		case <-p.more:
		case <-beat.C:
			waited = heartbeat
		}
		taken.Reset()
		p.mu.Lock()
		taken, p.backlog = p.backlog, taken
		if p.silence += waited; p.silence > patience {
			p.fail(fmt.Errorf("the other end has been silent for %v", patience))
		}
		p.mu.Unlock()
		for rest := taken.Done(); ; {
			n := min(len(rest), chunkBytes)
			message = append(binary.LittleEndian.AppendUint64(message[:0], number), rest[:n]...)
			if err := p.bus.Publish(to, message); err != nil {
				p.fail(err)
			}
			if number, rest = number+1, rest[n:]; len(rest) == 0 || p.ctx.Err() != nil {
				break
			}
		}
	}
}

// receive takes one message, and hands on the records that it completes.
func (p *pipe) receive(message []byte, handle func(*abi.Reader) error) {
	r := abi.Fields(message)
	switch number := r.U64(); {
	case number == goodbye:
		p.fail(errGoodbye)
	case number != p.received || len(message) < 8:
		p.fail(errors.New("a message was lost"))
	case len(p.partial) > maxBacklog:
		p.fail(fmt.Errorf("a record is larger than %d MiB", maxBacklog>>20))
	}
	if p.ctx.Err() != nil {
		return
	}
	p.mu.Lock()
	p.silence = 0
	p.mu.Unlock()
	p.received, p.partial = p.received+1, append(p.partial, r.Rest()...)
	const header = 6
	rest := p.partial
	for len(rest) >= header && p.ctx.Err() == nil {
		size := header + uint64(binary.LittleEndian.Uint32(rest))
		if size > uint64(len(rest)) {
			break
		}
		record := abi.Records(rest[:size])
		record.Next()
		if err := errors.Join(handle(&record), record.Err()); err != nil {
			p.fail(err)
		}
		rest = rest[size:]
	}
	p.partial = append(p.partial[:0], rest...)
}
