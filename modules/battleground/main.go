// Battleground is a fight of two teams across realms. This file signs players up at
// home, and battle.go runs on the mirror. Combat does the fighting. The activity's table
// in hotbay.toml says which attributes go out, and has the engine carry potions there and back.
package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/parties"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

type settings struct {
	// Opens and Closes are times of the realm's day. If they are equal, it is always open.
	Opens    string `json:"opens"`
	Closes   string `json:"closes"`
	MinLevel int64  `json:"min_level"`
	TeamSize int    `json:"team_size"`
	// SmallerAfterSeconds is the wait after which smaller teams will do. 0 is never.
	SmallerAfterSeconds int64 `json:"smaller_after_seconds"`

	Seconds  int64 `json:"seconds"`
	Goal     int64 `json:"goal"`
	WinGold  int64 `json:"win_gold"`
	DrawGold int64 `json:"draw_gold"`
	LossGold int64 `json:"loss_gold"`
}

const clock = "15:04"

func (s settings) check() error {
	for _, at := range []string{s.Opens, s.Closes} {
		if _, err := time.Parse(clock, at); err != nil || len(at) != len(clock) {
			return fmt.Errorf(`opens and closes must be times such as "09:30", not %q`, at)
		}
	}
	switch {
	case s.TeamSize < 1 || s.TeamSize > game.MaxTeamSize:
		return fmt.Errorf("team_size must be from 1 to %d", game.MaxTeamSize)
	case s.Seconds < 1 || s.Seconds > 3600 || s.SmallerAfterSeconds < 0 || s.SmallerAfterSeconds > 3600:
		return errors.New("seconds must be from 1 to 3600, and smaller_after_seconds from 0 to 3600")
	case s.Goal < 1:
		return errors.New("goal must be at least 1")
	case min(s.WinGold, s.DrawGold, s.LossGold) < 0 || max(s.WinGold, s.DrawGold, s.LossGold) > game.MaxAmount:
		return fmt.Errorf("win_gold, draw_gold and loss_gold must be from 0 to %d", int64(game.MaxAmount))
	}
	return nil
}

func init() {
	sdk.Register("battleground", "1.0.0", func(m *sdk.Module) {
		s := typed.Settings(m, settings{
			Opens: "00:00", Closes: "00:00", MinLevel: 1, TeamSize: 2, SmallerAfterSeconds: 5,
			Seconds: 60, Goal: 5, WinGold: 50, DrawGold: 25, LossGold: 10,
		})
		if err := s.check(); err != nil {
			m.Refuse(fmt.Errorf("its settings in hotbay.toml: %w", err))
		}
		m.Handle(game.BattleJoin, s.join)
		typed.Listen(m, game.BattleMuster, s.pass)
		m.OnTimer(musterTimer, func(_ *sdk.Tx, t sdk.Timer) error {
			fail(t.Owner, "a member of your party is somewhere that has no sign-up, or has just left; gather and try again")
			return nil
		})
		m.Handle(game.BattleCancel, func(tx *sdk.Tx, msg sdk.Message) error {
			if tx.Scene().Mirror {
				msg.Sender.LeaveInstance()
			} else {
				tx.CancelTicket(msg.Sender.Player())
			}
			return nil
		}, sdk.OnMirror())
		s.fight(m)
	})
}

// A muster is a ticket in the making. A player can be read only in their own scene, so it visits each member in turn.
type muster struct {
	Party []sdk.PlayerID // the leader first
	Ready []sdk.SignUpMember
	// Over is set on its way back to the leader, with a Refusal unless the ticket is filed.
	Over    bool
	Refusal string
}

// A muster is lost in a scene without this module, so the leader has a timer that tells them.
const (
	musterTimer    = "muster"
	musterPatience = 5 * time.Second
)

func fail(leader sdk.Entity, reason string) {
	leader.Send(game.BattleFailed, typed.Encode(game.Setback{Reason: reason}))
}

// pass takes a muster at a member, or back at the leader.
func (s settings) pass(tx *sdk.Tx, msg sdk.Message, so muster) error {
	if so.Over {
		if tx.CancelTimer(msg.Subject, musterTimer); so.Refusal != "" {
			fail(msg.Subject, so.Refusal)
		}
		return nil
	}
	if err := s.enlist(tx, msg.Subject, so); err != nil {
		tx.NotifyPlayer(so.Party[0], game.BattleMuster, typed.Encode(muster{Over: true, Refusal: err.Error()}))
	} else if len(so.Ready)+1 == len(so.Party) {
		tx.NotifyPlayer(so.Party[0], game.BattleMuster, typed.Encode(muster{Over: true}))
	}
	return nil
}

func (s settings) open(now string) bool {
	if s.Opens < s.Closes {
		return s.Opens <= now && now < s.Closes
	}
	return s.Opens <= now || now < s.Closes
}

func (s settings) join(tx *sdk.Tx, msg sdk.Message) error {
	party := parties.Of(msg.Sender)
	switch {
	case !s.open(tx.Local().Format(clock)):
		return sdk.Veto(fmt.Sprintf("the battleground is open from %s to %s", s.Opens, s.Closes))
	case party.Leader != uint64(msg.Sender.Player()):
		return sdk.Veto("only the leader can sign the party up")
	case len(party.Members) > s.TeamSize:
		return sdk.Veto(fmt.Sprintf("a team has %d players, and your party has %d", s.TeamSize, len(party.Members)))
	}
	for _, member := range party.Members {
		if !member.Online {
			return sdk.Veto(member.Name + " is offline")
		}
	}
	if len(party.Members) > 1 {
		tx.SetTimer(sdk.Timer{Name: musterTimer, Owner: msg.Sender, After: musterPatience})
	}
	return s.enlist(tx, msg.Sender, muster{Party: parties.Online(party)})
}

// enlist adds a player to the muster and passes it on. The last one files the ticket.
func (s settings) enlist(tx *sdk.Tx, player sdk.Entity, so muster) error {
	info, level := player.Info(), player.Int(game.Level)
	switch {
	case level < s.MinLevel:
		return sdk.Veto(fmt.Sprintf("the battleground takes level %d and up, and %s has level %d", s.MinLevel, info.Name, level))
	case info.Status != sdk.Idle:
		return sdk.Veto(info.Name + " is signed up already")
	case len(parties.Of(player).Members) != len(so.Party):
		return sdk.Veto("the party has just changed; sign up again")
	}
	// A fighter's worth is how long they last times how hard they hit.
	so.Ready = append(so.Ready, sdk.SignUpMember{Player: info.Player, Level: int(level), Power: player.Int(game.MaxHealth) * player.Int(game.Damage)})
	if len(so.Ready) < len(so.Party) {
		tx.NotifyPlayer(so.Party[len(so.Ready)], game.BattleMuster, typed.Encode(so))
		return nil
	}
	format := game.Format{TeamSize: s.TeamSize, SmallerAfterMS: 1000 * s.SmallerAfterSeconds}
	tx.FileTicket(sdk.SignUp{Activity: game.Battleground, Template: game.Battleground, Members: so.Ready, Data: typed.Encode(format)})
	return nil
}

func main() { sdk.Main() }
