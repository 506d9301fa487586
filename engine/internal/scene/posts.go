package scene

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Deliver gives a player a post that has just been saved.
func (p *Player) Deliver(post saved.Post) { p.order(&Deliver{post}) }

// Deliver gives the scene a post that has just been saved.
func (s *Scene) Deliver(post saved.Post) { s.order(&Deliver{post}) }

// Deliver is the order of those two.
type Deliver struct{ Post saved.Post }

func (o *Deliver) obey(s *Scene, r *resident) {
	entry := attr.FromRows([]saved.Row{o.Post.Row()}, s.attrs.Owner(r.slot) != "")[0]
	s.attrs.Insert(r.slot, entry)
	delete(r.tried, entry.Key)
	s.posts.expect(r)
}

// posts tracks who has posts to consume.
type posts struct {
	due []*resident
	// stuck holds those with a post that could be neither consumed nor returned.
	stuck []*resident
	// poisoned holds the IDs of such posts that made a module fault. They wait for a swap.
	poisoned map[uint64]bool
}

func (p *posts) expect(r *resident) {
	if !r.posted {
		r.posted = true
		p.due = append(p.due, r)
	}
}

func (p *posts) setAside(r *resident, key string) {
	put(&r.tried, key, true)
	if !r.stuck {
		r.stuck = true
		p.stuck = append(p.stuck, r)
	}
}

func (p *posts) retry() {
	for _, r := range p.stuck {
		r.stuck, r.tried = false, nil
		if !r.gone {
			p.expect(r)
		}
	}
	p.stuck = emptied(p.stuck)
}

func (s *Scene) consumePosts() {
	if s.tick%s.ticks(retryEvery) == 0 {
		s.posts.retry()
	}
	if s.down != nil || s.modules.generation == 0 {
		return
	}
	n := len(s.posts.due)
	for _, r := range s.posts.due[:n] {
		r.posted = false
		if !r.gone {
			s.consumeAll(r)
		}
	}
	s.posts.due = slices.Delete(s.posts.due, 0, n)
}

func (s *Scene) consumeAll(r *resident) {
	var entries []*attr.Entry
	for e := range s.attrs.Each(r.slot, saved.PostName) {
		if !e.Deleted() && !r.tried[e.Key] {
			entries = append(entries, e)
		}
		if len(entries) == maxPostsPerTick {
			break
		}
	}
	for _, e := range entries {
		if r.leaving != nil {
			return
		}
		if !s.consume(r, e) {
			s.posts.setAside(r, e.Key)
		}
		s.settle()
	}
	if len(entries) == maxPostsPerTick {
		s.posts.expect(r)
	}
}

// consume runs a post's handlers and deletes it in the same transaction, or returns
// it to its sender. It reports false if the post must stay for now: its module
// is away, or it has come back already, or there is no sender to go back to.
func (s *Scene) consume(r *resident, e *attr.Entry) bool {
	post := saved.ReadPost(s.attrs.Owner(r.slot), e.Value)
	if s.posts.poisoned[post.ID] {
		return false
	}
	m := message{id: post.Message, origin: abi.OriginPost, subject: r.slot, payload: post.Payload}
	if post.Returned {
		m.origin = abi.OriginReturnedPost
	}
	if id, isPlayer := post.From.Player(); isPlayer {
		m.from = id
	} else if name, isScene := post.From.Scene(); isScene {
		m.fromScene = name
	}
	s.begin(r.slot, post.Cause)
	s.erase(r.slot, e)
	refused := s.transact(&m, waitIfDown)
	if refused == nil {
		return true
	}
	elsewhere := refused.code == protocol.RefusedUnknown && s.modules.listened[post.Message] && r.player != nil
	if post.Returned || post.From == "" || post.From == post.To || refused.code == protocol.RefusedUnavailable || elsewhere {
		if refused.code == protocol.RefusedFault {
			s.posts.poisoned[post.ID] = true
		}
		return false
	}
	t := s.begin(r.slot, post.Cause)
	s.erase(r.slot, e)
	t.posts = append(t.posts, post.Return())
	return s.end(waitIfDown) == nil
}

// post adds a post to the transaction. If refused, it returns to the transaction's player, or else to the scene.
func (s *Scene) post(to saved.OwnerID, id uint16, payload []byte) {
	t := &s.tx
	from := s.attrs.Owner(entity.Scene)
	if player := s.residents.playerID(t.subject); player != 0 {
		from = saved.PlayerOwner(player)
	} else if s.cfg.Instance != nil && !s.Mirror() {
		from = saved.SceneOwner(s.cfg.World.Scenes[0].Name) // an instance may be gone by then
	}
	if postID := s.newID(); postID != 0 {
		t.posts = append(t.posts, saved.Post{ID: postID, To: to, From: from, Message: id, Payload: slices.Clone(payload), Cause: t.cause})
	}
}

// newID returns an ID that is unique across realms, or dooms the transaction and returns 0.
func (s *Scene) newID() uint64 {
	id, ok := s.cfg.Realm.NextID()
	if !ok {
		id = 0
	}
	if s.journal != nil {
		id = s.journal.NewID(id)
	}
	if id == 0 {
		s.tx.refuse(&refusal{code: protocol.RefusedStore, reason: "no IDs can be reserved right now"})
	}
	return id
}
