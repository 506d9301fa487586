package match

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// What a rule may log in one round.
const (
	maxLogLines     = 20
	maxLogLineBytes = 4096
)

// An answer gathers and checks what a rule says in one round. Whatever is wrong
// with it is the rule's fault, and then none of it counts.
type answer struct {
	entries []*entry // as the rule was given them
	logger  *slog.Logger

	used     []bool
	matches  []proposal
	rejected []*entry
	failed   bool
	logged   int
}

// A proposal is a match's tickets, team by team.
type proposal struct {
	entries []*entry
	sizes   []int // of each team, in tickets
	data    []byte
}

func (p proposal) teams() [][]Ticket {
	tickets, teams := make([]Ticket, len(p.entries)), make([][]Ticket, len(p.sizes))
	for i, e := range p.entries {
		tickets[i] = e.Ticket
	}
	for i, n := range p.sizes {
		teams[i], tickets = tickets[:n:n], tickets[n:]
	}
	return teams
}

func wrong(format string, args ...any) error {
	return &plugins.Fault{Kind: "trap", Message: "the match rule " + fmt.Sprintf(format, args...)}
}

func (a *answer) Exchange(records []byte) (_ []byte, err error) {
	r := abi.Records(records)
	for err == nil && r.Next() {
		switch r.Op() {
		case abi.OpMatch:
			err = a.match(&r)
		case abi.OpReject:
			var e *entry
			if e, err = a.take(r.U32()); err == nil {
				a.rejected = append(a.rejected, e)
			}
		case abi.OpLog:
			a.logLine(slog.Level(r.I32()), r.Bytes())
		case abi.OpFail:
			if reason := r.Bytes(); !a.failed {
				a.log(slog.LevelWarn, "the match rule failed: ", reason)
			}
			a.failed = true
		default:
			err = wrong("sent record %d; it may only match, reject, fail or log", r.Op())
		}
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	return nil, err
}

func (a *answer) match(r *abi.Reader) error {
	data := r.Bytes()
	if len(data) > MaxResultData {
		return wrong("gave a match %d bytes of data; at most %d fit", len(data), MaxResultData)
	}
	teams := r.Count(4)
	if teams == 0 {
		return wrong("made a match without a team")
	}
	p, players := proposal{data: slices.Clone(data)}, 0
	for team := range teams {
		size := r.Count(4)
		if size == 0 {
			return wrong("left team %d of a match empty", team)
		}
		p.sizes, p.entries = append(p.sizes, size), slices.Grow(p.entries, min(size*(teams-team), MaxResultPlayers))
		for range size {
			e, err := a.take(r.U32())
			if err != nil {
				return err
			}
			if players += len(e.Members); players > MaxResultPlayers {
				return wrong("made a match of more than %d players", MaxResultPlayers)
			}
			p.entries = append(p.entries, e)
		}
	}
	a.matches = append(a.matches, p)
	return nil
}

func (a *answer) take(place uint32) (*entry, error) {
	if place == 0 || uint64(place) > uint64(len(a.entries)) {
		return nil, wrong("named the ticket in place %d, but the round has places 1 to %d", place, len(a.entries))
	}
	if a.used == nil {
		a.used = make([]bool, len(a.entries))
	}
	e := a.entries[place-1]
	if a.used[place-1] {
		return nil, wrong("used ticket %d twice", e.ID)
	}
	a.used[place-1] = true
	return e, nil
}

func (a *answer) logLine(level slog.Level, line []byte) {
	a.logged++
	if a.logged <= maxLogLines {
		a.log(level, "", line)
	} else if a.logged == maxLogLines+1 {
		a.logger.Warn("the rest of this round's log is dropped", "limit", maxLogLines)
	}
}

func (a *answer) log(level slog.Level, prefix string, line []byte) {
	text := strings.ToValidUTF8(string(line[:min(len(line), maxLogLineBytes)]), "")
	a.logger.Log(context.Background(), min(max(level, slog.LevelDebug), slog.LevelError), prefix+text)
}
