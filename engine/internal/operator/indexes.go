package operator

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/index"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

type indexRow struct {
	Name      string   `json:"name"`
	Module    string   `json:"module" doc:"the first that declares it"`
	Attribute string   `json:"attribute,omitempty"`
	Scene     string   `json:"scene,omitempty"`
	Prefix    string   `json:"prefix,omitempty"`
	Type      string   `json:"type,omitempty"`
	By        []string `json:"by"`
	index.Status
}

func (api *API) indexes(*http.Request, admin.None) ([]indexRow, error) { return api.indexRows(), nil }

func (api *API) indexRows() []indexRow {
	rows, kept := []indexRow{}, api.Realm.Indexes()
	for _, e := range api.Catalog.Current().Modules {
		for _, i := range e.Module.Manifest.Indexes {
			d, known := kept[i.Name]
			if known && !slices.ContainsFunc(rows, func(row indexRow) bool { return row.Name == i.Name }) {
				rows = append(rows, indexRow{i.Name, e.Module.Manifest.Name, i.Attribute, i.Scene, i.Prefix, i.Type, i.By, api.Store.IndexStatus(&d)})
			}
		}
	}
	slices.SortFunc(rows, func(a, b indexRow) int { return strings.Compare(a.Name, b.Name) })
	return rows
}

type indexQuery struct {
	Name      string `path:"name"`
	Equal     string `query:"equal" doc:"the value of the first field; give it again for each further field"`
	Min       string `query:"min" doc:"the least value of the next field"`
	Max       string `query:"max" doc:"its greatest"`
	Prefix    string `query:"prefix" doc:"what it starts with, in any case"`
	Reverse   bool   `query:"reverse"`
	Limit     uint   `query:"limit" doc:"100 by default, and at most 1000"`
	After     string `query:"after" doc:"the next of the page before"`
	Around    string `query:"around" doc:"the player in the page's middle, by name or ID, or for a scene's store the key"`
	AroundKey string `query:"around_key" doc:"with a player, the key of a map attribute"`
	Ranked    bool   `query:"ranked"`
}

type indexPage struct {
	Entries []indexEntry `json:"entries"`
	Total   int          `json:"total,omitempty" doc:"of all that a ranked query covers"`
	Next    string       `json:"next,omitempty"`
}

type indexEntry struct {
	Rank   int    `json:"rank,omitempty"`
	Player uint64 `json:"player,omitempty"`
	Name   string `json:"name,omitempty"`
	Key    string `json:"key,omitempty"`
	Value  any    `json:"value" doc:"in the form of an attribute's"`
}

func (api *API) queryIndex(r *http.Request, in indexQuery) (indexPage, error) {
	rows := api.indexRows()
	i := slices.IndexFunc(rows, func(row indexRow) bool { return row.Name == in.Name })
	if i < 0 {
		return indexPage{}, admin.Errorf(http.StatusNotFound, "no loaded module declares the index %.128q; see `hotbay index list`", in.Name)
	}
	q, err := api.readQuery(r, rows[i], in)
	if err != nil {
		return indexPage{}, err
	}
	page, err := api.Realm.Query(r.Context(), in.Name, q)
	switch {
	case errors.Is(err, realm.ErrBadQuery):
		return indexPage{}, badRequest("%v", err)
	case errors.Is(err, index.ErrBuilding):
		return indexPage{}, admin.Errorf(http.StatusServiceUnavailable, "%v", err)
	case err != nil:
		return indexPage{}, err
	}
	shown := indexPage{[]indexEntry{}, page.Total, base64.RawURLEncoding.EncodeToString(page.Next)}
	for n, e := range page.Entries {
		entry := indexEntry{Player: e.Player, Name: e.Name, Key: e.Key, Value: api.shownEntry(rows[i], e.Value)}
		if page.First > 0 {
			entry.Rank = page.First + n
		}
		shown.Entries = append(shown.Entries, entry)
	}
	return shown, nil
}

func (api *API) shownEntry(of indexRow, v abi.Value) any {
	if m, typed := api.Catalog.Schemas().Type(of.Type); typed {
		if shown := m.JSON([]byte(v.Data)); shown != nil {
			return map[string]json.RawMessage{"json": shown}
		}
	}
	if of.Type == abi.JSON {
		return shownValue(v.Data)
	}
	return api.shownAttribute(of.Attribute, v.Any())
}

func (api *API) readQuery(r *http.Request, of indexRow, in indexQuery) (q index.Query, err error) {
	q = index.Query{Prefix: in.Prefix, Reverse: in.Reverse, Ranked: in.Ranked}
	if q.Limit, err = limitOf(in.Limit, 0, index.MaxLimit); err != nil {
		return q, err
	}
	if q.After, err = base64.RawURLEncoding.DecodeString(in.After); err != nil {
		return q, badRequest("after: %.64q is not the next of a page", in.After)
	}
	// A value for a field that the index lacks is read as one for its last, and refused with the query.
	read := func(text string) abi.Value {
		v, mistake := api.fieldValue(of.Type, of.By[min(len(q.Equal), len(of.By)-1)], text)
		if err == nil {
			err = mistake
		}
		return v
	}
	for _, text := range r.URL.Query()["equal"] {
		q.Equal = append(q.Equal, read(text))
	}
	if in.Min != "" {
		q.Min = read(in.Min)
	}
	if in.Max != "" {
		q.Max = read(in.Max)
	}
	switch {
	case err != nil:
	case in.AroundKey != "" && (in.Around == "" || of.Scene != ""):
		err = badRequest("around_key goes with a player in around; give the key of a scene's store as around itself")
	case in.Around != "" && of.Scene != "":
		q.Around = []byte(index.Item(0, in.Around))
	case in.Around != "":
		var p playerRow
		p, err = api.find(r.Context(), in.Around)
		q.Around = []byte(index.Item(p.ID, in.AroundKey))
	}
	return q, err
}

// fieldValue reads what a person has written for a field. Where no type says what that is, quotes make a number a text.
func (api *API) fieldValue(typeName, by, text string) (abi.Value, error) {
	name := strings.TrimPrefix(by, "-")
	var field protoreflect.FieldDescriptor
	if m, typed := api.Catalog.Schemas().Type(typeName); typed {
		field = m.Field(name)
	}
	if name == abi.ByKey || field != nil && field.Kind() == protoreflect.StringKind {
		return abi.StringValue(text), nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return abi.IntValue(n), nil
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
		return abi.FloatValue(n), nil
	}
	if n := slices.Index([]string{"false", "true"}, text); n >= 0 {
		return abi.IntValue(int64(n)), nil
	}
	if field == nil {
		_ = json.Unmarshal([]byte(text), &text) // a string stands for its content
		return abi.StringValue(text), nil
	}
	if enum := field.Enum(); enum != nil {
		if named := enum.Values().ByName(protoreflect.Name(text)); named != nil {
			return abi.IntValue(int64(named.Number())), nil
		}
	}
	return abi.Value{}, badRequest("%.64q is no value of the field %s, which is of type %s", text, name, field.Kind())
}
