package sample

import (
	"time"

	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

const (
	// delveOdds is one in how many errands of a restless bot lead to the cave.
	delveOdds = 50
	// maxDelving is after how many decisions a bot gives a dungeon up.
	maxDelving = 200
	// maxFriends is how many a bot keeps before it drops one.
	maxFriends = 5
)

// socialise answers letters and invitations, and now and then has a wish of its own.
func (p *player) socialise(me client.Entity) {
	has := messages.PlayerOf(me)
	if id, found := anyKey(has.Mail()); found {
		p.send(&messages.MailCollect{ID: id})
	}
	inParty := has.Party() != 0
	if inParty && !p.inParty {
		p.troupe.count(&p.troupe.tally.Parties)
	}
	if inviter, found := anyKey(has.PartyInvites()); found && !inParty {
		p.send(&messages.PartyAccept{Player: inviter})
	}
	p.inParty = inParty

	switch roll := p.Random.IntN(300); {
	case roll < 6:
		p.send(&messages.MailSend{To: p.acquaintance(), Text: pick(p, smallTalk[town]), Goods: &messages.Goods{Gold: p.Random.Int64N(3)}})
	case roll < 9:
		p.send(&messages.Say{Channel: messages.ChannelWhisper, To: p.acquaintance(), Text: pick(p, smallTalk[town])})
	case roll < 11:
		p.send(&messages.PartyInvite{Name: p.acquaintance()})
	case roll < 17 && inParty:
		p.send(&messages.PartyLeave{})
	case roll == 17 && len(has.Friends()) >= maxFriends:
		friend, _ := anyKey(has.Friends())
		p.send(&messages.FriendRemove{Player: friend})
	case roll == 17:
		p.send(&messages.FriendAdd{Name: p.acquaintance()})
	case roll < 30 && p.queued:
		p.send(&messages.BattleCancel{})
	}
}

func (p *player) acquaintance() string {
	p.troupe.mu.Lock()
	defer p.troupe.mu.Unlock()
	return pick(p, p.troupe.names)
}

// anyKey picks from a map attribute whose keys are IDs.
func anyKey[V any](attribute map[uint64]V) (id uint64, found bool) {
	for id := range attribute {
		return id, true
	}
	return 0, false
}

// delve clears a dungeon, and leaves it.
func (p *player) delve(me client.Entity) time.Duration {
	p.stay = 0 // the errand ends here
	hall, uncleared := halls[messages.PlayerOf(me).Dungeon().Stage]
	if p.delving++; !uncleared || p.delving > maxDelving {
		p.send(&messages.DungeonLeave{})
		return beat
	}
	if wait, fighting := p.fight(me, 12); fighting {
		return wait
	}
	p.walk(me, hall)
	return beat
}
