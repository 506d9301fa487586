package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/maps/mesh"
)

func init() { commands = append(commands, mapCommand) }

func mapCommand() *cobra.Command {
	o := new(maps.Options)
	cmd := parentCommand("map", "Inspect, search, draw, convert and check maps",
		"  hotbay map info maps/town.tmx\n  hotbay map render world.ldtk#Cave -o cave.png",
		mapInfoCommand(o), mapPathCommand(o), mapRenderCommand(o), mapConvertCommand(o), mapCheckCommand(o))
	cmd.Long = cmd.Short + ".\n\nTiled, LDtk, Moving AI, classic binary and Hotbay maps are recognised by their content,\n" +
		"and so are navigation meshes from Detour, Godot and OBJ files."
	flags := cmd.PersistentFlags()
	flags.StringArrayVar(&o.CollisionLayers, "collision-layer", nil, "a `layer` that blocks, besides those with \"collision\" in their name (repeatable)")
	flags.StringArrayVar(&o.WalkableValues, "walkable-value", nil, "an LDtk IntGrid `value` that does not block (repeatable)")
	flags.StringVar(&o.NameEncoding, "name-encoding", "", "the `encoding` of a classic map's name, such as utf-8 (default GBK)")
	flags.StringVar(&o.Level, "level", "", "the `name` of the LDtk level (default the first)")
	flags.IntVar(&o.NameSize, "name-size", 0, "bytes in the name field of a classic map that is read (default as its size implies)")
	flags.Float64Var(&o.CellSize, "cell-size", 0, "a cell's width in world units (default the map's own; 20 for a classic map)")
	return cmd
}

