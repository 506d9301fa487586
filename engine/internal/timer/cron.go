package timer

import (
	"errors"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// NextTurn is the first time after nowMS that a crontab line names, on the clocks that the shifts describe.
// A time that the clocks skip comes as much later, and one that they repeat comes once.
func NextTurn(line string, nowMS int64, shifts []Shift) (int64, error) {
	if strings.Contains(line, "TZ=") || strings.HasPrefix(line, "@every") {
		return 0, errors.New("it takes minute, hour, day, month and weekday, in the realm's time zone")
	}
	schedule, err := cron.ParseStandard("CRON_TZ=UTC " + line)
	if err != nil {
		return 0, err
	}
	// What the clocks show is worked with as a time in UTC. Just after a change, a time that they have skipped may still be to come.
	const dayMS = 24 * 60 * 60 * 1000
	shown := time.UnixMilli(nowMS + offsetAt(nowMS, shifts)).UTC()
	if offsetAt(nowMS-dayMS, shifts) != offsetAt(nowMS, shifts) {
		shown = shown.Add(-3 * time.Hour)
	}
	for shown = schedule.Next(shown); !shown.IsZero(); shown = schedule.Next(shown) {
		if at := firstShown(shown.UnixMilli(), shifts); at > nowMS {
			return at, nil
		}
	}
	return 0, errors.New("it names no time in the next five years")
}

func offsetAt(ms int64, shifts []Shift) (offsetMS int64) {
	for i, s := range shifts {
		if i == 0 || s.FromMS <= ms {
			offsetMS = int64(s.Offset) * 1000
		}
	}
	return offsetMS
}

// firstShown is when the clocks first show a time, or would have shown it had they not skipped it.
func firstShown(shownMS int64, shifts []Shift) (atMS int64) {
	for i, s := range shifts {
		at := shownMS - int64(s.Offset)*1000
		if i > 0 && at < s.FromMS {
			break
		}
		atMS = at
		if i+1 < len(shifts) && at < shifts[i+1].FromMS {
			break
		}
	}
	return atMS
}
