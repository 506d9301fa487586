//go:build !wasip1

// Doorman refuses the login of mallory, and fails at that of unlucky.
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
			err := json.Unmarshal(payload, &who)
			switch who.Name {
			case "mallory":
				return nil, sdk.Veto("not from " + who.Address)
			case "unlucky":
				return nil, errors.New("a secret of the server")
			}
			return nil, err
		})
	})
}

func main() { sdk.Main() }
