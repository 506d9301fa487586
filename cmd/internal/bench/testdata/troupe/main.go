// Troupe is the crowd of the game benchmark: the bots of `hotbay bots --play`, in a process of their own. It says "in"
// when all have logged in, and then plays. They leave when its input ends, and it says "report" with their figures.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/hotbay-engine/hotbay/cmd/internal/bots"
	"github.com/hotbay-engine/hotbay/cmd/internal/bots/sample"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

func main() {
	var troupe sample.Troupe
	o := bots.Options{
		Client: client.Options{OwnEventsOnly: true, ComebackWait: -1}, Prefix: "bot", Seed: 1, Behaviour: troupe.Behaviour,
		Started: func(int) { fmt.Println("in") },
		Stopped: func() { _, _ = io.Copy(io.Discard, os.Stdin) },
	}
	flag.StringVar(&o.Client.URL, "server", "", "the server's URL")
	flag.IntVar(&o.Count, "n", 0, "how many bots")
	flag.DurationVar(&o.For, "for", 0, "how long they are measured")
	flag.BoolVar(&troupe.Gathered, "gathered", false, "keep to the town's square")
	flag.Parse()
	report, err := bots.Run(context.Background(), o)
	if err != nil {
		log.Fatal(err)
	}
	line, err := json.Marshal(map[string]any{"bots": report, "played": troupe.Tally()})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("report%s\n", line)
}
