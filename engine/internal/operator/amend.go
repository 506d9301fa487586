package operator

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/amend"
	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

var errAway = errors.New("the player is away in a match, whose end would overwrite the change; try again when they are home")

// amend changes one of the realm's own players, online or not.
func (api *API) amend(r *http.Request, p playerRow, a amend.Amendment) ([]amend.Change, error) {
	if p.Realm != "" {
		return nil, unprocessable("%s is only here for a match; change them on their realm, %s", p.Name, p.Realm)
	}
	a.Operator = operatorOf(r)
	changes, err := api.Realm.Amend(r.Context(), p.identity(), a, func(who seat.Identity) error {
		if api.Cluster.Away(who) != nil {
			return errAway
		}
		return nil
	})
	if err != nil && !errors.Is(err, amend.ErrChanged) && r.Context().Err() == nil && api.Store.Down() == nil {
		err = unprocessable("the change to %s was refused: %v", p.Name, err)
	}
	return changes, err
}

// keeping is how the modules have declared an attribute to be saved.
func (api *API) keeping(name string) abi.Keeping {
	for _, e := range api.Catalog.Current().Modules {
		declared := e.Module.Manifest.Attributes
		if i := slices.IndexFunc(declared, func(a abi.Attribute) bool { return a.Name == name }); i >= 0 {
			return declared[i].Keeping
		}
	}
	return abi.Durable
}

// declared lists the attributes that the modules or the schema name.
func (api *API) declared() []string {
	names := api.Catalog.Schemas().AttributeNames()
	for _, e := range api.Catalog.Current().Modules {
		for _, a := range e.Module.Manifest.Attributes {
			names = append(names, a.Name)
		}
	}
	return names
}

type setRequest struct {
	Player    string          `path:"player"`
	Attribute string          `json:"attribute" doc:"its name, name/key for one key of a map attribute, or $account/name"`
	Value     json.RawMessage `json:"value" doc:"a number or a string, or any JSON for an attribute of the schema"`
	Type      string          `json:"type" doc:"int, float, text, bytes (written as text) or base64; by default that of the schema or of the old value, or else what the value looks like"`
	Delete    bool            `json:"delete" doc:"in place of a value"`
	Add       bool            `json:"add" doc:"add the value to the number that the attribute holds"`
	New       bool            `json:"new" doc:"add the attribute even if its name is nearly another's"`
}

type setAnswer struct {
	Player    uint64 `json:"player"`
	Name      string `json:"name"`
	Attribute string `json:"attribute"`
	Old       any    `json:"old"`
	Value     any    `json:"value"`
	Type      string `json:"type,omitempty" doc:"of the value"`
}

func (api *API) set(r *http.Request, in setRequest) (setAnswer, error) {
	admin.Note(r, "%.200q", in.Attribute)
	p, err := api.inspect(r.Context(), in.Player)
	if err != nil {
		return setAnswer{}, err
	}
	in.Attribute = trimPath(in.Attribute, p.Attributes)
	if near := meant(in.Attribute, p.Attributes, api.declared()); near != "" && !in.New {
		return setAnswer{}, unprocessable("%s has no attribute %.200q; write %q if you mean that, or mark this one as new", p.Name, in.Attribute, near)
	}
	var v abi.Value
	name, key, _ := strings.Cut(in.Attribute, "/")
	if !in.Delete {
		v, err = api.parseAttribute(name, key, in.Value, in.Type, p.Attributes[strings.TrimSuffix(in.Attribute, "/")])
	} else if in.Value != nil || in.Add {
		err = badRequest("give a value or delete, not both")
	}
	if err != nil {
		return setAnswer{}, err
	}
	if err := attr.Check(name, key, v); err != nil {
		return setAnswer{}, badRequest("%v", err)
	}
	if !p.Online && !in.Delete && api.keeping(name) == abi.Unsaved {
		return setAnswer{}, unprocessable("%s is never saved, so it can be set only while %s is online", name, p.Name)
	}
	rows := []saved.Row{saved.AttributeRow("", name, key, v)}
	a := amend.Amendment{Reason: "set", Set: rows}
	if in.Add && v.Kind > abi.Float {
		return setAnswer{}, badRequest("value: only a number can be added, and only to a number")
	} else if in.Add {
		a = amend.Amendment{Reason: "add", Add: rows}
	}
	changes, err := api.amend(r, p.playerRow, a)
	if err != nil {
		return setAnswer{}, err
	}
	old, now := changes[0].Old.Any(), changes[0].New.Any()
	admin.Note(r, "%s (%d): %q from %s to %s", p.Name, p.ID, in.Attribute, brief(old), brief(now))
	return setAnswer{p.ID, p.Name, in.Attribute, api.shownAttribute(name, old), api.shownAttribute(name, now), typeOf(now)}, nil
}

type moveRequest struct {
	Player string `path:"player"`
	Scene  string `json:"scene" doc:"a permanent one"`
}

func (api *API) move(r *http.Request, in moveRequest) (playerRow, error) {
	admin.Note(r, "to %.200q", in.Scene)
	if scenes := api.Realm.Plan().World.Scenes; !slices.ContainsFunc(scenes, func(l world.Listing) bool { return l.Name == in.Scene }) {
		var names []string
		for _, l := range scenes {
			names = append(names, l.Name)
		}
		return playerRow{}, admin.Errorf(http.StatusNotFound, "there is no permanent scene %.64q; the realm has %s", in.Scene, strings.Join(names, ", "))
	}
	p, err := api.find(r.Context(), in.Player)
	if err == nil {
		_, err = api.amend(r, p, amend.Amendment{Reason: "move", To: in.Scene})
	}
	p.Scene = in.Scene
	return p, err
}
