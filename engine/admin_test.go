package engine

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/admin/admintest"
)

func startBare(t *testing.T) *Server {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "hotbay.toml"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	const anyPort = "127.0.0.1:0"
	s, err := Start(t.Context(), dir, Options{KCP: anyPort, HTTP: anyPort, Admin: anyPort, Log: t.Output()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return s
}

// get asks the admin address. Headers are names and values.
func (s *Server) get(path string, headers ...string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(http.MethodGet, s.AdminURL()+path, nil), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	s.admin.ServeHTTP(answer, request)
	return answer
}

func TestEveryRouteOfARealServerRefusesAWrongTokenAndAViewersChange(t *testing.T) {
	admintest.CheckAccess(t, startBare(t).admin, "/{$}", "/main.js", "/main.css")
}

func TestEveryRouteIsDescribedAndDocumented(t *testing.T) {
	s := startBare(t)
	var described struct{ Paths map[string]map[string]any }
	answer := s.get("/openapi.json", "Authorization", "Bearer "+s.admin.Token(admin.Viewer))
	if err := json.Unmarshal(answer.Body.Bytes(), &described); err != nil {
		t.Fatal(err)
	}
	manual, err := os.ReadFile("../docs/admin.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, route := range s.admin.Routes() {
		if described.Paths[strings.TrimSuffix(route.Path, "{$}")][strings.ToLower(route.Method)] == nil {
			t.Errorf("/openapi.json lacks %s %s", route.Method, route.Path)
		}
		row := regexp.MustCompile("`" + route.Method + " " + regexp.QuoteMeta(route.Path) + "[`?][^|]*\\| " + route.Scope.String() + " ")
		if strings.HasPrefix(route.Path, "/api/") && !row.Match(manual) {
			t.Errorf("docs/admin.md lacks %s %s, with the scope %s", route.Method, route.Path, route.Scope)
		}
	}
}

func TestTheConsoleLoadsNothingFromOutsideAndOnlyUnderItsOwnName(t *testing.T) {
	s := startBare(t)
	for path, want := range map[string]string{"/": "<title>Hotbay console", "/main.js": "api/modules", "/main.css": ".card"} {
		answer := s.get(path)
		body := strings.ReplaceAll(answer.Body.String(), "http://www.w3.org/2000/svg", "")
		if answer.Code != http.StatusOK || !strings.Contains(body, want) || strings.Contains(body, "://") {
			t.Errorf("%s: status %d, and it should hold %q and no URL:\n%.500s", path, answer.Code, want, body)
		}
		if policy := answer.Header().Get("Content-Security-Policy"); !strings.Contains(policy, "connect-src 'self';") || !strings.Contains(policy, "frame-ancestors 'none'") {
			t.Errorf("%s has the policy %q", path, policy)
		}
		for _, foreign := range [][]string{{"Host", "rebound.example"}, {"Origin", "https://other.example"}} {
			if code := s.get(path, foreign...).Code; code != http.StatusForbidden {
				t.Errorf("%s with %v: status %d", path, foreign, code)
			}
		}
	}
}
