package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/internal/textfile"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/maps/mesh"
)

type mapPathAnswer struct {
	Found      bool     `json:"found"`
	GridLength float64  `json:"grid_length"`
	Length     float64  `json:"length"`
	Points     [][2]int `json:"points"`
	Reason     string   `json:"reason,omitempty"`
}

func mapPathCommand(o *maps.Options) *cobra.Command {
	var (
		within, limit, width int
		costs                []string
	)
	cmd := &cobra.Command{
		Use:   "path FILE",
		Short: `Find a path for each line "SX SY GX GY" of standard input`,
		Long: "Find a path for each line \"SX SY GX GY\" of standard input, in whole cells.\n" +
			"For a mesh, a line is \"SX SY SZ GX GY GZ\", in the file's own coordinates with Y up.\n\n" +
			"A blocked start or goal is moved to the nearest walkable place. Empty lines, and those that begin with #, are skipped.",
		Example: "  echo 2 3 40 25 | hotbay map path maps/town.tmx --json\n" +
			"  echo 0 0 0 12.5 4 -3 | hotbay map path level.obj --cost swamp=3",
		Args: needArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if within < 0 || limit < 0 {
				return errors.New("--range and --limit cannot be negative")
			}
			m, navigation, err := mesh.LoadAny(args[0], *o)
			if err != nil {
				return err
			}
			within, limit = cmp.Or(within, -1), cmp.Or(limit, math.MaxInt)
			var answer func(query string) error
			if navigation != nil && width != 1 {
				return errors.New("--width is for grids; a mesh is baked for one width")
			} else if navigation != nil {
				walker, err := meshWalker(navigation, costs)
				if err != nil {
					return err
				}
				warnOfMesh(cmd, args[0], navigation)
				answer = meshAnswers(cmd, navigation, &mesh.Finder{Walker: walker, Range: float64(within), Limit: limit})
			} else {
				walker, err := gridWalker(m, width, costs)
				if err != nil {
					return err
				}
				answer = gridAnswers(cmd, m, walker, &maps.Finder{Range: within, Limit: limit})
			}
			// Reading standard input cannot be interrupted, so an interrupt does not wait for it.
			done := make(chan error, 1)
			go func() { done <- answerMapQueries(cmd, answer) }()
			select {
			case err := <-done:
				return err
			case <-cmd.Context().Done():
				return cmd.Context().Err()
			}
		},
	}
	cmd.Flags().IntVar(&within, "range", maps.DefaultRange, "how many cells, or units of a mesh, a blocked start or goal may be moved")
	cmd.Flags().IntVar(&limit, "limit", 0, "the most nodes that a search may expand (default no limit)")
	cmd.Flags().StringArrayVar(&costs, "cost", nil, "what an area costs, as `AREA=COST`; inf keeps off it (repeatable)")
	cmd.Flags().IntVar(&width, "width", 1, "how many cells of a grid the walker is wide")
	return cmd
}

// gridWalker makes a walker of flags such as swamp=3. It is nil if its paths are the plain ones.
func gridWalker(m *maps.Map, width int, flags []string) (*maps.Walker, error) {
	if width < 1 || width > maps.MaxWidth {
		return nil, fmt.Errorf("--width is %d; give from 1 to %d", width, maps.MaxWidth)
	}
	costs := map[string]float64{}
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		if !slices.ContainsFunc(m.Areas, func(a maps.Area) bool { return strings.EqualFold(a.Name, name) }) {
			return nil, fmt.Errorf("--cost %s: there is no area %q; hotbay map info lists them", flag, name)
		}
		cost, err := strconv.ParseFloat(value, 64)
		if err != nil || !(cost > 0) {
			return nil, fmt.Errorf("--cost %s: write AREA=COST, with a cost above 0, or inf to keep off the area", flag)
		}
		costs[name] = cost
	}
	return m.Walker(width, costs), nil
}

