package sdk

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Request asks a service for slow work, such as an HTTP call.
type Request struct {
	Service string
	Payload []byte
	// Timeout is 10 seconds if 0, and at most 5 minutes.
	Timeout time.Duration
	// Owner is who the reply goes to: a player, another entity, or the scene if zero. A player's waits
	// until they are online in a scene with this module. The scene gets that of any other entity that is gone.
	Owner Entity
	// Note comes back with the reply, and the service does not see it.
	Note []byte
}

// Request asks a service after the commit. One Reply follows, also across a swap or a
// restart. If the transaction is durable, it follows across a crash too.
func (tx *Tx) Request(r Request) {
	tx.begins(abi.OpRequest).U64(r.Owner.id).Text(r.Service).Bytes(r.Payload).
		U32(uint32(min(max(r.Timeout, 0), time.Hour).Milliseconds())).Bytes(r.Note)
}

// A Reply is the end of a Request.
type Reply struct {
	Owner         Entity
	Note, Payload []byte
	// Err is the service's error, or ErrTimeout.
	Err error
}

// ErrTimeout is the error of a Reply, or of Mind.Ask, when no answer came in time.
var ErrTimeout = errors.New("timeout")

// OnReply handles the replies to this module's requests to a service.
func (m *Module) OnReply(service string, h func(tx *Tx, reply Reply) error, options ...Option) {
	m.on(abi.EventReply, options, func(tx *Tx, owner Entity, r *abi.Reader) error {
		if string(r.Bytes()) != service {
			return nil
		}
		reply := Reply{Owner: owner, Note: r.Bytes(), Payload: r.Bytes()}
		if text := r.Text(); text == ErrTimeout.Error() {
			reply.Err = ErrTimeout
		} else if text != "" {
			reply.Err = errors.New(text)
		}
		return h(tx, reply)
	})
}

// A Service does slow work off the tick. player is whose transaction asked, or 0.
// Several run at once, each in a copy of its own, and ctx ends at the request's timeout.
type Service func(ctx context.Context, player PlayerID, payload []byte) ([]byte, error)

// Service offers a service by name. The load is refused unless the module is built
// as a process and no other offers the name.
//
// The name "login" is asked about every login, with a JSON object of player,
// account, name, guest and address; its error refuses that login. Only the text of a Veto reaches the client.
func (m *Module) Service(name string, s Service) {
	m.provide(abi.Provision{Role: abi.RoleService, Name: name})
	services, _ := m.parts[abi.OpServe].(map[string]Service)
	if services == nil {
		services = map[string]Service{}
		m.parts[abi.OpServe] = services
		m.calls[abi.OpServe] = func(r *abi.Reader) { m.serve(services, r) }
	}
	services[name] = s
}

func (m *Module) serve(services map[string]Service, r *abi.Reader) {
	name, payload, timeout, player := r.Text(), r.Bytes(), time.Duration(r.U32())*time.Millisecond, PlayerID(r.U64())
	// Requests share a process, so one's panic must not end the others.
	defer func() {
		if p := recover(); p != nil {
			m.log(abi.LogError, fmt.Sprintf("service %s panicked: %v\n%s", name, p, debug.Stack()))
			m.fail(fmt.Errorf("service %s panicked: %v", name, p))
		}
	}()
	s := services[name]
	if s == nil {
		m.fail(fmt.Errorf("module %s has no service %q", m.manifest.Name, name))
		return
	}
	ctx := context.Background()
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	if reply, err := s(ctx, player, payload); err != nil {
		m.fail(err)
	} else {
		m.out.Begin(abi.OpResult).Bytes(reply)
	}
}
