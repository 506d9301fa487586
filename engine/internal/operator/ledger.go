package operator

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// followEvery is how often a reader who follows the ledger is given what is new.
const followEvery = 250 * time.Millisecond

// parseMoment reads a time in RFC 3339, or how long ago it was. Empty is the zero time.
func parseMoment(field, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := parseTerm(field, text); err == nil {
		return time.Now().Add(-ago), nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return at, badRequest("%s: %.64q is neither a time with its zone, such as 2026-05-01T18:30:00Z, nor one ago, such as 2h or 7d", field, text)
	}
	return at, nil
}

// A ledgerFilter is what all the ledger's routes choose entries by.
type ledgerFilter struct {
	Player    string `query:"player" doc:"a name or an ID; their account's entries count too"`
	Scene     string `query:"scene" doc:"the entries of this scene's own store"`
	Attribute string `query:"attribute" doc:"a name, or name/key"`
	Module    string `query:"module" doc:"the one that wrote, or that called that one"`
	Version   string `query:"version" doc:"a label, or at least 6 characters of a hash"`
	Since     string `query:"since" doc:"a time in RFC 3339, or how long ago, such as 2h"`
	Until     string `query:"until" doc:"the same"`
}

func (api *API) ledgerQuery(ctx context.Context, f ledgerFilter) (ledger.Query, error) {
	q := ledger.Query{Attribute: f.Attribute, Module: f.Module, Version: f.Version}
	since, err := parseMoment("since", f.Since)
	if err != nil {
		return q, err
	}
	until, err := parseMoment("until", f.Until)
	if err != nil {
		return q, err
	}
	if q.Since = ledger.StampOf(since); f.Until != "" {
		q.Until = max(ledger.StampOf(until), 1)
	}
	if f.Scene != "" {
		q.Owners = append(q.Owners, saved.SceneOwner(f.Scene))
	}
	if f.Player != "" {
		p, err := api.find(ctx, f.Player)
		q.Owners = append(q.Owners, saved.PlayerOwner(p.ID), saved.AccountOwner(p.Account))
		return q, err
	}
	return q, nil
}

// A party is an owner of rows.
type party struct {
	Player  uint64 `json:"player" doc:"0 for an account or a scene"`
	Name    string `json:"name,omitempty"`
	Account uint64 `json:"account,omitempty"`
	Scene   string `json:"scene,omitempty"`
}

// maxParties is how many a long answer remembers.
const maxParties = 10_000

// describeParties adds owners to those that are known. After an error, players lack their names.
func (api *API) describeParties(ctx context.Context, known map[saved.OwnerID]party, owners []saved.OwnerID) error {
	var ids []string
	for _, owner := range owners {
		if _, has := known[owner]; has {
			continue
		}
		var p party
		owner = saved.OwnerID(strings.Clone(string(owner)))
		if id, isPlayer := owner.Player(); isPlayer {
			p.Player, ids = id, append(ids, fmt.Sprint(id))
		} else if id, isAccount := owner.Account(); isAccount {
			p.Account = id
		} else {
			p.Scene, _ = owner.Scene()
		}
		known[owner] = p
	}
	players, err := api.Store.FindPlayers(ctx, ids)
	for _, p := range players {
		known[saved.PlayerOwner(p.ID)] = party{Player: p.ID, Name: p.Name}
	}
	return err
}

type entriesQuery struct {
	ledgerFilter
	Cursor string `query:"cursor" doc:"go on after the entry that had this cursor; 410 if any since then is gone"`
	Newest bool   `query:"newest" doc:"newest first"`
	Limit  uint   `query:"limit" doc:"end after so many"`
	Follow bool   `query:"follow" doc:"go on with new entries"`
}

type entryRow struct {
	Time time.Time `json:"time"`
	party
	Attribute     string `json:"attribute" doc:"a name or name/key; $timer, $post, $schema, $account, $sent and $event are the engine's"`
	Old           any    `json:"old"`
	New           any    `json:"new"`
	Module        string `json:"module"`
	Version       string `json:"version"`
	Hash          string `json:"hash,omitempty"`
	Caller        string `json:"caller,omitempty" doc:"the module whose handler called that one"`
	CallerVersion string `json:"caller_version,omitempty"`
	Message       uint16 `json:"message,omitempty"`
	MessageName   string `json:"message_name,omitempty"`
	Reason        string `json:"reason,omitempty" doc:"such as a timer's name"`
	Operator      string `json:"operator,omitempty"`
	Cause         uint64 `json:"cause,omitempty" doc:"the player whose action led to it"`
	Transaction   string `json:"transaction"`
	Cursor        string `json:"cursor"`
}

