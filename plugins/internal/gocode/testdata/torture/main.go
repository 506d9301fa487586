// Torture prints the results of code whose control flow and stack are hard to rewrite. It is run natively and as WASM.
package main

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// tangle has a loop with two ways in, and is resumed within it.
func tangle(n int) (sum int) {
	if n%2 == 0 {
		goto second
	}
first:
	sum += n
	runtime.Gosched()
second:
	for i := range n % 5 {
		for j := range i {
			if j == 2 {
				continue
			}
			sum += deep(i * j * 40)
		}
	}
	if n--; n > 0 {
		goto first
	}
	return sum
}

// deep grows its stack, which moves it, and collects at the bottom, which may shrink it.
func deep(n int) int {
	var local [9]int
	p := &local[n%9]
	if *p = n; n == 0 {
		runtime.GC()
		return 1
	}
	return deep(n-1)%1000 + *p
}

type pair struct{ a, b *int }

// aliased changes a pointer in its frame through another, between two uses.
//
//go:noinline
func aliased(x, y int) int {
	var p pair
	via := pick(&p.a, &p.b, x)
	p.a, p.b = &x, &x
	first := *p.a
	*via = &y
	return first*100 + *p.a*10 + *p.b
}

//go:noinline
func pick(a, b **int, n int) **int {
	if n%2 == 0 {
		return a
	}
	return b
}

func recovered(f func()) (said string) {
	for range 2 {
		defer func() { said += fmt.Sprint(recover(), ";") }()
	}
	f()
	return "calm;"
}

func compare(a, b int64) (s string) {
	for _, holds := range []bool{a < b, a <= b, a > b, a >= b, a == b, uint64(a) < uint64(b), uint64(a) >= uint64(b), int32(a) > int32(b)} {
		if !holds {
			s += "not "
		}
		s += "so,"
	}
	return s
}

//go:noinline
func large(n int) int {
	var frame [3000]int
	for i := range frame {
		frame[i] = i * n
	}
	return frame[deep(n)%len(frame)]
}

func main() {
	fmt.Println(tangle(7), tangle(8), aliased(2, 5), aliased(3, 5), large(100))
	var nothing *pair
	var numbers []int
	var boxed any = "text"
	zero := len(numbers)
	for _, f := range []func(){
		func() {}, func() { numbers[zero] = 1 }, func() { _ = boxed.(int) }, func() { zero = 1 / zero },
		func() { panic(deep(500)) }, func() { numbers = numbers[1:] },
	} {
		fmt.Println(recovered(f))
	}
	fmt.Println(strings.Contains(recovered(func() { nothing.b = &zero }), "nil pointer"))
	for _, a := range []int64{-1 << 40, -1, 0, 1 << 32} {
		fmt.Println(compare(a, 0), compare(-1, a))
	}
	squares, results := map[int]string{}, make(chan int)
	for i := range 50 {
		go func() { results <- deep(i * 7) }()
	}
	for range 50 {
		n := <-results
		squares[n] = reflect.ValueOf(fmt.Sprint).Call([]reflect.Value{reflect.ValueOf(float64(n*n) / 3)})[0].String()
	}
	for _, n := range slices.Sorted(maps.Keys(squares)) {
		fmt.Println(n, squares[n])
	}
}
