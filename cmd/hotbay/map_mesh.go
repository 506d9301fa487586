package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
	"github.com/hotbay-engine/hotbay/maps/mesh"
)

// warnOfMesh is for the commands whose answers have no place for warnings.
func warnOfMesh(cmd *cobra.Command, path string, m *mesh.Mesh) {
	for _, warning := range m.Warnings {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: warning: %s\n", path, remote.Text(warning))
	}
}

// meshPoint rounds to a millionth, which hides the lattice that a mesh keeps its vertices on.
func meshPoint(p mesh.Point) (xyz [3]float64) {
	for i, v := range []float64{p.X, p.Y, p.Z} {
		xyz[i] = math.Round(v*1e6)/1e6 + 0 // the sum turns -0 into 0
	}
	return xyz
}

type meshAreaInfo struct {
	Number   int    `json:"area"`
	Name     string `json:"name,omitempty"`
	Polygons int    `json:"polygons"`
}

type meshLinkInfo struct {
	ID     int        `json:"id"`
	Name   string     `json:"name,omitempty"`
	From   [3]float64 `json:"from"`
	To     [3]float64 `json:"to"`
	OneWay bool       `json:"one_way"`
	Area   int        `json:"area"`
}

type meshZoneInfo struct {
	ID         int               `json:"id"`
	Name       string            `json:"name"`
	Kind       string            `json:"kind"`
	Shape      string            `json:"shape"`
	Min        [3]float64        `json:"min"`
	Max        [3]float64        `json:"max"`
	Script     int               `json:"script"`
	Points     [][2]float64      `json:"points,omitempty"` // X and Z
	Properties map[string]string `json:"properties,omitempty"`
}

type meshInfo struct {
	Kind     string         `json:"kind"`
	Name     string         `json:"name"`
	Format   mesh.Format    `json:"format"`
	Polygons int            `json:"polygons"`
	Islands  int            `json:"islands"`
	Min      [3]float64     `json:"min"`
	Max      [3]float64     `json:"max"`
	Warnings []string       `json:"warnings,omitempty"`
	Areas    []meshAreaInfo `json:"areas"`
	Links    []meshLinkInfo `json:"links"`
	Zones    []meshZoneInfo `json:"zones"`
}

func describeMesh(m *mesh.Mesh) meshInfo {
	info := meshInfo{"mesh", m.Name, m.Format, m.Polygons, m.Islands(), meshPoint(m.Min), meshPoint(m.Max), m.Warnings,
		nil, []meshLinkInfo{}, []meshZoneInfo{}}
	for _, a := range m.Areas {
		info.Areas = append(info.Areas, meshAreaInfo(a))
	}
	for _, l := range m.Links {
		link := meshLinkInfo{l.ID, l.Name, meshPoint(l.From.Point), meshPoint(l.To.Point), !l.BothWays, l.Area}
		info.Links = append(info.Links, link)
	}
	for _, z := range m.Zones {
		lo, hi := mesh.Point{X: z.X, Y: z.Bottom, Z: z.Y}, mesh.Point{X: z.X + z.Width, Y: z.Top, Z: z.Y + z.Height}
		zone := meshZoneInfo{z.ID, z.Name, z.Kind, z.Shape.String(), meshPoint(lo), meshPoint(hi), z.Script, nil, z.Properties}
		for _, p := range z.Points {
			zone.Points = append(zone.Points, [2]float64{p.X, p.Y})
		}
		info.Zones = append(info.Zones, zone)
	}
	return info
}

func meshPointText(p [3]float64) string { return fmt.Sprintf("(%.7g,%.7g,%.7g)", p[0], p[1], p[2]) }

