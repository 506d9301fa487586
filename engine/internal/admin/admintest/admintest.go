// Package admintest checks an admin server's whole route table.
package admintest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
)

var wildcard = regexp.MustCompile(`\{[^}$]*\}`)

// CheckAccess checks that every route refuses a missing or wrong token, one that has every scope but
// the route's, and a viewer unless it only shows something. Public lists the paths that are meant to need no token,
// besides health and readiness. No route's own handler is run.
func CheckAccess(t *testing.T, s *admin.Server, public ...string) {
	t.Helper()
	operator, viewer := s.Token(admin.Operator), s.Token(admin.Viewer)
	lacking := map[admin.Scope]string{}
	for scope := admin.View; scope < admin.Public; scope <<= 1 {
		var err error
		if _, lacking[scope], err = s.Staff().Add(admin.Member{Scopes: admin.All}, "no-"+scope.String(), admin.All&^scope); err != nil {
			t.Fatal(err)
		}
	}
	for _, route := range s.Routes() {
		if !route.Changes() && (route.Path == "/healthz" || route.Path == "/readyz" || slices.Contains(public, route.Path)) {
			continue
		}
		refused := map[string]int{
			"":                                     http.StatusUnauthorized,
			"Bearer ":                              http.StatusUnauthorized,
			"Bearer " + operator + "x":             http.StatusUnauthorized,
			"Bearer " + operator[:len(operator)-1]: http.StatusUnauthorized,
			"Basic " + operator:                    http.StatusUnauthorized,
		}
		refused["Bearer "+lacking[route.Scope]] = http.StatusForbidden
		if route.Changes() || route.Scope != admin.View {
			refused["Bearer "+viewer] = http.StatusForbidden
		}
		// A stream that wrongly lets a caller in must still end.
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		for authorization, want := range refused {
			request := httptest.NewRequestWithContext(ended, route.Method, s.URL()+wildcard.ReplaceAllString(route.Path, "x"), nil)
			request.Header.Set("Authorization", authorization)
			answer := httptest.NewRecorder()
			s.ServeHTTP(answer, request)
			if answer.Code != want {
				t.Errorf("%s %s with authorization %q: status %d, want %d", route.Method, route.Path, authorization, answer.Code, want)
			}
		}
	}
}
