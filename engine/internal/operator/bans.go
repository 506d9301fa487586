package operator

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/accounts"
	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	// namedBans is how many of the newest bans are listed with their players' names, at a query each.
	namedBans  = 100
	maxBanDays = 36_500
)

type banRow struct {
	accounts.Ban
	Players []string `json:"players,omitempty" doc:"the names of the account's players; only for the newest 100 bans"`
}

func (b banRow) String() string {
	if b.Account == 0 {
		return "address " + b.Address
	}
	return fmt.Sprintf("account %d (%s)", b.Account, strings.Join(b.Players, ", "))
}

func (api *API) named(ctx context.Context, b accounts.Ban) (banRow, error) {
	row := banRow{Ban: b}
	if b.Account == 0 {
		return row, nil
	}
	players, err := api.Accounts.Players(ctx, b.Account)
	for _, p := range players {
		row.Players = append(row.Players, p.Name)
	}
	return row, err
}

func (api *API) bans(r *http.Request, _ admin.None) ([]banRow, error) {
	bans, err := api.Accounts.Bans(r.Context())
	rows := []banRow{}
	for _, b := range slices.Backward(bans) {
		row := banRow{Ban: b}
		if err == nil && len(rows) < namedBans {
			row, err = api.named(r.Context(), b)
		}
		rows = append(rows, row)
	}
	return rows, err
}

// target is a ban of the one thing that a request names.
func (api *API) target(ctx context.Context, player string, account uint64, address string) (banRow, error) {
	if countTrue(player != "", account != 0, address != "") != 1 {
		return banRow{}, badRequest("give exactly one of player, account and address")
	}
	if player != "" {
		p, err := api.find(ctx, player)
		if err != nil {
			return banRow{}, err
		}
		if p.Realm != "" {
			return banRow{}, admin.Errorf(http.StatusUnprocessableEntity, "%s is only here for a match; their account is on realm %s", p.Name, p.Realm)
		}
		account = p.Account
	}
	return api.named(ctx, accounts.Ban{Account: account, Address: address})
}

type banRequest struct {
	Player  string `json:"player" doc:"a name or an ID, whose whole account is banned; give this or one of the next two"`
	Account uint64 `json:"account"`
	Address string `json:"address" doc:"an IP address or a CIDR range"`
	For     string `json:"for" doc:"such as 30m, 12h or 7d; without it the ban never ends"`
	Reason  string `json:"reason" doc:"shown to the player"`
}

type banned struct {
	banRow
	Ended int `json:"ended" doc:"how many sessions it ended"`
}

// parseTerm reads a Go duration, or whole days such as "7d".
func parseTerm(field, text string) (time.Duration, error) {
	term, err := time.ParseDuration(text)
	if digits, ok := strings.CutSuffix(text, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(digits, 10, 16)
		term = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || term <= 0 || term > maxBanDays*24*time.Hour {
		return 0, badRequest("%s: %.64q is not a time such as 30m, 12h or 7d, of %d days at most", field, text, maxBanDays)
	}
	return term, nil
}

func (api *API) ban(r *http.Request, in banRequest) (out banned, err error) {
	if out.banRow, err = api.target(r.Context(), in.Player, in.Account, in.Address); err != nil {
		return out, err
	}
	out.Reason, out.Created = in.Reason, time.Now().UTC()
	length := "ever"
	if in.For != "" {
		term, err := parseTerm("for", in.For)
		if err != nil {
			return out, err
		}
		out.Until, length = out.Created.Add(term), in.For
	}
	admin.Note(r, "%s for %s%s", out.banRow, length, because(in.Reason))
	if err := api.Accounts.Ban(r.Context(), out.Ban); err != nil {
		return out, err
	}
	out.Ended = api.endBanned() + api.spreadBans(r.Context())
	for _, who := range api.Cluster.Lent() {
		if reason := api.banOf(who, api.describe(who).Address); reason != "" {
			out.Ended += countTrue(api.Cluster.Evict(who.Player, protocol.CloseBanned, reason))
		}
	}
	return out, nil
}

// endBanned ends this node's sessions that a ban covers. A login that is under way meets it when the realm admits it.
func (api *API) endBanned() (ended int) {
	for _, p := range api.Realm.Players() {
		if reason := api.banOf(p.Identity, p.Link().Address()); reason != "" {
			p.Evict(protocol.CloseBanned, reason)
			ended++
		}
	}
	return ended
}

const bansTopic = "bans"

// bansChanged asks another node to read the bans again, and how many sessions that has ended.
type bansChanged struct{}

func (api *API) spreadBans(ctx context.Context) int {
	ctx, cancel := context.WithTimeout(ctx, surveyPatience)
	defer cancel()
	var ended atomic.Int64
	api.withPeers(func(to saved.NodeID) {
		n, _ := node.Call[int](ctx, api.Realm.Node, to, bansChanged{}) // a slow node obeys later
		ended.Add(int64(n))
	})
	return int(ended.Load())
}

func (api *API) serveBans(_ saved.NodeID, _ bansChanged, reply func(int, error)) {
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if err := api.Accounts.LoadBans(ctx); err != nil {
			api.Realm.Reread(bansTopic)
		}
		reply(api.endBanned(), nil)
	}()
}

func (api *API) reloadBans(ctx context.Context) error {
	defer api.endBanned()
	return api.Accounts.LoadBans(ctx)
}

type unbanRequest struct {
	Player  string `query:"player" doc:"a name or an ID; give this or one of the next two"`
	Account uint64 `query:"account"`
	Address string `query:"address" doc:"as it was banned"`
}

func (api *API) unban(r *http.Request, in unbanRequest) (banRow, error) {
	b, err := api.target(r.Context(), in.Player, in.Account, in.Address)
	if err != nil {
		return b, err
	}
	admin.Note(r, "%s", b)
	defer api.spreadBans(r.Context())
	return b, api.Accounts.Unban(r.Context(), b.Ban)
}
