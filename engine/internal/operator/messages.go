package operator

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

type messageRow struct {
	ID          uint16          `json:"id"`
	Event       string          `json:"event,omitempty" doc:"the name of one of the engine's events"`
	Message     string          `json:"message,omitempty" doc:"its name in the schema"`
	Example     json.RawMessage `json:"example,omitempty" doc:"JSON with each of its fields"`
	Subscribers []subscriber    `json:"subscribers" doc:"in the order in which they are called"`
	module.MessageStats
}

type subscriber struct {
	Module string `json:"module"`
	catalog.Subscription
}

func (api *API) messages(r *http.Request, _ admin.None) ([]messageRow, error) {
	costs := api.census(r).Messages
	subscribers := map[uint16][]subscriber{}
	for id, m := range costs {
		if m.Count > 0 {
			subscribers[id] = []subscriber{}
		}
	}
	schemas := api.Catalog.Schemas()
	for _, m := range schemas.Messages() {
		subscribers[m.ID] = []subscriber{}
	}
	for _, m := range api.Catalog.List() {
		for _, sub := range m.Subscriptions {
			subscribers[sub.ID] = append(subscribers[sub.ID], subscriber{m.Name, sub})
		}
	}
	rows := []messageRow{}
	for _, id := range slices.Sorted(maps.Keys(subscribers)) {
		slices.SortStableFunc(subscribers[id], func(a, b subscriber) int { return cmp.Compare(b.Priority, a.Priority) })
		row := messageRow{ID: id, Event: eventName(id), Subscribers: subscribers[id], MessageStats: costs[id]}
		if m, typed := schemas.ByID(id); typed {
			row.Message, row.Example = m.Name, m.Example()
		}
		rows = append(rows, row)
	}
	return rows, nil
}

type sendRequest struct {
	ID       uint16 `json:"id"`
	Message  string `json:"message" doc:"its name in the schema, in place of id"`
	Text     string `json:"text" doc:"the payload, which for a message of the schema may be JSON"`
	Base64   []byte `json:"base64" doc:"the payload, in place of text"`
	AsPlayer string `json:"as_player" doc:"run it as if this player's client had sent it; give this or one of the next three"`
	ToPlayer string `json:"to_player" doc:"send it to this player's client"`
	ToScene  string `json:"to_scene" doc:"run it in this scene, as if a module of another had sent it"`
	ToAll    bool   `json:"to_all" doc:"send it to every client"`
}

type sent struct {
	Outcome string `json:"outcome" doc:"handled, once modules have taken it and its effects are saved; or queued, for clients"`
	Clients int    `json:"clients" doc:"how many it was queued for"`
}

func countTrue(conditions ...bool) (n int) {
	for _, c := range conditions {
		if c {
			n++
		}
	}
	return n
}

func (api *API) send(r *http.Request, in sendRequest) (sent, error) {
	written := append(in.Base64, in.Text...)
	id, payload, err := api.Catalog.Schemas().Payload(cmp.Or(in.Message, fmt.Sprint(in.ID)), written)
	note := func(where string) { admin.Note(r, "%d %s: %s", id, where, brief(written)) }
	switch {
	case in.ID != 0 && in.Message != "":
		return sent{}, badRequest("give id or message, not both")
	case err != nil:
		return sent{}, badRequest("%v", err)
	case countTrue(in.AsPlayer != "", in.ToPlayer != "", in.ToScene != "", in.ToAll) != 1:
		return sent{}, badRequest("give exactly one of as_player, to_player, to_scene and to_all")
	case id < abi.FirstMessage:
		return sent{}, badRequest("id: %d is one of the engine's own; give %d or above", id, abi.FirstMessage)
	case in.Text != "" && len(in.Base64) > 0:
		return sent{}, badRequest("give the payload as text or as base64, not both")
	case len(payload) > protocol.MaxPayload:
		return sent{}, badRequest("the payload has %d bytes, and a message takes %d at most", len(payload), protocol.MaxPayload)
	}
	var run func(scene.Message)
	notice := &request.Notice{ForClients: true, ID: id, Payload: payload}
	switch {
	case in.ToAll:
		note("to every client")
		out := sent{Outcome: "queued"}
		for _, p := range api.Realm.Players() {
			out.Clients += countTrue(p.Notify(notice))
		}
		for _, there := range askOthers[sent](api, r) {
			out.Clients += there.Clients
		}
		return out, nil
	case in.ToPlayer != "":
		note("to the client of " + in.ToPlayer)
		p, err := api.online(r.Context(), in.ToPlayer)
		if err == nil && !p.Notify(notice) {
			err = admin.Errorf(http.StatusUnprocessableEntity, "%s is leaving, or has too many messages waiting; try again", p.Name)
		}
		return sent{"queued", 1}, err
	case in.AsPlayer != "":
		note("as " + in.AsPlayer)
		p, err := api.online(r.Context(), in.AsPlayer)
		if err != nil {
			return sent{}, err
		}
		run = p.Act
	default:
		note("to scene " + in.ToScene)
		sc, err := api.scene(in.ToScene)
		if err != nil {
			return sent{}, err
		}
		run = sc.Tell
	}
	_, err = runMessage(r, fmt.Sprint("message ", id), run, scene.Message{ID: id, Payload: payload})
	return sent{Outcome: "handled"}, err
}

// runMessage gives a message to a player or a scene, and waits for its outcome.
func runMessage(r *http.Request, what string, run func(scene.Message), m scene.Message) (answer []byte, err error) {
	outcome := make(chan error, 1)
	var given []byte
	m.Operator = operatorOf(r)
	m.Done = func(answer []byte, err error) {
		given = answer
		outcome <- err
	}
	run(m)
	select {
	case err := <-outcome:
		if err != nil && !errors.Is(err, scene.ErrLeft) && !errors.Is(err, scene.ErrClosed) {
			err = unprocessable("%s was refused: %v", what, err)
		}
		return given, err
	case <-r.Context().Done():
		return nil, admin.Errorf(http.StatusServiceUnavailable, "%s has no outcome yet, and may still take effect; look before you send it again", what)
	}
}
