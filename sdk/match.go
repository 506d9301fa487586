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

// Match reads the scene's match from its Params. It reports false anywhere but on a mirror.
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

// Params is the match as Scene.Params holds it: number u64, activity text, data bytes, count u32,
// then for each member: player u64, name text, realm text, team u32, ticket u64, level i32, power i64.
func (m Match) Params() []byte {
	var w abi.Writer
	w.U64(m.Number).Text(m.Activity).Bytes(m.Data).U32(uint32(len(m.Members)))
	for _, p := range m.Members {
		w.U64(uint64(p.Player)).Text(p.Name).Text(p.Realm).U32(uint32(p.Team)).U64(p.Ticket).I32(int32(p.Level)).I64(p.Power)
	}
	return w.Done()
}
