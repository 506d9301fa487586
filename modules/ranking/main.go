// Ranking counts each player's points of the week, a point for each monster, and mails prizes to the best.
// Each week has its own key in a map attribute, so a week that is over needs no reset, and no longer changes.
package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

const (
	index = "ranking"
	// unpaidKey holds the first week whose prizes are still to come, in the World scene's store.
	unpaidKey = "ranking/unpaid"

	topSize, nearSize = 10, 5
)

type settings struct {
	// Prizes are the gold for the first place, the second, and so on.
	Prizes []int64 `json:"prizes"`
}

func init() {
	sdk.Register("ranking", "1.0.0", func(m *sdk.Module) {
		s := typed.Settings(m, settings{Prizes: []int64{500, 300, 100}})
		if len(s.Prizes) == 0 || slices.Min(s.Prizes) < 1 || slices.Max(s.Prizes) > game.MaxAmount {
			m.Refuse(fmt.Errorf("prizes in hotbay.toml must list amounts of gold from 1 to %d", int64(game.MaxAmount)))
		}
		m.Index(sdk.Index{Name: index, Attribute: messages.PlayerRankingPointsAttr, By: []string{sdk.ByKey, "-" + sdk.ByValue}})
		sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, killed *messages.Killed) error {
			if killed.Player != 0 {
				return nil
			}
			return score(tx, msg.Subject, 1)
		})
		sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, gift *messages.GivePoints) error {
			return score(tx, msg.Subject, int64(gift.Points))
		})
		sdk.Answer(m, s.show)

		m.OnStart(func(tx *sdk.Tx) error {
			if tx.Scene().Name != game.World {
				return nil
			}
			if !tx.Store().Has(unpaidKey) {
				tx.Store().SetText(unpaidKey, week(tx, 0))
			}
			// Points are saved lazily, so the week's last ones get a minute to arrive.
			tx.SetTimer(sdk.Timer{Name: "week", Cron: "1 0 * * MON", Saved: true})
			return nil
		})
		m.OnTimer("week", s.closeWeeks)
		m.OnJob("prizes", s.pay, nil)
	})
}

// week names this week, or an earlier one, by the date of its Monday.
func week(tx *sdk.Tx, ago int) string {
	now := tx.Local()
	sinceMonday := (int(now.Weekday()) + 6) % 7
	return time.Date(now.Year(), now.Month(), now.Day()-sinceMonday-7*ago, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func score(tx *sdk.Tx, player sdk.Entity, n int64) error {
	if player.Player() == 0 || n == 0 {
		return nil
	}
	points, now := messages.Player(player).RankingPoints(), week(tx, 0)
	if !points.Has(now) {
		// Of the earlier weeks only the latest is kept, which may still be shown or paid.
		earlier := ""
		for key := range points.All() {
			if earlier != "" {
				points.Delete(earlier)
			}
			earlier = key
		}
	}
	points.Set(now, points.Get(now)+n)
	return nil
}

func (s settings) show(tx *sdk.Tx, msg sdk.Message, ask *messages.RankingAsk) (*messages.Ranking, error) {
	which := week(tx, 0)
	if ask.LastWeek {
		which = week(tx, 1)
	}
	top := tx.Query(sdk.Query{Index: index, Equal: []any{which}, Limit: topSize, Ranked: true})
	near := tx.Query(sdk.Query{Index: index, Equal: []any{which}, Limit: nearSize, AroundPlayer: msg.Sender.Player(), AroundKey: which})
	return &messages.Ranking{Week: which, Top: standings(top), Near: standings(near), Players: int32(top.Total), Prizes: s.Prizes}, nil
}

func standings(page sdk.Page) (list []*messages.Standing) {
	for _, e := range page.Entries {
		list = append(list, &messages.Standing{Rank: int32(e.Rank), Player: uint64(e.Player), Name: e.Name, Points: e.Int()})
	}
	return list
}

// closeWeeks starts the pay-out of last week, and of any before it at whose end the server was down.
func (s settings) closeWeeks(tx *sdk.Tx, _ sdk.Timer) error {
	unpaid := tx.Store().Text(unpaidKey)
	for ago := 1; unpaid != "" && week(tx, ago) >= unpaid; ago++ {
		over := week(tx, ago)
		winners := sdk.Query{Index: index, Equal: []any{over}, Ranked: true, Limit: len(s.Prizes)}
		tx.StartJob(sdk.Job{Name: "prizes:" + over, Query: winners})
	}
	tx.Store().SetText(unpaidKey, max(unpaid, week(tx, 0)))
	return nil
}

// pay posts a prize in the transaction that moves the job on, so that no crash can make it come twice.
func (s settings) pay(tx *sdk.Tx, winner sdk.Item) error {
	if winner.Rank <= len(s.Prizes) { // a restart may have brought fewer
		text := fmt.Sprintf("You took place %d in the week of %s.", winner.Rank, winner.Key)
		prize := &messages.Goods{Gold: s.Prizes[winner.Rank-1]}
		sdk.PostToPlayer(tx, winner.Player, &messages.GiveLetter{From: "The Weekly Ranking", Text: text, Goods: prize})
	}
	return nil
}

func main() { sdk.Main() }
