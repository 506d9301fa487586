package scene

import (
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const postPrefix = "$post\x00"

// Deliver gives a player a post that has just been saved.
func (p *Player) Deliver(post Post) { p.control(&postOrder{post}) }

// Deliver gives the scene a post that has just been saved.
func (s *Scene) Deliver(post Post) { s.control(&postOrder{post}) }

type postOrder struct{ Post }

func (o *postOrder) obey(s *Scene, e *entity) {
	e.state.load(o.Row())
	s.expectPosts(e)
}

// posts tracks who has posts to consume.
type posts struct {
	due []*entity
	// stuck holds those with a post that could be neither consumed nor returned.
	stuck []*entity
	// poisoned holds the IDs of such posts that made a module fault. They wait for a swap.
	poisoned map[uint64]bool
}

func (s *Scene) expectPosts(e *entity) {
	if !e.posted {
		e.posted = true
		s.posts.due = append(s.posts.due, e)
	}
}

func (s *Scene) retryPosts() {
	for _, e := range s.posts.stuck {
		if e.stuck = false; !e.gone {
			e.tried = nil
			s.expectPosts(e)
		}
	}
	s.posts.stuck = emptied(s.posts.stuck)
}

func (s *Scene) consumePosts() {
	if s.tick%s.ticks(retryEvery) == 0 {
		s.retryPosts()
	}
	n := len(s.posts.due)
	if s.gate.down != nil || s.modules.generation == 0 {
		return
	}
	for _, e := range s.posts.due[:n] {
		if e.posted = false; !e.gone {
			s.consumeAll(e)
		}
	}
	s.posts.due = dropFirst(s.posts.due, n)
}

func (s *Scene) consumeAll(e *entity) {
	var cells []*cell
	e.state.each(postPrefix, func(c *cell) bool {
		if _, tried := e.tried[c]; c.value.Kind != abi.None && !tried {
			cells = append(cells, c)
		}
		return len(cells) < maxPostsPerTick
	})
	for _, c := range cells {
		if e.leaving != nil {
			return
		}
		if !s.consume(e, c) {
			if e.tried == nil {
				e.tried = map[*cell]struct{}{}
			}
			e.tried[c] = struct{}{}
			if !e.stuck {
				e.stuck, s.posts.stuck = true, append(s.posts.stuck, e)
			}
		}
		s.settle()
	}
	if len(cells) == maxPostsPerTick {
		s.expectPosts(e)
	}
}

// consume runs a post's handlers and deletes it in the same transaction, or returns
// it to its sender. It reports false if the post must stay for now: its module
// is away, or it has come back already, or there is no sender to go back to.
func (s *Scene) consume(e *entity, c *cell) bool {
	post := readPost(e.state.owner, c.value)
	if s.posts.poisoned[post.ID] {
		return false
	}
	m := message{id: post.Message, origin: abi.OriginPost, subject: e, payload: post.Payload}
	if post.Returned {
		m.origin = abi.OriginReturnedPost
	}
	if id, isPlayer := post.From.Player(); isPlayer {
		m.from = id
	} else if name, isScene := post.From.Scene(); isScene {
		m.fromScene = name
	}
	s.open(e, post.Cause)
	s.write(e, c.key, abi.Value{})
	r := s.transact(&m, waitIfDown)
	if r == nil {
		return true
	}
	elsewhere := r.code == protocol.RefusedUnknown && s.modules.listened[post.Message] && e.player != nil
	if post.Returned || post.From == "" || post.From == post.To || r.code == protocol.RefusedUnavailable || elsewhere {
		if r.code == protocol.RefusedFault {
			s.posts.poisoned[post.ID] = true
		}
		return false
	}
	t := s.open(e, post.Cause)
	s.write(e, c.key, abi.Value{})
	t.posts = append(t.posts, post.Return())
	return s.end(waitIfDown) == nil
}
