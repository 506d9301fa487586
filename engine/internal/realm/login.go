package realm

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const loginServiceTimeout = 5 * time.Second

// CheckLogin gives the modules their word on a login, by the service "login". A check that cannot be made lets nobody in.
func (r *Realm) CheckLogin(ctx context.Context, who seat.Identity, address string) error {
	unavailable := func(reason string) error {
		return &protocol.LoginError{Code: protocol.LoginUnavailable, Message: reason, RetryAfterMS: 1000}
	}
	if r.Catalog.Missing() != nil {
		return unavailable("a part of the game has failed to start; try again later")
	}
	question, err := json.Marshal(struct {
		seat.Identity
		Address string `json:"address"`
	}{who, address})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, loginServiceTimeout)
	defer cancel()
	_, err = r.Serve(ctx, "login", question, who.Player)
	_, faulted := errors.AsType[*plugins.Fault](err)
	switch {
	case err == nil || errors.Is(err, ErrNoService):
		return nil
	case ctx.Err() != nil || faulted || errors.Is(err, plugins.ErrBusy):
		return unavailable("the login check does not answer; try again")
	}
	if failure, ok := errors.AsType[*plugins.Failure](err); ok && failure.Veto || r.Plan().World.ShowErrors {
		return err
	}
	r.Log.Warn("the login service has failed", "player", who.Player, "name", who.Name, "error", err)
	return errors.New("the login check has failed")
}
