package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// A sheet prints CSV for a spreadsheet. With --json it prints nothing.
type sheet struct {
	out *csv.Writer
	// head is printed with the first row, so that a refused request prints nothing.
	head []string
}

func newSheet(cmd *cobra.Command, head ...string) *sheet {
	if asJSON(cmd) {
		head = nil
	}
	return &sheet{csv.NewWriter(cmd.OutOrStdout()), head}
}

// cell writes a value. A string is text, which no spreadsheet may take for a formula; anything else is a number or a word of ours.
func cell(value any) string {
	text, isText := value.(string)
	if !isText {
		return fmt.Sprint(value)
	}
	// Some spreadsheets part cells at semicolons or tabs, and not at commas.
	var safe strings.Builder
	starts := true
	for _, c := range text {
		if starts && strings.ContainsRune("=+-@＝＋－＠", c) {
			safe.WriteByte('\'')
		}
		safe.WriteRune(c)
		starts = strings.ContainsRune(";\t\r\n", c) || starts && (c == ' ' || c == '"')
	}
	return safe.String()
}

func (s *sheet) begin() (err error) {
	if s.head != nil {
		for i, name := range s.head {
			s.head[i] = cell(name)
		}
		err, s.head = s.out.Write(s.head), nil
	}
	return err
}

func (s *sheet) add(values ...any) error {
	row := make([]string, len(values))
	for i, value := range values {
		row[i] = cell(value)
	}
	return errors.Join(s.begin(), s.out.Write(row))
}

// end takes the error, if any, with which the rows have ended.
func (s *sheet) end(err error) error {
	if err == nil {
		err = s.begin()
	}
	s.out.Flush()
	return errors.Join(err, s.out.Error())
}
