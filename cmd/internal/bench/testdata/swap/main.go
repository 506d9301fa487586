// The swap benchmark's module keeps a bag for each player, and listings in the scene's store. It counts a player's
// messages, and answers each with its payload, the count and the build that handled it.
package main

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/hotbay-engine/hotbay/sdk"
)

// These are overwritten in the built file, to make new code without a compiler.
var (
	build  = "build-00000000"
	schema = "schema-00000000"
)

const (
	bagItems = 20
	// A listing message adds so many listings to the store.
	listingsAtOnce = 2000
	featured       = 20
)

func init() {
	sdk.Register("numbers", "1.0.0", func(m *sdk.Module) {
		steps, _ := strconv.Atoi(schema[len("schema-"):])
		for step := range steps {
			m.Migrate(step+1, halveUnit, nil)
		}
		unit := int64(1) << steps
		m.Declare("bag", sdk.Owner, sdk.Durable)
		m.OnStart(feature)
		m.OnSceneEnter(func(_ *sdk.Tx, player sdk.Entity) error {
			if bag := player.Map("bag"); !bag.Has("item0") {
				for i := range bagItems {
					bag.SetInt("item"+strconv.Itoa(i), unit)
				}
			}
			return nil
		})
		m.Handle(5000, func(_ *sdk.Tx, msg sdk.Message) error {
			n := msg.Sender.Int("count") + 1
			// A player whose migration was skipped or repeated gets no answer, which counts as a loss.
			if held := msg.Sender.Map("bag").Int("item" + strconv.Itoa(int(n%bagItems))); held != unit {
				return fmt.Errorf("the bag holds %d in place of %d", held, unit)
			}
			msg.Sender.SetInt("count", n)
			reply := binary.LittleEndian.AppendUint64(append([]byte(nil), msg.Payload...), uint64(n))
			msg.Reply(5001, append(reply, build...))
			return nil
		})
		m.Handle(5002, list)
	})
}

// halveUnit rewrites every item of a player's bag, and one key of the store.
func halveUnit(tx *sdk.Tx, player sdk.Entity) error {
	if !player.Exists() {
		tx.Store().SetInt("halvings", tx.Store().Int("halvings")+1)
		return nil
	}
	bag := player.Map("bag")
	for _, entry := range bag.Entries() {
		bag.SetInt(entry.Key, 2*entry.Int())
	}
	return nil
}

// feature copies the first listings to the shop window, and notes the build that has done so.
func feature(tx *sdk.Tx) error {
	store := tx.Store()
	for i, listing := range store.Prefix("listing/", featured) {
		store.SetText("window/"+strconv.Itoa(i), listing.Text()+" "+build)
	}
	store.SetInt("starts", store.Int("starts")+1)
	return nil
}

func list(tx *sdk.Tx, msg sdk.Message) error {
	store := tx.Store()
	listed := store.Int("listed")
	for n := listed; n < listed+listingsAtOnce; n++ {
		store.SetText("listing/"+strconv.FormatInt(10_000_000+n, 10), "a sword for 10 gold")
	}
	store.SetInt("listed", listed+listingsAtOnce)
	msg.Reply(5003, binary.LittleEndian.AppendUint64(nil, uint64(listed+listingsAtOnce)))
	return nil
}

func main() { sdk.Main() }
