package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// A Profile is a player anywhere in the realm, with some of their attributes as they are saved.
// It is a stored.Source, which generated code reads.
type Profile struct {
	ID     PlayerID
	Name   string
	Online bool

	attributes table
}

// ReadPlayers reads some attributes of up to 100 players, online or not. It leaves out the IDs that are nobody's, and waits as Query does.
func (tx *Tx) ReadPlayers(players []PlayerID, attributes ...string) []Profile {
	return tx.readPlayers("", players, attributes)
}

// FindPlayer is ReadPlayers for the player of a name, which it matches as a login does: in any letter case, and a guest last.
func (tx *Tx) FindPlayer(name string, attributes ...string) (Profile, bool) {
	if found := tx.readPlayers(name, nil, attributes); len(found) > 0 {
		return found[0], true
	}
	return Profile{}, false
}

func (tx *Tx) readPlayers(name string, players []PlayerID, attributes []string) []Profile {
	w := tx.begins(abi.OpProfiles).Text(name).U32(uint32(len(players)))
	for _, id := range players {
		w.U64(uint64(id))
	}
	w.U32(uint32(len(attributes)))
	for _, name := range attributes {
		w.Text(name)
	}
	return tx.awaitProfiles()
}

func (tx *Tx) awaitProfiles() (profiles []Profile) {
	for r := tx.await(); r.Next(); {
		p := Profile{ID: PlayerID(r.U64()), Name: r.Text(), Online: r.Bool()}
		for range r.U32() {
			p.attributes = append(p.attributes, field{r.Text(), r.Text(), r.Value()})
		}
		profiles = append(profiles, p)
	}
	return profiles
}

// Attribute is a plain one, whose value is of the kind None if the player lacks it.
func (p Profile) Attribute(name string) abi.Value { return p.attributes.get(name, "") }

// AttributeMap is a map attribute.
func (p Profile) AttributeMap(name string) map[string]abi.Value { return p.attributes.keysOf(name) }

// Int reads an integer attribute.
func (p Profile) Int(name string) int64 { return p.Attribute(name).Int() }

// Text reads a string attribute.
func (p Profile) Text(name string) string { return p.Attribute(name).Data }
