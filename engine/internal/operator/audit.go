package operator

import (
	"net/http"

	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

const (
	usualAuditEntries = 100
	maxAuditEntries   = 1000
)

type auditQuery struct {
	Before uint64 `query:"before" doc:"only entries whose ID is below this"`
	Limit  uint   `query:"limit" doc:"100 by default, and 1,000 at most"`
}

func (api *API) audit(r *http.Request, q auditQuery) ([]store.AuditEntry, error) {
	limit, err := limitOf(q.Limit, usualAuditEntries, maxAuditEntries)
	if err != nil {
		return nil, err
	}
	return api.Store.AuditLog(r.Context(), q.Before, limit)
}
