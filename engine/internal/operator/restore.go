package operator

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/amend"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// rewriteTries is how often a player is read again, who has changed between being read and being written.
const rewriteTries = 30

type changeRow struct {
	Attribute string `json:"attribute"`
	Old       any    `json:"old"`
	New       any    `json:"new"`
}

type partner struct {
	party
	Transactions int `json:"transactions"`
}

type rewritten struct {
	Player   uint64      `json:"player"`
	Name     string      `json:"name"`
	Applied  bool        `json:"applied" doc:"false for a preview"`
	Changes  []changeRow `json:"changes"`
	Partners []partner   `json:"partners,omitempty" doc:"whom the player has traded with since, who keep what they got"`
}

// current saves all of a player that is unsaved, and reads their rows.
func (api *API) current(r *http.Request, p playerRow) ([]saved.Row, error) {
	if _, err := api.amend(r, p, amend.Amendment{}); err != nil {
		return nil, err
	}
	rows, err := api.Realm.Rows(r.Context(), saved.PlayerOwner(p.ID))
	return api.Realm.WithoutWithdrawn(rows), err
}

// rewrite makes the changes that plan finds for a player's rows, as one transaction in which those rows still hold.
func (api *API) rewrite(r *http.Request, p playerRow, reason string, apply bool, plan func([]saved.Row) ([]amend.Change, error)) (rewritten, error) {
	for range rewriteTries {
		rows, err := api.current(r, p)
		if err != nil {
			return rewritten{}, err
		}
		changes, err := plan(rows)
		out := rewritten{Player: p.ID, Name: p.Name, Applied: apply, Changes: []changeRow{}}
		a := amend.Amendment{Reason: reason, Checked: true, Expect: rows}
		for _, c := range changes {
			a.Set = append(a.Set, c.Row(""))
			out.Changes = append(out.Changes, changeRow{ledger.Path(c.Key), api.shownRow(c.Key, c.Old), api.shownRow(c.Key, c.New)})
		}
		if err == nil && apply {
			_, err = api.amend(r, p, a)
		}
		if !errors.Is(err, amend.ErrChanged) {
			return out, err
		}
	}
	return rewritten{}, admin.Errorf(http.StatusConflict, "%s changes all the time, so nothing was done; kick them, and try again", p.Name)
}

type restoreRequest struct {
	Player string `path:"player"`
	To     string `json:"to" doc:"a time in RFC 3339, or how long ago, such as 2h"`
	Apply  bool   `json:"apply" doc:"without it, nothing is changed"`
}

func (api *API) restore(r *http.Request, in restoreRequest) (rewritten, error) {
	to, err := parseMoment("to", in.To)
	if err != nil {
		return rewritten{}, err
	}
	p, err := api.find(r.Context(), in.Player)
	switch {
	case err != nil:
		return rewritten{}, err
	case in.To == "" || to.After(time.Now()):
		return rewritten{}, badRequest("to: give a time in the past")
	case to.Before(p.Created):
		return rewritten{}, badRequest("to: %s has existed only since %s", p.Name, p.Created.Format(time.RFC3339Nano))
	}
	admin.Note(r, "%s (%d) to %s%s", p.Name, p.ID, to.UTC().Format(time.RFC3339Nano), previewNote(in.Apply))
	owner := saved.PlayerOwner(p.ID)
	rewind, since := ledger.NewRewind(owner), ledger.Range{Since: ledger.StampOf(to) + 1, Owners: []saved.OwnerID{owner}, Whole: true}
	out, err := api.rewrite(r, p, "restore to "+to.UTC().Format(time.RFC3339), in.Apply, func(rows []saved.Row) ([]amend.Change, error) {
		err := api.Store.ReadLedger(r.Context(), since, func(entries []ledger.Entry) bool {
			rewind.Add(entries)
			since.After = entries[len(entries)-1].Number
			return true
		})
		then := api.Realm.WithoutWithdrawn(rewind.Apply(rows))
		changes := amend.Compare(rows, then)
		if slices.ContainsFunc(changes, func(c amend.Change) bool { return saved.Row{Key: c.Key}.Is(saved.SchemaName) }) {
			return changes, err // a migration will run again, and must find its lazy attributes in their old form
		}
		return slices.DeleteFunc(changes, api.notDurable), err
	})
	if err != nil {
		return out, err
	}
	parties := map[saved.OwnerID]party{}
	_ = api.describeParties(r.Context(), parties, slices.Collect(maps.Keys(rewind.Partners()))) // the restore stands, even if they have no names
	for owner, n := range rewind.Partners() {
		out.Partners = append(out.Partners, partner{parties[owner], n})
	}
	slices.SortFunc(out.Partners, func(a, b partner) int {
		return cmp.Or(cmp.Compare(b.Transactions, a.Transactions), cmp.Compare(a.Player, b.Player), cmp.Compare(a.Scene, b.Scene))
	})
	return out, nil
}

func previewNote(apply bool) string {
	if apply {
		return ""
	}
	return ", as a preview"
}

// notDurable reports a change to an attribute that the ledger does not follow.
func (api *API) notDurable(c amend.Change) bool {
	name, _, _ := saved.Row{Key: c.Key}.Attribute()
	return api.keeping(name) != abi.Durable
}
