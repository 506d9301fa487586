package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/bots"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

// What a queuer knows of the sample game.
const (
	queuerReach = 2
	queuerPace  = 600 * time.Millisecond
)

// A queuer is a bot that signs up for the battleground whenever it is idle, and there goes for the nearest foe.
type queuer struct {
	bots.Walker
	tell func(bot, event, text string)
	busy bool
}

// Act implements bots.Behaviour. A message that is lost with its session is sent again at a later turn.
func (q *queuer) Act(b *bots.Bot) time.Duration {
	self, ok := b.Client.World().Self()
	if !ok || self.Realm == "" {
		if !q.busy {
			_, _ = client.Send(b.Client, &messages.BattleJoin{})
		}
		return q.Walker.Act(b)
	}
	var foe client.Entity
	distance := math.Inf(1)
	for _, e := range b.Client.World().Entities() {
		d := math.Hypot(e.X-self.X, e.Y-self.Y)
		if team := messages.FighterOf(e).Team(); team != "" && team != messages.FighterOf(self).Team() && messages.FighterOf(e).Health() > 0 && d < distance {
			foe, distance = e, d
		}
	}
	switch place := b.Client.World().Place(); {
	case distance <= queuerReach:
		_, _ = client.Send(b.Client, &messages.Attack{Target: foe.ID})
	case foe.ID != 0:
		b.Move(foe.X, foe.Y)
	default:
		b.Move(float64(place.Width)/2, float64(place.Height)/2)
	}
	return queuerPace
}

// Event implements bots.Behaviour.
func (q *queuer) Event(b *bots.Bot, e client.Event) {
	q.Walker.Event(b, e)
	over, isOver := client.As[messages.BattleOver](e)
	switch {
	case e.Kind == client.Status:
		if q.busy = e.Status.Status != "idle"; e.Status.Code != "" {
			q.tell(b.Name, "failed", e.Status.Code)
		}
	case e.Kind == client.Joined && strings.Contains(e.Scene, "#"):
		q.tell(b.Name, "joined", e.Scene)
	case e.Kind == client.Joined:
		q.busy = false
	case isOver:
		score := over.GetScore()
		q.tell(b.Name, "paid", fmt.Sprintf("%d gold as %s; red %d, blue %d, winner: %s", over.GetReward().Gold, over.Team, score.Red, score.Blue, score.Winner))
	case e.Kind == client.Refused && e.ID == (&messages.BattleJoin{}).MessageID():
		q.tell(b.Name, "refused", e.Reason)
	}
}

// runQueuers plays on each realm until ctx ends, and prints a line for each thing that happens to a bot's match.
func runQueuers(ctx context.Context, cmd *cobra.Command, realms []*localServer, count int) error {
	if count == 0 {
		<-ctx.Done()
		return nil
	}
	var printing sync.Mutex
	var playing sync.WaitGroup
	failures := make([]error, len(realms))
	for i, realm := range realms {
		tell := func(bot, event, text string) {
			printing.Lock()
			defer printing.Unlock()
			if asJSON(cmd) {
				_ = printJSON(cmd, map[string]string{"event": event, "realm": realm.Name, "bot": bot, "text": text}) // the cluster runs on unseen
			} else {
				fmt.Fprintf(cmd.OutOrStdout(), "%s@%s %s: %s\n", bot, realm.Name, event, plainText(text))
			}
		}
		playing.Go(func() {
			_, err := bots.Run(ctx, bots.Options{
				Client: client.Options{ComebackWait: -1, URL: realm.HTTP, OwnEventsOnly: true}, Count: count, Prefix: "bot", Seed: uint64(realm.id),
				Behaviour: func(*bots.Bot) bots.Behaviour { return &queuer{tell: tell} },
			})
			if ctx.Err() == nil {
				failures[i] = err
			}
		})
	}
	playing.Wait()
	return errors.Join(failures...)
}
