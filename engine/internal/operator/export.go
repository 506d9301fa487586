package operator

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/amend"
	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	exportFormat = 1
	// maxImportBytes leaves room for the largest player with the most posts.
	maxImportBytes = 128 << 20
)

// An export is all that a player has, but for their place and their account.
type export struct {
	Format   int           `json:"format"`
	Exported time.Time     `json:"exported"`
	Player   uint64        `json:"player"`
	Name     string        `json:"name"`
	Rows     []exportedRow `json:"rows"`
}

type exportedRow struct {
	Attribute string `json:"attribute" doc:"its name, or $timer, $post or $schema"`
	Key       string `json:"key,omitempty"`
	// JSON's strings cannot hold other bytes than UTF-8.
	RawKey []byte          `json:"raw_key,omitempty" doc:"the name, NUL and the key, in place of those two if they are not UTF-8"`
	Type   string          `json:"type" doc:"int, float, text or base64"`
	Value  json.RawMessage `json:"value"`
}

func exportRow(row saved.Row) exportedRow {
	name, key, v := row.Attribute()
	out, text := exportedRow{Attribute: name, Key: key, Type: "text"}, v.Data
	switch {
	case v.Kind == abi.Int:
		out.Type, text = "int", fmt.Sprint(v.Int())
	case v.Kind == abi.Float:
		out.Type, text = "float", fmt.Sprint(v.Float())
	case v.Kind == abi.Bytes || !utf8.ValidString(text):
		out.Type, text = "base64", base64.StdEncoding.EncodeToString([]byte(text))
	}
	if !utf8.ValidString(row.Key) {
		out.RawKey = []byte(row.Key)
	}
	out.Value, _ = json.Marshal(text) // a string always encodes
	return out
}

func (e exportedRow) row() (saved.Row, error) {
	name, key := e.Attribute, e.Key
	if e.RawKey != nil {
		name, key, _ = saved.Row{Key: string(e.RawKey)}.Attribute()
	}
	v, err := parseValue(e.Value, e.Type, nil)
	row := saved.AttributeRow("", name, key, v)
	switch {
	case err != nil:
	case !amend.Personal(row):
		err = errors.New("it is no part of a player")
	case name == saved.PostName && saved.ReadPost("", v).Row().Key != row.Key:
		err = errors.New("it is no post")
	case name != saved.TimerName && name != saved.PostName && name != saved.SchemaName:
		err = attr.Check(name, key, v)
	}
	return row, err
}

func exportOf(id uint64, name string, rows []saved.Row) export {
	out := export{exportFormat, time.Now().UTC(), id, name, []exportedRow{}}
	for _, row := range rows {
		if amend.Personal(row) {
			out.Rows = append(out.Rows, exportRow(row))
		}
	}
	return out
}

func (api *API) export(r *http.Request, q playerQuery) (export, error) {
	p, err := api.find(r.Context(), q.Player)
	if err != nil {
		return export{}, err
	}
	rows, err := api.current(r, p)
	return exportOf(p.ID, p.Name, rows), err
}

type importRequest struct {
	Player string `path:"player"`
	Export export `json:"export"`
	Apply  bool   `json:"apply" doc:"without it, the player is only compared with the export"`
}

func (api *API) importPlayer(r *http.Request, in importRequest) (rewritten, error) {
	if in.Export.Format != exportFormat || in.Export.Rows == nil {
		return rewritten{}, badRequest("this is no player's export of format %d; make one with hotbay player export", exportFormat)
	}
	var wanted []saved.Row
	seen := map[string]bool{}
	for i, e := range in.Export.Rows {
		row, err := e.row()
		if err == nil && seen[row.Key] {
			err = errors.New("it is there twice")
		}
		if err != nil {
			return rewritten{}, badRequest("row %d (%.128q): %v", i+1, e.Attribute, err)
		}
		wanted, seen[row.Key] = append(wanted, row), true
	}
	p, err := api.find(r.Context(), in.Player)
	if err != nil {
		return rewritten{}, err
	}
	wanted = api.Realm.WithoutWithdrawn(wanted)
	admin.Note(r, "%s (%d) from an export of %.64q%s", p.Name, p.ID, in.Export.Name, previewNote(in.Apply))
	return api.rewrite(r, p, "import", in.Apply, func(rows []saved.Row) ([]amend.Change, error) {
		// A post that waits may hold what somebody else has sent.
		return slices.DeleteFunc(amend.Compare(rows, wanted), func(c amend.Change) bool {
			return saved.Row{Key: c.Key}.Is(saved.PostName) && c.New.Kind == abi.None
		}), nil
	})
}

type rosterQuery struct {
	After      uint64 `query:"after" doc:"only players whose ID is above this"`
	Limit      uint   `query:"limit" doc:"100 by default, and 1,000 at most"`
	Attributes bool   `query:"attributes" doc:"add their saved attributes"`
	Exports    bool   `query:"exports" doc:"add an export of each, as they are saved"`
}

type rosterRow struct {
	playerRow
	Attributes map[string]any `json:"attributes,omitempty"`
	Export     export         `json:"export,omitzero"`
}

type rosterPage struct {
	Players []rosterRow `json:"players"`
	Next    uint64      `json:"next,omitempty" doc:"after for the next page, unless this is the last"`
}

func (api *API) roster(r *http.Request, q rosterQuery) (rosterPage, error) {
	out := rosterPage{Players: []rosterRow{}}
	limit, err := limitOf(q.Limit, usualPlayers, maxPlayers)
	if err != nil {
		return out, err
	}
	players, rows, err := api.Store.PlayersAfter(r.Context(), q.After, limit, q.Attributes || q.Exports)
	if err != nil {
		return out, err
	}
	for i, p := range players {
		row := rosterRow{playerRow: api.describeSaved(p)}
		if q.Attributes {
			row.Attributes = api.shownValues(saved.Attributes(rows[i]))
		}
		if q.Exports {
			row.Export = exportOf(p.ID, p.Name, api.Realm.WithoutWithdrawn(rows[i]))
		}
		out.Players = append(out.Players, row)
	}
	if len(players) == limit {
		out.Next = players[limit-1].ID
	}
	return out, nil
}
