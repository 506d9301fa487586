package operator

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/logs"
)

type logsRequest struct {
	Lines  *uint  `query:"lines" doc:"how many past entries to begin with; all that are kept by default"`
	Follow bool   `query:"follow" doc:"go on with new entries"`
	Level  string `query:"level" doc:"the lowest level: debug, info, warn or error"`
	Module string `query:"module" doc:"only the entries about this module"`
	Search string `query:"search" doc:"only the entries that hold this text, whatever its case"`
	Player string `query:"player" doc:"only the entries that hold this player's ID or name"`
	After  string `query:"after" doc:"go on after the entries that had these cursors: one for each node, with commas between them"`
}

type logLine struct {
	logs.Entry
	Node   string `json:"node,omitempty" doc:"whose entry it is, in a realm of several"`
	Cursor string `json:"cursor"`
	Text   string `json:"text" doc:"the entry for people, with control characters escaped"`
}

func (api *API) logs(r *http.Request, in logsRequest, send func(...logLine) error) error {
	level := slog.LevelDebug
	if in.Level != "" && level.UnmarshalText([]byte(in.Level)) != nil {
		return admin.Errorf(http.StatusBadRequest, "level: %q is none of debug, info, warn and error", in.Level)
	}
	passed, err := in.passed(api.Realm.Node.Name)
	if err != nil {
		return err
	}
	search, player := strings.ToLower(in.Search), api.mentioning(r.Context(), in.Player)
	pick := func(entries []logs.Entry) (lines []logLine) {
		for _, e := range entries {
			if passed(e) || e.Level < level || in.Module != "" && !slices.Contains(e.Attrs, logs.Attr{Key: "module", Value: in.Module}) {
				continue
			}
			if text := e.String(); strings.Contains(strings.ToLower(text), search) && (player == nil || player.MatchString(text)) {
				node := api.Realm.Node.Name
				lines = append(lines, logLine{e, node, fmt.Sprintf("%d-%d@%s", e.Number, e.Time.UnixNano(), node), text})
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

// passed tells the entries that the reader has had. A cursor has a time too, since a restart numbers them anew.
func (in logsRequest) passed(ownNode string) (func(logs.Entry) bool, error) {
	var number uint64
	var nanos int64
	for cursor := range strings.SplitSeq(in.After, ",") {
		if place, node, _ := strings.Cut(cursor, "@"); cursor != "" && node == ownNode {
			if _, err := fmt.Sscanf(place, "%d-%d", &number, &nanos); err != nil {
				return nil, badRequest("after: %.64q is no entry's cursor", cursor)
			}
		}
	}
	return func(e logs.Entry) bool { return e.Number <= number && e.Time.UnixNano() <= nanos }, nil
}

// mentioning finds a player's ID or name as a whole word, and is nil for "". The log may tell of one whom the realm does not have.
func (api *API) mentioning(ctx context.Context, nameOrID string) *regexp.Regexp {
	if nameOrID == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, surveyPatience)
	defer cancel()
	words := regexp.QuoteMeta(strings.ToValidUTF8(fmt.Sprintf("%.200s", nameOrID), "?"))
	if p, err := api.find(ctx, nameOrID); err == nil {
		words = fmt.Sprint(p.ID, "|", regexp.QuoteMeta(p.Name))
	}
	return regexp.MustCompile(`(?i)(^|[^\pL\pN])(` + words + `)($|[^\pL\pN])`)
}

// latest keeps as many of the past lines as were asked for, oldest first.
func (in logsRequest) latest(lines []logLine) []logLine {
	slices.SortStableFunc(lines, func(a, b logLine) int { return a.Time.Compare(b.Time) })
	if in.Lines != nil && uint(len(lines)) > *in.Lines {
		return lines[uint(len(lines))-*in.Lines:]
	}
	return lines
}
