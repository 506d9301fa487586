// Aitally has an NPC count aloud, and refuses a number that is not the next. So an
// NPC that is driven twice, or by a run that is over, shows as an error of message 5000.
package main

import (
	"fmt"
	"strconv"

	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("aitally", "1.0.0", func(m *sdk.Module) {
		m.Handle(5000, func(_ *sdk.Tx, msg sdk.Message) error {
			next := msg.Sender.Int("count") + 1
			if string(msg.Payload) != strconv.FormatInt(next, 10) {
				return fmt.Errorf("got %s where %d was next", msg.Payload, next)
			}
			msg.Sender.SetInt("count", next)
			return nil
		})
		m.Behaviour("tally", func(npc *sdk.Mind) {
			for n, _ := strconv.Atoi(npc.Note("count")); ; npc.Yield() {
				n++
				npc.SetNote("count", strconv.Itoa(n))
				npc.Send(5000, []byte(strconv.Itoa(n)))
			}
		})
	})
}

func main() { sdk.Main() }
