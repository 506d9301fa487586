package operator

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// staff answers the routes about named operators.
type staff struct{ *admin.Staff }

type newOperator struct {
	Name   string      `json:"name"`
	Scopes admin.Scope `json:"scopes" doc:"a list of scopes' names, or of all"`
}

type addedOperator struct {
	admin.Member
	Token string `json:"token" doc:"shown only this once"`
}

type operatorRequest struct {
	Name string `path:"name"`
}

func (s staff) list(*http.Request, admin.None) ([]admin.Member, error) { return s.List(), nil }

func (s staff) add(r *http.Request, in newOperator) (out addedOperator, err error) {
	admin.Note(r, "%.80s, with %s", in.Name, in.Scopes)
	out.Member, out.Token, err = s.Add(admin.Caller(r), in.Name, in.Scopes)
	return out, err
}

func (s staff) revoke(r *http.Request, in operatorRequest) (admin.Member, error) {
	return s.Revoke(admin.Caller(r), in.Name)
}

// In a realm of several nodes, the named operators are this row of the database, so that a token works on all of them.
var staffRow = saved.Row{Owner: saved.StaffOwner, Key: "all"}

const staffTopic = "operators"

// ShareStaff moves the named operators from the data folder to the database, if the realm has several nodes.
func (api *API) ShareStaff(ctx context.Context, s *admin.Staff) error {
	if !api.Realm.Node.Shared() {
		return nil
	}
	var found atomic.Bool
	reread := func(ctx context.Context) error {
		rows, err := api.Realm.Rows(ctx, staffRow.Owner)
		if len(rows) == 0 {
			return err
		}
		found.Store(true)
		return s.Follow(rows[0].Value)
	}
	api.Realm.OnChange(staffTopic, reread)
	if err := reread(ctx); err != nil {
		return err
	}
	return s.SaveWith(api.saveStaff, !found.Load())
}

func (api *API) saveStaff(data []byte) error {
	if err := api.Store.Down(); err != nil {
		return err
	}
	row, safe := staffRow, make(chan struct{})
	row.Value = data
	api.Store.Commit(saved.Batch{Rows: []saved.Row{row}}, func() {
		close(safe)
		api.Realm.Announce(staffTopic)
		api.Realm.Reread(staffTopic) // in case this has waited in vain
	})
	select {
	case <-safe:
		return nil
	case <-time.After(surveyPatience):
		return errors.New("the database does not answer, and may still take the change")
	}
}
