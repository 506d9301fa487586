package maps_test

import (
	"fmt"
	"log"

	"github.com/hotbay-engine/hotbay/maps"
)

func Example() {
	m, err := maps.Load("testdata/keep.tmx", maps.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var finder maps.Finder
	from, to := maps.Cell{X: 3, Y: 0}, maps.Cell{X: 5, Y: 0}
	path, err := finder.Find(m.Grid, from, to)
	fmt.Println(path.Points, path.GridLength, err)

	instance := m.Grid.Clone()
	instance.SetBlocked(maps.Cell{X: 4, Y: 0}, false)
	path, err = finder.Find(instance, from, to)
	fmt.Println(path.Points, path.GridLength, err)
	// Output:
	// [{3 0} {3 3} {5 3} {5 0}] 8 <nil>
	// [{3 0} {5 0}] 2 <nil>
}
