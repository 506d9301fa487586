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
		rows = append(rows, []string{idText(p.Message, p.Name) + " " + way + " " + p.From, cmp.Or(string(p.JSON), bytesText(p.Payload))})
	}
	return rows
}

func playerCommand() *cobra.Command {
	return parentCommand("player", "Find, inspect, change, kick and ban players",
		"  hotbay player list\n  hotbay player show Ann\n  hotbay player ban Ann --for 7d --reason spam",
		playerListCommand(), playerShowCommand(), playerSetCommand(), playerKickCommand(),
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
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		query := url.Values{"search": args, "limit": {fmt.Sprint(*limit)}}
		return c.Call(cmd.Context(), http.MethodGet, "/api/players?"+query.Encode(), nil, answer)
	}, func(list struct {
		Online  int
		Players []playerInfo
	}) error {
		rows := [][]string{{"NAME", "ID", "ACCOUNT", "STATE", "SCENE", "ADDRESS"}}
		for _, p := range list.Players {
			rows = append(rows, []string{p.Name, fmt.Sprint(p.ID), fmt.Sprint(p.Account), p.state(), p.Scene, p.Address})
		}
		return printRows(cmd, append(rows, []string{fmt.Sprintf("%d listed, %d online", len(list.Players), list.Online)}))
	})
}

func playerShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show PLAYER",
		Short:   "Show a player and their attributes, online or not; PLAYER is a name or an ID",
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
		return printRows(cmd, slices.Concat(rows, attributeRows("ATTRIBUTE", p.Attributes, p.More), p.Posts.rows()))
	})
}

func playerSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set PLAYER ATTRIBUTE [VALUE]",
		Short: "Set or delete an attribute of a player, online or not",
		Long: "Set or delete an attribute of a player, online or not. It succeeds once the write is saved.\n" +
			"One key of a map attribute is NAME/KEY. An attribute keeps its type unless --type gives another.\n" +
			"A message of the game's schema is written as JSON, and a value of an enum by its name.",
		Example: "  hotbay player set Ann gold 500\n  hotbay player set Ann bag/potion --delete\n  hotbay player set Ann karma -- -5",
		Args:    needArgs(2, 3),
	}
	typ := cmd.Flags().String("type", "", "the value's `type`: int, float, text or base64 (default the old value's, or what it looks like)")
	remove := cmd.Flags().Bool("delete", false, "delete the attribute")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		if *remove == (len(args) == 3) {
			return errors.New("give either a value or --delete; see hotbay player set --help")
		}
		request := map[string]any{"attribute": args[1], "type": *typ, "delete": *remove}
		if !*remove {
			request["value"] = args[2]
		}
		return c.Call(cmd.Context(), http.MethodPost, playerPath(args[0])+"/attributes", request, answer)
	}, func(set struct {
		Name, Attribute string
		Old, Value      json.RawMessage
	}) error {
		return sayLine(cmd, "%s: %s is %s, and was %s", set.Name, set.Attribute, attributeText(set.Value), attributeText(set.Old))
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
