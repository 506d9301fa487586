package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
)

func init() { commands = append(commands, indexCommand) }

func indexCommand() *cobra.Command {
	return parentCommand("index", "List and query the indexes that modules have declared",
		"  hotbay index list\n  hotbay index query lots --equal sword --max 500 --ranked", indexListCommand(), indexQueryCommand())
}

func indexListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the indexes, and whether each is ready",
		Example: "  hotbay index list",
		Args:    needArgs(0, 0),
	}
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, "/api/indexes", nil, answer)
	}, func(indexes []struct {
		Name, Module, Attribute, Scene, Prefix, State string
		By                                            []string
		Entries                                       int
	}) error {
		rows := [][]string{{"NAME", "STATE", "ENTRIES", "MODULE", "COVERS", "BY"}}
		for _, i := range indexes {
			covers := "attribute " + i.Attribute
			if i.Scene != "" {
				covers = i.Prefix + "* in " + i.Scene
			}
			rows = append(rows, []string{i.Name, i.State, fmt.Sprint(i.Entries), i.Module, covers, strings.Join(i.By, ", ")})
		}
		return printRows(cmd, rows)
	})
}

type indexPage struct {
	Entries []struct {
		Rank      int
		Name, Key string
		Value     json.RawMessage
	}
	Total int
	Next  string
}

func indexQueryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query NAME",
		Short: "Show a page of an index",
		Example: "  hotbay index query lots --equal sword --max 500 --ranked\n" +
			"  hotbay index query ranking --equal 2030-01-07 --around ada --around-key 2030-01-07",
		Args: needArgs(1, 1),
	}
	flags := cmd.Flags()
	equal := flags.StringArray("equal", nil, "the `value` of the first field; give it again for each further field")
	flags.String("min", "", "the least `value` of the next field")
	flags.String("max", "", "the greatest `value` of the next field")
	flags.String("prefix", "", "the `text` that the next field starts with, in any case")
	flags.Bool("reverse", false, "list in the opposite order")
	flags.UintP("limit", "n", 100, "how many entries to show")
	flags.String("after", "", "go on from the `place` that the page before has named")
	flags.String("around", "", "put this `player`, or this key of a scene's store, in the page's middle")
	flags.String("around-key", "", "with --around, the `key` of the player's map attribute")
	flags.Bool("ranked", false, "show ranks, and count all that the query covers")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		query := url.Values{"equal": *equal}
		for _, name := range []string{"min", "max", "prefix", "reverse", "limit", "after", "around", "around-key", "ranked"} {
			query.Set(strings.ReplaceAll(name, "-", "_"), flags.Lookup(name).Value.String())
		}
		return c.Call(cmd.Context(), http.MethodGet, "/api/indexes/"+url.PathEscape(args[0])+"?"+query.Encode(), nil, answer)
	}, func(page indexPage) error { return printIndexPage(cmd, page) })
}

func printIndexPage(cmd *cobra.Command, page indexPage) error {
	rows := [][]string{{"RANK", "PLAYER", "KEY", "VALUE"}}
	for _, e := range page.Entries {
		rank := ""
		if e.Rank > 0 {
			rank = fmt.Sprint(e.Rank, " of ", page.Total)
		}
		rows = append(rows, []string{rank, e.Name, e.Key, attributeText(e.Value)})
	}
	if err := printRows(cmd, rows); err != nil || page.Next == "" {
		return err
	}
	return sayLine(cmd, "There are more; add --after=%s", page.Next)
}
