package config_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/accounts"
	"github.com/hotbay-engine/hotbay/engine/internal/ai"
	"github.com/hotbay-engine/hotbay/engine/internal/backup"
	"github.com/hotbay-engine/hotbay/engine/internal/cluster"
	"github.com/hotbay-engine/hotbay/engine/internal/config"
	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/engine/internal/gateway"
	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/plugins"
)

const root = "../../.."

// notLimits are the numbers of hotbay.toml that bound nothing. Every other one must be in docs/limits.md.
var notLimits = []string{
	"realm.id", "maps.name_size", "defaults.tick_rate", "defaults.speed",
	"gateway.min_build", "gateway.sockets", "store.commit_delay_ms", "cluster.heartbeat_ms", "defaults.layer_players", "template.layer_players",
}

// units holds what a default must be followed by, for each ending of a key.
var units = map[string]string{
	"_ms": "ms", "_seconds": "s", "_kib": "KiB", "_mib": "MiB",
	"_rate": "a second", "_per_second": "a second", "_per_minute": "a minute", "_per_hour": "an hour",
}

// defaults gives every number of hotbay.toml by its table and key.
func defaults(t *testing.T) map[string]float64 {
	all := map[string]float64{}
	for table, settings := range map[string]any{
		"": design.DefaultSettings(), "gateway": gateway.DefaultSettings(), "accounts": accounts.DefaultSettings(), "store": store.Settings{}, "ledger": store.DefaultLedgerSettings(),
		"backup": backup.DefaultSettings(), "limits": plugins.DefaultLimits(), "ai": ai.DefaultSettings(), "cluster": cluster.DefaultSettings(), "match": match.DefaultSettings(),
		"nodes": node.DefaultSettings(),
	} {
		addNumbers(all, table, reflect.ValueOf(settings))
	}
	// A template gets its defaults only as it is planned.
	s := design.DefaultSettings()
	f, err := config.Parse("f", []byte("[[template]]\nname = 't'"), &s, true)
	if err != nil {
		t.Fatal(err)
	}
	addNumbers(all, "template", reflect.ValueOf(design.NewPlan(s, f, t.TempDir()).Layout("t").TemplateSettings))
	return all
}

func addNumbers(all map[string]float64, key string, v reflect.Value) {
	switch {
	case v.CanInt():
		all[key] = float64(v.Int())
	case v.CanUint():
		all[key] = float64(v.Uint())
	case v.CanFloat():
		all[key] = v.Float()
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if name := v.Type().Field(i).Tag.Get("toml"); name != "" {
				addNumbers(all, strings.TrimPrefix(key+"."+name, "."), v.Field(i))
			}
		}
	}
}

func TestTheTableOfLimitsHasEveryLimitSettingWithItsDefault(t *testing.T) {
	page, err := os.ReadFile(root + "/docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	unlisted, number := defaults(t), regexp.MustCompile(`^(\d+(?:,\d{3})*) ?(.*)`)
	_, rows, _ := strings.Cut(string(page), "|---|---|---|---|\n")
	for row := range strings.Lines(rows) {
		cells := strings.Split(row, "|")
		if len(cells) != 6 {
			t.Errorf("this is no row of four cells: %s", row)
			continue
		}
		given, key := strings.TrimSpace(cells[2]), strings.Trim(cells[3], " `")
		if !strings.Contains(cells[1], "**") && (given == "" || strings.TrimSpace(cells[4]) == "") {
			t.Errorf("this row lacks its limit, or what happens past it: %s", row)
		}
		if key == "" {
			continue
		}
		value, exists := unlisted[key]
		delete(unlisted, key)
		m := number.FindStringSubmatch(given)
		if !exists {
			t.Errorf("%s is no setting, or is listed twice", key)
			continue
		} else if m == nil || strings.ReplaceAll(m[1], ",", "") != strconv.FormatFloat(value, 'f', -1, 64) {
			t.Errorf("%s is %v by default, not %s", key, value, given)
			continue
		}
		for ending, unit := range units {
			if strings.HasSuffix(key, ending) && m[2] != unit {
				t.Errorf("%s is in %q, not %q", key, unit, m[2])
			}
		}
	}
	for key, value := range unlisted {
		if !slices.Contains(notLimits, key) {
			t.Errorf("docs/limits.md lacks %s, which is %v by default", key, value)
		}
	}
}

// A table that defaults does not know would escape the test above.
func TestNoNumberOfTheSettingsIsOverlooked(t *testing.T) {
	known := slices.AppendSeq(slices.Clone(notLimits), maps.Keys(defaults(t)))
	field := regexp.MustCompile("(?m)^\\s*\\w+\\s+(?:u?int|float)\\d*\\s+`toml:\"(\\w+)\"")
	err := filepath.WalkDir(root+"/engine", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, m := range field.FindAllStringSubmatch(string(source), -1) {
			if !slices.ContainsFunc(known, func(key string) bool { return strings.HasSuffix(key, "."+m[1]) }) {
				t.Errorf("%s has the key %s; add its table to defaults, or the key to notLimits", path, m[1])
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
