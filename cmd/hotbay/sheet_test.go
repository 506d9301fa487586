package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNoCellCanRunAFormula(t *testing.T) {
	for value, want := range map[any]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "\t'=1", " =1": " '=1", "a;=1": "a;'=1", "a\r=1": "a\r'=1",
		"Ann-Marie": "Ann-Marie", json.Number("-5"): "-5",
	} {
		if got := cell(value); got != want {
			t.Errorf("%q gives %q, want %q", value, got, want)
		}
	}
}

func TestAListOfPlayersIsReadAsPeopleSaveIt(t *testing.T) {
	for file, want := range map[string]string{
		"Ann\r\n\r\n Bob \r\n":              "[{Ann } {Bob }]",
		"\ufeffn;Player\r\n5;Ann\r\n;\r\n":  "[{Ann <5>}]",
		"player\tn\nAnn\t\"a \"\"b\"\"\"\n": `[{Ann <a \"b\">}]`,
		"Ann,5\n":                           "its first line must name them",
		"player,n\nAnn\n":                   "wrong number of fields",
		"player\n":                          "it lists nobody",
	} {
		path := filepath.Join(t.TempDir(), "list.csv")
		if err := os.WriteFile(path, []byte(file), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(readReceivers(path, "<{n}>")); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", file, got, want)
		}
	}
}
