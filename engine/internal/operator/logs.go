package operator

import (
	"log/slog"
	"net/http"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/logs"
)

type logsRequest struct {
	Lines  *uint  `query:"lines" doc:"how many past entries to begin with; all that are kept by default"`
	Follow bool   `query:"follow" doc:"go on with new entries"`
	Level  string `query:"level" doc:"the lowest level: debug, info, warn or error"`
	Module string `query:"module" doc:"only the entries about this module"`
}

type logLine struct {
	logs.Entry
	Node string `json:"node,omitempty" doc:"whose entry it is, in a realm of several"`
	Text string `json:"text" doc:"the entry for people, with control characters escaped"`
}

func (api *API) logs(r *http.Request, in logsRequest, send func(...logLine) error) error {
	level := slog.LevelDebug
	if in.Level != "" && level.UnmarshalText([]byte(in.Level)) != nil {
		return admin.Errorf(http.StatusBadRequest, "level: %q is none of debug, info, warn and error", in.Level)
	}
	pick := func(entries []logs.Entry) (lines []logLine) {
		for _, e := range entries {
			if e.Level >= level && (in.Module == "" || slices.Contains(e.Attrs, logs.Attr{Key: "module", Value: in.Module})) {
				lines = append(lines, logLine{e, api.Realm.Node.Name, e.String()})
			}
		}
		return lines
	}
	recent, last := api.Logs.Recent()
	if err := send(in.latest(pick(recent))...); err != nil || !in.Follow {
		return err
	}
	return api.Logs.Follow(r.Context(), last, func(entries []logs.Entry) error { return send(pick(entries)...) })
}

// latest keeps as many of the past lines as were asked for, oldest first.
func (in logsRequest) latest(lines []logLine) []logLine {
	slices.SortStableFunc(lines, func(a, b logLine) int { return a.Time.Compare(b.Time) })
	if in.Lines != nil && uint(len(lines)) > *in.Lines {
		return lines[uint(len(lines))-*in.Lines:]
	}
	return lines
}
