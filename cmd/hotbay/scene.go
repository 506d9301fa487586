package main

import (
	"cmp"
	"encoding/json"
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

func init() { commands = append(commands, sceneCommand) }

func sceneCommand() *cobra.Command {
	return parentCommand("scene", "Look into the scenes of a running server",
		"  hotbay scene list\n  hotbay scene entities forest\n  hotbay scene inspect forest 12",
		sceneListCommand(), sceneEntitiesCommand(), sceneInspectCommand(), sceneMapCommand(), sceneTimingCommand(), sceneAICommand())
}

func scenePath(name string) string { return "/api/scenes/" + url.PathEscape(name) }

func positionText(mapName string, x, y float64) string {
	if mapName == "" {
		return ""
	}
	return fmt.Sprintf("%.1f, %.1f on %s", x, y, mapName)
}

func sceneListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the open scenes, with the times of their latest 200 ticks",
		Example: "  hotbay scene list",
		Args:    needArgs(0, 0),
	}
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, "/api/scenes", nil, answer)
	}, func(scenes []struct {
		Name                               string
		Maps                               []string
		Players, Entities, Refused, Faults uint64
		P50                                time.Duration `json:"tick_p50_ns"`
		P99                                time.Duration `json:"tick_p99_ns"`
	}) error {
		rows := [][]string{{"NAME", "PLAYERS", "ENTITIES", "TICK P50", "TICK P99", "REFUSED", "FAULTS", "MAPS"}}
		for _, s := range scenes {
			rows = append(rows, []string{
				s.Name, fmt.Sprint(s.Players), fmt.Sprint(s.Entities), durationText(s.P50), durationText(s.P99),
				fmt.Sprint(s.Refused), fmt.Sprint(s.Faults), strings.Join(s.Maps, " "),
			})
		}
		return printRows(cmd, rows)
	})
}

type entityInfo struct {
	ID, Player            uint64
	Kind, Name, Type, Map string
	X, Y                  float64
	Path                  [][2]float64
	Attributes            map[string]json.RawMessage
	More                  bool
	Posts                 waitingPosts
	AI                    map[string]json.RawMessage
}

func (e entityInfo) pathText() string {
	var points []string
	for _, p := range e.Path {
		points = append(points, fmt.Sprintf("%.1f,%.1f", p[0], p[1]))
	}
	return strings.Join(points, " ")
}

func sceneEntitiesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "entities SCENE",
		Short:   "List a scene's entities, with their positions and paths",
		Example: "  hotbay scene entities forest",
		Args:    needArgs(1, 1),
	}
	mapName := cmd.Flags().String("map", "", "list only those on this `map`")
	limit := cmd.Flags().UintP("limit", "n", 2000, "how many to list")
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		query := url.Values{"map": {*mapName}, "limit": {fmt.Sprint(*limit)}}
		return c.Call(cmd.Context(), http.MethodGet, scenePath(args[0])+"/entities?"+query.Encode(), nil, answer)
	}, func(seen struct {
		Entities []entityInfo
		More     bool
	}) error {
		rows := [][]string{{"ID", "KIND", "NAME", "TYPE", "POSITION", "PATH"}}
		for _, e := range seen.Entities {
			rows = append(rows, []string{fmt.Sprint(e.ID), e.Kind, e.Name, e.Type, positionText(e.Map, e.X, e.Y), e.pathText()})
		}
		if seen.More {
			rows = append(rows, []string{"(and more; raise --limit)"})
		}
		return printRows(cmd, rows)
	})
}

func sceneInspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inspect SCENE [ENTITY]",
		Short:   "Show an entity's attributes and AI state, or else the scene's own store",
		Example: "  hotbay scene inspect forest 12\n  hotbay scene inspect world",
		Args:    needArgs(1, 2),
	}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		id := append(args, "0")[1]
		return c.Call(cmd.Context(), http.MethodGet, scenePath(args[0])+"/entities/"+url.PathEscape(id), nil, answer)
	}, func(e entityInfo) error {
		rows := slices.DeleteFunc([][]string{
			{"kind", e.Kind}, {"name", e.Name}, {"type", e.Type}, {"position", positionText(e.Map, e.X, e.Y)}, {"path", e.pathText()},
		}, func(row []string) bool { return row[1] == "" })
		if e.Player != 0 {
			rows = append(rows, []string{"player", fmt.Sprint(e.Player)})
		}
		var notes map[string]json.RawMessage
		_ = json.Unmarshal(e.AI["notes"], &notes) // there may be none
		delete(e.AI, "notes")
		return printRows(cmd, slices.Concat(rows, attributeRows("AI", e.AI, false), attributeRows("NOTE", notes, false), attributeRows("ATTRIBUTE", e.Attributes, e.More), e.Posts.rows()))
	})
}

func sceneMapCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "map SCENE MAP",
		Short:   "Show the size and zones of one of a scene's maps",
		Example: "  hotbay scene map town town",
		Args:    needArgs(2, 2),
	}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, scenePath(args[0])+"/maps/"+url.PathEscape(args[1]), nil, answer)
	}, func(m struct {
		Name          string
		Width, Height int
		Zones         []struct {
			ID                  int
			Name, Kind, Shape   string
			X, Y, Width, Height float64
		}
	}) error {
		rows := [][]string{{fmt.Sprintf("%s: %d x %d cells", m.Name, m.Width, m.Height)}, {"ZONE", "KIND", "NAME", "SHAPE", "AT", "SIZE"}}
		for _, z := range m.Zones {
			rows = append(rows, []string{fmt.Sprint(z.ID), z.Kind, z.Name, z.Shape, plainly([]any{z.X, z.Y}), plainly(z.Width) + " x " + plainly(z.Height)})
		}
		return printRows(cmd, rows)
	})
}

func sceneTimingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "timing SCENE",
		Short:   "Show how long a scene's latest ticks and swaps took",
		Example: "  hotbay scene timing town",
		Args:    needArgs(1, 1),
	}
	return operate(cmd, func(c *remote.Client, args []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, scenePath(args[0])+"/timing", nil, answer)
	}, func(t struct {
		Ticks  []time.Duration `json:"tick_ns"`
		Pauses []time.Duration `json:"pause_ns"`
	}) error {
		row := func(what string, times []time.Duration) []string {
			cells := []string{what, fmt.Sprint(len(times))}
			slices.Sort(times)
			for _, percent := range []int{50, 99, 100} {
				if len(times) > 0 {
					cells = append(cells, durationText(times[(len(times)-1)*percent/100]))
				}
			}
			return cells
		}
		return printRows(cmd, [][]string{{"", "LATEST", "P50", "P99", "MAX"}, row("ticks", t.Ticks), row("swaps", t.Pauses)})
	})
}

func sceneAICommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ai",
		Short:   "Show who drives each scene's NPCs, and the AI servers",
		Example: "  hotbay scene ai",
		Args:    needArgs(0, 0),
	}
	return operate(cmd, func(c *remote.Client, _ []string, answer any) error {
		return c.Call(cmd.Context(), http.MethodGet, "/api/ai", nil, answer)
	}, func(ai struct {
		Servers []struct {
			Name    string
			Maps    []string
			Modules []struct{ Module string }
			Refused map[string]string
		}
		Down []struct {
			Name, Cause string
			Maps        []string
		}
		Scenes []struct {
			Scene                       string
			NPCs, Awake, Turns, Crashes uint64
			Workers                     []struct{ Module, Where string }
		}
	}) error {
		rows := [][]string{{"SCENE", "NPCS", "AWAKE", "TURNS", "CRASHES", "WORKERS"}}
		for _, s := range ai.Scenes {
			var workers []string
			for _, w := range s.Workers {
				workers = append(workers, w.Module+" ("+w.Where+")")
			}
			rows = append(rows, []string{s.Scene, fmt.Sprint(s.NPCs), fmt.Sprint(s.Awake), fmt.Sprint(s.Turns), fmt.Sprint(s.Crashes), strings.Join(workers, ", ")})
		}
		if len(ai.Servers)+len(ai.Down) > 0 {
			rows = append(rows, nil, []string{"AI SERVER", "MAPS", "MODULES"})
		}
		for _, s := range ai.Servers {
			var modules []string
			for _, m := range s.Modules {
				modules = append(modules, m.Module)
			}
			for _, name := range slices.Sorted(maps.Keys(s.Refused)) {
				modules = append(modules, "not "+name+": "+s.Refused[name])
			}
			rows = append(rows, []string{s.Name, cmp.Or(strings.Join(s.Maps, " "), "all"), strings.Join(modules, ", ")})
		}
		for _, s := range ai.Down {
			rows = append(rows, []string{s.Name, cmp.Or(strings.Join(s.Maps, " "), "all"), "down: " + s.Cause})
		}
		return printRows(cmd, rows)
	})
}
