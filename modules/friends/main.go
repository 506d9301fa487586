// Friends keeps each player's list of friends in the World scene, and shows them who is online.
// None of its subscriptions asks to run on a mirror, so there the engine refuses its messages.
package main

import (
	"fmt"
	"strconv"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/names"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

// Each friendship is stored twice, to be found from either end. The values are the other end's ID.
func friendsOf(player uint64) string  { return "friends/of/" + text(player) + "/" }
func admirersOf(player uint64) string { return "friends/by/" + text(player) + "/" }

func text(id uint64) string { return strconv.FormatUint(id, 10) }

func init() {
	sdk.Register("friends", "1.0.0", func(m *sdk.Module) {
		m.Declare(game.Friends, sdk.Owner, sdk.Unsaved)

		// These run where the player is.
		m.OnConnect(func(tx *sdk.Tx, _ sdk.Entity, _ bool) error {
			if names.Reachable(tx) == nil {
				tx.NotifyScene(game.World, game.FriendFetch, nil)
			}
			return nil
		})
		typed.Handle(m, game.FriendAdd, func(tx *sdk.Tx, _ sdk.Message, p game.Person) error {
			if err := names.Check(tx, p.Name); err != nil {
				return err
			}
			tx.NotifyScene(game.World, game.FriendRouteAdd, []byte(p.Name))
			return nil
		})
		typed.Handle(m, game.FriendRemove, func(tx *sdk.Tx, msg sdk.Message, p game.Person) error {
			if !msg.Sender.Map(game.Friends).Has(text(p.Player)) {
				return sdk.Veto("that player is not on your list")
			}
			tx.NotifyScene(game.World, game.FriendRouteRemove, typed.Encode(game.Person{Player: p.Player}))
			return nil
		})
		typed.Listen(m, game.FriendUpdate, func(_ *sdk.Tx, msg sdk.Message, p game.Person) error {
			if list := msg.Subject.Map(game.Friends); p.Name == "" {
				list.Delete(text(p.Player))
			} else {
				list.SetBytes(text(p.Player), msg.Payload)
			}
			return nil
		})

		// These run in the World scene.
		m.Listen(game.FriendRouteAdd, add)
		typed.Listen(m, game.FriendRouteRemove, func(tx *sdk.Tx, msg sdk.Message, friend game.Person) error {
			me := uint64(msg.FromPlayer)
			tx.Store().Delete(friendsOf(me) + text(friend.Player))
			tx.Store().Delete(admirersOf(friend.Player) + text(me))
			tx.NotifyPlayer(msg.FromPlayer, game.FriendUpdate, msg.Payload)
			return nil
		})
		m.Listen(game.FriendFetch, func(tx *sdk.Tx, msg sdk.Message) error {
			for _, entry := range tx.Store().Prefix(friendsOf(uint64(msg.FromPlayer)), game.MaxFriends) {
				friend, _ := names.Of(tx, uint64(entry.Int()))
				tx.NotifyPlayer(msg.FromPlayer, game.FriendUpdate, typed.Encode(friend))
			}
			return nil
		})
		typed.Listen(m, game.PresenceChanged, func(tx *sdk.Tx, msg sdk.Message, p game.Person) error {
			for _, admirer := range tx.Store().Prefix(admirersOf(p.Player), game.MaxAdmirers) {
				tx.NotifyPlayer(sdk.PlayerID(admirer.Int()), game.FriendUpdate, msg.Payload)
			}
			return nil
		})
	})
}

func add(tx *sdk.Tx, msg sdk.Message) error {
	store, me, reason := tx.Store(), uint64(msg.FromPlayer), ""
	switch friend, found := names.Find(tx, string(msg.Payload)); {
	case !found:
		reason = "nobody has that name"
	case friend.Player == me:
		reason = "that is you"
	case store.Has(friendsOf(me) + text(friend.Player)):
		reason = friend.Name + " is on your list already"
	case len(store.Prefix(friendsOf(me), game.MaxFriends)) == game.MaxFriends:
		reason = fmt.Sprintf("your list is full, with %d friends; remove one first", game.MaxFriends)
	case len(store.Prefix(admirersOf(friend.Player), game.MaxAdmirers)) == game.MaxAdmirers:
		reason = friend.Name + " is on too many lists"
	default:
		store.SetInt(friendsOf(me)+text(friend.Player), int64(friend.Player))
		store.SetInt(admirersOf(friend.Player)+text(me), int64(me))
		tx.NotifyPlayer(msg.FromPlayer, game.FriendUpdate, typed.Encode(friend))
		return nil
	}
	msg.Reply(game.FriendFailed, typed.Encode(game.Setback{Reason: reason}))
	return nil
}

func main() { sdk.Main() }
