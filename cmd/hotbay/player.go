package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func init() { commands = append(commands, playerCommand) }

// attributeRows lists values as the server wrote them, so that a number and a text can be told apart.
func attributeRows(title string, values map[string]json.RawMessage, more bool) (rows [][]string) {
	if len(values) > 0 {
		rows = append(rows, nil, []string{title, "VALUE"})
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		rows = append(rows, []string{name, attributeText(values[name])})
	}
	if more {
		rows = append(rows, []string{"(and more)"})
	}
	return rows
}

func attributeText(value json.RawMessage) string {
	var text string
	var other struct {
		Int, Float string
		Base64     []byte
		JSON       json.RawMessage
	}
	switch {
	case string(value) == "null":
		return "nothing"
	case json.Unmarshal(value, &text) == nil:
		return `"` + text + `"`
	case json.Unmarshal(value, &other) != nil:
		return string(value)
	case other.JSON != nil:
		return string(other.JSON)
	case other.Base64 != nil:
		return "bytes " + bytesText(other.Base64)
	}
	return other.Int + other.Float
}

type waitingPosts struct {
	Count  int
	Oldest []struct {
		ID         uint64
		From, Name string
		JSON       json.RawMessage
		Returned   bool
		Message    uint16
		Payload    []byte
	}
}

func (w waitingPosts) rows() (rows [][]string) {
	if w.Count > 0 {
		rows = append(rows, nil, []string{fmt.Sprint("POSTS WAITING: ", w.Count)})
	}
	for _, p := range w.Oldest {
		way := "from"
		if p.Returned {
			way = "returned by"
		}
		rows = append(rows, []string{idText(p.Message, p.Name) + " " + way + " " + cmp.Or(p.From, "the realm"), cmp.Or(string(p.JSON), bytesText(p.Payload)), fmt.Sprint("ID ", p.ID)})
	}
	return rows
}

func playerCommand() *cobra.Command {
	return parentCommand("player", "Find, inspect, change, restore, kick and ban players",
		"  hotbay player list\n  hotbay player show Ann\n  hotbay player ban Ann --for 7d --reason spam",
		playerListCommand(), playerShowCommand(), playerSetCommand(), playerAddCommand(), playerMoveCommand(),
		playerRestoreCommand(), playerExportCommand(), playerCompareCommand(), playerImportCommand(), playerKickCommand(),
		playerBanCommand(), playerUnbanCommand(), playerBansCommand())
}

type playerInfo struct {
	ID, Account                              uint64
	Name, Scene, Map, Address, Realm, Banned string
	Guest, Online, More                      bool
	X, Y                                     float64
	Created                                  time.Time
	LastLogin                                time.Time `json:"last_login"`
	Attributes                               map[string]json.RawMessage
	Posts                                    waitingPosts
	Timers                                   []struct {
		Module, Name, Due, Repeats string
		Saved                      bool
	}
}

func (p playerInfo) timerRows() (rows [][]string) {
	if len(p.Timers) > 0 {
		rows = append(rows, nil, []string{"TIMER", "DUE"})
	}
	for _, t := range p.Timers {
		if t.Repeats != "" {
			t.Due += ", and then by " + t.Repeats
		}
		if !t.Saved {
			t.Due += " (not saved)"
		}
		rows = append(rows, []string{t.Module + "/" + t.Name, t.Due})
	}
	return rows
}

func (p playerInfo) state() string {
	states := []string{"offline"}
	if p.Online {
		states[0] = "online"
	}
	if p.Guest {
		states = append(states, "guest")
	}
	if p.Realm != "" {
		states = append(states, "from "+p.Realm)
	}
	if p.Banned != "" {
		states = append(states, "banned")
	}
	return strings.Join(states, ", ")
}

func playerPath(nameOrID string) string { return "/api/players/" + url.PathEscape(nameOrID) }

func playerListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [START-OF-NAME]",
		Aliases: []string{"find"},
		Short:   "List the players who are online, or find any by the start of their name",
		Example: "  hotbay player list\n  hotbay player find an",
		Args:    needArgs(0, 1),
	}
	limit := cmd.Flags().UintP("limit", "n", 100, "how many to list")
	all := cmd.Flags().Bool("all", false, "list a page of all players, online or not, by ID")
	after := cmd.Flags().Uint64("after", 0, "with --all, start after this `ID`")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		path, query := "/api/players?", url.Values{"search": args, "limit": {fmt.Sprint(*limit)}}
		if *all && len(args) > 0 || *after != 0 && !*all {
			return errors.New("--all takes no name, and --after needs --all; see hotbay player list --help")
		} else if *all {
			path, query["after"] = "/api/roster?", []string{fmt.Sprint(*after)}
		}
		return c.Call(cmd.Context(), http.MethodGet, path+query.Encode(), nil, answer)
	}, func(list struct {
		Online  int
		Next    uint64
		Players []playerInfo
	}) error {
		rows := [][]string{{"NAME", "ID", "ACCOUNT", "STATE", "SCENE", "ADDRESS"}}
		for _, p := range list.Players {
			rows = append(rows, []string{p.Name, fmt.Sprint(p.ID), fmt.Sprint(p.Account), p.state(), p.Scene, p.Address})
		}
		end := fmt.Sprint(len(list.Players), " listed")
		if list.Next != 0 {
			end += fmt.Sprint("; go on with --after ", list.Next)
		} else if !*all {
			end += fmt.Sprintf(", %d online", list.Online)
		}
		return printRows(cmd, append(rows, []string{end}))
	})
}

func playerShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show PLAYER",
		Short:   "Show a player with their attributes, timers and waiting posts, online or not; PLAYER is a name or an ID",
		Example: "  hotbay player show Ann",
		Args:    needArgs(1, 1),
	}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, playerPath(args[0]), nil, answer)
	}, func(p playerInfo) error {
		rows := slices.DeleteFunc([][]string{
			{"name", p.Name}, {"id", fmt.Sprint(p.ID)}, {"account", fmt.Sprint(p.Account)}, {"state", p.state()}, {"ban", p.Banned},
			{"address", p.Address}, {"scene", p.Scene}, {"position", positionText(p.Map, p.X, p.Y)},
			{"created", localTime(p.Created)}, {"last login", localTime(p.LastLogin)},
		}, func(row []string) bool { return row[1] == "" })
		return printRows(cmd, slices.Concat(rows, attributeRows("ATTRIBUTE", p.Attributes, p.More), p.timerRows(), p.Posts.rows()))
	})
}

func playerKickCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "kick PLAYER",
		Short:   "End a player's session; they may log in again",
		Example: "  hotbay player kick Ann --reason \"stuck in a wall\"",
		Args:    needArgs(1, 1),
	}
	reason := cmd.Flags().String("reason", "", "the `text` that the player is shown")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodPost, playerPath(args[0])+"/kick", map[string]string{"reason": *reason}, answer)
	}, func(p playerInfo) error { return sayLine(cmd, "kicked: %s (%d)", p.Name, p.ID) })
}
