package operator

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// A request goes to another node as one message. Its answer is then fetched piece by piece, so a slow reader slows the writer.
type (
	relayStart struct {
		ID      uint64
		Request admin.Relayed
	}
	relayNext struct{ ID uint64 }
	relayStop struct{ ID uint64 }
	piece     struct {
		Status      int
		Header      http.Header
		Bytes       []byte
		Last, Broke bool
	}
)

// maxPiece is how much of an answer is gathered before it is sent on.
const maxPiece = 256 << 10

// A relay passes requests between this node's admin server and the others'.
type relay struct {
	node   *node.Node
	server *admin.Server
	asked  atomic.Uint64
	// answers holds a *pieces by its answerKey.
	answers sync.Map
}

type answerKey struct {
	from saved.NodeID
	id   uint64
}

func newRelay(n *node.Node, s *admin.Server) *relay {
	r := &relay{node: n, server: s}
	node.Hear(n, r.start)
	node.Hear(n, func(from saved.NodeID, m relayStop) { r.stop(answerKey{from, m.ID}) })
	node.Serve(n, func(from saved.NodeID, m relayNext, reply func(piece, error)) {
		if w, open := r.answers.Load(answerKey{from, m.ID}); open {
			go func() { reply(<-w.(*pieces).out, nil) }()
		} else {
			reply(piece{}, errors.New("it has dropped the request"))
		}
	})
	n.Watch(node.Watcher{Left: func(gone saved.NodeID) {
		r.answers.Range(func(key, _ any) bool {
			if key.(answerKey).from == gone {
				r.stop(key.(answerKey))
			}
			return true
		})
	}})
	return r
}

func (r *relay) start(from saved.NodeID, m relayStart) {
	w := &pieces{header: http.Header{}, out: make(chan piece)}
	w.life, w.end = context.WithCancel(context.Background())
	r.answers.Store(answerKey{from, m.ID}, w)
	go func() {
		defer close(w.out)
		defer func() {
			w.next.Last, w.next.Broke = true, recover() != nil // as net/http takes a handler's panic
			w.Flush()
		}()
		r.server.ServeRelayed(w.life, m.Request, w)
	}()
}

func (r *relay) stop(key answerKey) {
	if w, open := r.answers.LoadAndDelete(key); open {
		w.(*pieces).end()
	}
}

// pieces is the http.ResponseWriter of a relayed request.
type pieces struct {
	header http.Header
	next   piece
	out    chan piece
	life   context.Context
	end    context.CancelFunc
}

func (w *pieces) Header() http.Header    { return w.header }
func (w *pieces) WriteHeader(status int) { w.next.Status = status }

func (w *pieces) Write(p []byte) (int, error) {
	w.next.Bytes = append(w.next.Bytes, p...)
	if len(w.next.Bytes) >= maxPiece {
		w.Flush()
	}
	return len(p), w.life.Err()
}

func (w *pieces) Flush() {
	w.next.Status, w.next.Header = cmp.Or(w.next.Status, http.StatusOK), w.header.Clone()
	select {
	case w.out <- w.next:
	case <-w.life.Done():
	}
	w.next.Bytes = nil
}

// fetch gives take each piece of a node's answer.
func (r *relay) fetch(ctx context.Context, to saved.NodeID, request admin.Relayed, take func(piece) error) error {
	id := r.asked.Add(1)
	node.Tell(r.node, to, relayStart{id, request})
	defer node.Tell(r.node, to, relayStop{id})
	for {
		p, err := node.Call[piece](ctx, r.node, to, relayNext{id})
		if err == nil && p.Broke {
			err = errors.New("its answer is cut short")
		}
		if err == nil {
			err = take(p)
		}
		if err != nil || p.Last {
			return err
		}
	}
}

// pass implements admin.Relay.
func (api *API) pass(ctx context.Context, name string, request admin.Relayed, w http.ResponseWriter) error {
	to, err := api.findNode(name)
	if err != nil {
		return err
	} else if to.ID == api.Realm.Node.Self() {
		api.relay.server.ServeRelayed(ctx, request, w)
		return nil
	}
	begun := false
	err = api.relay.fetch(ctx, to.ID, request, func(p piece) error {
		if !begun {
			maps.Copy(w.Header(), p.Header)
			w.WriteHeader(p.Status)
			begun = true
		}
		if _, err := w.Write(p.Bytes); err != nil {
			return err
		}
		return http.NewResponseController(w).Flush()
	})
	if err != nil && begun {
		panic(http.ErrAbortHandler) // so that the client cannot take what it has for the whole answer
	} else if err != nil {
		return admin.Errorf(http.StatusServiceUnavailable, "node %s has not answered, and may have done what was asked: %v", name, err)
	}
	return nil
}

// on is nil on the given node, and on any other the error that passes the request on to it.
func (api *API) on(id saved.NodeID) error {
	if id == api.Realm.Node.Self() {
		return nil
	}
	return admin.Elsewhere(api.Realm.Node.NameOf(id))
}

// onLeader is for a change that two nodes must not make at once.
func onLeader[In, Out any](api *API, f func(*http.Request, In) (Out, error)) func(*http.Request, In) (Out, error) {
	return func(r *http.Request, in In) (none Out, _ error) {
		if err := api.on(api.Realm.Node.Leader()); err != nil {
			return none, err
		}
		return f(r, in)
	}
}