type mapZoneInfo struct {
	ID         int               `json:"id"`
	Name       string            `json:"name"`
	Kind       string            `json:"kind"`
	X          float64           `json:"x"`
	Y          float64           `json:"y"`
	Width      float64           `json:"width"`
	Height     float64           `json:"height"`
	Shape      string            `json:"shape"`
	Script     int               `json:"script"`
	Points     [][2]float64      `json:"points,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
}

type mapValueInfo struct {
	Layer  string `json:"layer"`
	Value  int    `json:"value"`
	Name   string `json:"name"`
	Group  string `json:"group,omitempty"`
	Cells  int    `json:"cells"`
	Blocks bool   `json:"blocks"`
}

type mapInfo struct {
	Kind       string            `json:"kind"`
	Name       string            `json:"name"`
	ID         int               `json:"id"`
	Format     maps.Format       `json:"format"`
	Width      int               `json:"width"`
	Height     int               `json:"height"`
	Blocked    int               `json:"blocked"`
	CellSize   float64           `json:"cell_size"`
	Origin     [2]int            `json:"origin"`
	HasHeights bool              `json:"has_heights"`
	Properties map[string]string `json:"properties,omitempty"`
	Warnings   []string          `json:"warnings,omitempty"`
	Values     []mapValueInfo    `json:"values,omitempty"`
	Areas      []mapAreaInfo     `json:"areas,omitempty"`
	Zones      []mapZoneInfo     `json:"zones"`
}

type mapAreaInfo struct {
	Name  string  `json:"name"`
	Cost  float64 `json:"cost"`
	Cells int     `json:"cells"`
}

func describeMap(m *maps.Map) mapInfo {
	info := mapInfo{Kind: "grid", Name: m.Name, ID: m.ID, Format: m.Format, Width: m.Grid.Width(), Height: m.Grid.Height(), CellSize: m.CellSize,
		Origin: [2]int{m.Origin.X, m.Origin.Y}, HasHeights: m.Heights != nil, Properties: m.Properties, Warnings: m.Warnings, Zones: []mapZoneInfo{}}
	for i, a := range m.Areas {
		info.Areas = append(info.Areas, mapAreaInfo{a.Name, a.Cost, bytes.Count(m.CellAreas, []byte{byte(i + 1)})})
	}
	for y := range info.Height {
		for x := range info.Width {
			if !m.Grid.Walkable(maps.Cell{X: x, Y: y}) {
				info.Blocked++
			}
		}
	}
	for _, v := range m.Values {
		info.Values = append(info.Values, mapValueInfo(v))
	}
	for _, z := range m.Zones {
		zone := mapZoneInfo{z.ID, z.Name, z.Kind, z.X, z.Y, z.Width, z.Height, z.Shape.String(), z.Script, nil, z.Properties}
		for _, p := range z.Points {
			zone.Points = append(zone.Points, [2]float64{p.X, p.Y})
		}
		info.Zones = append(info.Zones, zone)
	}
	return info
}

func mapInfoCommand(o *maps.Options) *cobra.Command {
	return &cobra.Command{
		Use:     "info FILE",
		Short:   "Print a map's size, walls and zones, or a mesh's polygons, links and zones",
		Example: "  hotbay map info maps/town.tmx --json",
		Args:    needArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			m, navigation, err := mesh.LoadAny(args[0], *o)
			if err != nil {
				return err
			}
			if navigation != nil {
				return printMeshInfo(cmd, navigation)
			}
			info := describeMap(m)
			if asJSON(cmd) {
				return printJSON(cmd, info)
			}
			out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintf(out, "name\t%q\nformat\t%s\nsize\t%d x %d cells of %v\n", info.Name, info.Format, info.Width, info.Height, info.CellSize)
			fmt.Fprintf(out, "blocked\t%d (%.1f%%)\n", info.Blocked, 100*float64(info.Blocked)/float64(info.Width*info.Height))
			if m.Origin != (maps.Cell{}) {
				fmt.Fprintf(out, "origin\tcell (0,0) is the editor's (%d,%d)\n", m.Origin.X, m.Origin.Y)
			}
			if info.HasHeights {
				fmt.Fprintln(out, "heights\tone for each cell")
			}
			for _, a := range info.Areas {
				fmt.Fprintf(out, "area\t%q costs %v in %d cells\n", a.Name, a.Cost, a.Cells)
			}
			for _, warning := range m.Warnings {
				fmt.Fprintf(out, "warning\t%s\n", warning)
			}
			fmt.Fprintf(out, "zones\t%d\n", len(m.Zones))
			if len(m.Zones) > 0 {
				fmt.Fprintln(out, "\nID\tNAME\tKIND\tSHAPE\tX\tY\tWIDTH\tHEIGHT\tSCRIPT")
			}
			for _, z := range info.Zones {
				fmt.Fprintf(out, "%d\t%q\t%q\t%s\t%.6g\t%.6g\t%.6g\t%.6g\t%d\n", z.ID, z.Name, z.Kind, z.Shape, z.X, z.Y, z.Width, z.Height, z.Script)
			}
			if len(m.Values) > 0 {
				fmt.Fprintln(out, "\nLAYER\tVALUE\tNAME\tGROUP\tCELLS\tEFFECT")
			}
			for _, v := range m.Values {
				effect := "walkable"
				if v.Blocks {
					effect = "blocks"
				}
				fmt.Fprintf(out, "%q\t%d\t%q\t%q\t%d\t%s\n", v.Layer, v.Value, v.Name, v.Group, v.Cells, effect)
			}
			return out.Flush()
		},
	}
}

func mapCheckCommand(o *maps.Options) *cobra.Command {
	var strict bool
	cmd := &cobra.Command{
		Use:     "check FILE",
		Short:   "Say what is wrong with a map",
		Long:    "Say what is wrong with a map.\n\nA map that does not load is an error. A zone that nobody can enter, and the like, is a warning.",
		Example: "  hotbay map check maps/town.tmx --strict",
		Args:    needArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			report := struct {
				OK       bool     `json:"ok"`
				Error    string   `json:"error,omitempty"`
				Warnings []string `json:"warnings"`
			}{Warnings: []string{}}
			m, navigation, err := mesh.LoadAny(args[0], *o)
			switch {
			case err != nil:
				report.Error = err.Error()
			case navigation != nil:
				report.Warnings = append(report.Warnings, navigation.Warnings...)
			default:
				report.Warnings = append(report.Warnings, m.Check()...)
			}
			if strict && len(report.Warnings) > 0 {
				err = fmt.Errorf("%s has warnings; mend them, or leave out --strict", args[0])
			}
			if report.OK = err == nil; asJSON(cmd) {
				return errors.Join(err, printJSON(cmd, report))
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			for _, warning := range report.Warnings {
				fmt.Fprintf(out, "%s: warning: %s\n", args[0], warning)
			}
			if report.OK && len(report.Warnings) == 0 {
				fmt.Fprintf(out, "%s: nothing is wrong\n", args[0])
			}
			return errors.Join(err, out.Flush())
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	return cmd
}

var mapFormatsByExtension = map[string]maps.Format{
	".tmx": maps.FormatTiledXML, ".xml": maps.FormatTiledXML, ".tmj": maps.FormatTiledJSON, ".json": maps.FormatTiledJSON,
	".map": maps.FormatMovingAI, ".bin": maps.FormatClassic, ".dat": maps.FormatClassic, ".hbmap": maps.FormatHotbay,
}

func mapConvertCommand(o *maps.Options) *cobra.Command {
	var (
		to      string
		written maps.Options
	)
	cmd := &cobra.Command{
		Use:   "convert IN OUT",
		Short: "Write a map in another format",
		Long: "Write a map in another format: the one that --to names, or else that of OUT's extension.\n\n" +
			"  tmx       .tmx .xml    Tiled XML\n  tmj       .tmj .json   Tiled JSON\n  classic   .bin .dat    the classic binary map\n" +
			"  movingai  .map         Moving AI\n  hotbay    .hbmap       Hotbay's own compact form",
		Example: "  hotbay map convert old.bin town.tmx\n  hotbay map convert town.tmx town.map --to classic --out-name-size 32",
		Args:    needArgs(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			format := cmp.Or(maps.Format(strings.ToLower(to)), mapFormatsByExtension[strings.ToLower(filepath.Ext(args[1]))])
			if format == "" {
				return fmt.Errorf("%s: the extension names no format; end it in .tmx, .tmj, .bin, .map or .hbmap, or give --to", args[1])
			}
			m, navigation, err := mesh.LoadAny(args[0], *o)
			if err != nil {
				return err
			}
			if navigation != nil {
				return fmt.Errorf("%s is a navigation mesh, and only grids are converted; use the file as it is", args[0])
			}
			written.NameSize, written.NameEncoding = cmp.Or(written.NameSize, o.NameSize), o.NameEncoding
			data, err := m.Encode(format, written)
			if err == nil {
				err = writeMapOutput(args[0], args[1], data)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", args[1], err)
			}
			lost := lostInConversion(m, format)
			if asJSON(cmd) {
				return printJSON(cmd, map[string]any{"file": args[1], "format": format, "bytes": len(data), "lost": lost})
			}
			if len(lost) > 0 {
				fmt.Fprintf(cmd.ErrOrStderr(), "the %s format has no room for: %s\n", format, strings.Join(lost, "; "))
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "wrote %s (%s, %d bytes)\n", args[1], format, len(data))
			return err
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "the `format` to write: tmx, tmj, classic, movingai or hotbay")
	cmd.Flags().IntVar(&written.NameSize, "out-name-size", 0, "bytes in the name field of a classic map that is written (default as read, or 128)")
	return cmd
}

func lostInConversion(m *maps.Map, to maps.Format) []string {
	lost := []string{}
	if to != maps.FormatClassic && to != maps.FormatMovingAI {
		return lost
	}
	var labels, shapes bool
	for _, z := range m.Zones {
		labels = labels || z.Name != "" || z.Kind != "" || hasOtherProperties(z.Properties, "script", "script_id", "scriptid", "zone_id")
		for _, v := range []float64{z.X, z.Y, z.Width, z.Height} {
			shapes = shapes || z.Shape != maps.ShapeRectangle || v != float64(int(v))
		}
	}
	note := func(what string, has bool) {
		if has {
			lost = append(lost, what)
		}
	}
	note("zones", to == maps.FormatMovingAI && len(m.Zones) > 0)
	note("zone names, kinds and properties", to == maps.FormatClassic && labels)
	note("exact zone shapes", to == maps.FormatClassic && shapes)
	note("heights", m.Heights != nil)
	note("areas", len(m.Areas) > 0)
	note("the map's ID", to == maps.FormatMovingAI && m.ID != 0)
	note("map properties", hasOtherProperties(m.Properties, "map_name", "map_id"))
	return lost
}

// hasOtherProperties leaves out those that only stand for a field of the map or the zone.
func hasOtherProperties(properties map[string]string, fields ...string) bool {
	for name := range properties {
		if !slices.Contains(fields, strings.ToLower(name)) {
			return true
		}
	}
	return false
}

// writeMapOutput replaces the file out whole or not at all, and never the map that it was made from.
func writeMapOutput(in, out string, data []byte) error {
	if old, err := os.Stat(out); err == nil {
		if source, err := os.Stat(in); err == nil && os.SameFile(source, old) {
			return errors.New("this is the map that was read; name another file")
		}
		if !old.Mode().IsRegular() {
			return errors.New("this is a folder, a pipe or a device; name a regular file")
		}
		if out, err = filepath.EvalSymlinks(out); err != nil {
			return err
		}
	}
	file, err := os.CreateTemp(filepath.Dir(out), ".hotbay-*")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", filepath.Dir(out), errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Chmod(0o644), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), out)
}
