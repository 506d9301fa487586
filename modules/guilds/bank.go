package main

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// keepBank moves goods between a bag and the bank by posts, so that no crash can lose or double them.
func keepBank(m *sdk.Module) {
	sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, d *messages.GuildDeposit) error {
		sdk.Call(tx, msg.Sender, (*messages.Take)(d.GetGoods()))
		sdk.PostToScene(tx, game.World, &messages.PlaceDeposit{Goods: d.Goods})
		return nil
	})
	sdk.Handle(m, asMember(messages.RankMember, func(_ *sdk.Tx, g guild, _ *messages.GuildMember, d *messages.PlaceDeposit) error {
		return g.change(d.GetGoods(), +1)
	}))
	sdk.OnReturn(m, func(tx *sdk.Tx, msg sdk.Message, d *messages.PlaceDeposit) error {
		return game.TakeBack(tx, msg, d.GetGoods())
	})
	sdk.Handle(m, asMember(messages.RankOfficer, func(tx *sdk.Tx, g guild, me *messages.GuildMember, w *messages.GuildWithdraw) error {
		sdk.PostToPlayer(tx, sdk.PlayerID(me.Player), (*messages.Give)(w.GetGoods()))
		return g.change(w.GetGoods(), -1)
	}), sdk.In(game.World))
}

// change adds goods to the bank, or takes them out if sign is -1.
func (g guild) change(goods *messages.Goods, sign int64) error {
	if err := game.CheckGoods(goods); err != nil {
		return err
	}
	bank, err := sdk.Unmarshal[messages.Goods](g.Bytes("bank"))
	if err != nil {
		return err
	}
	if bank.Items == nil {
		bank.Items = map[string]int64{}
	}
	if bank.Gold, err = add(game.Gold, bank.Gold, sign*goods.Gold); err != nil {
		return err
	}
	for _, item := range game.Kinds(goods.Items) {
		if bank.Items[item], err = add(item, bank.Items[item], sign*goods.Items[item]); err != nil {
			return err
		}
		if bank.Items[item] == 0 {
			delete(bank.Items, item)
		}
	}
	if len(bank.Items) > game.MaxBank {
		return sdk.VetoAs(messages.RefusalBankFull, fmt.Sprintf("the bank is full: it holds %d kinds of item", game.MaxBank))
	}
	g.SetBytes("bank", sdk.Marshal(bank))
	return nil
}

func add(what string, had, n int64) (int64, error) {
	switch {
	case had+n > game.MaxAmount:
		return 0, sdk.VetoAs(messages.RefusalTooMuch, "the bank cannot hold that much "+what)
	case had+n < 0:
		return 0, sdk.VetoAs(messages.RefusalTooLittle, fmt.Sprintf("the bank has %d %s, not %d", had, what, -n))
	}
	return had + n, nil
}
