package node

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/hotbay-engine/hotbay/engine/internal/codec"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// A message is a value of a Go type, whose name says which handler takes it. All that is sent is encoded before the
// call returns. Handlers run one at a time, and must not block. Register them before Up.

// ErrGone is the answer of a node that is not on the roll, or has left it since. It may have done what it was asked.
var ErrGone = errors.New("the node is gone")

type envelope struct {
	_    struct{} `cbor:",toarray"`
	Kind string
	// Number is that of a question or, without a Kind, of the one that is answered.
	Number  uint64
	Failure string
	Body    cbor.RawMessage
}

type handler func(from saved.NodeID, e envelope)

func kindOf[M any]() string { return reflect.TypeFor[M]().String() }

// Hear has f take the messages of a type.
func Hear[M any](n *Node, f func(from saved.NodeID, m M)) {
	Serve(n, func(from saved.NodeID, m M, _ func(struct{}, error)) { f(from, m) })
}

// Serve has f take the questions of a type. It must call reply once, at any time and from any goroutine.
func Serve[Q, A any](n *Node, f func(from saved.NodeID, q Q, reply func(A, error))) {
	n.handlers.Store(kindOf[Q](), handler(func(from saved.NodeID, e envelope) {
		var q Q
		if err := codec.Decode(e.Body, &q); err != nil {
			n.refuse(from, e, err)
			return
		}
		f(from, q, func(a A, err error) { n.answer(from, e, a, err) })
	}))
}

func (n *Node) refuse(from saved.NodeID, e envelope, cause error) {
	n.Log.Error("a message from another node cannot be read", "kind", e.Kind, "error", cause)
	n.answer(from, e, nil, fmt.Errorf("node %s cannot read the question: %w", n.Name, cause))
}

func (n *Node) answer(to saved.NodeID, question envelope, a any, err error) {
	if question.Number == 0 {
		return
	}
	e := envelope{Number: question.Number, Body: codec.Encode(a)}
	if err != nil {
		e.Failure = err.Error()
	}
	n.send(to, e, nil)
}

// Tell sends a message to another node. It reports false if that is gone.
func Tell[M any](n *Node, to saved.NodeID, m M) bool {
	return n.send(to, envelope{Kind: kindOf[M](), Body: codec.Encode(m)}, nil)
}

// TellAll sends a message to every other node that is up.
func TellAll[M any](n *Node, m M) {
	peers := n.Peers()
	if len(peers) == 0 {
		return
	}
	e := envelope{Kind: kindOf[M](), Body: codec.Encode(m)}
	for _, p := range peers {
		n.send(p.ID, e, nil)
	}
}

// Ask sends a question to another node. done is called once, as a handler is, and never inside this call.
func Ask[A, Q any](n *Node, to saved.NodeID, q Q, done func(A, error)) {
	n.send(to, envelope{Kind: kindOf[Q](), Body: codec.Encode(q)}, func(e envelope, err error) {
		var a A
		if err == nil && e.Failure != "" {
			err = errors.New(e.Failure)
		} else if err == nil {
			err = codec.Decode(e.Body, &a)
		}
		done(a, err)
	})
}

// Call is Ask for a caller that waits.
func Call[A, Q any](ctx context.Context, n *Node, to saved.NodeID, q Q) (a A, err error) {
	type outcome struct {
		a   A
		err error
	}
	done := make(chan outcome, 1)
	Ask(n, to, q, func(a A, err error) { done <- outcome{a, err} })
	select {
	case o := <-done:
		return o.a, o.err
	case <-ctx.Done():
		return a, fmt.Errorf("node %s does not answer: %w", n.NameOf(to), ctx.Err())
	}
}

// send queues an envelope, which is a question if it has someone to take the answer.
func (n *Node) send(to saved.NodeID, e envelope, answered func(envelope, error)) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	defer n.nudge()
	p := n.peers[to]
	if p == nil || p.link == nil {
		if answered != nil {
			n.failed = append(n.failed, answered)
		}
		return false
	}
	if answered != nil {
		n.asked++
		e.Number, p.questions[n.asked] = n.asked, answered
	}
	if p.link.put(codec.Encode(e)) {
		n.dismiss(p)
	}
	return true
}

// dispatch needs n.turn.
func (n *Node) dispatch(p *peer, message []byte) {
	var e envelope
	if err := codec.Decode(message, &e); err != nil {
		n.refuse(p.ID, envelope{}, err)
		return
	}
	if h, known := n.handlers.Load(e.Kind); known {
		h.(handler)(p.ID, e)
		return
	} else if e.Kind != "" {
		n.refuse(p.ID, e, errors.New("nothing here takes it"))
		return
	}
	n.mu.Lock()
	answered := p.questions[e.Number]
	delete(p.questions, e.Number)
	n.mu.Unlock()
	if answered != nil {
		answered(e, nil)
	}
}

// abandon fails the questions to a node that is gone. It needs n.mu.
func (n *Node) abandon(p *peer) {
	for _, number := range slices.Sorted(maps.Keys(p.questions)) {
		n.failed = append(n.failed, p.questions[number])
	}
	clear(p.questions)
}

// Backlogged reports that so much waits for a node that whoever can do without sending should.
func (n *Node) Backlogged(to saved.NodeID) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	p := n.peers[to]
	return p != nil && p.link.backlogged()
}

// AnyBacklogged is Backlogged for a message to all nodes.
func (n *Node) AnyBacklogged() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, p := range n.peers {
		if p.link.backlogged() {
			return true
		}
	}
	return false
}

// Settled reports that the other nodes have all that was sent to them.
func (n *Node) Settled() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, p := range n.peers {
		if p.link != nil && (p.link.isCut || len(p.link.out) > 0) {
			return false
		}
	}
	return true
}

// Settle waits for that, but no longer than a limit.
func (n *Node) Settle(ctx context.Context, limit time.Duration) {
	for end := time.Now().Add(limit); !n.Settled() && ctx.Err() == nil && time.Now().Before(end); {
		time.Sleep(time.Millisecond)
	}
}
