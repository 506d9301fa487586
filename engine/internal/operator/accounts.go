package operator

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"

	"github.com/hotbay-engine/hotbay/engine/internal/accounts"
	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/registry"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// editAccount runs f on the account of a player, and describes what that is afterwards.
func (api *API) editAccount(r *http.Request, player string, f func(*accounts.Editor) error) (protocol.Account, error) {
	p, err := api.Accounts.Find(r.Context(), player)
	if err != nil {
		return protocol.Account{}, err
	}
	e, err := api.Accounts.Edit(r.Context(), p)
	if err != nil {
		return protocol.Account{}, err
	}
	admin.Note(r, "%s (%d)", p.Name, p.ID)
	err = f(e)
	if refusal, refused := errors.AsType[*protocol.LoginError](err); refused {
		err = unprocessable("%s", refusal.Message)
	} else if errors.Is(err, registry.ErrChanged) {
		err = admin.Errorf(http.StatusConflict, "%v; try again", err)
	}
	return e.Describe(), err
}

func (api *API) account(r *http.Request, in playerQuery) (protocol.Account, error) {
	return api.editAccount(r, in.Player, func(*accounts.Editor) error { return nil })
}

type unlinkRequest struct {
	Player string `path:"player"`
	ID     string `path:"id"`
}

func (api *API) unlink(r *http.Request, in unlinkRequest) (protocol.Account, error) {
	return api.editAccount(r, in.Player, func(e *accounts.Editor) error { return e.Unlink(r.Context(), in.ID) })
}

type newPassword struct {
	Name     string `json:"name" doc:"the name to log in with"`
	Password string `json:"password" doc:"it is shown only now"`
}

// resetPassword also ends the session, which may be a thief's.
func (api *API) resetPassword(r *http.Request, in playerQuery) (out newPassword, err error) {
	for len(out.Password) < max(1, api.Accounts.Options().MinPasswordLength) {
		out.Password += rand.Text()
	}
	_, err = api.editAccount(r, in.Player, func(e *accounts.Editor) error {
		if err := e.SetPassword(r.Context(), out.Password); err != nil {
			return err
		}
		out.Name = e.Of("password").Login
		return e.LogOut(r.Context(), true)
	})
	return out, err
}

type renameRequest struct {
	Player string `path:"player"`
	Name   string `json:"name" doc:"the new one"`
}

func (api *API) rename(r *http.Request, in renameRequest) (protocol.Account, error) {
	return api.editAccount(r, in.Player, func(e *accounts.Editor) error {
		admin.Note(r, "%s (%d) to %.64q", e.Player.Name, e.Player.ID, in.Name)
		return e.Rename(r.Context(), in.Name)
	})
}

func (api *API) logOut(r *http.Request, in playerQuery) (protocol.Account, error) {
	return api.editAccount(r, in.Player, func(e *accounts.Editor) error { return e.LogOut(r.Context(), true) })
}

func (api *API) exportAccount(r *http.Request, in playerQuery) (out AccountExport, err error) {
	_, err = api.editAccount(r, in.Player, func(e *accounts.Editor) (err error) {
		out, err = api.ExportAccount(r.Context(), e)
		return err
	})
	return out, err
}

func (api *API) deleteAccount(r *http.Request, in playerQuery) (protocol.Account, error) {
	return api.editAccount(r, in.Player, func(e *accounts.Editor) error {
		// This request is audited when it has been answered, which may be after the erasing.
		admin.NotePath(r, fmt.Sprint("/api/accounts/", e.Player.ID))
		admin.Note(r, "")
		return e.Delete(r.Context(), operatorOf(r))
	})
}

type deletionRow struct {
	Account uint64 `json:"account"`
}

func (api *API) deletions(r *http.Request, _ admin.None) ([]deletionRow, error) {
	deletions, err := registry.New(api.Store).Deletions(r.Context(), maxPlayers)
	rows := []deletionRow{}
	for _, d := range deletions {
		rows = append(rows, deletionRow{d.Account})
	}
	return rows, err
}
