package probe

import (
	"fmt"
	"strings"

	"github.com/hotbay-engine/hotbay/sdk"
)

// setUpRealm obeys the set-up commands about indexes, jobs and named scenes, and reports false for any other.
func (p probe) setUpRealm(w words) bool {
	switch w[0] {
	case "index":
		p.Index(sdk.Index{Name: w[1], Attribute: w[1], By: strings.Fields(w[2]), Type: w[3]})
	case "handlein":
		p.Handle(uint16(w.i(1)), func(tx *sdk.Tx, msg sdk.Message) error {
			handling = msg
			return p.run(tx, msg.Sender, strings.ReplaceAll(string(msg.Payload), "WHO", fmt.Sprint(tx.Scene().Name, msg.FromPlayer)))
		}, sdk.In(w[2]))
	case "onjob":
		p.OnJob("j", func(tx *sdk.Tx, item sdk.Item) error {
			e, _ := tx.Player(item.Player)
			return p.run(tx, e, strings.ReplaceAll(string(item.Note), "ITEM", fmt.Sprint(item.Player, item.Key, "#", item.Rank)))
		}, func(tx *sdk.Tx, _ string, _ []byte) error { return p.run(tx, sdk.Entity{}, "put done 1") })
	default:
		return false
	}
	return true
}

// runRealm obeys the commands about those and about groups, and reports false for any other. What they find goes to the whole scene.
func (p probe) runRealm(tx *sdk.Tx, e sdk.Entity, w words) bool {
	say := func(what ...any) { tx.SendToScene("", Say, []byte(strings.TrimSpace(fmt.Sprintln(what...)))) }
	group := tx.Group(w[1])
	if strings.HasPrefix(w[1], "saved") {
		group = tx.SavedGroup(w[1])
	}
	switch w[0] {
	case "top":
		say(ranking(tx.Query(sdk.Query{Index: w[1], Limit: int(w.i(2)), Ranked: true})))
	case "around":
		say(ranking(tx.Query(sdk.Query{Index: w[1], Limit: 3, AroundPlayer: e.Player()})))
	case "since":
		say(ranking(tx.Query(sdk.Query{Index: w[1], Max: tx.Now().UnixMilli()})))
	case "chance":
		tx.Query(sdk.Query{Index: w[1], Max: tx.Rand().Uint32()})
	case "whois":
		found, exists := tx.FindPlayer(w[1], "gold", "bag")
		say(exists, found.Name, found.Online, found.Int("gold"), len(found.AttributeMap("bag")))
	case "named":
		found, exists := tx.FindPlayer(w[1])
		say(exists, found.Name, found.Online)
	case "job":
		j := sdk.Job{Name: "j", Batch: 3, Note: []byte(w[2]), Players: w[1] == "players"}
		if w[1] == "store" {
			j.Prefix = "k"
		} else if !j.Players {
			j.Query = sdk.Query{Index: "score", Ranked: w[1] == "ranked", Min: 2, Limit: int(w.i(3))}
		}
		tx.StartJob(j)
	case "cron":
		tx.SetTimer(sdk.Timer{Name: "t:cron", Cron: w[1], Saved: true, Payload: []byte(w[2])})
	case "join":
		group.Add(sdk.PlayerID(w.i(2)))
	case "part":
		group.Remove(sdk.PlayerID(w.i(2)))
	case "value":
		group.SetInt(w[2], group.Int(w[2])+w.i(3))
	case "share":
		group.Share(w[2])
	case "unshare":
		group.Unshare(w[2])
	case "disband":
		group.Disband()
	case "togroup":
		tx.SendToGroup(w[3], w[1], Say, []byte(w[2]))
	case "members":
		say(group.Members(), len(group.Online()), group.Includes(e.Player()), tx.GroupsOf(e.Player()))
	default:
		return false
	}
	return true
}

func ranking(page sdk.Page) (text string) {
	for _, e := range page.Entries {
		text += fmt.Sprint(e.Rank, ":", e.Name, "=", e.Int(), " ")
	}
	return fmt.Sprint(text, "of ", page.Total)
}
