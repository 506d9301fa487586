package storetest

import (
	"context"

	"github.com/hotbay-engine/hotbay/engine/internal/registry"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

// Enter makes a player, with an account of the same ID, or logs them in again.
func Enter(ctx context.Context, s *store.Store, id uint64, name string) error {
	return registry.New(s).Enter(ctx, registry.Entry{
		Account: registry.Account{ID: id, Credentials: []registry.Credential{{Kind: "device", Login: name}}},
		Player:  store.Player{ID: id, Account: id, Name: name, Key: name}, MaxPlayers: 1,
	})
}
