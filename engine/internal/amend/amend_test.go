package amend

import (
	"fmt"
	"math"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func TestAddingKeepsANumbersTypeAndNeverWrapsAround(t *testing.T) {
	n, f := abi.IntValue, abi.FloatValue
	for _, c := range []struct{ old, more, want abi.Value }{
		{abi.Value{}, n(-5), n(-5)}, {n(5), n(0), n(5)}, {f(0.5), n(1), f(1.5)}, {abi.Value{}, f(0.5), f(0.5)},
		{old: n(math.MaxInt64), more: n(1)}, {old: n(math.MinInt64), more: n(-1)}, {old: n(1), more: f(0.5)},
		{old: abi.StringValue("1"), more: n(1)}, {old: f(math.MaxFloat64), more: f(math.MaxFloat64)},
	} {
		if got, err := sum(c.old, c.more); err == nil && got != c.want || err != nil && c.want.Kind != abi.None {
			t.Errorf("%v and %v give %v, %v", c.old.Any(), c.more.Any(), got.Any(), err)
		}
	}
}

func TestOnlyADurableChangeOvertakesACheckedAmendment(t *testing.T) {
	row := func(name string) saved.Row { return saved.AttributeRow("", name, "", abi.IntValue(1)) }
	a, declared := Amendment{Expect: []saved.Row{row("gold")}}, map[string]abi.Attribute{"steps": {Keeping: abi.Lazy}}
	var got []error
	for _, rows := range [][]saved.Row{{row("gold"), row("steps"), row(saved.PostName), row(saved.PlaceName)}, {row("gold"), row("gems")}, nil} {
		got = append(got, a.Check(rows, declared))
	}
	if want := []error{nil, ErrChanged, ErrChanged}; fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
