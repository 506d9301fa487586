// Zones answers message 5000 with what it finds among the map's zones.
package main

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("zones", "1.0.0", func(m *sdk.Module) {
		m.Handle(5000, func(tx *sdk.Tx, msg sdk.Message) error {
			var zones []sdk.Zone
			switch string(msg.Payload) {
			case "all":
				zones = tx.Zones("")
			case "kind":
				zones = tx.ZonesOfKind("", "well")
			default:
				if zone, found := tx.ZoneNamed("", string(msg.Payload)); found {
					zones = append(zones, zone)
				}
			}
			msg.Reply(5001, fmt.Append(nil, len(zones), zones[max(len(zones)-1, 0):]))
			return nil
		})
	})
}

func main() { sdk.Main() }
