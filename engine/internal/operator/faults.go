package operator

import (
	"context"
	"net/http"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/plugins"
)

type faultsRequest struct {
	Module string `query:"module" doc:"only this module's"`
	Limit  uint   `query:"limit" doc:"at most so many; all that are kept by default"`
	Brief  bool   `query:"brief" doc:"leave the stack traces out"`
}

type faultRow struct {
	catalog.FaultReport
	Node        string `json:"node,omitempty" doc:"whose report it is, in a realm of several"`
	MessageName string `json:"message_name,omitempty" doc:"that of an engine event, or of a message in the schema"`
	PlayerName  string `json:"player_name,omitempty"`
}

func (api *API) faults(r *http.Request, in faultsRequest) ([]faultRow, error) {
	faults := listOf(slices.Concat(append(askOthers[[]faultRow](api, r), api.ownFaults(r.Context(), in))...))
	slices.SortStableFunc(faults, func(a, b faultRow) int { return b.Time.Compare(a.Time) })
	if in.Limit > 0 && in.Limit < uint(len(faults)) {
		faults = faults[:in.Limit]
	}
	return faults, nil
}

// ownFaults looks the players' names up, so that no report's file holds one that a deletion would have to erase.
func (api *API) ownFaults(ctx context.Context, in faultsRequest) (rows []faultRow) {
	reports, players := api.Catalog.Faults(in.Module), map[saved.OwnerID]party{}
	var owners []saved.OwnerID
	for _, f := range reports {
		if f.Player != 0 {
			owners = append(owners, saved.PlayerOwner(f.Player))
		}
	}
	if len(owners) > 0 && api.Store.Down() == nil {
		ctx, cancel := context.WithTimeout(ctx, surveyPatience)
		defer cancel()
		_ = api.describeParties(ctx, players, owners) // the reports matter more than their names
	}
	for _, f := range reports {
		row := faultRow{f, api.Realm.Node.Name, eventName(f.Message), players[saved.PlayerOwner(f.Player)].Name}
		if m, typed := api.Catalog.Schemas().ByID(f.Message); typed {
			row.MessageName = m.Name
		}
		if in.Brief {
			row.Fault = &plugins.Fault{Kind: f.Fault.Kind, Message: f.Fault.Message}
		}
		rows = append(rows, row)
	}
	return rows
}
