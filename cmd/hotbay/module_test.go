package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestAnEmptyModuleNameIsNamedAsTheMistake(t *testing.T) {
	for _, cmd := range []*cobra.Command{moduleUnloadCommand(), moduleRollbackCommand(), moduleHistoryCommand()} {
		for _, name := range []string{"", ".", ".."} {
			if err := cmd.ValidateArgs([]string{name}); err == nil || !strings.Contains(err.Error(), "no module's name") {
				t.Errorf("%s %q gave %v", cmd.Name(), name, err)
			}
		}
		if err := cmd.ValidateArgs([]string{"counter"}); err != nil {
			t.Error(err)
		}
	}
}
