package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/bench"
	"github.com/hotbay-engine/hotbay/cmd/internal/bots"
	"github.com/hotbay-engine/hotbay/cmd/internal/bots/sample"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

func soakCommand() *cobra.Command {
	o := bench.SoakOptions{Cast: cast{&sample.Troupe{Restless: true}}, Progress: os.Stderr}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "soak",
		Short: "Play the sample game for half an hour, and fail if anything grows; not part of all",
		Long: "Bots come and go on a lossy link and play all of the sample game, while its modules are swapped.\n" +
			"It fails unless the server's memory, goroutines, descriptors and tick time stay flat. It needs Linux.\n" +
			"Set HOTBAY_TOKEN to look into the server while it runs.",
		Example: "  go run ./cmd/hotbay-bench soak --for 10m",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := bench.Soak(cmd.Context(), o)
			return errors.Join(err, report("soak", result, asJSON))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "end with one line of JSON")
	cmd.Flags().DurationVar(&o.For, "for", 30*time.Minute, "how long the bots play; under 15 minutes, not every module is swapped often enough to pass")
	return cmd
}

// A cast has the sample game's bots play for the soak.
type cast struct{ troupe *sample.Troupe }

// Play implements bench.Cast.
func (c cast) Play(ctx context.Context, player *client.Client, slot int, name string, watch func(client.Event)) {
	b := &bots.Bot{Index: slot, Name: name, Client: player, Random: rand.New(rand.NewPCG(rand.Uint64(), 0))}
	behaviour := c.troupe.Behaviour(b)
	if !b.Play(ctx, watched{behaviour, watch}) {
		behaviour.Event(b, client.Event{Kind: client.Closed}) // so that another takes its place in the queue
	}
}

// Deeds implements bench.Cast.
func (c cast) Deeds() map[string]int {
	t := c.troupe.Tally()
	return map[string]int{
		"lines": t.Lines, "sales": t.Sales, "trades": t.Trades, "kills": t.Kills, "battles": t.Battles,
		"letters": t.Letters, "parties": t.Parties, "dungeons": t.Dungeons,
	}
}

type watched struct {
	bots.Behaviour
	watch func(client.Event)
}

// Event implements bots.Behaviour.
func (w watched) Event(b *bots.Bot, e client.Event) {
	w.watch(e)
	w.Behaviour.Event(b, e)
}