func (api *API) entries(r *http.Request, in entriesQuery, send func(...entryRow) error) error {
	ctx := r.Context()
	q, err := api.ledgerQuery(ctx, in.ledgerFilter)
	if err != nil {
		return classify(err)
	}
	cursor, err := strconv.ParseUint(in.Cursor, 10, 63)
	switch q.Newest = in.Newest; {
	case in.Cursor != "" && (err != nil || cursor == 0):
		return badRequest("cursor: %.64q is none that an entry has had", in.Cursor)
	case in.Newest && in.Follow:
		return badRequest("give newest or follow, not both")
	case in.Newest:
		q.Before = cursor
	default:
		q.After, q.Whole = cursor, cursor != 0
	}
	if q.Whole {
		if err := api.checkCursor(ctx, cursor); err != nil {
			return classify(err)
		}
	}
	left, failed, parties := int(in.Limit), error(nil), map[saved.OwnerID]party{}
	done := func() bool { return failed != nil || in.Limit > 0 && left == 0 }
	for {
		err := api.Store.ReadLedger(ctx, q.Range, func(entries []ledger.Entry) bool {
			q.After = entries[len(entries)-1].Number
			entries = slices.DeleteFunc(entries, func(e ledger.Entry) bool { return !q.Matches(&e) })
			if in.Limit > 0 {
				entries = entries[:min(len(entries), left)]
				left -= len(entries)
			}
			failed = api.sendEntries(ctx, entries, parties, send)
			return !done()
		})
		if err == nil && failed == nil {
			failed = send()
		}
		if err != nil || done() || !in.Follow {
			return classify(cmp.Or(err, failed))
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followEvery):
		}
	}
}

// checkCursor refuses a reader whose last entry the ledger lacks, unless it was pruned. What they hold has then been undone.
func (api *API) checkCursor(ctx context.Context, cursor uint64) error {
	found := false
	err := api.Store.ReadLedger(ctx, ledger.Range{After: cursor - 1, Before: cursor + 1, Whole: true, Erased: true}, func([]ledger.Entry) bool {
		found = true
		return false
	})
	switch {
	case errors.Is(err, ledger.ErrGone):
		return nil // the read itself finds out whether later ones are gone too
	case err == nil && !found:
		return admin.Errorf(http.StatusGone, "cursor: no entry has %d, so it is another realm's, or an older backup has been restored; "+
			"discard what you have read since that backup, and go on from the last cursor that is left", cursor)
	}
	return err
}

func (api *API) sendEntries(ctx context.Context, entries []ledger.Entry, parties map[saved.OwnerID]party, send func(...entryRow) error) error {
	if len(entries) == 0 {
		return nil
	}
	owners, rows := make([]saved.OwnerID, len(entries)), make([]entryRow, len(entries))
	for i := range entries {
		owners[i] = entries[i].Owner
	}
	if len(parties) > maxParties {
		clear(parties)
	}
	if err := api.describeParties(ctx, parties, owners); err != nil {
		return err
	}
	for i, e := range entries {
		rows[i] = entryRow{
			Time: ledger.TimeOf(e.Stamp), party: parties[e.Owner], Attribute: ledger.Path(e.Key),
			Old: api.shownRow(e.Key, e.Old), New: api.shownRow(e.Key, e.New),
			Module: e.By.Module, Version: e.By.Version, Hash: e.By.Hash, Caller: e.Caller.Module, CallerVersion: e.Caller.Version,
			Message: e.Message, MessageName: eventName(e.Message), Reason: e.Reason, Operator: e.Operator, Cause: e.Cause,
			Transaction: fmt.Sprint(e.Transaction), Cursor: fmt.Sprint(e.Number),
		}
		if m, typed := api.Catalog.Schemas().ByID(e.Message); typed {
			rows[i].MessageName = m.Name
		}
	}
	return send(rows...)
}

// shownRow is a row's value, decoded as far as the engine and the schemas know it.
func (api *API) shownRow(full string, v abi.Value) any {
	name, key, _ := strings.Cut(full, "\x00")
	switch {
	case v.Kind == abi.None:
		return nil
	case name == saved.TimerName:
		return timer.Describe(saved.AttributeRow("", name, key, v))
	case name == saved.PostName || name == ledger.SentName:
		return api.shownPost(saved.ReadPost("", v))
	}
	shown := api.shownAttribute(name, v.Any())
	if typed, ok := shown.(map[string]json.RawMessage); ok {
		return typed["json"]
	}
	return shown
}
