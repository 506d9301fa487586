// Module keeper uses each of the SDK's typed functions.
package main

import (
	"errors"
	"time"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/testdata/zoo/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("keeper", "1", func(m *sdk.Module) {
		sdk.Answer(m, func(_ *sdk.Tx, msg sdk.Message, zoo *messages.Zoo) (*messages.Zoo, error) {
			keeper := messages.Keeper(msg.Sender)
			keeper.SetHome(zoo.GetCage())
			keeper.SetHat(zoo.Colour)
			keeper.SetCoins(zoo.OneInt64)
			keeper.Cages().Set(zoo.OneUint64, keeper.Home())
			return zoo, nil
		})
		sdk.Handle(m, func(_ *sdk.Tx, msg sdk.Message, aim *messages.Aim) error {
			messages.Keeper(msg.Sender).SetAim(aim.Angle)
			sdk.SendToView(msg.Sender, aim)
			return nil
		})
		m.Index(sdk.Index{Name: "rich", Attribute: messages.KeeperCoinsAttr, By: []string{"-$value"}})
		m.Index(sdk.Index{Name: "cages", Attribute: messages.KeeperCagesAttr, Type: "zoo.Zoo.Cage", By: []string{"label", sdk.ByKey}})
		sdk.Handle(m, feed)
		sdk.Handle(m, pay)
		sdk.OnReturn(m, func(_ *sdk.Tx, msg sdk.Message, _ *messages.Pay) error {
			if msg.GameCode == messages.RefusalTooPoor.RefusalCode() {
				messages.Keeper(msg.Subject).SetMotto(msg.Reason)
			}
			return nil
		})
		sdk.Handle(m, func(_ *sdk.Tx, msg sdk.Message, _ *messages.Count) error {
			sdk.Forward(msg, "office", &messages.RouteCount{})
			return nil
		})
		sdk.Answer(m, func(tx *sdk.Tx, _ sdk.Message, _ *messages.RouteCount) (*messages.Counted, error) {
			return &messages.Counted{Scene: tx.Scene().Name}, nil
		})
		m.Behaviour("beg", beg)
	})
}

func feed(tx *sdk.Tx, msg sdk.Message, feed *messages.Feed) error {
	switch feed.Food {
	case "":
		return messages.RefusalNotHungry
	case "stones":
		return sdk.VetoAs(messages.RefusalNotHungry, "not for "+feed.Food)
	case "on credit":
		sdk.PostToScene(tx, "office", &messages.Pay{Coins: int64(feed.Portions)})
	case "a beggar":
		tx.Spawn(sdk.Spawn{Kind: sdk.NPC, Type: "beggar", At: msg.Sender.Position(), Behaviour: "beg"})
	default:
		keeper := messages.Keeper(msg.Sender)
		keeper.SetFed(true)
		keeper.Served().Set(feed.Food, keeper.Served().Get(feed.Food)+feed.Portions)
		sdk.Call(tx, msg.Sender, &messages.Pay{Coins: int64(feed.Portions)})
	}
	return nil
}

func pay(_ *sdk.Tx, msg sdk.Message, pay *messages.Pay) error {
	keeper := messages.Keeper(msg.Subject)
	if !msg.Subject.Exists() || keeper.Coins() < pay.Coins {
		return messages.RefusalTooPoor
	}
	keeper.SetCoins(keeper.Coins() - pay.Coins)
	return nil
}

func beg(npc *sdk.Mind) {
	if err := sdk.Ask(npc, &messages.Feed{Food: "meat", Portions: 1}, time.Second); errors.Is(err, messages.RefusalTooPoor) {
		sdk.Act(npc, &messages.Feed{Food: "scraps"})
	}
	npc.Until(func() bool { return len(messages.KeeperOf(npc).Served()) > 0 }, sdk.Forever)
	sdk.Act(npc, &messages.Feed{Food: "seconds"})
	npc.Sleep(sdk.Forever)
}

func main() { sdk.Main() }
