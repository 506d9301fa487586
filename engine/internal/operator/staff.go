package operator

import (
	"net/http"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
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
