// Friends keeps each player's list of friends in the World scene, and shows them who is online.
// None of its subscriptions asks to run on a mirror, so there the engine refuses its messages.
package main

import (
	"fmt"
	"strconv"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// Each friendship is stored twice, to be found from either end. The values are the other end's ID.
func friendsOf(player uint64) string  { return "friends/of/" + text(player) + "/" }
func admirersOf(player uint64) string { return "friends/by/" + text(player) + "/" }

func text(id uint64) string { return strconv.FormatUint(id, 10) }

func init() {
	sdk.Register("friends", "1.0.0", func(m *sdk.Module) {
		// These run where the player is.
		m.OnConnect(func(tx *sdk.Tx, player sdk.Entity, _ bool) error {
			if game.HasWorld(tx) {
				sdk.NotifyScene(tx, game.World, &messages.FriendFetch{})
			}
			return report(tx, player, true)
		})
		m.OnDisconnect(func(tx *sdk.Tx, player sdk.Entity) error { return report(tx, player, false) })
		sdk.Handle(m, func(_ *sdk.Tx, msg sdk.Message, update *messages.FriendUpdate) error {
			if list, friend := messages.Player(msg.Subject).Friends(), update.GetFriend(); friend.Name == "" {
				list.Delete(friend.Player)
			} else {
				list.Set(friend.Player, friend)
			}
			return nil
		})

		// These run in the World scene.
		sdk.Handle(m, add, sdk.In(game.World))
		sdk.Handle(m, remove, sdk.In(game.World))
		sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, _ *messages.FriendFetch) error {
			var friends []sdk.PlayerID
			for _, entry := range tx.Store().Prefix(friendsOf(uint64(msg.FromPlayer)), game.MaxFriends) {
				friends = append(friends, sdk.PlayerID(entry.Int()))
			}
			for _, friend := range game.People(tx, friends...) {
				sdk.NotifyPlayer(tx, msg.FromPlayer, &messages.FriendUpdate{Friend: friend})
			}
			return nil
		})
		sdk.Handle(m, func(tx *sdk.Tx, _ sdk.Message, news *messages.FriendPresence) error {
			for _, admirer := range tx.Store().Prefix(admirersOf(news.GetPerson().Player), game.MaxAdmirers) {
				sdk.NotifyPlayer(tx, sdk.PlayerID(admirer.Int()), &messages.FriendUpdate{Friend: news.Person})
			}
			return nil
		})
	})
}

// report sends a notice, not a post: after a crash, every list is fetched anew.
func report(tx *sdk.Tx, player sdk.Entity, online bool) error {
	if game.HasWorld(tx) {
		person := &messages.Person{Player: uint64(player.Player()), Name: player.Name(), Online: online}
		person.Away = !online && game.LeavesForMatch(player)
		sdk.NotifyScene(tx, game.World, &messages.FriendPresence{Person: person})
	}
	return nil
}

func add(tx *sdk.Tx, msg sdk.Message, wish *messages.FriendAdd) error {
	store, me := tx.Store(), uint64(msg.FromPlayer)
	friend, err := game.Find(tx, wish.Name)
	switch {
	case err != nil:
		return err
	case friend.Player == me:
		return messages.RefusalYourself
	case store.Has(friendsOf(me) + text(friend.Player)):
		return sdk.VetoAs(messages.RefusalFriendAlready, friend.Name+" is on your list already")
	case len(store.Prefix(friendsOf(me), game.MaxFriends)) == game.MaxFriends:
		return sdk.VetoAs(messages.RefusalTooManyFriends, fmt.Sprintf("your list is full, with %d friends; remove one first", game.MaxFriends))
	case len(store.Prefix(admirersOf(friend.Player), game.MaxAdmirers)) == game.MaxAdmirers:
		return sdk.VetoAs(messages.RefusalTooManyAdmirers, friend.Name+" is on too many lists")
	}
	store.SetInt(friendsOf(me)+text(friend.Player), int64(friend.Player))
	store.SetInt(admirersOf(friend.Player)+text(me), int64(me))
	sdk.NotifyPlayer(tx, msg.FromPlayer, &messages.FriendUpdate{Friend: friend})
	return nil
}

func remove(tx *sdk.Tx, msg sdk.Message, friend *messages.FriendRemove) error {
	store, me := tx.Store(), uint64(msg.FromPlayer)
	if !store.Has(friendsOf(me) + text(friend.Player)) {
		return messages.RefusalNotFriend
	}
	store.Delete(friendsOf(me) + text(friend.Player))
	store.Delete(admirersOf(friend.Player) + text(me))
	sdk.NotifyPlayer(tx, msg.FromPlayer, &messages.FriendUpdate{Friend: &messages.Person{Player: friend.Player}})
	return nil
}

func main() { sdk.Main() }
