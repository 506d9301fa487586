package main

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// writeAttribute completes a command whose first arguments are a player and an attribute.
func writeAttribute(cmd *cobra.Command, request func(values []string) (map[string]any, error)) *cobra.Command {
	account := cmd.Flags().Bool("account", false, "the attribute is one of the player's account")
	isNew := cmd.Flags().Bool("new", false, "add the attribute even if its name is nearly another's")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		body, err := request(args[2:])
		if err != nil {
			return err
		}
		body["new"] = *isNew
		if body["attribute"] = args[1]; *account {
			body["attribute"] = abi.AccountAttribute + "/" + args[1]
		}
		return c.Call(cmd.Context(), http.MethodPost, playerPath(args[0])+"/attributes", body, answer)
	}, func(set struct {
		Name, Attribute string
		Old, Value      json.RawMessage
	}) error {
		return sayLine(cmd, "%s: %s is %s, and was %s", set.Name, set.Attribute, attributeText(set.Value), attributeText(set.Old))
	})
}

func playerSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set PLAYER ATTRIBUTE [VALUE]",
		Short: "Set or delete an attribute of a player, online or not",
		Long: "Set or delete an attribute of a player, online or not. It succeeds once the write is saved.\n" +
			"One key of a map attribute is NAME/KEY. An attribute keeps its type unless --type gives another.\n" +
			"A message of the game's schema is written as JSON, and a value of an enum by its name.",
		Example: "  hotbay player set Ann gold 500\n  hotbay player set Ann bag/potion --delete\n  hotbay player set Ann karma -- -5\n" +
			"  hotbay player set Ann staff 1 --account",
		Args: needArgs(2, 3),
	}
	typ := cmd.Flags().String("type", "", "the value's `type`: int, float, text, bytes or base64 (default the old value's, or what it looks like)")
	remove := cmd.Flags().Bool("delete", false, "delete the attribute")
	return writeAttribute(cmd, func(values []string) (map[string]any, error) {
		switch {
		case *remove == (len(values) == 1):
			return nil, errors.New("give either a value or --delete; see hotbay player set --help")
		case *remove:
			return map[string]any{"delete": true}, nil
		}
		return map[string]any{"type": *typ, "value": values[0]}, nil
	})
}

func playerAddCommand() *cobra.Command {
	return writeAttribute(&cobra.Command{
		Use:     "add PLAYER ATTRIBUTE NUMBER",
		Short:   "Add to a number of a player, online or not, whatever else changes it meanwhile",
		Example: "  hotbay player add Ann gold 50\n  hotbay player add Ann gold -- -50",
		Args:    needArgs(3, 3),
	}, func(values []string) (map[string]any, error) {
		return map[string]any{"add": true, "value": values[0]}, nil
	})
}

func playerMoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "move PLAYER SCENE",
		Short:   "Put a player at a scene's start, online or not",
		Example: "  hotbay player move Ann town",
		Args:    needArgs(2, 2),
	}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodPost, playerPath(args[0])+"/move", map[string]string{"scene": args[1]}, answer)
	}, func(p playerInfo) error { return sayLine(cmd, "moved: %s to %s", p.Name, p.Scene) })
}
