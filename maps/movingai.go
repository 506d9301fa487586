package maps

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A Moving AI map is the lines "type octile", "height H", "width W" and "map", and then a line of
// characters for each row.
const (
	movingAIFree    = ".GS"
	movingAIBlocked = "@OTW"
)

func decodeMovingAI(text []byte) (*Map, error) {
	number := 0
	nextLine := func() []byte {
		for len(text) > 0 {
			line := text
			text = nil
			if end := bytes.IndexAny(line, "\r\n"); end >= 0 {
				if line, text = line[:end+1], line[end+1:]; line[end] == '\r' {
					text = bytes.TrimPrefix(text, []byte("\n"))
				}
			}
			number++
			if line = bytes.TrimSpace(line); len(line) > 0 {
				return line
			}
		}
		return nil
	}
	size := map[string]int{}
	for {
		line := nextLine()
		if line == nil {
			return nil, fmt.Errorf(`line %d: the file ends before the line "map"; it was cut short`, number)
		}
		words := strings.Fields(strings.ToLower(string(line[:min(len(line), 80)])))
		if len(words) == 1 && words[0] == "map" {
			break
		}
		if len(words) != 2 || words[0] != "type" && words[0] != "width" && words[0] != "height" {
			return nil, fmt.Errorf(`line %d: expected "type", "height", "width" or "map", found %.40q`, number, line)
		}
		if words[0] == "type" {
			continue
		}
		n, err := strconv.Atoi(words[1])
		if err != nil {
			return nil, fmt.Errorf("line %d: the %s %q is not a whole number", number, words[0], words[1])
		}
		size[words[0]] = n
	}
	if len(size) != 2 {
		return nil, errors.New(`the header needs both a "height" and a "width" line`)
	}
	width, height := size["width"], size["height"]
	if err := checkSize(width, height); err != nil {
		return nil, fmt.Errorf("header: %w", err)
	}
	var known, blocked [256]bool
	for _, c := range movingAIFree + movingAIBlocked {
		known[c], blocked[c] = true, strings.ContainsRune(movingAIBlocked, c)
	}
	rows := make([][]byte, height)
	for y := range rows {
		if rows[y] = nextLine(); rows[y] == nil {
			return nil, fmt.Errorf("line %d: the file ends after %d of %d rows; it was cut short", number, y, height)
		}
		for x, c := range rows[y] {
			if !known[c] {
				return nil, fmt.Errorf("line %d, column %d: %q is no terrain; use one of %s (walkable) or %s (blocked)",
					number, x+1, c, movingAIFree, movingAIBlocked)
			}
		}
		if len(rows[y]) != width {
			return nil, fmt.Errorf("line %d: the row has %d cells, but the header's width is %d", number, len(rows[y]), width)
		}
	}
	if nextLine() != nil {
		return nil, fmt.Errorf("line %d: there are more rows than the header's height of %d", number, height)
	}
	grid, err := NewGrid(width, height, func(x, y int) bool { return blocked[rows[y][x]] })
	return &Map{Grid: grid, CellSize: 1, Format: FormatMovingAI}, err
}

func encodeMovingAI(m *Map) []byte {
	out := fmt.Appendf(nil, "type octile\nheight %d\nwidth %d\nmap\n", m.Grid.height, m.Grid.width)
	for y := range m.Grid.height {
		out = append(m.Grid.appendRow(out, y, '.', '@'), '\n')
	}
	return out
}

func (g *Grid) appendRow(out []byte, y int, free, blocked byte) []byte {
	for x := range g.width {
		if g.rows.has(x, y) {
			out = append(out, blocked)
		} else {
			out = append(out, free)
		}
	}
	return out
}
