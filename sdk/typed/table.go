package typed

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/hotbay-engine/hotbay/sdk"
)

// Table reads one of the module's data files as a table that a spreadsheet has saved as CSV or as text with tabs.
// Row is a struct, and the table's first row names its fields by their json tags, in any letter case and with any
// spaces, hyphens or underscores. A column whose name starts with # is a comment. A field that is a pointer or is
// tagged omitempty needs no column and no value; any other needs its column and, if it is a number, a value.
//
// Call it in the set-up function. Any mistake refuses the load, by file, line and column, and gives no rows.
func Table[Row any](m *sdk.Module, path string) []Row {
	path, err := findFile(m.Files(), path)
	if err != nil {
		m.Refuse(err)
		return nil
	}
	content, _ := m.File(path)
	var rows []Row
	if err := decodeTable("data/"+path, content, &rows); err != nil {
		m.Refuse(err)
		return nil
	}
	return rows
}

// A table is a file on its way into a slice of structs.
type table struct {
	name      string
	row       reflect.Type
	fields    []field
	separator rune
	// lines are the rows that are not empty, the header first.
	lines [][]cell
	// columns has the field of each of the header's cells, or nil.
	columns []*field
}

type cell struct {
	text string
	line int
}

func decodeTable(name string, content []byte, into any) error {
	rows := reflect.ValueOf(into).Elem()
	t := table{name: name, row: rows.Type().Elem()}
	if t.row.Kind() != reflect.Struct {
		return fmt.Errorf("%s: a table's row must be a struct, not %s", name, t.row)
	}
	t.fields = fieldsOf(t.row, nil, nil)
	if bytes.HasPrefix(content, []byte("PK\x03\x04")) || bytes.HasPrefix(content, []byte("\xd0\xcf\x11\xe0")) {
		return fmt.Errorf("%s: this is a workbook; save its sheet as CSV in UTF-8", name)
	}
	text, err := Text(name, content)
	if err != nil {
		return err
	}
	if err := t.split(string(text)); err != nil {
		return err
	}
	if err := t.readHeader(); err != nil {
		return err
	}
	mark := t.decimalMark()
	rows.Set(reflect.MakeSlice(rows.Type(), len(t.lines)-1, len(t.lines)-1))
	for i, cells := range t.lines[1:] {
		if err := t.readRow(rows.Index(i), cells, mark); err != nil {
			return err
		}
	}
	return nil
}

// split fills lines. Unless a first line "sep=X" names the separator, it is the one that makes most sense of the header.
func (t *table) split(text string) error {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	separators := []rune{',', ';', '\t'}
	first, rest, _ := strings.Cut(text, "\n")
	if named, ok := strings.CutPrefix(strings.ToLower(strings.ReplaceAll(first, `"`, "")), "sep="); ok && named != "" {
		separators, text = []rune(named)[:1], "\n"+rest
	}
	best := -1
	for _, separator := range separators {
		header, _ := t.records(text, separator, 1) // a mistake shows again below
		known := 0
		for _, c := range slices.Concat(header...) {
			if t.field(c.text) != nil {
				known++
			}
		}
		if known > best {
			best, t.separator = known, separator
		}
	}
	var err error
	t.lines, err = t.records(text, t.separator, len(text))
	return err
}

// records reads at most so many rows that are not empty.
func (t *table) records(text string, separator rune, most int) (lines [][]cell, _ error) {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, !unicode.IsSpace(separator)
	for len(lines) < most {
		record, err := r.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, t.mistake(bad.StartLine, len(record),
				errors.New(`a quote is out of place or not closed; put the cell in quotes, and write "" for each quote in it`))
		} else if err != nil {
			return nil, fmt.Errorf("%s:1: %q cannot separate cells; use a comma, a semicolon or a tab", t.name, separator)
		}
		cells := make([]cell, len(record))
		for i, text := range record {
			line, _ := r.FieldPos(i)
			cells[i] = cell{strings.TrimSpace(text), line}
		}
		if slices.ContainsFunc(cells, func(c cell) bool { return c.text != "" }) {
			lines = append(lines, cells)
		}
	}
	return lines, nil
}

// mistake names a column by its letters, as a spreadsheet does.
func (t *table) mistake(line, column int, err error) error {
	place := ""
	for n := column + 1; n > 0; n = (n - 1) / 26 {
		place = string(rune('A'+(n-1)%26)) + place
	}
	if column < len(t.columns) && t.columns[column] != nil {
		place += " (" + t.columns[column].name + ")"
	}
	return fmt.Errorf("%s:%d: column %s: %w", t.name, line, place, err)
}

func (t *table) field(heading string) *field {
	plain := func(name string) string {
		isGap := func(r rune) bool { return unicode.IsSpace(r) || r == '_' || r == '-' }
		return strings.Join(strings.FieldsFunc(name, isGap), "")
	}
	for i, f := range t.fields {
		if strings.EqualFold(plain(f.name), plain(heading)) {
			return &t.fields[i]
		}
	}
	return nil
}

func (t *table) readHeader() error {
	var names []string
	for _, f := range t.fields {
		names = append(names, f.name)
	}
	all := strings.Join(names, ", ")
	if len(t.lines) == 0 {
		return fmt.Errorf("%s: it is empty; its first row must name the columns %s", t.name, all)
	}
	for i, c := range t.lines[0] {
		f := t.field(c.text)
		switch {
		case f == nil && c.text != "" && c.text[0] != '#':
			return t.mistake(c.line, i, fmt.Errorf("%.60q is unknown; the first row names the columns %s, and a comment's starts with #", c.text, all))
		case f != nil && slices.Contains(t.columns, f):
			return t.mistake(c.line, i, fmt.Errorf("there is already a column %s; keep one", f.name))
		}
		t.columns = append(t.columns, f)
	}
	for i, f := range t.fields {
		optional := f.optional || t.row.FieldByIndex(f.index).Type.Kind() == reflect.Pointer
		if !optional && !slices.Contains(t.columns, &t.fields[i]) {
			return fmt.Errorf("%s:%d: the column %s is missing; add it", t.name, t.lines[0][0].line, f.name)
		}
	}
	return nil
}

func (t *table) readRow(row reflect.Value, cells []cell, mark byte) error {
	header := t.lines[0]
	for i := range max(len(cells), len(header)) {
		c := cell{line: cells[0].line}
		if i < len(cells) {
			c = cells[i]
		}
		var err error
		if i < len(header) && t.columns[i] != nil {
			err = setMember(row, t.columns[i], c.text, mark)
		} else if c.text != "" && (i >= len(header) || header[i].text == "") {
			err = fmt.Errorf("%.60q is in a column with no name; name it, or put a cell that holds %q in quotes", c.text, t.separator)
		}
		if err != nil {
			return t.mistake(c.line, i, err)
		}
	}
	return nil
}

// decimalMark is the one that the table's numbers show it to use, or 0 if they leave that open.
func (t *table) decimalMark() byte {
	shown := map[byte]bool{}
	for i, f := range t.columns {
		if f == nil || !isFloat(t.row.FieldByIndex(f.index).Type) {
			continue
		}
		for _, cells := range t.lines[1:] {
			if i >= len(cells) {
				continue
			}
			if n := splitNumber(cells[i].text); !n.mayBeThousands() {
				shown[n.mark] = true
			}
		}
	}
	// Where the decimal mark is a comma, spreadsheets mostly separate cells by something else.
	point := shown['.'] || t.separator == ',' && !shown[',']
	switch {
	case point == shown[',']:
		return 0
	case point:
		return '.'
	}
	return ','
}
