package main

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func init() {
	commands = append(commands, func() *cobra.Command {
		return parentCommand("cluster", "Show or try out servers that work together", "  hotbay cluster status\n  hotbay cluster run mygame",
			clusterStatusCommand(), clusterRunCommand())
	})
}

type clusterStatus struct {
	NATS, Service string
	Servers       []struct {
		Name, URL                           string
		Incarnation                         string `json:"instance"`
		Roles                               []string
		Started                             time.Time
		ID, Players, Tickets, Lent, Matches int
	}
	Regions map[string]string
	Queues  []struct {
		Region, Activity, Rule string
		Tickets, Players       int
		OldestSeconds          float64 `json:"oldest_seconds"`
	}
	Loans []struct {
		Player, Name, Activity, Match, Mirror string
		Since                                 time.Time
	}
	Problems []string
}

func clusterStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "List the cluster's servers and queues, and the players that this realm has lent",
		Example: "  hotbay cluster status\n  hotbay cluster status --data mygame/data/cluster/north",
		Args:    needArgs(0, 0),
	}
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, "/api/cluster", nil, answer)
	}, func(s clusterStatus) error {
		for _, table := range s.tables() {
			if len(table) < 2 {
				continue
			}
			if err := printRows(cmd, append(table, nil)); err != nil {
				return err
			}
		}
		rows := [][]string{{"nats", s.NATS}}
		for _, problem := range s.Problems {
			rows = append(rows, []string{"problem", problem})
		}
		return printRows(cmd, rows)
	})
}

func (s clusterStatus) tables() [][][]string {
	row := func(cells ...any) (texts []string) {
		for _, cell := range cells {
			texts = append(texts, fmt.Sprint(cell))
		}
		return texts
	}
	since := func(t time.Time) time.Duration { return max(time.Since(t), 0).Round(time.Second) }
	servers := [][]string{row("SERVER", "ID", "ROLES", "REGION", "PLAYERS", "TICKETS", "LENT", "MATCHES", "UP", "URL")}
	for _, v := range s.Servers {
		roles := strings.Join(v.Roles, ",")
		if v.Incarnation != s.Service {
			roles = strings.Replace(roles, "match", "match(standby)", 1)
		}
		servers = append(servers, row(v.Name, v.ID, roles, cmp.Or(s.Regions[v.Name], "-"), v.Players, v.Tickets, v.Lent, v.Matches, since(v.Started), v.URL))
	}
	queues := [][]string{row("QUEUE", "REGION", "RULE", "TICKETS", "PLAYERS", "OLDEST")}
	for _, q := range s.Queues {
		queues = append(queues, row(q.Activity, q.Region, cmp.Or(q.Rule, "-"), q.Tickets, q.Players, time.Duration(q.OldestSeconds)*time.Second))
	}
	loans := [][]string{row("LENT", "PLAYER", "ACTIVITY", "MATCH", "MIRROR", "FOR")}
	for _, l := range s.Loans {
		loans = append(loans, row(l.Name, l.Player, l.Activity, l.Match, l.Mirror, since(l.Since)))
	}
	return [][][]string{servers, queues, loans}
}
