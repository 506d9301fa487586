package motion

import (
	"encoding/json"
	"os"
	"testing"
)

func TestWalksAreAsTheVectorsSay(t *testing.T) {
	var vectors struct {
		Map   []string
		Walks []struct {
			Name        string
			TickRate    int `json:"tick_rate"`
			Speed, X, Y float64
			Inputs      []Input
			Positions   []struct {
				Tick, X, Y float64
				Moving     bool
			}
		}
	}
	text, err := os.ReadFile("../../../docs/motion-vectors.json")
	if err == nil {
		err = json.Unmarshal(text, &vectors)
	}
	if err != nil || len(vectors.Walks) == 0 {
		t.Fatal("no vectors:", err)
	}
	walls := func(x, y int) bool {
		return x < 0 || y < 0 || y >= len(vectors.Map) || x >= len(vectors.Map[y]) || vectors.Map[y][x] == '#'
	}
	for _, walk := range vectors.Walks {
		for _, want := range walk.Positions {
			got := Walker{At: Point{X: walk.X, Y: walk.Y}, Speed: walk.Speed}.Ahead(Walls(walls), walk.Inputs, want.Tick, walk.TickRate)
			if Distance(got.At, Point{X: want.X, Y: want.Y}) > 1e-6 || got.Moving() != want.Moving {
				t.Errorf("%s: got %+v, want %+v", walk.Name, got, want)
			}
		}
	}
}
