package host

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const maxAnswerBytes = 1 << 20

var measureName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)

// report obeys the records by which a module speaks to operators.
func (h *Host) report(r *abi.Reader) {
	switch t := h.Tx; r.Op() {
	case abi.OpRecord:
		ev := txn.Event{Module: t.Module, About: h.owner(r.U64()), Name: r.Text(), Value: r.Value()}
		if ev.About != entity.Nobody && t.Fits("an event's name", len(ev.Name), attr.MaxNameBytes) && t.Fits("a value", len(ev.Value.Data), attr.MaxValueBytes) {
			t.Events = append(t.Events, ev)
		}
	case abi.OpMeasure:
		h.measure(inspect.Measure{Module: t.Module, Name: r.Text(), Gauge: r.Bool()}, r.F64())
	case abi.OpAnswer:
		if answer := r.Bytes(); t.Fits("a command's answer", len(answer), maxAnswerBytes) {
			t.Answer = slices.Clone(answer)
		}
	}
}

func (h *Host) measure(m inspect.Measure, value float64) {
	switch t := h.Tx; {
	case !measureName.MatchString(m.Name) || strings.HasSuffix(m.Name, "_total"):
		t.Fail("%q is no name for a counter or a gauge: it takes 1 to 64 of a-z, 0-9 and _, from a letter on, and no _total at its end",
			txn.Clip(m.Name, attr.MaxNameBytes))
	case math.IsNaN(value) || math.IsInf(value, 0) || value < 0 && !m.Gauge:
		t.Fail("%s cannot take %v: a number must be finite, and a counter only rises", m.Name, value)
	default:
		t.Work += 20
		h.Scene.Measure(m, value)
	}
}
