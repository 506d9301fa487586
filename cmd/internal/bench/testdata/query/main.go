// The module of the query benchmark. Each payload starts with a random u64.
package main

import (
	"encoding/binary"
	"strconv"

	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("query", "1.0.0", func(m *sdk.Module) {
		m.Index(sdk.Index{Name: "scores", Attribute: "score", By: []string{"-$value"}})
		m.Index(sdk.Index{Name: "lots", Scene: "world", Prefix: "lot/", Type: sdk.JSON, By: []string{"item", "price"}})
		m.Handle(5000, func(tx *sdk.Tx, msg sdk.Message) error {
			msg.Sender.SetInt("score", random(msg, 10_000_000))
			return nil
		})
		ask(m, 5001, func(sdk.Message) sdk.Query { return sdk.Query{Index: "scores", Limit: 100} })
		ask(m, 5002, func(msg sdk.Message) sdk.Query {
			return sdk.Query{Index: "scores", Limit: 11, AroundPlayer: msg.Sender.Player()}
		})
		ask(m, 5003, func(msg sdk.Message) sdk.Query {
			item := "item" + strconv.FormatInt(random(msg, 50), 10)
			return sdk.Query{Index: "lots", Equal: []any{item}, Min: random(msg, 49_999), Max: 90_000, Limit: 20, Ranked: true}
		})
	})
}

func random(msg sdk.Message, below uint64) int64 {
	return int64(binary.LittleEndian.Uint64(msg.Payload) % below)
}

// ask answers with the number of entries, the total, and then each entry.
func ask(m *sdk.Module, id uint16, query func(sdk.Message) sdk.Query) {
	m.Handle(id, func(tx *sdk.Tx, msg sdk.Message) error {
		page := tx.Query(query(msg))
		answer := binary.LittleEndian.AppendUint32(nil, uint32(len(page.Entries)))
		answer = binary.LittleEndian.AppendUint32(answer, uint32(page.Total))
		for _, e := range page.Entries {
			answer = binary.AppendVarint(binary.AppendVarint(answer, int64(e.Rank)), e.Int())
			answer = append(append(answer, e.Name...), e.Text()...)
		}
		msg.Reply(id, answer)
		return nil
	})
}

func main() { sdk.Main() }
