package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// A Match is what a mirror's scene was opened for.
type Match struct {
	Number   uint64
	Activity string
	// Members are all who were matched. Each arrives by themselves, and some may never.
	Members []MatchMember
	// Data is the match rule's own.
	Data []byte
}

// A MatchMember is one player of a Match. Two may have one name, but never one Player.
type MatchMember struct {
	Player      PlayerID
	Name, Realm string
	// Team counts from 0.
	Team int
	// Ticket is the same for those who signed up together.
	Ticket uint64
	Level  int
	Power  int64
}

// Match is the match that the scene was opened for. It reports false anywhere but on a mirror.
func (tx *Tx) Match() (Match, bool) {
	scene := tx.Scene()
	if !scene.Mirror {
		return Match{}, false
	}
	r := abi.Fields(scene.Params)
	m := Match{Number: r.U64(), Activity: r.Text(), Data: r.Bytes()}
	m.Members = make([]MatchMember, r.Count(40))
	for i := range m.Members {
		m.Members[i] = MatchMember{PlayerID(r.U64()), r.Text(), r.Text(), int(r.U32()), r.U64(), int(r.I32()), r.I64()}
	}
	return m, true
}

// Member finds one of the match's players.
func (m Match) Member(player PlayerID) (MatchMember, bool) {
	for _, member := range m.Members {
		if member.Player == player {
			return member, true
		}
	}
	return MatchMember{}, false
}
