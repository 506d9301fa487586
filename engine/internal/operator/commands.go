package operator

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

type parameterRow struct {
	Name string `json:"name"`
	Type string `json:"type" doc:"int, float, text, bool or json"`
	Help string `json:"help,omitempty"`
}

type commandRow struct {
	Module     string         `json:"module"`
	Name       string         `json:"name"`
	Help       string         `json:"help,omitempty"`
	Scene      string         `json:"scene" doc:"where it runs unless it is given a player or a scene"`
	Parameters []parameterRow `json:"parameters"`
}

func (api *API) commands(*http.Request, admin.None) ([]commandRow, error) {
	rows := []commandRow{}
	for _, e := range api.Catalog.Current().Modules {
		for _, c := range e.Module.Manifest.Commands {
			row := commandRow{e.Module.Manifest.Name, c.Name, c.Help, cmp.Or(c.Scene, api.Realm.Plan().World.Scenes[0].Name), []parameterRow{}}
			for _, p := range c.Parameters {
				row.Parameters = append(row.Parameters, parameterRow(p))
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

type commandRequest struct {
	Module    string                     `path:"module"`
	Name      string                     `path:"name"`
	Arguments map[string]json.RawMessage `json:"arguments" doc:"by name; a string may stand for a value of any type"`
	Player    string                     `json:"player" doc:"a player who is online, whom it is about"`
	Scene     string                     `json:"scene" doc:"the scene to run it in, if it is about no player"`
}

type commandAnswer struct {
	Answer json.RawMessage `json:"answer"`
}

// arguments gives each argument its parameter's type.
func (c commandRow) arguments(given map[string]json.RawMessage) ([]byte, error) {
	typed := map[string]json.RawMessage{}
	for name, raw := range given {
		i := slices.IndexFunc(c.Parameters, func(p parameterRow) bool { return p.Name == name })
		if i < 0 {
			return nil, badRequest("%s takes no argument %.64q; hotbay command list shows those that it takes", c.Name, name)
		}
		var text string
		if c.Parameters[i].Type != "text" && json.Unmarshal(raw, &text) == nil {
			raw = json.RawMessage(strings.TrimSpace(text))
		}
		into := map[string]any{"int": new(int64), "float": new(float64), "bool": new(bool), "text": new(string)}[c.Parameters[i].Type]
		if !json.Valid(raw) || into != nil && json.Unmarshal(raw, into) != nil {
			return nil, badRequest("%s: %.64q is no %s", name, raw, c.Parameters[i].Type)
		}
		typed[name] = raw
	}
	return json.Marshal(typed)
}

func (api *API) command(r *http.Request, in commandRequest) (commandAnswer, error) {
	all, _ := api.commands(r, admin.None{})
	i := slices.IndexFunc(all, func(c commandRow) bool { return c.Module == in.Module && c.Name == in.Name })
	if i < 0 {
		return commandAnswer{}, admin.Errorf(http.StatusNotFound, "module %.64q offers no command %.64q; hotbay command list shows them", in.Module, in.Name)
	}
	arguments, err := all[i].arguments(in.Arguments)
	if err != nil {
		return commandAnswer{}, err
	}
	admin.Note(r, "for %.64q with %.4000s", cmp.Or(in.Player, in.Scene, all[i].Scene), arguments)
	run, err := api.runner(r, holder{in.Player, in.Scene}, all[i].Scene)
	if err != nil {
		return commandAnswer{}, err
	}
	payload := new(abi.Writer).Text(in.Name).Bytes(arguments).Text(operatorOf(r)).Done()
	answer, err := runMessage(r, in.Name, run, scene.Message{ID: abi.EventCommand, Module: in.Module, Payload: payload})
	if !json.Valid(answer) && len(answer) > 0 {
		answer, _ = json.Marshal(string(answer)) // a string always encodes
	} else if len(answer) == 0 {
		answer = nil
	}
	return commandAnswer{answer}, err
}

// runner finds the player or the scene that a command is to run for.
func (api *API) runner(r *http.Request, h holder, usualScene string) (func(scene.Message), error) {
	if h.Player != "" && h.Scene != "" {
		return nil, badRequest("give a player or a scene, not both")
	} else if h.Player != "" {
		p, err := api.online(r.Context(), h.Player)
		return p.Act, err
	}
	sc, err := api.scene(cmp.Or(h.Scene, usualScene))
	return sc.Tell, err
}
