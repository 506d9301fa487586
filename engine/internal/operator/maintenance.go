package operator

import (
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/maintenance"
)

type maintenanceState struct {
	maintenance.Plan
	UnderWay bool `json:"under_way" doc:"whether only staff may play"`
}

func (api *API) maintenance(*http.Request, admin.None) (maintenanceState, error) {
	plan := api.Maintenance.Plan()
	return maintenanceState{plan, plan.UnderWay(time.Now())}, nil
}

type maintenanceRequest struct {
	In      string `json:"in" doc:"such as 10m; by default it starts at once"`
	Message string `json:"message" doc:"shown to players"`
}

func (api *API) startMaintenance(r *http.Request, in maintenanceRequest) (_ maintenanceState, err error) {
	admin.Note(r, "in %.64q%s", in.In, because(in.Message))
	var wait time.Duration
	if utf8.RuneCountInString(in.Message) > maxReasonLength {
		err = badRequest("message: shorten it to %d characters", maxReasonLength)
	} else if in.In != "" {
		wait, err = parseTerm("in", in.In)
	}
	if err != nil {
		return maintenanceState{}, err
	}
	return api.planMaintenance(r, maintenance.Plan{Starts: time.Now().UTC().Add(wait), Message: in.Message})
}

func (api *API) endMaintenance(r *http.Request, _ admin.None) (maintenanceState, error) {
	return api.planMaintenance(r, maintenance.Plan{})
}

func (api *API) planMaintenance(r *http.Request, plan maintenance.Plan) (maintenanceState, error) {
	if err := api.Maintenance.Set(r.Context(), plan); err != nil {
		return maintenanceState{}, err
	}
	return api.maintenance(r, admin.None{})
}