func printMeshInfo(cmd *cobra.Command, m *mesh.Mesh) error {
	info := describeMesh(m)
	if asJSON(cmd) {
		return printJSON(cmd, info)
	}
	out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "name\t%q\nformat\t%s mesh\npolygons\t%d\nislands\t%d\n", m.Name, m.Format, m.Polygons, info.Islands)
	fmt.Fprintf(out, "bounds\t%s to %s\n", meshPointText(info.Min), meshPointText(info.Max))
	for _, warning := range m.Warnings {
		fmt.Fprintf(out, "warning\t%s\n", remote.Text(warning))
	}
	fmt.Fprintf(out, "links\t%d\nzones\t%d\n\nAREA\tNAME\tPOLYGONS\n", len(m.Links), len(m.Zones))
	for _, a := range info.Areas {
		fmt.Fprintf(out, "%d\t%q\t%d\n", a.Number, a.Name, a.Polygons)
	}
	if len(m.Links) > 0 {
		fmt.Fprintln(out, "\nLINK\tNAME\tFROM\tTO\tONE WAY\tAREA")
	}
	for _, l := range info.Links {
		fmt.Fprintf(out, "%d\t%q\t%s\t%s\t%t\t%d\n", l.ID, l.Name, meshPointText(l.From), meshPointText(l.To), l.OneWay, l.Area)
	}
	if len(m.Zones) > 0 {
		fmt.Fprintln(out, "\nZONE\tNAME\tKIND\tSHAPE\tFROM\tTO\tSCRIPT")
	}
	for _, z := range info.Zones {
		fmt.Fprintf(out, "%d\t%q\t%q\t%s\t%s\t%s\t%d\n",
			z.ID, z.Name, z.Kind, z.Shape, meshPointText(z.Min), meshPointText(z.Max), z.Script)
	}
	return out.Flush()
}

// meshWalker makes a walker of flags such as swamp=3 and 5=inf.
func meshWalker(m *mesh.Mesh, costs []string) (*mesh.Walker, error) {
	walker := new(mesh.Walker)
	for _, flag := range costs {
		name, value, _ := strings.Cut(flag, "=")
		area, err := strconv.Atoi(name)
		for _, a := range m.Areas {
			if name != "" && strings.EqualFold(a.Name, name) {
				area, err = a.Number, nil
			}
		}
		if err != nil || area < 0 || area >= mesh.MaxAreas {
			return nil, fmt.Errorf("--cost %s: there is no area %q; hotbay map info lists them", flag, name)
		}
		walker.Costs[area], err = strconv.ParseFloat(value, 64)
		if err != nil || !(walker.Costs[area] > 0) {
			return nil, fmt.Errorf("--cost %s: write AREA=COST, with a cost above 0, or inf to keep off the area", flag)
		}
	}
	return walker, nil
}

func parseMeshQuery(text string) (from, to mesh.Point, err error) {
	fields := queryFields(text)
	var n [6]float64
	ok := len(fields) == len(n)
	for i := 0; ok && i < len(n); i++ {
		n[i], err = strconv.ParseFloat(fields[i], 64)
		ok = err == nil && math.Abs(n[i]) <= math.MaxFloat64
	}
	if !ok {
		return from, to, fmt.Errorf("%.80q is not six numbers; for a mesh, write SX SY SZ GX GY GZ", text)
	}
	return mesh.Point{X: n[0], Y: n[1], Z: n[2]}, mesh.Point{X: n[3], Y: n[4], Z: n[5]}, nil
}

func findOnMesh(f *mesh.Finder, m *mesh.Mesh, from, to mesh.Point) (mesh.Path, error) {
	start, ok := f.Nearest(m, from)
	if !ok {
		return mesh.Path{}, mesh.ErrStart
	}
	goal, ok := f.Nearest(m, to)
	if !ok {
		return mesh.Path{}, mesh.ErrGoal
	}
	return f.Find(m, start, goal)
}

type meshPathAnswer struct {
	Found  bool           `json:"found"`
	Length float64        `json:"length"`
	Cost   float64        `json:"cost"`
	Points [][3]float64   `json:"points"`
	Links  []meshPathLink `json:"links,omitempty"`
	Reason string         `json:"reason,omitempty"`
}

type meshPathLink struct {
	Point int    `json:"point"` // the index of the point that it leads to
	ID    int    `json:"id"`
	Name  string `json:"name,omitempty"`
	Area  int    `json:"area"`
}

func printMeshPath(cmd *cobra.Command, path mesh.Path, failure error) error {
	answer := meshPathAnswer{Found: failure == nil, Length: path.Length, Cost: path.Cost, Points: [][3]float64{}}
	line := fmt.Appendf(nil, "%.2f long:", path.Length)
	if failure != nil {
		answer.Reason, line = failure.Error(), []byte(failure.Error())
	}
	for i, p := range path.Points {
		if p.Link != nil {
			answer.Links = append(answer.Links, meshPathLink{i, p.Link.ID, p.Link.Name, p.Link.Area})
			line = fmt.Appendf(line, " link %d to", p.Link.ID)
		}
		answer.Points = append(answer.Points, meshPoint(p.Point))
		line = fmt.Append(line, " ", meshPointText(answer.Points[i]))
	}
	if asJSON(cmd) {
		return printJSON(cmd, answer)
	}
	_, err := cmd.OutOrStdout().Write(append(line, '\n'))
	return err
}
