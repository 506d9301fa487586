package maps

import (
	"math/rand/v2"
	"path/filepath"
	"testing"
)

// BenchmarkFind is for profiles. hotbay-bench path has the comparison with A*.
func BenchmarkFind(b *testing.B) {
	files, _ := filepath.Glob(filepath.Join(sharedData(b, "movingai"), "*.map"))
	for _, file := range files {
		b.Run(filepath.Base(file), func(b *testing.B) {
			g, all := mustLoad(b, file, Options{}).Grid, scenarios(b, file)
			var f Finder
			for i := 0; b.Loop(); i++ {
				s := all[i%150*len(all)/150]
				_, _ = f.Find(g, s.from, s.to)
			}
		})
	}
}

// BenchmarkDoor closes and opens the only gap in a wall across the map, beside making the grid anew.
func BenchmarkDoor(b *testing.B) {
	const side = 1024
	door := Cell{side / 2, side / 2}
	for name, noise := range map[string]int{"open": 0, "noise": 20} {
		build := func() *Grid {
			r := rand.New(rand.NewPCG(1, 1))
			g, _ := NewGrid(side, side, func(x, y int) bool { return y != door.Y && (x == door.X || r.IntN(100) < noise) })
			return g
		}
		b.Run(name+"/SetBlocked", func(b *testing.B) {
			g := build()
			for i := 0; b.Loop(); i++ {
				g.SetBlocked(door, i%2 == 0)
			}
		})
		b.Run(name+"/NewGrid", func(b *testing.B) {
			for b.Loop() {
				build()
			}
		})
	}
}
