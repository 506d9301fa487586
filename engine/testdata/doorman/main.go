//go:build !wasip1

// Doorman refuses the login of anyone named mallory.
package main

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("doorman", "1.0.0", func(m *sdk.Module) {
		m.Service("login", func(_ context.Context, _ sdk.PlayerID, payload []byte) ([]byte, error) {
			var who struct{ Name, Address string }
			if err := json.Unmarshal(payload, &who); err != nil || who.Name != "mallory" {
				return nil, err
			}
			return nil, errors.New("not from " + who.Address)
		})
	})
}

func main() { sdk.Main() }