func gridAnswers(cmd *cobra.Command, m *maps.Map, walker *maps.Walker, finder *maps.Finder) func(query string) error {
	return func(query string) error {
		from, to, err := parseMapQuery(query)
		if err != nil {
			return err
		}
		if walker != nil {
			route, err := finder.FindFor(m.Grid, walker, from.Center(), to.Center())
			return printRoute(cmd, from, route, err)
		}
		path, err := finder.Find(m.Grid, from, to)
		return printMapPath(cmd, path, err)
	}
}

func meshAnswers(cmd *cobra.Command, m *mesh.Mesh, finder *mesh.Finder) func(query string) error {
	return func(query string) error {
		from, to, err := parseMeshQuery(query)
		if err != nil {
			return err
		}
		path, err := findOnMesh(finder, m, from, to)
		return printMeshPath(cmd, path, err)
	}
}

func answerMapQueries(cmd *cobra.Command, answer func(query string) error) error {
	lines := bufio.NewScanner(textfile.NewReader(cmd.InOrStdin()))
	for number := 1; lines.Scan(); number++ {
		line := strings.TrimSpace(lines.Text())
		if line == "" || line[0] == '#' {
			continue
		}
		if err := answer(line); err != nil {
			return fmt.Errorf("standard input, line %d: %w", number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("standard input: %w", err)
	}
	return nil
}

func queryFields(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func parseMapQuery(text string) (from, to maps.Cell, err error) {
	fields := queryFields(text)
	var n [4]int
	for i := 0; i < len(n) && i < len(fields) && err == nil; i++ {
		n[i], err = strconv.Atoi(fields[i])
	}
	if err != nil || len(fields) != len(n) {
		return from, to, fmt.Errorf("%.60q is not four whole numbers; write SX SY GX GY", text)
	}
	return maps.Cell{X: n[0], Y: n[1]}, maps.Cell{X: n[2], Y: n[3]}, nil
}

func printMapPath(cmd *cobra.Command, path maps.Path, failure error) error {
	answer := mapPathAnswer{Found: failure == nil, GridLength: path.GridLength, Length: path.Length, Points: [][2]int{}}
	for _, c := range path.Points {
		answer.Points = append(answer.Points, [2]int{c.X, c.Y})
	}
	if failure != nil {
		answer.Reason = failure.Error()
	}
	if asJSON(cmd) {
		return printJSON(cmd, answer)
	}
	line := []byte(answer.Reason)
	if answer.Found {
		line = fmt.Appendf(line, "%.2f cells (%.2f on the grid):", path.Length, path.GridLength)
	}
	for _, c := range path.Points {
		line = fmt.Appendf(line, " (%d,%d)", c.X, c.Y)
	}
	_, err := cmd.OutOrStdout().Write(append(line, '\n'))
	return err
}

// A routeAnswer is a path with costs or a width. A walker of an even width turns between cells, at +0.5.
type routeAnswer struct {
	Found  bool         `json:"found"`
	Length float64      `json:"length"`
	Cost   float64      `json:"cost"`
	Points [][2]float64 `json:"points"`
	Reason string       `json:"reason,omitempty"`
}

func printRoute(cmd *cobra.Command, from maps.Cell, route maps.Route, failure error) error {
	answer := routeAnswer{Found: failure == nil, Cost: route.Cost, Points: [][2]float64{}}
	var line string
	if failure != nil {
		answer.Reason, line = failure.Error(), failure.Error()
	} else {
		last := from.Center()
		for _, p := range slices.Concat([]maps.Point{last}, route.Points) {
			answer.Length += math.Hypot(p.X-last.X, p.Y-last.Y)
			answer.Points, last = append(answer.Points, [2]float64{p.X - 0.5, p.Y - 0.5}), p
			line += fmt.Sprintf(" (%v,%v)", p.X-0.5, p.Y-0.5)
		}
		line = fmt.Sprintf("%.2f cells, at a cost of %.2f:%s", answer.Length, answer.Cost, line)
	}
	if asJSON(cmd) {
		return printJSON(cmd, answer)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), line)
	return err
}
