//go:build !wasip1

// Gate is a process module that lets only ann log in, unless it is open to all, and vetoes message 5000.
package main

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

type settings struct {
	OpenToAll bool `json:"open_to_all"`
}

func init() {
	sdk.Register("gate", "1", func(m *sdk.Module) {
		m.Handle(5000, func(*sdk.Tx, sdk.Message) error { return sdk.Veto("no cheating") }, sdk.Priority(100))
		if typed.Settings(m, settings{}).OpenToAll {
			return
		}
		m.Service("login", func(_ context.Context, _ sdk.PlayerID, payload []byte) ([]byte, error) {
			var who struct{ Name string }
			if json.Unmarshal(payload, &who) != nil || who.Name != "ann" {
				return nil, errors.New("the gate is closed")
			}
			return nil, nil
		})
	})
}

func main() { sdk.Main() }
