package accounts

import (
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// The file in format1Dir stands for the realms that exist. Once format 1 has been
// released it is never written again: a later format gets a file of its own.
const format1Dir = "testdata/format1"

var writeFormat1 = flag.Bool("write-format1", false, "write "+format1Dir+"/realm.db")

var format1Audit = store.AuditEntry{
	ID: 1, Time: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC), Actor: "admin", Address: "127.0.0.1",
	Action: "player.ban", Target: "Cheat", Detail: "for ever",
}

// format1State is what the file holds of game state, in key order for each owner.
func format1State(player uint64) saved.Batch {
	owner, town := saved.PlayerOwner(player), saved.SceneOwner("town")
	return saved.Batch{
		Rows: []saved.Row{
			{Owner: "x:format1", Key: "", Value: []byte{}},
			{Owner: "x:format1", Key: "bytes\x00\xff", Value: []byte{0, 1, 0xff}},
		},
		Posts: []saved.Post{{ID: 1, To: owner, From: town, Message: 5000, Payload: []byte("a sword")}},
	}
}

func openFormat1(t *testing.T, dir string) *realm {
	return realmOn(t, storetest.Open(t, store.Options{Dir: dir, Realm: "format1", RealmID: 1, Stall: time.Minute}), nil)
}

func generateFormat1(t *testing.T) {
	dir := t.TempDir()
	r := openFormat1(t, dir)
	r.enters(request{Guest: "Visitor"})
	r.enters(register("Åsa"))
	mage := r.enters(request{Name: "Åsa", Password: password, Player: "Straße"})
	cheat := r.enters(request{Device: device, Player: "Cheat"})
	check(t, r.Ban(t.Context(), Ban{Account: cheat.Account, Reason: "cheating"}))
	check(t, r.Ban(t.Context(), Ban{Address: "198.51.100.0/24", Until: r.now.Add(time.Hour)}))
	check(t, r.store.Audit(t.Context(), format1Audit))
	r.store.Commit(format1State(mage.Player), nil)
	check(t, r.store.Close(t.Context()))

	data, err := os.ReadFile(filepath.Join(dir, "realm.db"))
	check(t, err)
	check(t, os.MkdirAll(format1Dir, 0o755))
	check(t, os.WriteFile(filepath.Join(format1Dir, "realm.db"), data, 0o644))
}

func TestADatabaseOfFormat1StillOpens(t *testing.T) {
	if *writeFormat1 {
		generateFormat1(t)
	}
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(format1Dir)))
	r := openFormat1(t, dir)

	visitor, err := r.Find(t.Context(), "VISITOR")
	if err != nil || !visitor.Guest || r.enters(request{Guest: "visitor"}) != Identity(visitor) {
		t.Errorf("the guest: %+v, %v", visitor, err)
	}
	mage := r.enters(request{Name: "åsa", Password: password})
	if players, err := r.Players(t.Context(), mage.Account); err != nil || len(players) != 2 || mage.Name != "Straße" {
		t.Errorf("logged in as %+v, of %+v, %v", mage, players, err)
	}
	r.gets(protocol.LoginNameTaken, request{Guest: "STRASSE"}, home)
	r.gets(protocol.LoginNameTaken, request{Guest: "\u0421heat"}, home)
	r.gets(protocol.LoginBanned, request{Device: device}, home)
	r.gets(protocol.LoginBanned, request{Guest: "New"}, "198.51.100.5")
	r.now = r.now.Add(time.Hour)
	r.gets(admitted, request{Guest: "New"}, "198.51.100.5")
	if id, _ := r.store.NextID(); id <= mage.Player {
		t.Errorf("ID %d came after %d", id, mage.Player)
	}
	if log, err := r.store.AuditLog(t.Context(), 0, 10); err != nil || !reflect.DeepEqual(log, []store.AuditEntry{format1Audit}) {
		t.Errorf("the audit log: %+v, %v", log, err)
	}

	state, byOwner := format1State(mage.Player), map[saved.OwnerID][]saved.Row{}
	for _, p := range state.Posts {
		byOwner[p.To] = append(byOwner[p.To], p.Row())
	}
	for _, row := range state.Rows {
		byOwner[row.Owner] = append(byOwner[row.Owner], row)
	}
	for owner, want := range byOwner {
		if got, err := storetest.Load(r.store, owner); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s holds %q, %v; want %q", owner, got, err, want)
		}
	}
}
