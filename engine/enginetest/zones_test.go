package enginetest_test

import (
	"fmt"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/maps"
)

func TestAModuleCanReadTheZonesOfALargeMap(t *testing.T) {
	const count = maps.MaxZones
	zones, properties := make([]enginetest.Zone, count), map[string]string{"a": "1", "b": "2", "c": "3"}
	for i := range zones {
		zones[i] = enginetest.Zone{
			Name: "oak", Kind: "tree", X: float64(i % 256), Y: float64(i / 256), Width: 1, Height: 1, Properties: properties,
		}
	}
	zones[count-1] = enginetest.Zone{
		Name: "the well", Kind: "well", X: 1, Y: 2, Width: 3, Height: 4, Properties: map[string]string{"depth": "9", "script": "-7"},
	}
	g := enginetest.New(t, enginetest.Options{
		Modules: []string{"testdata/zones"}, Files: map[string]string{"maps/a.tmx": enginetest.Map(enginetest.Field(256, 256), zones...)},
	})
	ann := g.Join("ann")
	for _, ask := range []string{"kind", "the well", "all", "all", "all"} {
		found := 1
		if ask == "all" {
			found = count
		}
		want := fmt.Sprintf("%d [{a %d %d -7 the well well 1 2 3 4 map[depth:9 script:-7] 0 0}]", found, count-1, count)
		if got := ann.Do(5000, ask).Text(5001); got != want {
			t.Errorf("%s: got %s, want %s", ask, got, want)
		}
	}
	if got := ann.Do(5000, "elm").Text(5001); got != "0 []" {
		t.Errorf("a name that no zone has gave %s", got)
	}
}
