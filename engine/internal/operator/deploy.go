package operator

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
)

// A deployForm's first three fields only describe the form, which readUpload reads.
type deployForm struct {
	Design string   `json:"design" doc:"the game's settings and maps, as hotbay deploy packs them"`
	Module []string `json:"module" doc:"a module's file; each part named data/PATH after it is one of its data files"`
	Keep   []string `json:"keep" doc:"the hash of a module of the game that runs already, in place of its file"`
	DryRun bool     `query:"dry_run" doc:"prepare the swap, and then break it off"`
	Force  bool     `query:"force" doc:"deploy it even if its schema breaks clients, posts or saved values"`
}

type deployed struct {
	DryRun   bool             `json:"dry_run"`
	Changes  []catalog.Change `json:"changes"`
	Fixed    []string         `json:"not_deployed" doc:"keys that differ, and that the server reads only from its own file, at its start"`
	Restart  []string         `json:"needs_restart" doc:"keys that are deployed, and take effect when their scene next opens"`
	Canaries []string         `json:"canaries" doc:"the modules whose canaries go on, in place of the deployed version in their scenes"`
}

func (api *API) deploy(r *http.Request, in deployForm) (deployed, error) {
	u, done, err := api.receive(r)
	defer done()
	if err != nil {
		return deployed{}, err
	}
	game := catalog.Deployment{Sources: u.sources, Kept: u.kept, Force: in.Force, DryRun: in.DryRun}
	if err := json.Unmarshal(u.design, &game.Design); err != nil {
		return deployed{}, admin.BadBody(fmt.Errorf(`its part "design" is missing or damaged: %w`, err))
	}
	result, err := api.Catalog.Deploy(asked(r), game)
	if err != nil {
		return deployed{}, refusal(u.blame(err))
	}
	note(r, result.Changes...)
	if in.DryRun {
		admin.Note(r, "a dry run: %s", listChanges(result.Changes))
	}
	ctx, cancel := context.WithTimeout(r.Context(), surveyPatience)
	defer cancel()
	stale := api.Realm.Stale(ctx, result.Plan, api.Realm.Node.Peers()...)
	return deployed{in.DryRun, listOf(result.Changes), listOf(result.Fixed), listOf(stale), listOf(result.Canaries)}, nil
}

// listOf is never nil, so that JSON has an array.
func listOf[T any](items []T) []T { return append([]T{}, items...) }

func (api *API) documents(*http.Request, admin.None) ([]catalog.DocumentInfo, error) {
	return api.Catalog.Documents(), nil
}

func (api *API) wholeHistory(*http.Request, admin.None) ([]catalog.Change, error) {
	return api.Catalog.History("")
}
