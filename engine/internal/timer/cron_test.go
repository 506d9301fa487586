package timer

import (
	"testing"
	"time"
)

func TestACronLineFollowsTheClocksOfItsZone(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	shifts := NewCalendar(time.Date(2030, 1, 1, 0, 0, 0, 0, berlin)).Shifts
	for _, c := range [][3]string{
		{"0 0 * * MON", "2030-01-01T12:00:00Z", "2030-01-06T23:00:00Z"},
		{"0 0 * * MON", "2030-01-06T23:00:00Z", "2030-01-13T23:00:00Z"},
		{"@weekly", "2030-03-30T23:00:00Z", "2030-04-06T22:00:00Z"},
		{"30 2 * * *", "2030-03-30T12:00:00Z", "2030-03-31T01:30:00Z"}, // the clocks skip it
		{"30 2 * * *", "2030-03-31T01:10:00Z", "2030-03-31T01:30:00Z"},
		{"30 2 * * *", "2030-10-26T12:00:00Z", "2030-10-27T00:30:00Z"}, // and here they repeat it
		{"30 2 * * *", "2030-10-27T00:30:00Z", "2030-10-28T01:30:00Z"},
		{"30 2 * * *", "2030-10-27T01:10:00Z", "2030-10-28T01:30:00Z"},
		{"0 0 30 2 *", "2030-01-01T00:00:00Z", ""},
		{"0 0 * *", "2030-01-01T00:00:00Z", ""},
		{"TZ=UTC 0 0 * * *", "2030-01-01T00:00:00Z", ""},
		{"@every 1h", "2030-01-01T00:00:00Z", ""},
	} {
		now, _ := time.Parse(time.RFC3339, c[1])
		got := ""
		if next, err := NextTurn(c[0], now.UnixMilli(), shifts); err == nil {
			got = time.UnixMilli(next).UTC().Format(time.RFC3339)
		}
		if got != c[2] {
			t.Errorf("%q after %s is %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
