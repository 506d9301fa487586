package scene

import "slices"

// A Request is what a scene asks of its realm: a Travel, a Left, or a type of package request. It leaves the scene once its transaction is saved.
type Request any

// Travel takes a player to where their character is bound for.
type Travel struct {
	Player    *Player
	Character Character
}

// Left says that a player has left the server, and that their last save is with the store.
type Left struct {
	Player  *Player
	Strikes Strikes
}

// then is the scene's own business, which waits among the requests and which the realm never sees.
type then func()

type heldRequest struct {
	wait uint64
	Request
}

// hold queues a request until a batch is safe.
func (s *Scene) hold(wait uint64, r Request) { s.outgoing = append(s.outgoing, heldRequest{wait, r}) }

// deliver sends out what no longer waits, but for the output of the players who are here.
func (s *Scene) deliver() {
	s.packDeparted()
	kept := s.outgoing[:0]
	for _, h := range s.outgoing {
		if !s.gate.Passes(h.wait, len(kept) > 0) {
			kept = append(kept, h)
		} else if f, own := h.Request.(then); own {
			f()
		} else {
			s.cfg.Realm.Carry(h.Request)
		}
	}
	clear(s.outgoing[len(kept):])
	s.outgoing = kept
	s.residents.closing = slices.DeleteFunc(s.residents.closing, s.closeSession)
}
