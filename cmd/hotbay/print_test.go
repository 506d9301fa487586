package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestColumnsStayAlignedBelowAnEmptyLastCell(t *testing.T) {
	var out strings.Builder
	cmd := &cobra.Command{}
	cmd.SetOut(&out)
	err := printRows(cmd, [][]string{{"ERRORS", "MODULE"}, {"0", ""}, {"1", "hunt"}})
	if err != nil || out.String() != "ERRORS  MODULE\n0\n1       hunt\n" {
		t.Errorf("%v:\n%s", err, &out)
	}
}
