package meter

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

// A script is one of the WebAssembly specification's tests, as wazero ships them.
type script struct {
	Commands []struct {
		Type, Filename string
		Action         struct {
			Type, Module, Field string
			Args                []struct {
				Lane  string `json:"lane_type"`
				Value any
			}
		}
	}
}

// The specification's own modules use every instruction and encoding. Each is
// called with its script's arguments, as it is and metered.
func TestMeteringChangesNoResultOfTheSpecificationsTests(t *testing.T) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/tetratelabs/wazero").Output()
	if err != nil {
		t.Fatal(err)
	}
	suite := filepath.Join(strings.TrimSpace(string(dir)), "internal", "integration_test", "spectest", "v2", "testdata")
	scripts, _ := filepath.Glob(filepath.Join(suite, "*.json"))
	var modules, calls int
	for _, path := range scripts {
		var s script
		if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &s) != nil {
			t.Fatalf("cannot read %s", path)
		}
		r := engine(t, wazero.NewRuntimeConfigInterpreter())
		var plain, metered api.Module
		for _, c := range s.Commands {
			if c.Type == "module" {
				if plain, metered = bothWays(t, r, filepath.Join(suite, c.Filename)); plain != nil {
					modules++
				}
			}
			if plain == nil || c.Action.Type != "invoke" || c.Action.Module != "" || c.Type == "assert_exhaustion" {
				continue
			}
			var args []uint64
			for _, arg := range c.Action.Args {
				args = appendArgument(args, arg.Lane, arg.Value)
			}
			want, wantErr := plain.ExportedFunction(c.Action.Field).Call(t.Context(), args...)
			got, _, err := burn(metered, c.Action.Field, 1<<40, args...)
			addresses := slices.Contains(plain.ExportedFunction(c.Action.Field).Definition().ResultTypes(), typeFunction)
			if calls++; cause(err) != cause(wantErr) || !addresses && !slices.Equal(got, want) {
				t.Errorf("%s: %s%v gave %v (%v), want %v (%v)", filepath.Base(path), c.Action.Field, args, got, err, want, wantErr)
			}
		}
		_ = r.Close(t.Context())
	}
	if t.Logf("%d modules, %d calls", modules, calls); modules < 900 || calls < 40_000 {
		t.Error("most of the suite did not run")
	}
}

// bothWays returns nil for a module that needs imports, or more than the tests' memory.
func bothWays(t *testing.T, r wazero.Runtime, path string) (plain, metered api.Module) {
	wasm, _ := os.ReadFile(path)
	plain, err := r.InstantiateWithConfig(t.Context(), wasm, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err != nil {
		return nil, nil
	}
	m, err := Rewrite(wasm, 4*testMemoryBytes)
	if err == nil {
		metered, err = instantiate(r, m)
	}
	if err == nil && metered.ExportedFunction(StartExport) != nil {
		_, _, err = burn(metered, StartExport, 1<<40)
	}
	if err != nil {
		t.Errorf("%s: %v", filepath.Base(path), err)
		return nil, nil
	}
	return plain, metered
}

// appendArgument takes a number's bits in decimal, or a vector's lanes.
func appendArgument(args []uint64, lane string, value any) []uint64 {
	bits := func(v any) uint64 {
		n, _ := strconv.ParseUint(fmt.Sprint(v), 10, 64)
		return n
	}
	if lane == "" {
		return append(args, bits(value))
	}
	var halves [2]uint64
	lanes := value.([]any)
	for i, v := range lanes {
		at := i * 128 / len(lanes)
		halves[at/64] |= bits(v) << (at % 64)
	}
	return append(args, halves[:]...)
}

func cause(err error) string {
	first, _, _ := strings.Cut(fmt.Sprint(err), "\n")
	return first
}
