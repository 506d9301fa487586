package engine_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func TestAMisspeltSettingNeverSwitchesAVetoOff(t *testing.T) {
	t.Parallel()
	const settings = "[[scene]]\nname = 'town'\n[module.gate.settings]\n"
	tb := newTable(t, "")
	tb.addModule(counterSource, "counter.wasm")
	tb.addModule("enginetest/testdata/gate", "gate.plugin")
	restart := func(setting string) {
		t.Helper()
		if tb.Server != nil {
			tb.ok(tb.Close(t.Context()))
		}
		tb.write("hotbay.toml", settings+setting)
		tb.ok(tb.open())
	}
	want := func(got string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(got, part) {
				t.Errorf("%q is missing from %s", part, got)
			}
		}
	}

	restart("open_to_al = true")
	_, err := client.Dial(t.Context(), client.Options{URL: tb.URL(), Login: protocol.LoginRequest{Guest: "ann"}})
	if refusal, ok := errors.AsType[*protocol.LoginError](err); !ok || refusal.Code != protocol.LoginUnavailable {
		t.Fatalf("a login at the first start: %v", err)
	}
	want(tb.admin("GET", "/api/status"), `"ready":false`, "until gate.plugin starts", "open_to_al")

	restart("open_to_all = true")
	want(tb.click(tb.join("ann", client.Options{})), "no cheating")
	want(tb.admin("GET", "/api/audit"), `"actor":"folder"`, "loaded gate 1")

	restart("open_to_al = true")
	want(tb.click(tb.join("bob", client.Options{})), "gate is")
	want(tb.admin("GET", "/api/status"), `"ready":true`, "open_to_al")
}
