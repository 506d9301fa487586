package admin_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
)

func FuzzARequestIsBoundWholeOrRefusedAndNeedsItsToken(f *testing.F) {
	type input struct {
		ID    uint16  `path:"id" json:"-"`
		Name  string  `query:"name" json:"-"`
		All   bool    `query:"all" json:"-"`
		Share float64 `query:"share" json:"-"`
		Text  string  `json:"text"`
	}
	r := newRig(f)
	admin.Handle(r.Server, admin.Route{Method: "POST", Path: "/api/things/{id}", Summary: "Echo", Scope: admin.Players}, func(_ *http.Request, in input) (input, error) { return in, nil })
	f.Add("name=a&all=1&share=0.5", `{"text":"hi"}`, "Accept", "*/*")
	f.Add("share=NaN", `{"text":"hi"}}`, "Authorization", "bearer x")
	f.Add("", `{} ]`, "Accept", "")
	f.Add("all=no", ``, "Origin", "http://ops.example")
	f.Add("", `null`, "Host", "[::1]:80")
	f.Fuzz(func(t *testing.T, query, body, header, value string) {
		request, answer := r.request("POST /api/things/7", body, "Content-Type", "application/json", header, value), httptest.NewRecorder()
		request.URL.RawQuery = query
		r.ServeHTTP(answer, request)
		r.audit = nil
		switch {
		case answer.Code >= 500 || !json.Valid(answer.Body.Bytes()):
			t.Fatal(answer.Code, answer.Body)
		case answer.Code != http.StatusOK:
		case strings.EqualFold(header, "Authorization"):
			t.Errorf("%q passed for the token", value)
		case strings.TrimSpace(body) != "" && !json.Valid([]byte(body)):
			t.Errorf("the body %q passed", body)
		}
	})
}
