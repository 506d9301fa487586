package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func init() { commands = append(commands, statusCommand) }

const (
	statusTimeout = 10 * time.Second
	statusRetry   = 100 * time.Millisecond
)

var errNotReady = errors.New("the server is not taking players; wait for it with --wait, or see `hotbay logs`")

type serverStatus struct {
	Ready    bool
	UptimeS  int64 `json:"uptime_s"`
	Modules  int
	Problems []string
	Realm    any

	url string
	raw json.RawMessage
}

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show a server's state; succeed only if it takes players",
		Example: "  hotbay status\n  hotbay status --wait 30s",
		Args:    needArgs(0, 1),
	}
	o := remoteFlags(cmd)
	wait := cmd.Flags().Duration("wait", 0, "keep trying for this long until the server takes players")
	cmd.Flags().Lookup("wait").NoOptDefVal = time.Minute.String()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// A flag whose value is optional takes it only after "=", so `--wait 30s` arrives as an argument.
		if len(args) == 1 && (!cmd.Flags().Changed("wait") || cmd.Flags().Set("wait", args[0]) != nil) {
			return fmt.Errorf("%q is not a duration after --wait; see hotbay status --help", args[0])
		}
		deadline := time.Now().Add(*wait)
		s, err := fetchStatus(cmd.Context(), *o)
		for (errors.Is(err, remote.ErrNoServer) || errors.Is(err, errNotReady)) && time.Now().Before(deadline) && cmd.Context().Err() == nil {
			time.Sleep(statusRetry)
			s, err = fetchStatus(cmd.Context(), *o)
		}
		switch {
		case err != nil && !errors.Is(err, errNotReady):
			return err
		case asJSON(cmd):
			return errors.Join(printJSON(cmd, s.raw), err)
		}
		return errors.Join(printRows(cmd, s.rows()), err)
	}
	return cmd
}

// fetchStatus looks for the server anew, since one that is starting has yet to write its address and token.
func fetchStatus(ctx context.Context, o remote.Options) (s serverStatus, err error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	client, err := remote.Find(o)
	if err != nil {
		return s, err
	}
	s.url = client.URL()
	if err = client.Call(ctx, http.MethodGet, "/api/status", nil, &s.raw); err == nil {
		err = json.Unmarshal(s.raw, &s)
	}
	if err == nil && !s.Ready {
		err = errNotReady
	}
	return s, err
}

func (s serverStatus) rows() [][]string {
	state := "ready"
	if !s.Ready {
		state = "not ready"
	}
	if len(s.Problems) > 0 {
		state += ", with problems"
	}
	rows := [][]string{
		{"state", state}, {"admin", s.url},
		{"uptime", (time.Duration(s.UptimeS) * time.Second).String()}, {"modules", fmt.Sprint(s.Modules)},
	}
	realm, _ := s.Realm.(map[string]any)
	delete(realm, "modules") // both are shown above
	delete(realm, "uptime_seconds")
	for _, key := range slices.Sorted(maps.Keys(realm)) {
		items, isList := realm[key].([]any)
		if !isList {
			items = []any{realm[key]}
		}
		for _, item := range items {
			rows, key = append(rows, []string{key, plainly(item)}), ""
		}
	}
	for _, problem := range s.Problems {
		rows = append(rows, []string{"problem", problem})
	}
	return rows
}
