package memstore_test

import (
	"reflect"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/memstore"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

func TestPostsGoWhereAServersStoreSendsThem(t *testing.T) {
	var got, want []scene.Post
	memory := &memstore.Store{OnPost: func(p scene.Post) { got = append(got, p) }, Exists: func(uint64) bool { return false }}
	server, err := store.Open(t.Context(), store.Options{Dir: t.TempDir(), RealmID: 1, OnPost: func(p scene.Post) { want = append(want, p) }})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close(t.Context())

	var lastID uint64
	commit := func(what string, rows []scene.Row, post scene.Post, n, returned int) {
		t.Helper()
		got, want = nil, nil
		b := scene.Batch{Rows: rows}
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
	hall, town := scene.SceneOwner("hall"), scene.SceneOwner("town")
	letter := scene.Post{To: hall, From: town}
	commit("under the limit", []scene.Row{{Owner: hall, Key: "no post", Value: []byte{1}}}, letter, 9_998, 0)
	commit("across the limit", nil, letter, 5, 3)
	commit("returned already", nil, scene.Post{To: hall, From: town, Returned: true}, 1, 0)
	commit("with no other sender", nil, scene.Post{To: hall, From: hall}, 1, 0)
	var consumed []scene.Row
	for id := range uint64(4) {
		consumed = append(consumed, scene.Row{Owner: hall, Key: scene.Post{ID: id + 1}.Row().Key})
	}
	commit("as some are consumed", consumed, letter, 1, 1)
	commit("after that", nil, letter, 3, 1)
	commit("to nobody", nil, scene.Post{To: scene.PlayerOwner(7), From: town}, 1, 1)
}
