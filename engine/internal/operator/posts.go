package operator

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/amend"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// One list is one commit.
const (
	maxReceivers    = 100_000
	maxPostingBytes = 32 << 20
)

type receiver struct {
	Player string `json:"player" doc:"a name or an ID"`
	Text   string `json:"text" doc:"their own payload, in place of the common one"`
}

type postRequest struct {
	Message string     `json:"message" doc:"an ID, or a name in the schema"`
	Text    string     `json:"text" doc:"the payload, which for a message of the schema may be JSON"`
	Base64  []byte     `json:"base64" doc:"the payload, in place of text"`
	To      []receiver `json:"to" doc:"100,000 at most"`
	All     bool       `json:"all" doc:"in place of to: every player who exists now"`
	Expires string     `json:"expires" doc:"such as 30d: after that, whoever has not consumed it does not get it"`
}

// payload reads a post's payload by the schema, and makes sure that a module takes it.
func (api *API) payload(message string, written []byte) (uint16, []byte, error) {
	id, payload, err := api.Catalog.Schemas().Payload(message, written)
	listens := func(e catalog.Entry) bool {
		return slices.ContainsFunc(e.Module.Manifest.Subscriptions, func(s abi.Subscription) bool { return s.ID == id && s.Senders&abi.FromModules != 0 })
	}
	switch {
	case err != nil:
		err = badRequest("%v", err)
	case len(payload) > protocol.MaxPayload:
		err = badRequest("the payload has %d bytes, and a message takes %d at most", len(payload), protocol.MaxPayload)
	case !slices.ContainsFunc(api.Catalog.Current().Modules, listens):
		err = unprocessable("no module takes message %d with Listen, so nobody could consume the post; load one first", id)
	}
	return id, payload, err
}

func (api *API) post(r *http.Request, in postRequest) (m realm.Mailing, err error) {
	written := append(in.Base64, in.Text...)
	admin.Note(r, "%.64q to %d players: %s", in.Message, len(in.To), brief(written))
	switch {
	case in.All == (len(in.To) > 0):
		return m, badRequest("give either players to post to, or all")
	case len(in.To) > maxReceivers:
		return m, badRequest("to: %d players are too many; post to %d at a time", len(in.To), maxReceivers)
	case in.Text != "" && len(in.Base64) > 0:
		return m, badRequest("give the payload as text or as base64, not both")
	case in.Expires != "":
		term, err := parseTerm("expires", in.Expires)
		if err != nil {
			return m, err
		}
		m.Expires = time.Now().UTC().Add(term)
	}
	m.Operator, m.All, m.Receivers = operatorOf(r), in.All, len(in.To)
	var payloads map[uint64][]byte
	if in.All {
		admin.Note(r, "%.64q to everyone: %s", in.Message, brief(written))
		m.Message, m.Payload, err = api.payload(in.Message, written)
	} else {
		m.Message, payloads, err = api.address(r, in, written)
	}
	if err != nil {
		return m, err
	}
	return api.Realm.Mail(r.Context(), m, payloads)
}

// address gives each receiver of a list their payload. One mistake refuses the whole list.
func (api *API) address(r *http.Request, in postRequest, common []byte) (id uint16, payloads map[uint64][]byte, err error) {
	names := make([]string, len(in.To))
	for i, to := range in.To {
		names[i] = to.Player
	}
	players, err := api.Store.FindPlayers(r.Context(), names)
	if err != nil {
		return 0, nil, err
	}
	payloads, bytes := map[uint64][]byte{}, 0
	for i, p := range players {
		if _, twice := payloads[p.ID]; twice {
			return 0, nil, badRequest("%s is on the list twice, so nothing was posted", p.Name)
		} else if p.ID == 0 {
			return 0, nil, admin.Errorf(http.StatusNotFound, "there is no player %.64q, so nothing was posted; give whole names or IDs", names[i])
		}
		written := common
		if in.To[i].Text != "" {
			written = []byte(in.To[i].Text)
		}
		if id, payloads[p.ID], err = api.payload(in.Message, written); err != nil {
			return 0, nil, badRequest("the post to %s: %v", p.Name, err)
		}
		if bytes += len(payloads[p.ID]); bytes > maxPostingBytes {
			return 0, nil, badRequest("the payloads take over %d MiB together; post to fewer at a time", maxPostingBytes>>20)
		}
	}
	return id, payloads, nil
}

func (api *API) mailings(*http.Request, admin.None) ([]realm.Mailing, error) {
	list := append([]realm.Mailing{}, api.Realm.Mailings()...)
	slices.Reverse(list)
	return list, nil
}

// A holder is whom a post waits for.
type holder struct {
	Player string `query:"player" doc:"a name or an ID"`
	Scene  string `query:"scene" doc:"in place of a player"`
}

func (api *API) amendHolder(r *http.Request, h holder, a amend.Amendment) ([]amend.Change, error) {
	if h.Player != "" && h.Scene != "" {
		return nil, badRequest("give a player or a scene, not both")
	} else if h.Player != "" {
		p, err := api.find(r.Context(), h.Player)
		if err != nil {
			return nil, err
		}
		return api.amend(r, p, a)
	}
	sc, err := api.scene(h.Scene)
	if err != nil {
		return nil, err
	}
	var made []amend.Change
	outcome := make(chan error, 1)
	a.Operator = operatorOf(r)
	sc.Amend(a, func(changes []amend.Change, err error) {
		made = changes
		outcome <- err
	})
	select {
	case err := <-outcome:
		return made, err
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

type withdrawRequest struct {
	ID uint64 `path:"id"`
	holder
}

func (api *API) withdraw(r *http.Request, in withdrawRequest) (admin.None, error) {
	if in.holder == (holder{}) {
		if err := api.on(api.Realm.Node.Leader()); err != nil {
			return admin.None{}, err
		}
		return admin.None{}, api.Realm.Withdraw(r.Context(), in.ID, operatorOf(r))
	}
	admin.Note(r, "from %.64q", cmp.Or(in.Player, in.Scene))
	changes, err := api.amendHolder(r, in.holder, amend.Amendment{Reason: ledger.Withdrawn, Set: []saved.Row{{Key: saved.Post{ID: in.ID}.Row().Key}}})
	if err == nil && changes[0].Old.Kind == abi.None {
		err = admin.Errorf(http.StatusNotFound, "no post %d waits for %.64q", in.ID, cmp.Or(in.Player, in.Scene))
	}
	return admin.None{}, err
}

func (api *API) retry(r *http.Request, h holder) (admin.None, error) {
	again := amend.Amendment{Retry: true}
	if h != (holder{}) {
		_, err := api.amendHolder(r, h, again)
		return admin.None{}, err
	}
	askOthers[admin.None](api, r)
	api.Realm.AmendOnline(again)
	for _, sc := range api.Realm.Scenes() {
		sc.Amend(again, func([]amend.Change, error) {})
	}
	return admin.None{}, nil
}
