package memstore_test

import (
	"reflect"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/memstore"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

func TestPostsGoWhereAServersStoreSendsThem(t *testing.T) {
	var got, want []saved.Post
	memory := &memstore.Store{OnPost: func(p saved.Post) { got = append(got, p) }}
	server, err := store.Open(t.Context(), store.Options{Dir: t.TempDir(), RealmID: 1, OnPost: func(p saved.Post) { want = append(want, p) }})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close(t.Context())

	var lastID uint64
	commit := func(what string, rows []saved.Row, post saved.Post, n, returned int) {
		t.Helper()
		got, want = nil, nil
		b := saved.Batch{Rows: rows}
		for range n {
			lastID++
			post.ID = lastID
			b.Posts = append(b.Posts, post)
		}
		memory.Commit(b, nil)
		memory.Pump()
		server.Commit(b, nil)
		if err := server.Flush(t.Context()); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: the two stores address the posts differently", what)
		}
		for _, p := range got {
			if p.To != post.To {
				returned--
			}
		}
		if len(got) != n || returned != 0 {
			t.Fatalf("%s: %d of %d posts were saved, and %d too few went back", what, len(got), n, returned)
		}
	}
	hall, town := saved.SceneOwner("hall"), saved.SceneOwner("town")
	letter := saved.Post{To: hall, From: town}
	commit("under the limit", []saved.Row{{Owner: hall, Key: "no post", Value: []byte{1}}}, letter, 9_998, 0)
	commit("across the limit", nil, letter, 5, 3)
	commit("returned already", nil, saved.Post{To: hall, From: town, Returned: true}, 1, 0)
	commit("with no other sender", nil, saved.Post{To: hall, From: hall}, 1, 0)
	var consumed []saved.Row
	for id := range uint64(4) {
		consumed = append(consumed, saved.Row{Owner: hall, Key: saved.Post{ID: id + 1}.Row().Key})
	}
	commit("as some are consumed", consumed, letter, 1, 1)
	commit("after that", nil, letter, 3, 1)
	commit("to nobody", nil, saved.Post{To: saved.PlayerOwner(7), From: town}, 1, 1)
}
