package admin_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
)

// hire returns the header of a new operator.
func (r *rig) hire(t *testing.T, body string, by ...string) []string {
	t.Helper()
	var added struct{ Token string }
	check(t, json.Unmarshal([]byte(r.expect(t, r.request("POST /api/operators", body, by...), 200)), &added))
	return []string{"Authorization", "Bearer " + added.Token}
}

func TestNobodyGivesOrRevokesMoreThanTheyHaveAndTheAuditNamesThem(t *testing.T) {
	r := newRig(t)
	r.hire(t, `{"name": "boss", "scopes": ["all"]}`)
	ann := r.hire(t, `{"name": "ann", "scopes": ["view", "operators"]}`)
	for body, status := range map[string]int{
		`{"name": "bob", "scopes": ["modules"]}`: 403, `{"name": "bob", "scopes": ["all"]}`: 403,
		`{"name": "bob", "scopes": ["public"]}`: 400, `{"name": "bob"}`: 400, `{"name": "b b", "scopes": ["view"]}`: 400,
		`{"name": "BOSS", "scopes": ["view"]}`: 409, `{"name": "Operator", "scopes": ["view"]}`: 409,
	} {
		r.expect(t, r.request("POST /api/operators", body, ann...), status)
	}
	r.expect(t, r.request("DELETE /api/operators/boss", "", ann...), 403)
	r.expect(t, r.request("DELETE /api/operators/viewer", "", ann...), 404)
	bob := r.hire(t, `{"name": "bob", "scopes": ["view"]}`, ann...)
	if last := r.audit[len(r.audit)-1]; last.Operator != "ann" || last.Detail != "bob, with view" {
		t.Errorf("%+v", last)
	}
	r.expect(t, r.request("GET /api/status", "", bob...), 200, `"operator":"bob"`, `"scopes":["view"]`)
	if list := r.expect(t, r.request("GET /api/operators", ""), 200, `"added_by":"ann"`); strings.Contains(list, "token") {
		t.Error(list)
	}
}

func TestRevokingEndsAnOperatorsStream(t *testing.T) {
	r := newRig(t)
	check(t, r.Start())
	ann := r.hire(t, `{"name": "ann", "scopes": ["view"]}`)
	request := r.request("GET /api/logs?follow=1", "", ann...)
	request.RequestURI = ""
	r.log.Warn("a first line")
	answer, err := http.DefaultClient.Do(request)
	check(t, err)
	defer answer.Body.Close()
	r.expect(t, r.request("DELETE /api/operators/ann", ""), 200)
	if _, err := io.ReadAll(answer.Body); err != nil || answer.StatusCode != 200 {
		t.Fatal(answer.Status, err)
	}
	r.expect(t, r.request("GET /api/status", "", ann...), 401)
}

func TestOperatorsAndRevocationsOutlastARestartAndNoTokenIsKept(t *testing.T) {
	dir, boss := t.TempDir(), admin.Member{Scopes: admin.All}
	s, err := admin.New(admin.Options{Dir: dir})
	check(t, err)
	_, ann, err := s.Staff().Add(boss, "ann", admin.View)
	check(t, err)
	_, bob, err := s.Staff().Add(boss, "bob", admin.View)
	check(t, err)
	_, err = s.Staff().Revoke(boss, "bob")
	check(t, err)
	s.Close()
	if kept, err := os.ReadFile(filepath.Join(dir, "operators.json")); err != nil || strings.Contains(string(kept), ann) {
		t.Fatalf("%s, %v", kept, err)
	}

	s, err = admin.New(admin.Options{Dir: dir})
	check(t, err)
	defer s.Close()
	s.Mount(admin.Route{Method: "GET", Path: "/x", Scope: admin.View}, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	for token, want := range map[string]int{ann: 200, bob: 401} {
		request, answer := httptest.NewRequest(http.MethodGet, s.URL()+"/x", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		if s.ServeHTTP(answer, request); answer.Code != want {
			t.Errorf("status %d, want %d", answer.Code, want)
		}
	}
}
