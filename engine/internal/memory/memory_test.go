package memory

import (
	"strings"
	"testing"
)

func TestABurstOfInstancesStopsAtTheReserveAndGoesOnWhenThereIsRoom(t *testing.T) {
	figures := Figures{Total: 2000 << 20, Free: 200<<20 + 3*instanceBytes}
	g := &Guard{Measure: func() (Figures, error) { return figures, nil }}
	var opening []func()
	for range 10 {
		if opened, err := g.Admit(); err == nil {
			opening = append(opening, opened)
		}
	}
	if len(opening) != 3 {
		t.Fatalf("%d were admitted, where there is room for 3", len(opening))
	}
	for _, opened := range opening {
		figures.Free -= instanceBytes
		opened()
	}
	if _, err := g.Admit(); err == nil || !strings.Contains(err.Error(), "200 MiB of 2000 are free") {
		t.Fatalf("with only the reserve left: %v", err)
	}
	figures.Free += instanceBytes
	if _, err := g.Admit(); err != nil {
		t.Fatal(err)
	}
}

func TestThisMachineIsMeasured(t *testing.T) {
	if f, err := Measure(); err != nil || f.Free == 0 || f.Free >= f.Total {
		t.Fatal(f, err)
	}
}
