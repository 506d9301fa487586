package operator

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
)

var grantKey = regexp.MustCompile(`^[!-~]{1,512}$`)

type grantRequest struct {
	Key     string `json:"key" doc:"the caller's own, such as an order's number: 1 to 512 visible ASCII characters; or the header Idempotency-Key"`
	Player  string `json:"player" doc:"an ID or a name"`
	Scene   string `json:"scene" doc:"a permanent one, in place of a player"`
	Message string `json:"message" doc:"an ID, or a name in the schema"`
	Text    string `json:"text" doc:"the payload, which for a message of the schema may be JSON"`
	Base64  []byte `json:"base64" doc:"the payload, in place of text"`
}

type granted struct {
	Key      string    `json:"key"`
	Post     uint64    `json:"post" doc:"the post's ID"`
	Time     time.Time `json:"time" doc:"when it was saved"`
	Repeated bool      `json:"repeated" doc:"whether an earlier request has saved it"`
}

// grant knows a retry by what was written, so it succeeds even if the player has been renamed or the module unloaded since.
func (api *API) grant(r *http.Request, in grantRequest) (granted, error) {
	header, written := r.Header.Get("Idempotency-Key"), append(in.Base64, in.Text...)
	key := cmp.Or(in.Key, header)
	admin.Note(r, "for %.64q, key %.512q: %.64q %s", cmp.Or(in.Player, in.Scene), key, in.Message, brief(written))
	switch {
	case !grantKey.MatchString(key):
		return granted{}, badRequest("key: give 1 to 512 visible ASCII characters that stand for this one grant, such as its order's number")
	case header != "" && header != key:
		return granted{}, badRequest("the key and the header Idempotency-Key differ; give one of them")
	case (in.Player == "") == (in.Scene == ""):
		return granted{}, badRequest("give either a player or a scene")
	case in.Text != "" && len(in.Base64) > 0:
		return granted{}, badRequest("give the payload as text or as base64, not both")
	}
	request := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %x", in.Player, in.Scene, in.Message, written)))
	receipt, err := api.Store.Receipt(r.Context(), key)
	var post saved.Post
	if err == nil && receipt.Post == 0 {
		if post, err = api.grantPost(r, in, written); err == nil {
			receipt, err = api.Store.PostOnce(r.Context(), key, request, operatorOf(r), post)
		}
	}
	switch {
	case errors.Is(err, store.ErrNoReceiver):
		err = admin.Errorf(http.StatusNotFound, "%v", err)
	case errors.Is(err, store.ErrTooManyPosts):
		err = admin.Errorf(http.StatusTooManyRequests, "%v; try again with the same key once they have consumed some", err)
	case err == nil && receipt.Request != request:
		err = admin.Errorf(http.StatusConflict, "the key was used at %s for another receiver, message or payload, so nothing was posted; "+
			"repeat that request exactly, or give this one a key of its own", receipt.Time.UTC().Format(time.RFC3339))
	}
	return granted{key, receipt.Post, receipt.Time.UTC().Truncate(time.Millisecond), receipt.Post != post.ID}, err
}

func (api *API) grantPost(r *http.Request, in grantRequest, written []byte) (p saved.Post, err error) {
	if p.Message, p.Payload, err = api.payload(in.Message, written); err != nil {
		return p, err
	}
	if in.Player != "" {
		player, err := api.Accounts.Find(r.Context(), in.Player)
		if err != nil {
			return p, err
		}
		p.To, p.Cause = saved.PlayerOwner(player.ID), player.ID
	} else if slices.ContainsFunc(api.Realm.Plan().World.Scenes, func(l world.Listing) bool { return l.Name == in.Scene }) {
		p.To = saved.SceneOwner(in.Scene)
	} else {
		return p, admin.Errorf(http.StatusNotFound, "there is no permanent scene %.64q; hotbay.toml lists them", in.Scene)
	}
	var reserved bool
	if p.ID, reserved = api.Store.NextID(); !reserved {
		return p, errors.New("no IDs can be reserved right now")
	}
	return p, nil
}
