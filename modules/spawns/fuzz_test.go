package main

import (
	"testing"

	"github.com/hotbay-engine/hotbay/sdk"
)

func FuzzAnyPropertiesGiveAUsableRule(f *testing.F) {
	f.Add("wolf", "3", "0.5", "night")
	f.Add(" ", "NaN", "1e999", "noon")
	f.Fuzz(func(t *testing.T, typ, count, respawn, when string) {
		r, _ := readRule(sdk.Zone{Properties: map[string]string{"type": typ, "count": count, "respawn": respawn, "when": when}})
		inRange := r.count >= 0 && r.count <= maxCount && r.respawn >= 0 && r.respawn <= maxRespawn
		if !inRange || r.spawn.Type == "" || r.when != "" && r.when != "day" && r.when != "night" {
			t.Errorf("got %+v", r)
		}
	})
}
