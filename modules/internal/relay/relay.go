// Package relay lets a test's client send what only modules may, through the module in internal/testdata/relay.
package relay

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/sdk"
)

// ID is the message that takes an Order.
const ID = 5000

// Keep is the message that sets the key which it names to 1, in the World scene's store.
const Keep = 5002

// Order sends v by a route: "call", "announce", "world", or the ID of a player to post to.
func Order(route any, v sdk.Payload) string {
	return fmt.Sprintf("%v %d %s", route, v.MessageID(), sdk.Marshal(v))
}
