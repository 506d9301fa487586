// Package names is the directory of players, which the directory module keeps in
// the World scene's store. To use a name, a module handles a message
// InWorld, or sends a notice or a post to game.World, and there calls Find.
package names

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// A player is online if their entry under onlinePrefix is the current round. So a
// new round makes everyone offline at once, also those whom a crash cut off.
const (
	roundKey     = "names/round"
	idPrefix     = "names/id/"     // by folded name
	namePrefix   = "names/name/"   // by ID
	guestPrefix  = "names/guest/"  // by ID
	onlinePrefix = "names/online/" // by ID
	awayPrefix   = "names/away/"   // by ID
)

// maxForwarded is the size of a message that has no more than a name in it.
const maxForwarded = utf8.UTFMax*game.MaxName + 8

var errBadName = sdk.VetoAs(messages.RefusalBadName, "a player's name has from 1 to "+strconv.Itoa(game.MaxName)+" characters")

// InWorld makes a handler that forwards a client's message, of a name or an ID, to the World scene.
// There h runs, with the asker in msg.FromPlayer, and its answer or its veto goes to the client.
func InWorld[P sdk.FromModules](h func(*sdk.Tx, sdk.Message, P) error) func(*sdk.Tx, sdk.Message, P) error {
	return func(tx *sdk.Tx, msg sdk.Message, v P) error {
		if msg.Sender.ID() == 0 {
			return h(tx, msg, v)
		}
		if len(msg.Payload) > maxForwarded {
			return errBadName
		}
		if err := Reachable(tx); err != nil {
			return err
		}
		sdk.Forward(msg, game.World, v)
		return nil
	}
}

// Reachable returns a veto that says why, if this scene cannot reach the directory.
func Reachable(tx *sdk.Tx) error {
	switch scene := tx.Scene(); {
	case scene.Mirror:
		return sdk.VetoAs(messages.RefusalOnMirror, "players can be found by name only at home, not on a mirror")
	case !slices.Contains(scene.RealmScenes, game.World):
		return sdk.VetoAs(messages.RefusalNoDirectory,
			`players cannot be found by name, because hotbay.toml has no scene "`+game.World+`" to keep the names`)
	}
	return nil
}

// Check is Reachable, and also vetoes what cannot be a name.
func Check(tx *sdk.Tx, name string) error {
	if name == "" || utf8.RuneCountInString(name) > game.MaxName {
		return errBadName
	}
	return Reachable(tx)
}

// Find looks a name up, in any case. Like the rest, it is for the World scene.
func Find(tx *sdk.Tx, name string) (*messages.Person, bool) {
	if utf8.RuneCountInString(name) > game.MaxName {
		return &messages.Person{}, false
	}
	return Of(tx, uint64(tx.Store().Int(idPrefix+fold(name))))
}

// Of looks a player's ID up. One who is not found is an empty Person.
func Of(tx *sdk.Tx, player uint64) (*messages.Person, bool) {
	store, id := tx.Store(), strconv.FormatUint(player, 10)
	name := store.Text(namePrefix + id)
	if name == "" {
		return &messages.Person{}, false
	}
	online := store.Int(onlinePrefix+id) == store.Int(roundKey)
	away := store.Has(awayPrefix + id)
	return &messages.Person{Player: player, Name: name, Guest: store.Has(guestPrefix + id), Online: online, Away: away}, true
}

// Record enters a person, and reports whether that is news. A real player takes a name from a guest, and never the reverse.
func Record(tx *sdk.Tx, p *messages.Person) (changed bool) {
	if known, _ := Of(tx, p.Player); *known == *p {
		return false
	}
	store, id := tx.Store(), strconv.FormatUint(p.Player, 10)
	if holder, taken := Find(tx, p.Name); !taken || holder.Guest || !p.Guest {
		store.SetInt(idPrefix+fold(p.Name), int64(p.Player))
	}
	store.SetText(namePrefix+id, p.Name)
	if p.Guest {
		store.SetInt(guestPrefix+id, 1)
	}
	if p.Online {
		store.SetInt(onlinePrefix+id, store.Int(roundKey))
	} else {
		store.Delete(onlinePrefix + id)
	}
	if p.Away {
		store.SetInt(awayPrefix+id, 1)
	} else {
		store.Delete(awayPrefix + id)
	}
	return true
}

// Absence is the veto that says why a person cannot be reached, or nil if they are online.
func Absence(p *messages.Person) error {
	switch {
	case p.Online:
		return nil
	case p.Away:
		return sdk.VetoAs(messages.RefusalAway, p.Name+" has left for a battle, and is not back yet")
	}
	return sdk.VetoAs(messages.RefusalOffline, p.Name+" is offline")
}

// NewRound makes everyone offline.
func NewRound(tx *sdk.Tx) { tx.Store().SetInt(roundKey, tx.Store().Int(roundKey)+1) }

func fold(name string) string { return strings.ToLower(strings.ToUpper(strings.TrimSpace(name))) }
