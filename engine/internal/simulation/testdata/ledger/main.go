// The ledger moves gold and items by every means that the engine has, and never makes or destroys any.
package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/simulation/testdata/game"
	"github.com/hotbay-engine/hotbay/sdk"
)

type ledger struct{ game.Version }

func init() {
	sdk.Register("ledger", "1", func(m *sdk.Module) {
		file, _ := m.File("version")
		l := ledger{game.Decode[game.Version](file)}
		audience := sdk.Owner
		switch l.Flaw {
		case "set-up":
			m.Refuse(errors.New("flawed"))
		case "conflict":
			audience = sdk.Public
		case "tick":
			m.OnTick(func(tx *sdk.Tx) error { l.holder(tx, sdk.Entity{}).add(1, ""); panic("flawed") })
		}
		m.Declare("gold", audience, sdk.Durable)
		m.Declare("revision", sdk.Public, sdk.Durable)
		m.Declare("pings", sdk.Owner, sdk.Lazy)
		for schema := 1; schema <= l.Schema; schema++ {
			m.Migrate(schema, l.migration(schema-1, schema), l.migration(schema, schema-1))
		}
		m.OnConnect(l.connect)
		m.Handle(game.OrderID, l.obey)
		m.Listen(game.ReceiptID, l.answer)
		m.Listen(game.ParcelID, l.receive)
		m.Listen(game.GiftID, l.receive)
		m.OnReturn(game.ParcelID, l.receive)
		m.OnStart(func(tx *sdk.Tx) error {
			tx.SetTimer(sdk.Timer{Name: "pulse", Every: game.Pulse})
			return nil
		})
		m.OnTimer("pulse", func(tx *sdk.Tx, _ sdk.Timer) error { tx.SendToScene("", game.PulseID, nil); return nil })
		m.Listen(game.RumourID, func(_ *sdk.Tx, msg sdk.Message) error { msg.Reply(game.ClaimID, msg.Payload); return nil })
		m.OnTimer("repay", l.repay)
		m.OnTimer("bomb", func(tx *sdk.Tx, t sdk.Timer) error {
			l.holder(tx, t.Owner).add(1, "")
			return fail(string(t.Payload))
		})
	})
}

func main() { sdk.Main() }

func fail(how string) error {
	switch how {
	case "error":
		return errors.New("doomed")
	case "panic":
		panic("doomed")
	case "loop":
		for { //nolint:staticcheck // it is meant to run away
		}
	}
	return nil
}

func (l ledger) migration(from, to int) sdk.Migration {
	return func(tx *sdk.Tx, e sdk.Entity) error {
		h := l.holder(tx, e)
		if h.Has("layout") && h.Int("layout") != int64(from) {
			h.SetText("harm", fmt.Sprintf("layout %d was migrated from %d to %d", h.Int("layout"), from, to))
		}
		h.SetInt("gold", h.Int("gold")*game.Unit(to)/game.Unit(from))
		h.SetInt("layout", int64(to))
		h.SetInt("revision", h.Int("revision")+1)
		if to == l.Schema && to > from && (l.Victim == 0 || e.Exists() && uint64(e.Player()) == l.Victim) {
			return fail(l.Flaw)
		}
		return nil
	}
}

func (l ledger) connect(tx *sdk.Tx, e sdk.Entity, first bool) error {
	if first {
		h := l.holder(tx, e)
		h.SetInt("born", 1)
		for i := range game.StartingItems {
			h.add(0, fmt.Sprintf("%d.%d", e.Player(), i))
		}
		h.add(game.StartingGold, "")
	}
	return nil
}

