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
	"github.com/hotbay-engine/hotbay/modules/messages"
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
		sdk.Handle(m, s.join)
		sdk.Handle(m, s.pass)
		sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, over *messages.MusterOver) error {
			tx.CancelTimer(msg.Subject, musterTimer)
			if over.Setback != nil {
				sdk.Send(msg.Subject, over.Setback)
			}
			return nil
		})
		m.OnTimer(musterTimer, func(_ *sdk.Tx, t sdk.Timer) error {
			sdk.Send(t.Owner, setback(messages.RefusalPartyScattered))
			return nil
		})
		sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, _ *messages.BattleCancel) error {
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

// A muster is lost in a scene without this module, so the leader has a timer that tells them.
const (
	musterTimer    = "muster"
	musterPatience = 5 * time.Second
)

func setback(why sdk.Refusal) *messages.Setback {
	return &messages.Setback{Code: messages.Refusal(why.RefusalCode()), Reason: why.Error()}
}

// pass takes a muster at a member.
func (s settings) pass(tx *sdk.Tx, msg sdk.Message, muster *messages.Muster) error {
	err := s.enlist(tx, msg.Subject, muster)
	if why, refused := errors.AsType[sdk.Refusal](err); refused {
		sdk.NotifyPlayer(tx, sdk.PlayerID(muster.Party[0]), &messages.MusterOver{Setback: setback(why)})
	} else if len(muster.Ready) == len(muster.Party) {
		sdk.NotifyPlayer(tx, sdk.PlayerID(muster.Party[0]), &messages.MusterOver{})
	}
	return nil
}

func (s settings) open(now string) bool {
	if s.Opens < s.Closes {
		return s.Opens <= now && now < s.Closes
	}
	return s.Opens <= now || now < s.Closes
}

func (s settings) join(tx *sdk.Tx, msg sdk.Message, _ *messages.BattleJoin) error {
	party := parties.Of(msg.Sender)
	switch {
	case !s.open(tx.Local().Format(clock)):
		return sdk.VetoAs(messages.RefusalClosed, fmt.Sprintf("the battleground is open from %s to %s", s.Opens, s.Closes))
	case party.Leader != uint64(msg.Sender.Player()):
		return sdk.VetoAs(messages.RefusalNotLeader, "only the leader can sign the party up")
	case len(party.Members) > s.TeamSize:
		return sdk.VetoAs(messages.RefusalPartyTooLarge, fmt.Sprintf("a team has %d players, and your party has %d", s.TeamSize, len(party.Members)))
	}
	muster := &messages.Muster{Party: []uint64{party.Leader}}
	for _, member := range party.Members {
		if err := game.Absence(member); err != nil {
			return err
		}
		if member.Player != party.Leader {
			muster.Party = append(muster.Party, member.Player)
		}
	}
	if len(party.Members) > 1 {
		tx.SetTimer(sdk.Timer{Name: musterTimer, Owner: msg.Sender, After: musterPatience})
	}
	return s.enlist(tx, msg.Sender, muster)
}

// enlist adds a player to the muster and passes it on. The last one files the ticket.
func (s settings) enlist(tx *sdk.Tx, player sdk.Entity, muster *messages.Muster) error {
	info, fighter := player.Info(), messages.Fighter(player)
	switch level := fighter.Level(); {
	case level < s.MinLevel:
		return sdk.VetoAs(messages.RefusalLevelTooLow, fmt.Sprintf("the battleground takes level %d and up, and %s has level %d", s.MinLevel, info.Name, level))
	case info.Status != sdk.Idle:
		return sdk.VetoAs(messages.RefusalSignedUp, info.Name+" is signed up already")
	case len(parties.Of(player).Members) != len(muster.Party):
		return messages.RefusalPartyChanged
	}
	// A fighter's worth is how long they last times how hard they hit.
	power := fighter.MaxHealth() * fighter.Damage()
	muster.Ready = append(muster.Ready, &messages.MusterMember{Player: uint64(info.Player), Level: fighter.Level(), Power: power})
	if len(muster.Ready) < len(muster.Party) {
		sdk.NotifyPlayer(tx, sdk.PlayerID(muster.Party[len(muster.Ready)]), muster)
		return nil
	}
	format := &messages.Format{TeamSize: int32(s.TeamSize), SmallerAfterMs: 1000 * s.SmallerAfterSeconds}
	ticket := sdk.SignUp{Activity: game.Battleground, Template: game.Battleground, Data: sdk.Marshal(format)}
	for _, m := range muster.Ready {
		ticket.Members = append(ticket.Members, sdk.SignUpMember{Player: sdk.PlayerID(m.Player), Level: int(m.Level), Power: m.Power})
	}
	tx.FileTicket(ticket)
	return nil
}

func main() { sdk.Main() }
