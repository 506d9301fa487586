package operator

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/engine/internal/accounts"
	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/cluster"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	usualPlayers    = 100
	maxPlayers      = 1000
	maxReasonLength = 500
	// travelPoll is how often a player who is between two scenes is looked for.
	travelPoll = 10 * time.Millisecond
)

type playerRow struct {
	ID        uint64        `json:"id"`
	Account   uint64        `json:"account"`
	Name      string        `json:"name"`
	Guest     bool          `json:"guest"`
	Online    bool          `json:"online"`
	Scene     string        `json:"scene,omitempty"`
	Node      string        `json:"node,omitempty" doc:"the one that has their session, in a realm of several"`
	Away      *cluster.Loan `json:"away,omitempty" doc:"the match that they are lent for"`
	Address   string        `json:"address,omitempty"`
	Realm     string        `json:"realm,omitempty" doc:"the home of a player who is here for a match"`
	Banned    string        `json:"banned,omitempty" doc:"what a login is told, if the account is banned"`
	Created   time.Time     `json:"created,omitzero"`
	LastLogin time.Time     `json:"last_login,omitzero"`

	session *scene.Player
}

func (p playerRow) identity() seat.Identity {
	return seat.Identity{Player: p.ID, Account: p.Account, Name: p.Name, Guest: p.Guest, Realm: p.Realm}
}

func (api *API) describe(who seat.Identity) playerRow {
	session := api.Realm.Session(who.Player)
	row := playerRow{ID: who.Player, Account: who.Account, Name: who.Name, Guest: who.Guest, Realm: who.Realm, Online: session != nil, session: session}
	if session != nil {
		row.Address = session.Link().Address()
		if sc := session.Scene(); sc != nil {
			row.Scene = sc.Name()
		}
	}
	if w, online := api.Realm.Find(who.Player); online {
		row.Online, row.Scene, row.Node = true, cmp.Or(row.Scene, w.Scene), api.Realm.Node.NameOf(w.Node)
	}
	if who.Realm == "" {
		row.Away = api.Cluster.MatchOf(who.Player)
	}
	if row.Away != nil {
		row.Address = row.Away.Address
	}
	row.Banned = api.banOf(who, "")
	return row
}

// everyone lists who is playing: on any node, away in a match, or here for one.
func (api *API) everyone() []seat.Identity {
	all := map[uint64]seat.Identity{}
	for _, who := range api.Cluster.Lent() {
		all[who.Player] = who
	}
	for _, w := range api.Realm.Everyone() {
		all[w.Player] = w.Identity
	}
	for _, p := range api.Realm.Players() {
		all[p.Player] = p.Identity
	}
	return slices.SortedFunc(maps.Values(all), func(a, b seat.Identity) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.Player, b.Player))
	})
}

// elsewhere passes a request on to the node that has a player's session, unless this one has or none.
func (api *API) elsewhere(p playerRow) error {
	if w, online := api.Realm.Find(p.ID); online {
		return api.on(w.Node)
	}
	return nil
}

func (api *API) describeSaved(p accounts.Player) playerRow {
	row := api.describe(accounts.Identity(p))
	row.Created, row.LastLogin = p.Created, p.LastLogin
	return row
}

// find looks among the realm's records, and then among those online: another realm's players
// have no record here, and a player can be kicked while the database is down.
func (api *API) find(ctx context.Context, nameOrID string) (playerRow, error) {
	var saved accounts.Player
	err := api.Store.Down()
	if err == nil {
		if saved, err = api.Accounts.Find(ctx, nameOrID); err == nil {
			return api.describeSaved(saved), nil
		}
	}
	var matches []seat.Identity
	for _, p := range api.everyone() {
		if strconv.FormatUint(p.Player, 10) == nameOrID || strings.EqualFold(p.Name, nameOrID) {
			matches = append(matches, p)
		}
	}
	switch len(matches) {
	case 0:
		return playerRow{}, err
	case 1:
		return api.describe(matches[0]), nil
	}
	return playerRow{}, badRequest("%d players online are called %q; give an ID", len(matches), nameOrID)
}

func (api *API) online(ctx context.Context, nameOrID string) (*scene.Player, error) {
	p, err := api.find(ctx, nameOrID)
	switch err = cmp.Or(err, api.elsewhere(p)); {
	case err != nil || p.session != nil:
	case p.Away != nil:
		err = unprocessable("%s (%d) is away in a match on %s; ask that server", p.Name, p.ID, p.Away.Mirror)
	default:
		err = unprocessable("%s (%d) is not online on this server", p.Name, p.ID)
	}
	return p.session, err
}

type playersQuery struct {
	Search string `query:"search" doc:"the start of a name, or a whole ID"`
	Limit  uint   `query:"limit" doc:"100 by default, and 1,000 at most"`
}

type playerList struct {
	Online  int         `json:"online" doc:"how many are, in all"`
	Players []playerRow `json:"players"`
}

