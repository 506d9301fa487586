package erasure

import (
	"cmp"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/mention"
	"github.com/hotbay-engine/hotbay/engine/internal/registry"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

func TestTheAuditLogLosesANameOnlyWhereItIsAboutThePlayer(t *testing.T) {
	editor := newAuditEditor([]registry.Deletion{
		{Account: 2199023255600, Players: []mention.Player{{ID: 2199023255601, Names: []string{"Ann", "Ann Lee", "gold"}}}},
	})
	entry := func(text string) store.AuditEntry {
		parts := strings.Split(strings.ReplaceAll(text, "ID", "2199023255601"), "|")
		return store.AuditEntry{Target: parts[0], Detail: parts[1], Error: parts[2]}
	}
	for before, after := range map[string]string{
		"/api/players/ANN/kick|Ann (ID): Annoying|":                       "/api/players/#ID/kick|#ID (ID): Annoying|",
		"/api/accounts/ann lee/credentials/1f||Ann Lee is away":           "/api/accounts/#ID/credentials/1f||#ID is away",
		"/api/bans|account 2199023255600 (Ann) for ever|":                 "/api/bans|account 2199023255600 (#ID) for ever|",
		`/api/commands/daily/gift|for "ann" with {}|`:                     `/api/commands/daily/gift|for "#ID" with {}|`,
		`/api/messages|1400 as Ann: "hi"|`:                                `/api/messages|1400 as #ID: "hi"|`,
		`/api/messages|1400 as Bob: "{\"to\": \"ann\"}"|`:                 `/api/messages|1400 as Bob: "{\"to\": \"#ID\"}"|`,
		`/api/messages|1151 as Bob: "{\"gold\": 5}"|`:                     "",
		"/api/posts||Ann is on the list twice":                            "/api/posts||#ID is on the list twice",
		"/api/players/Ann/kick|Ann (2199023255999)|":                      "",
		`/api/players/Bob/attributes|Bob (2199023255999): "gold" from 1|`: "",
	} {
		if got := editor.edit(entry(before)); got != entry(cmp.Or(after, before)) {
			t.Errorf("%s becomes %+v", before, got)
		}
	}
}
