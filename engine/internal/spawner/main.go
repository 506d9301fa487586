// Spawner is the module by which enginetest spawns entities, so that they come about exactly as a game's own do.
package main

import (
	"encoding/binary"

	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func init() {
	sdk.Register("enginetest", "1", func(m *sdk.Module) {
		m.Command(sdk.Command{Name: "spawn"}, func(tx *sdk.Tx, order sdk.Order) ([]byte, error) {
			r := abi.Fields(order.Arguments)
			e := tx.Spawn(sdk.Spawn{
				Type: r.Text(), Name: r.Text(), Map: r.Text(), At: sdk.Point{X: r.F64(), Y: r.F64()},
				Speed: r.F64(), Behaviour: r.Text(), Group: r.Text(), AlwaysOn: r.Bool(),
			})
			return binary.LittleEndian.AppendUint64(nil, uint64(e.ID())), nil
		})
	})
}

func main() { sdk.Main() }
