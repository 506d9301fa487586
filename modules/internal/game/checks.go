package game

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// The limits of goods.
const (
	// MaxAmount is the most gold, and the most of one item, that a player can have. JavaScript counts exactly up to here.
	MaxAmount = 1<<53 - 1
	// MaxKinds is how many kinds of item can move at once, and MaxItemName a kind's length in bytes.
	MaxKinds    = 64
	MaxItemName = 64
)

// Gold stands for gold in a list of items, as in a data file.
const Gold = "gold"

// Kinds lists the items in order. Ranging over the map would not, and a replay must take the same steps.
func Kinds(items map[string]int64) []string { return slices.Sorted(maps.Keys(items)) }

// CheckGoods vetoes goods that a client or a module cannot name.
func CheckGoods(g *messages.Goods) error {
	bad := func(format string, args ...any) error {
		return sdk.VetoAs(messages.RefusalBadGoods, fmt.Sprintf(format, args...))
	}
	if g.Gold < 0 || g.Gold > MaxAmount {
		return bad("an amount of gold must be from 0 to %d, not %d", int64(MaxAmount), g.Gold)
	}
	if len(g.Items) > MaxKinds {
		return bad("at most %d kinds of item can move at once, not %d", MaxKinds, len(g.Items))
	}
	for _, item := range Kinds(g.Items) {
		if item == "" || len(item) > MaxItemName {
			return bad("an item's name must have from 1 to %d bytes", MaxItemName)
		}
		if n := g.Items[item]; n < 0 || n > MaxAmount {
			return bad("an amount of %q must be from 0 to %d, not %d", item, int64(MaxAmount), n)
		}
	}
	return nil
}

// Line is what others hear of a speaker's text, or a veto if that cannot be said.
func Line(speaker sdk.Entity, channel messages.Channel, text string) (*messages.Heard, error) {
	text, err := Plain("a line", text, MaxLine)
	if err != nil {
		return nil, err
	}
	who := speaker.Info()
	return &messages.Heard{Text: text, Channel: channel, From: who.Name, Player: uint64(who.Player), Realm: who.Realm}, nil
}

// Plain trims a player's text, and vetoes one that is empty, too long or more than a line.
func Plain(what, text string, most int) (string, error) {
	text = strings.TrimSpace(text)
	if text == "" || utf8.RuneCountInString(text) > most {
		return "", sdk.VetoAs(messages.RefusalBadText, fmt.Sprintf("%s must have from 1 to %d characters", what, most))
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		return "", sdk.VetoAs(messages.RefusalBadText, what+" cannot hold line breaks or other control characters")
	}
	return text, nil
}

// TakeBack is for an OnReturn handler. It gives a player the goods that went with their refused post, and tells them why.
// If their bag has no room, the post waits with them.
func TakeBack(tx *sdk.Tx, msg sdk.Message, goods *messages.Goods) error {
	sdk.Call(tx, msg.Subject, (*messages.Give)(goods))
	sdk.Send(msg.Subject, &messages.Setback{Code: messages.Refusal(msg.GameCode), Reason: msg.Reason})
	return nil
}
