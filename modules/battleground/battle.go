package main

import (
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

const (
	// scoreKey holds the Score in the scene's store, where a swap leaves it be. Only a battle's scene has it.
	scoreKey = "battleground/score"
	// arrivalSeconds is how long a team may take to arrive. After that, one with nobody in the field has lost.
	arrivalSeconds = 15
	afterglow      = 3 * time.Second
)

var teams = [2]string{game.Red, game.Blue}

// fight subscribes to what happens on the mirror.
func (s settings) fight(m *sdk.Module) {
	m.OnSceneEnter(s.arrive, sdk.OnMirror())
	sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, kill *messages.Killed) error {
		if score, on := readScore(tx); on && kill.Player != 0 {
			switch messages.Fighter(msg.Subject).Team() {
			case game.Red:
				score.Red++
			case game.Blue:
				score.Blue++
			}
			s.judge(tx, score)
		}
		return nil
	}, sdk.OnMirror())
	m.OnTimer("second", func(tx *sdk.Tx, _ sdk.Timer) error {
		if score, on := readScore(tx); on {
			score.SecondsLeft--
			s.judge(tx, score)
		}
		return nil
	}, sdk.OnMirror())
	m.OnTimer("close", func(tx *sdk.Tx, _ sdk.Timer) error { tx.CloseInstance(); return nil }, sdk.OnMirror())
}

// readScore also reports whether a battle is being fought here.
func readScore(tx *sdk.Tx) (score *messages.Score, on bool) {
	score, _ = sdk.Unmarshal[messages.Score](tx.Store().Bytes(scoreKey))
	return score, score.Goal > 0 && score.Winner == ""
}

// arrive puts a player in their team's base. The first one starts the clock.
func (s settings) arrive(tx *sdk.Tx, player sdk.Entity) error {
	match, ok := tx.Match()
	if !ok || match.Activity != game.Battleground {
		return nil
	}
	score, _ := readScore(tx)
	if score.Goal == 0 {
		score = &messages.Score{Goal: s.Goal, SecondsLeft: s.Seconds}
		tx.Store().SetBytes(scoreKey, sdk.Marshal(score))
		tx.SetTimer(sdk.Timer{Name: "second", Every: time.Second})
	}
	member, _ := match.Member(player.Player())
	team := teams[member.Team%len(teams)]
	messages.Fighter(player).SetTeam(team)
	messages.Player(player).SetBattle(score)
	for _, zone := range tx.ZonesOfKind(player.Info().Map, "base") {
		if zone.Name == team {
			player.Teleport(sdk.Place{At: zone.At(tx.Rand().Float64(), tx.Rand().Float64())})
		}
	}
	return nil
}

// judge shows everyone a new score, and ends the battle if it is decided.
func (s settings) judge(tx *sdk.Tx, score *messages.Score) {
	players, present := tx.Find(sdk.Area{}, sdk.Player, 0), map[string]int64{}
	for _, player := range players {
		present[messages.Fighter(player).Team()] = 1
	}
	timeUp := score.SecondsLeft <= 0
	if present[game.Red]+present[game.Blue] < 2 && (timeUp || s.Seconds-score.SecondsLeft >= arrivalSeconds) {
		score.Winner = ahead(present[game.Red], present[game.Blue])
	} else if timeUp || max(score.Red, score.Blue) >= score.Goal {
		score.Winner = ahead(score.Red, score.Blue)
	}
	tx.Store().SetBytes(scoreKey, sdk.Marshal(score))
	for _, player := range players {
		messages.Player(player).SetBattle(score)
	}
	if score.Winner == "" {
		return
	}
	for _, player := range players {
		s.reward(tx, player, score)
	}
	tx.CancelTimer(sdk.Entity{}, "second")
	tx.SetTimer(sdk.Timer{Name: "close", After: afterglow})
}

func ahead(red, blue int64) string {
	switch {
	case red > blue:
		return game.Red
	case blue > red:
		return game.Blue
	}
	return game.Draw
}

// reward pays by post, since a mirror saves nothing. The engine holds the verdict back until home has the post.
func (s settings) reward(tx *sdk.Tx, player sdk.Entity, score *messages.Score) {
	team, gold := messages.Fighter(player).Team(), s.LossGold
	switch score.Winner {
	case team:
		gold = s.WinGold
	case game.Draw:
		gold = s.DrawGold
	}
	sdk.PostToPlayer(tx, player.Player(), &messages.Give{Gold: gold})
	sdk.Send(player, &messages.BattleOver{Score: score, Team: team, Reward: &messages.Goods{Gold: gold}})
}