func (l ledger) obey(tx *sdk.Tx, msg sdk.Message) error {
	o, e := game.Decode[game.Order](msg.Payload), msg.Sender
	if o.Verb == "ping" {
		e.SetInt("pings", e.Int("pings")+1)
		return fail(o.Doom)
	}
	h, to := l.holder(tx, e), sdk.PlayerID(o.To)
	e.SetText("done", fmt.Sprint(e.Text("done"), o.Serial, " "))
	delay := time.Duration(o.DelayMS) * time.Millisecond
	switch o.Verb {
	case "trade":
		other, here := tx.Player(to)
		if !here {
			return sdk.Veto(game.Absent)
		}
		partner := l.holder(tx, other)
		h.add(-o.Gold, partner.takeItem())
		partner.add(o.Gold, "")
	case "mail":
		tx.PostToPlayer(to, game.ParcelID, h.pack(o))
	case "give":
		tx.PostToPlayer(to, game.GiftID, h.pack(o))
	case "deposit":
		tx.PostToScene("hall", game.ParcelID, h.pack(o))
	case "withdraw":
		tx.PostToScene("hall", game.ParcelID, game.Encode(game.Parcel{Wanted: o.Gold}))
	case "lend":
		h.add(-o.Gold, "")
		name := fmt.Sprint("repay:", o.Serial)
		e.Map("lent").SetInt(name, o.Gold)
		tx.SetTimer(sdk.Timer{Name: name, Owner: e, After: delay, Saved: true, Payload: game.Encode(game.Parcel{Gold: o.Gold, Wanted: tx.Now().Add(delay).UnixMilli(), Fate: o.Fate, Version: l.Number})})
	case "bomb":
		tx.SetTimer(sdk.Timer{Name: "bomb", Owner: e, After: delay, Saved: o.Serial%2 == 0, Payload: []byte(o.Fate)})
	case "boast":
		h.add(0, "")
		claim := h.claim()
		tx.SendToPlayer(to, game.ClaimID, claim)
		tx.SendToRealm(game.ClaimID, claim)
		tx.NotifyPlayer(to, game.RumourID, claim)
	case "travel":
		e.Teleport(sdk.Place{Scene: o.Where})
	case "enter":
		tx.EnterInstance(sdk.Instance{Template: "cave", Key: o.Where}, e.Player(), to)
	case "exit":
		if tx.Scene().Template != "" {
			e.LeaveInstance()
		}
	case "kick":
		e.Kick("as ordered")
	}
	if h.Int("gold") < 0 {
		return sdk.Veto(game.Poor)
	}
	return fail(o.Doom)
}

func (l ledger) answer(tx *sdk.Tx, msg sdk.Message) error {
	a := game.Decode[game.Answer](msg.Payload)
	if a.Ledger, a.AtMS = l.Number, tx.Now().UnixMilli(); a.Verb == "ping" {
		a.Pings = msg.Sender.Int("pings")
		// A transaction that only reads what is unsaved must wait too.
		if players := tx.Find(sdk.Area{}, sdk.Player, 0); a.Serial%2 == 0 && len(players) > 0 {
			msg.Sender.Send(game.ClaimID, l.holder(tx, players[a.Serial/2%len(players)]).claim())
		}
	}
	if msg.Reply(game.AnswerID, game.Encode(a)); a.Doom == "call" {
		return errors.New("doomed")
	}
	return nil
}

func (l ledger) receive(tx *sdk.Tx, msg sdk.Message) error {
	p, h := game.Decode[game.Parcel](msg.Payload), l.holder(tx, msg.Subject)
	if h.add(p.Gold, p.Item); msg.Returned {
		return nil
	}
	if p.Wanted > 0 {
		tx.PostToPlayer(msg.FromPlayer, game.ParcelID, h.pack(game.Order{Gold: min(p.Wanted, h.Int("gold")/game.Unit(l.Schema))}))
	}
	return l.meet(p)
}

// meet fails as a parcel's fate says, until a later version mends that.
func (l ledger) meet(p game.Parcel) error {
	if l.Number > p.Version {
		return nil
	}
	return fail(p.Fate)
}

func (l ledger) repay(tx *sdk.Tx, t sdk.Timer) error {
	p := game.Decode[game.Parcel](t.Payload)
	// Wanted is the time that it was set for. The clock jumps by whole hours.
	if early := p.Wanted - tx.Now().UnixMilli(); early > 0 && early < time.Minute.Milliseconds() {
		t.Owner.SetText("harm", fmt.Sprintf("timer %s fired %d ms early", t.Name, early))
	}
	t.Owner.Map("lent").Delete(t.Name)
	l.holder(tx, t.Owner).add(p.Gold, "")
	return l.meet(p)
}
