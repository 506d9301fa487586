package timer

import (
	"slices"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func set(q *Schedule, key string, dueMS int64) *attr.Entry {
	e := &attr.Entry{Key: key, Value: Value{DueMS: dueMS}.Encode(&abi.Writer{})}
	q.Schedule(entity.Scene, e)
	return e
}

func fire(q *Schedule, nowMS int64, order uint64) (keys []string) {
	for q.Due(nowMS, order) {
		item := q.Pop()
		keys = append(keys, item.Entry.Key)
		q.Cancel(item.Entry)
	}
	return keys
}

func TestTimersFireByTimeAndThenInTheOrderThatTheyWereSet(t *testing.T) {
	q := NewSchedule()
	set(q, "second", 20)
	set(q, "third", 20)
	set(q, "first", 10)
	set(q, "later", 21)
	q.Cancel(set(q, "cancelled", 5))
	newest := q.Newest()
	set(q, "set while they fire", 20)
	if got := fire(q, 20, newest); !slices.Equal(got, []string{"first", "second", "third"}) {
		t.Errorf("fired %q", got)
	}
}

func TestATimerThatMadeAModuleFaultWaitsLongerThanOthers(t *testing.T) {
	q := NewSchedule()
	set(q, "faulty", 1)
	set(q, "waiting", 2)
	q.Park(q.Pop(), true)
	q.Park(q.Pop(), false)
	for _, want := range []string{"waiting", "faulty"} {
		q.Unpark(want == "faulty")
		if got := fire(q, 9, q.Newest()); !slices.Equal(got, []string{want}) {
			t.Errorf("fired %q, want %q", got, want)
		}
	}
}

func TestAClockThatIsSetBackKeepsDurationsAndTimesOfDay(t *testing.T) {
	const now, back = 1000, 250
	for _, c := range []struct {
		name  string
		timer Value
		want  int64
	}{
		{"after a duration", Value{DueMS: 1300}, 250},
		{"at a time", Value{DueMS: 1300, Fixed: true}, 0},
		{"repeating at a time", Value{DueMS: 1300, PeriodMS: 100, Fixed: true}, 200},
		{"repeating from a far time", Value{DueMS: 9000, PeriodMS: 100, Fixed: true}, 0},
	} {
		read := Read(c.timer.Encode(&abi.Writer{}))
		if got := read.EarlierBy(back, now); got != c.want {
			t.Errorf("%s: earlier by %d ms, want %d", c.name, got, c.want)
		}
	}
}

func TestACalendarIsMadeAnewAfterADayInEitherDirection(t *testing.T) {
	now := time.Date(2028, 12, 31, 12, 0, 0, 0, time.FixedZone("east", 3600))
	c := NewCalendar(now)
	if len(c.Shifts) != 1 || c.Shifts[0].Offset != 3600 {
		t.Errorf("the shifts are %v", c.Shifts)
	}
	if c.Stale(now.Add(time.Hour)) || !c.Stale(now.Add(25*time.Hour)) || !c.Stale(now.Add(-25*time.Hour)) {
		t.Error("it does not last for one day")
	}
}
