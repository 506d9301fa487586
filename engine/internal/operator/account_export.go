package operator

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/accounts"
	"github.com/hotbay-engine/hotbay/engine/internal/amend"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/registry"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// An export holds the newest of an account's entries in the ledger, up to either of these.
const maxExportedEntries, maxExportedBytes = 100_000, 32 << 20

// An AccountExport is all that the realm keeps of an account, but for its secrets.
type AccountExport struct {
	Exported   time.Time        `json:"exported"`
	Account    protocol.Account `json:"account"`
	Logins     []time.Time      `json:"logins" doc:"when each of its login tokens was last used"`
	Banned     string           `json:"banned,omitempty"`
	Attributes map[string]any   `json:"attributes" doc:"those of the account itself"`
	Players    []exportedPlayer `json:"players"`
	Ledger     []exportedChange `json:"ledger" doc:"newest first"`
	MoreLedger bool             `json:"more_ledger,omitempty" doc:"a limit left older entries out"`
}

type exportedPlayer struct {
	accounts.Player
	FormerNames []string       `json:"former_names"`
	Place       saved.Spot     `json:"place"`
	Attributes  map[string]any `json:"attributes"`
	Export      export         `json:"export" doc:"all their rows, with timers and waiting posts, as hotbay player import takes them"`
}

// An exportedChange leaves out who of the staff has made it.
type exportedChange struct {
	Time      time.Time `json:"time"`
	Player    uint64    `json:"player,omitempty"`
	Attribute string    `json:"attribute"`
	Old       any       `json:"old"`
	New       any       `json:"new"`
}

// ExportAccount answers an operator, or the account's owner.
func (api *API) ExportAccount(ctx context.Context, e *accounts.Editor) (AccountExport, error) {
	out := AccountExport{Exported: time.Now().UTC(), Account: e.Describe(), Banned: api.banOf(accounts.Identity(*e.Player), ""), Ledger: []exportedChange{}}
	owners := []saved.OwnerID{saved.AccountOwner(e.ID)}
	for _, p := range e.Players {
		player, err := api.exportPlayer(ctx, p)
		if err != nil {
			return out, err
		}
		out.Players, owners = append(out.Players, player), append(owners, saved.PlayerOwner(p.ID))
	}
	rows, err := api.Realm.Rows(ctx, owners[0])
	if err != nil {
		return out, err
	}
	out.Attributes = api.shownValues(saved.Attributes(rows))
	logins, err := registry.New(api.Store).TokensUsed(ctx, e.ID)
	if err != nil {
		return out, err
	}
	out.Logins = append([]time.Time{}, logins...)
	size := 0
	err = api.Store.ReadLedger(ctx, ledger.Range{Owners: owners, Newest: true}, func(entries []ledger.Entry) bool {
		for _, c := range entries {
			if !slices.Contains(owners, c.Owner) {
				continue
			}
			size += len(c.Key) + len(c.Old.Data) + len(c.New.Data)
			if out.MoreLedger = len(out.Ledger) == maxExportedEntries || size > maxExportedBytes; out.MoreLedger {
				return false
			}
			player, _ := c.Owner.Player()
			path := strings.Clone(ledger.Path(c.Key))
			out.Ledger = append(out.Ledger, exportedChange{ledger.TimeOf(c.Stamp), player, path, api.shownRow(c.Key, c.Old), api.shownRow(c.Key, c.New)})
		}
		return true
	})
	return out, err
}

func (api *API) exportPlayer(ctx context.Context, p accounts.Player) (exportedPlayer, error) {
	// This saves what is unsaved. A player who is away is exported as they were last saved.
	_, _ = api.Realm.Amend(ctx, accounts.Identity(p), amend.Amendment{}, api.Cluster.Away)
	rows, err := api.Realm.Rows(ctx, saved.PlayerOwner(p.ID))
	if err != nil {
		return exportedPlayer{}, err
	}
	rows = api.Realm.WithoutWithdrawn(rows)
	place, _ := saved.PlaceAmong(rows)
	former, err := registry.New(api.Store).FormerNames(ctx, p.ID)
	return exportedPlayer{p, append([]string{}, former...), place.At, api.shownValues(saved.Attributes(rows)), exportOf(p.ID, p.Name, rows)}, err
}
