package scene

import (
	"cmp"
	"log/slog"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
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
	s.attrs.Insert(r.slot, &entry)
	delete(r.tried, entry.Key)
	r.hops = o.Post.Hops
	if o.Post.Returned && !s.takesBack(o.Post) {
		s.posts.setAside(r, entry.Key, o.Post) // sending it again at once would only bounce it again
	}
	s.posts.expect(r)
}

// posts tracks who has posts to consume.
type posts struct {
	due []*resident
	// stuck holds those with a post that could be neither consumed nor returned.
	stuck []*resident
	// poisoned holds the IDs of such posts that made a module fault. See forgiveFaults.
	poisoned map[uint64]bool
}

func (p *posts) expect(r *resident) {
	if !r.posted {
		r.posted = true
		p.due = append(p.due, r)
	}
}

func (p *posts) setAside(r *resident, key string, post saved.Post) {
	if post.Returned || post.From == post.To {
		r.stranded += 1 + len(post.Payload)/1024
	}
	put(&r.tried, key, true)
	if !r.stuck {
		r.stuck = true
		p.stuck = append(p.stuck, r)
	}
}

func (p *posts) retry() {
	for _, r := range p.stuck {
		r.stuck, r.tried, r.stranded = false, nil, 0
		if !r.gone {
			p.expect(r)
		}
	}
	p.stuck = txn.Emptied(p.stuck)
}

func (s *Scene) consumePosts() {
	if s.down != nil || s.modules.Generation == 0 {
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
		post := saved.ReadPost(s.attrs.Owner(r.slot), e.Value)
		if s.posts.poisoned[post.ID] || !s.consume(r, e, post) {
			s.posts.setAside(r, e.Key, post)
		}
		s.settle()
	}
	if len(entries) == maxPostsPerTick {
		s.posts.expect(r)
	}
}

func (s *Scene) takesBack(post saved.Post) bool { return s.format1() || s.modules.TakesBack(post) }

// returns reports that a refused post goes back to its sender, who may be its receiver.
func (s *Scene) returns(post saved.Post) bool {
	toSelf := !post.Returned && post.From == post.To && !s.format1()
	return (post.CanReturn() || toSelf) && s.takesBack(post)
}

// consume runs a post's handlers and deletes it in the same transaction, or turns it round.
// It reports false if the post must stay for now.
func (s *Scene) consume(r *resident, e *attr.Entry, post saved.Post) bool {
	if post.ExpiresMS != 0 && post.ExpiresMS <= s.nowMS {
		s.begin(r.slot, 0).Source.Reason = "the post has expired"
		s.attrs.Erase(r.slot, e)
		return s.end(waitIfDown) == nil
	}
	if post.Message == abi.EventReply && r.player == nil {
		return s.adoptRequest(e, post)
	}
	if post.Returned && !s.takesBack(post) {
		s.logWaiting(post, "it has come back ("+post.Reason+"), and its module has no OnReturn")
		return post.Reason != saved.NoSuchPlayer && s.forward(r, e, post.Resend())
	}
	m := txn.Message{ID: post.Message, Origin: abi.OriginPost, Subject: r.slot, Payload: post.Payload}
	if post.Returned {
		m.Origin, m.Module, m.Why = abi.OriginReturnedPost, post.Module, post.Reason
	}
	if id, isPlayer := post.From.Player(); isPlayer {
		m.From = id
	} else if name, isScene := post.From.Scene(); isScene {
		m.FromScene = name
	}
	s.begin(r.slot, post.Cause).Waiter = txn.Waiter{Entity: s.entities.Ref(r.slot), Key: e.Key}
	s.tx.Source.Reason = ledger.Consumed
	s.follow(r.hops)
	s.attrs.Erase(r.slot, e)
	refused := s.transact(&m, waitIfDown)
	if refused == nil {
		return true
	}
	if s.catchUp(refused) {
		return s.consume(r, e, post)
	}
	takenElsewhere := refused.Code == protocol.RefusedUnknown && r.player != nil && (post.Returned && !s.format1() || s.modules.Listened[post.Message])
	switch {
	case takenElsewhere || refused == txn.TryLater:
	case refused.Code != protocol.RefusedUnavailable && s.returns(post):
		return s.forward(r, e, post.Return(refused.Reason))
	case refused.Code == protocol.RefusedFault:
		s.posts.poisoned[post.ID] = true
	case refused.By == "" && !refused.Logged():
		s.logWaiting(post, refused.Reason)
	}
	return false
}

func (s *Scene) logWaiting(post saved.Post, why string) {
	s.moduleLog(post.Module, slog.LevelWarn, "a post waits: "+why, "message", post.Message, "with", string(post.To), "from", string(post.From))
}

// forward sends a post on, in place of its entry.
func (s *Scene) forward(r *resident, e *attr.Entry, post saved.Post) bool {
	t := s.begin(r.slot, post.Cause)
	s.attrs.Erase(r.slot, e)
	t.Posts, t.Unlisted = append(t.Posts, post), true
	return s.end(waitIfDown) == nil
}

// post adds a post to the transaction. It is from the transaction's player, or else from the scene.
func (s *Scene) post(to saved.OwnerID, id uint16, payload []byte) {
	t := &s.tx
	sender, from := cmp.Or(s.residents.at(t.Subject), s.residents.scene), s.attrs.Owner(entity.Scene)
	if sender.player != nil {
		from = saved.PlayerOwner(sender.id)
	} else if s.cfg.Instance != nil && !s.Mirror() {
		from = saved.SceneOwner(s.cfg.World.Scenes[0].Name) // an instance may be gone by then
	}
	if sender.stranded >= maxStranded {
		t.Overloaded("too many earlier posts have nowhere to go")
	} else if postID := s.newID(); postID != 0 {
		t.Posts = append(t.Posts, saved.Post{
			ID: postID, To: to, From: from, Message: id, Payload: slices.Clone(payload), Cause: t.Cause, Module: t.Module, Hops: t.Hops,
		})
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
		s.tx.Refuse(&txn.Refusal{Code: protocol.RefusedStore, Reason: "no IDs can be reserved right now"})
	}
	return id
}