func (api *API) players(r *http.Request, q playersQuery) (playerList, error) {
	online := api.everyone()
	out := playerList{Online: len(online), Players: []playerRow{}}
	limit, err := limitOf(q.Limit, usualPlayers, maxPlayers)
	if err != nil {
		return out, err
	}
	if q.Search == "" {
		for _, p := range online[:min(len(online), limit)] {
			out.Players = append(out.Players, api.describe(p))
		}
		return out, nil
	}
	exact, err := api.find(r.Context(), q.Search)
	if err == nil {
		out.Players = append(out.Players, exact)
	}
	found, err := api.Accounts.Search(r.Context(), q.Search, limit)
	for _, p := range found {
		if p.ID != exact.ID && len(out.Players) < limit {
			out.Players = append(out.Players, api.describeSaved(p))
		}
	}
	return out, err
}

type playerQuery struct {
	Player string `path:"player"`
}

type playerDetail struct {
	playerRow
	Map        string         `json:"map,omitempty" doc:"with the scene and position, where the player is or was last saved"`
	X          float64        `json:"x"`
	Y          float64        `json:"y"`
	Entity     uint64         `json:"entity,omitempty"`
	Attributes map[string]any `json:"attributes" doc:"a key of a map attribute is name/key, and an attribute of the account is $account/name"`
	More       bool           `json:"more,omitempty" doc:"a limit left attributes out"`

	Posts  waitingPosts `json:"posts,omitzero" doc:"those that wait for the player, such as mail"`
	Timers []timer.Info `json:"timers,omitempty"`
}

type shownPlayer struct {
	playerDetail
	Types    map[string]string `json:"types" doc:"of each attribute: int, float, text or bytes"`
	InSchema []string          `json:"in_schema" doc:"the attributes that the game's schema describes, whether the player has them or not"`
}

func (api *API) show(r *http.Request, q playerQuery) (shownPlayer, error) {
	p, err := api.inspect(r.Context(), q.Player)
	out := shownPlayer{p, map[string]string{}, listOf(api.Catalog.Schemas().AttributeNames())}
	for name, v := range p.Attributes {
		out.Types[name] = typeOf(v)
	}
	out.Attributes = api.shownValues(p.Attributes)
	return out, err
}

// inspect reads a player from their scene, or from the store once they have left.
func (api *API) inspect(ctx context.Context, nameOrID string) (playerDetail, error) {
	row, err := api.find(ctx, nameOrID)
	if err = cmp.Or(err, api.elsewhere(row)); err != nil {
		return playerDetail{}, err
	}
	for row.session != nil {
		if sc := row.session.Scene(); sc != nil {
			if info, _ := sc.Inspect(ctx, row.ID, 0); info != nil {
				row.Scene = info.Scene
				return playerDetail{row, info.Map, info.X, info.Y, info.ID, info.Attributes, info.More, api.shownPosts(info.Posts), info.Timers}, nil
			}
		}
		select {
		case <-ctx.Done():
			return playerDetail{}, ctx.Err()
		case <-time.After(travelPoll):
		}
		if row.Realm == "" {
			row.session = api.Realm.Player(row.ID)
		} else if !slices.Contains(api.Realm.Players(), row.session) {
			return playerDetail{}, scene.ErrLeft
		}
	}
	rows, err := api.Realm.Rows(ctx, saved.PlayerOwner(row.ID))
	if err != nil {
		return playerDetail{}, err
	}
	shared, err := api.Realm.Rows(ctx, saved.AccountOwner(row.Account))
	rows = append(api.Realm.WithoutWithdrawn(rows), shared...)
	place, _ := saved.PlaceAmong(rows)
	spot := place.At
	row.Online, row.Scene = false, spot.Scene
	if row.Away == nil {
		row.Address = ""
	}
	p := playerDetail{playerRow: row, Map: spot.Map, X: spot.X, Y: spot.Y, Attributes: saved.Attributes(rows), Posts: api.shownPosts(saved.PostsAmong(rows))}
	for _, row := range rows {
		if row.Is(saved.TimerName) {
			p.Timers = append(p.Timers, timer.Describe(row))
		}
	}
	return p, err
}

type kickRequest struct {
	Player string `path:"player"`
	Reason string `json:"reason" doc:"shown to the player"`
}

func (api *API) kick(r *http.Request, in kickRequest) (playerRow, error) {
	if utf8.RuneCountInString(in.Reason) > maxReasonLength {
		return playerRow{}, badRequest("reason: shorten it to %d characters", maxReasonLength)
	}
	reason := cmp.Or(in.Reason, "an operator ended the session")
	if p, err := api.find(r.Context(), in.Player); err == nil && p.Away != nil && api.Cluster.Evict(p.ID, protocol.CloseKicked, reason) {
		admin.Note(r, "%s (%d) from their match%s", p.Name, p.ID, because(in.Reason))
		return p, nil
	}
	p, err := api.online(r.Context(), in.Player)
	if err != nil {
		return playerRow{}, err
	}
	admin.Note(r, "%s (%d)%s", p.Name, p.Player, because(in.Reason))
	p.Evict(protocol.CloseKicked, reason)
	row := api.describe(p.Identity)
	row.Online, row.Scene, row.Node, row.Address = false, "", "", ""
	return row, nil
}

func because(reason string) string {
	if reason == "" {
		return ""
	}
	return ": " + reason
}

// banOf is what a login is told of its ban, or "".
func (api *API) banOf(who seat.Identity, address string) string {
	if ban, ok := errors.AsType[*protocol.LoginError](api.Accounts.Banned(who, address)); ok {
		return ban.Message
	}
	return ""
}
