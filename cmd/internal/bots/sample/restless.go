package sample

import (
	"encoding/json"
	"strconv"
	"time"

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
	if id, found := anyKey(me.Maps["mail"]); found {
		p.send(mailCollect, object{"id": id})
	}
	inParty := me.Attrs["party"].Int() != 0
	if inParty && !p.inParty {
		p.troupe.count(&p.troupe.tally.Parties)
	}
	if inviter, found := anyKey(me.Maps["party_invites"]); found && !inParty {
		p.send(partyAccept, object{"player": inviter})
	}
	p.inParty = inParty

	switch roll := p.Random.IntN(300); {
	case roll < 6:
		p.send(mailSend, object{"to": p.acquaintance(), "text": pick(p, smallTalk[town]), "goods": object{"gold": p.Random.IntN(3)}})
	case roll < 9:
		p.send(say, object{"channel": "whisper", "to": p.acquaintance(), "text": pick(p, smallTalk[town])})
	case roll < 11:
		p.send(partyInvite, object{"name": p.acquaintance()})
	case roll < 17 && inParty:
		p.send(partyLeave, nil)
	case roll == 17 && len(me.Maps["friends"]) >= maxFriends:
		friend, _ := anyKey(me.Maps["friends"])
		p.send(friendRemove, object{"player": friend})
	case roll == 17:
		p.send(friendAdd, object{"name": p.acquaintance()})
	case roll < 30 && p.queued:
		p.send(battleCancel, nil)
	}
}

func (p *player) acquaintance() string {
	p.troupe.mu.Lock()
	defer p.troupe.mu.Unlock()
	return pick(p, p.troupe.names)
}

// anyKey picks from a map attribute whose keys are IDs.
func anyKey[V any](attribute map[string]V) (id uint64, found bool) {
	for key := range attribute {
		id, err := strconv.ParseUint(key, 10, 64)
		return id, err == nil
	}
	return 0, false
}

// delve clears a dungeon, and leaves it.
func (p *player) delve(me client.Entity) time.Duration {
	p.stay = 0 // the errand ends here
	var progress struct{ Stage string }
	_ = json.Unmarshal([]byte(me.Attrs["dungeon"].Data), &progress) // without it, there is nothing to clear
	hall, uncleared := halls[progress.Stage]
	if p.delving++; !uncleared || p.delving > maxDelving {
		p.send(dungeonLeave, nil)
		return beat
	}
	if wait, fighting := p.fight(me, 12); fighting {
		return wait
	}
	p.walk(me, hall)
	return beat
}
