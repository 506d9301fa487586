package match

import (
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// newAnswer is for a round of four tickets, of 100 players each.
func newAnswer() *answer {
	a := &answer{logger: slog.New(slog.DiscardHandler)}
	for id := range uint64(4) {
		a.entries = append(a.entries, &entry{Ticket: Ticket{ID: id, Members: make([]Member, 100)}})
	}
	return a
}

func matchRecord(dataBytes int, teams ...[]uint32) []byte {
	w := new(abi.Writer).Begin(abi.OpMatch).Bytes(make([]byte, dataBytes)).U32(uint32(len(teams)))
	for _, team := range teams {
		w.U32(uint32(len(team)))
		for _, place := range team {
			w.U32(place)
		}
	}
	return w.Done()
}

var wrongAnswers = map[string][]byte{
	"without a team":        matchRecord(0),
	"team 1 of a match":     matchRecord(0, []uint32{1}, nil),
	"place 0":               matchRecord(0, []uint32{0}),
	"place 5":               matchRecord(0, []uint32{5}),
	"twice":                 append(matchRecord(0, []uint32{1}), matchRecord(0, []uint32{2, 1})...),
	"more than 256 players": matchRecord(0, []uint32{1, 2}, []uint32{3}),
	"bytes of data":         matchRecord(MaxResultData+1, []uint32{1}),
	"record 40":             new(abi.Writer).Begin(abi.OpSet).Done(),
	"cut short":             matchRecord(0, []uint32{1})[:9],
}

func TestAWrongAnswerIsAFaultThatSaysWhy(t *testing.T) {
	for want, records := range wrongAnswers {
		if _, err := newAnswer().Exchange(records); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzAnAnswerThatPassesUsesNoTicketTwice(f *testing.F) {
	f.Add(matchRecord(3, []uint32{4}, []uint32{2}))
	for _, records := range wrongAnswers {
		f.Add(records)
	}
	f.Fuzz(func(t *testing.T, records []byte) {
		a := newAnswer()
		if _, err := a.Exchange(records); err != nil {
			return
		}
		var ids []uint64
		for _, e := range a.rejected {
			ids = append(ids, e.ID)
		}
		for _, p := range a.matches {
			for _, team := range p.teams() {
				for _, ticket := range team {
					ids = append(ids, ticket.ID)
				}
			}
		}
		if slices.Sort(ids); len(slices.Compact(slices.Clone(ids))) != len(ids) {
			t.Errorf("it used %v", ids)
		}
	})
}

func TestARulesFailureIsLoggedHoweverMuchItHasLoggedBefore(t *testing.T) {
	var log strings.Builder
	var w abi.Writer
	a := newAnswer()
	a.logger = slog.New(slog.NewTextHandler(&log, nil))
	for range 2 * maxLogLines {
		w.Begin(abi.OpLog).I32(0).Text("chatter")
	}
	_, err := a.Exchange(w.Begin(abi.OpFail).Text("no teams").Done())
	if got := log.String(); err != nil || strings.Count(got, "is dropped") != 1 || !strings.Contains(got, "failed: no teams") {
		t.Errorf("%v, with the log\n%s", err, got)
	}
}
