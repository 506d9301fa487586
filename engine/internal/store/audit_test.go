package store_test

import (
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

func TestTheAuditLogIsTrimmedAndOneActorCannotPushOutAnother(t *testing.T) {
	s := storetest.Open(t, storetest.Options(t))
	check(t, s.Audit(t.Context(), store.AuditEntry{Actor: "operator"}))
	_, err := s.SQL(t.Context(), `
WITH RECURSIVE ids (id) AS (SELECT 2 UNION ALL SELECT id + 1 FROM ids WHERE id < 50249)
INSERT INTO audit SELECT id, 1, 'viewer', '', '', '', '', '' FROM ids`)
	check(t, err)
	for range 2 {
		check(t, s.Audit(t.Context(), store.AuditEntry{Actor: "viewer"}))
	}
	got, err := s.SQL(t.Context(), `SELECT count(*) || ' from ' || min(id) || ' to ' || max(id) FROM audit WHERE actor = 'viewer'`)
	check(t, err)
	oldest, err := s.AuditLog(t.Context(), 251, 10)
	check(t, err)
	if got != "50001 from 251 to 50251" || len(oldest) != 1 || oldest[0].Actor != "operator" {
		t.Errorf("the viewer has %s, and before those are %v", got, oldest)
	}
}
