package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/bots"
	"github.com/hotbay-engine/hotbay/cmd/internal/bots/sample"
)

// maxBots keeps a slip of the hand from using up the machine's ports.
const maxBots = 20000

// With --play: how many bots there are, and how long they wait for a server that may be building its modules.
const (
	playingBots = 6
	playAwait   = 10 * time.Minute
)

func init() { commands = append(commands, botsCommand) }

func botsCommand() *cobra.Command {
	var server playFlags
	var o bots.Options
	var play bool
	cmd := &cobra.Command{
		Use:   "bots",
		Short: "Walk many guests around a server and report how it held up",
		Long: "Each bot is a real client that picks a new destination every 3 s. The time counts from when all\n" +
			"have logged in. It fails if a bot could not log in or was disconnected.\n\n" +
			"With --play they wait for the server to come up and play the sample game: they stroll, chat, shop,\n" +
			"trade and hunt, and one of them always waits in the battleground's queue.",
		Example: "  hotbay bots -n 1000 --for 30s\n  hotbay bots --play --for 0",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if o.Count < 1 || o.Count > maxBots {
				return fmt.Errorf("-n is %d; ask for 1 to %d bots", o.Count, maxBots)
			}
			if o.For < 0 {
				return fmt.Errorf("--for is %v; give a time such as 30s, or 0 to run until interrupted", o.For)
			}
			if o.Client, err = server.options(); err != nil {
				return err
			}
			o.Client.OwnEventsOnly = true
			var troupe *sample.Troupe
			doing := "walking"
			if play {
				troupe, doing = new(sample.Troupe), "playing"
				o.Behaviour, o.Await = troupe.Behaviour, playAwait
				if !cmd.Flags().Changed("number") {
					o.Count = playingBots
				}
				if !cmd.Flags().Changed("prefix") {
					o.Names = sample.Names
				}
			}
			if !asJSON(cmd) {
				o.Started = func(n int) { fmt.Fprintf(cmd.ErrOrStderr(), "%d of %d bots are in, and %s\n", n, o.Count, doing) }
			}
			report, err := bots.Run(cmd.Context(), o)
			if err != nil {
				return explainLogin(err)
			}
			return printBots(cmd, report, troupe)
		},
	}
	server.add(cmd)
	cmd.Flags().IntVarP(&o.Count, "number", "n", 10, "how many bots; with --play, 6 unless given")
	cmd.Flags().BoolVar(&play, "play", false, "play the sample game, and wait for the server to come up")
	cmd.Flags().DurationVar(&o.For, "for", 30*time.Second, "how long they walk; 0 is until interrupted")
	cmd.Flags().StringVar(&o.Prefix, "prefix", "bot", "the start of their names; give runs at the same time different ones")
	cmd.Flags().Uint64Var(&o.Seed, "seed", 1, "the seed of their choices")
	return cmd
}

func printBots(cmd *cobra.Command, r bots.Report, troupe *sample.Troupe) (err error) {
	var played *sample.Tally
	if troupe != nil {
		played = new(troupe.Tally())
	}
	if asJSON(cmd) {
		err = printJSON(cmd, struct {
			bots.Report
			Played *sample.Tally `json:"played,omitempty"`
		}{r, played})
	} else {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%d connected, %d disconnects, %d resumes in %.0f s; "+
			"%d moves answered in %.0f ms (median) and %.0f ms (p99); each bot got %.0f bytes in %.1f packets a second\n",
			r.Connected, r.Disconnects, r.Resumes, r.Seconds, r.Answered, r.RTTP50MS, r.RTTP99MS, r.BytesIn, r.PacketsIn)
		if err == nil && played != nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "between them: %d lines of chat, %d sales, %d trades, %d kills, %d battles\n",
				played.Lines, played.Sales, played.Trades, played.Kills, played.Battles)
		}
	}
	if err == nil && r.Error != "" {
		err = fmt.Errorf("%d bots could not log in and %d were disconnected; the first was %s", r.Failed, r.Disconnects, plainText(r.Error))
	}
	return err
}
