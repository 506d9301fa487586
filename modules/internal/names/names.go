// Package names is the directory of players, which the directory module keeps in
// the World scene's store. To use a name, a module calls Reachable, sends a notice
// or a post to game.World, and there calls Find.
package names

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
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
)

// Reachable returns a veto that says why, if this scene cannot reach the directory.
func Reachable(tx *sdk.Tx) error {
	switch scene := tx.Scene(); {
	case scene.Mirror:
		return sdk.Veto("players can be found by name only at home, not on a mirror")
	case !slices.Contains(scene.RealmScenes, game.World):
		return sdk.Veto(`players cannot be found by name, because hotbay.toml has no scene "` + game.World + `" to keep the names`)
	}
	return nil
}

// Check is Reachable, and also vetoes what cannot be a name.
func Check(tx *sdk.Tx, name string) error {
	if name == "" || utf8.RuneCountInString(name) > game.MaxName {
		return sdk.Veto("a player's name has from 1 to " + strconv.Itoa(game.MaxName) + " characters")
	}
	return Reachable(tx)
}

// Find looks a name up, in any case. Like the rest, it is for the World scene.
func Find(tx *sdk.Tx, name string) (game.Person, bool) {
	if utf8.RuneCountInString(name) > game.MaxName {
		return game.Person{}, false
	}
	return Of(tx, uint64(tx.Store().Int(idPrefix+fold(name))))
}

// Of looks a player's ID up.
func Of(tx *sdk.Tx, player uint64) (game.Person, bool) {
	store, id := tx.Store(), strconv.FormatUint(player, 10)
	name := store.Text(namePrefix + id)
	if name == "" {
		return game.Person{}, false
	}
	online := store.Int(onlinePrefix+id) == store.Int(roundKey)
	return game.Person{Player: player, Name: name, Guest: store.Has(guestPrefix + id), Online: online}, true
}

// Record enters a person, and reports whether that is news. A real player takes a name from a guest, and never the reverse.
func Record(tx *sdk.Tx, p game.Person) (changed bool) {
	if known, _ := Of(tx, p.Player); known == p {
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
	return true
}

// NewRound makes everyone offline.
func NewRound(tx *sdk.Tx) { tx.Store().SetInt(roundKey, tx.Store().Int(roundKey)+1) }

func fold(name string) string { return strings.ToLower(strings.ToUpper(strings.TrimSpace(name))) }
