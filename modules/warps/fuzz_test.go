package main

import (
	"math"
	"testing"
)

func FuzzADestinationIsTheMiddleOfACellOrRefused(f *testing.F) {
	f.Add("3", " 4.7 ")
	f.Add("Inf", "1")
	f.Add("1", "NaN")
	f.Add("1e300", "0")
	f.Fuzz(func(t *testing.T, column, row string) {
		at, err := middle(column, row)
		if err == nil && (math.Mod(at.X, 1) != 0.5 || math.Mod(at.Y, 1) != 0.5) {
			t.Errorf("got %+v", at)
		}
	})
}
