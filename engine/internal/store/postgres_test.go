//go:build postgres

package store_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

// A cut ends a connection at the client's COMMIT, which it has not passed on.
type cut func(client, server net.Conn, commit []byte)

// A proxy stands between a store and the test's PostgreSQL.
type proxy struct {
	cut     atomic.Pointer[cut]
	refuses atomic.Bool
	// silent drops all that clients send, and keeps their connections to the server open when they end.
	silent atomic.Bool
	// hangUp ends the next connection that sends anything, before that is passed on.
	hangUp atomic.Bool
	ended  <-chan struct{}
}

func throughProxy(t *testing.T, o store.Options) (*proxy, store.Options) {
	u, err := url.Parse(o.URL)
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	p, target := &proxy{ended: t.Context().Done()}, u.Host
	var relays sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		relays.Wait()
	})
	relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			relays.Go(func() { p.relay(client, target) })
		}
	})
	u.Host = listener.Addr().String()
	o.URL = u.String()
	return p, o
}

func (p *proxy) relay(client net.Conn, target string) {
	defer client.Close()
	if p.refuses.Load() {
		return
	}
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		if _, err := io.Copy(client, server); !errors.Is(err, os.ErrDeadlineExceeded) {
			_ = client.Close()
		}
	}()
	for data := make([]byte, 64<<10); ; {
		n, err := client.Read(data)
		if p.silent.Load() {
			<-p.ended
			return
		}
		if err != nil || p.hangUp.Swap(false) {
			return
		}
		if bytes.Contains(data[:n], []byte("COMMIT\x00")) {
			if f := p.cut.Swap(nil); f != nil {
				_ = server.SetReadDeadline(time.Now())
				<-answered
				_ = server.SetReadDeadline(time.Now().Add(time.Minute))
				(*f)(client, server, data[:n])
				return
			}
		}
		_, _ = server.Write(data[:n])
	}
}

func TestAConnectionCutAroundCommitLosesNothing(t *testing.T) {
	for name, f := range map[string]cut{
		"before": func(_, _ net.Conn, _ []byte) {},
		"after": func(_, server net.Conn, commit []byte) {
			_, _ = server.Write(commit)
			_, _ = server.Read(make([]byte, 1))
		},
		// PostgreSQL keeps the transaction and the lock, until the store ends them.
		"half open": func(client, server net.Conn, _ []byte) {
			_ = client.Close()
			_, _ = io.Copy(io.Discard, server)
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, o := throughProxy(t, storetest.Options(t))
			s := storetest.Open(t, o)
			p.cut.Store(&f)
			s.Commit(set("a", "1"), nil)
			save(t, s, "b", "2")
			if st := s.Stats(); st.Failures == 0 || st.Batches != 2 || st.Down != "" {
				t.Errorf("%+v", st)
			}
			wantContents(t, reopen(t, s, o), "a", "1", "b", "2")
		})
	}
}

func TestAServerThatLostItsLockNeverWritesOverItsSuccessor(t *testing.T) {
	for name, successorStays := range map[string]bool{"running": true, "come and gone": false} {
		t.Run(name, func(t *testing.T) {
			direct := storetest.Options(t)
			p, o := throughProxy(t, direct)
			o.Dir, o.LockWait = t.TempDir(), 10*time.Millisecond
			old := storetest.Open(t, o)
			p.refuses.Store(true)
			p.cut.Store(new(cut(func(_, _ net.Conn, _ []byte) {})))
			done := commit(old, set("a", "stale"))
			waitFor(t, "the old server is down", isDown(old))

			successor := storetest.Open(t, direct)
			save(t, successor, "a", "fresh")
			if !successorStays {
				check(t, successor.Close(t.Context()))
			}
			p.refuses.Store(false)
			<-old.Lost()
			wantError(t, old.Down(), "another server has taken over")
			if !successorStays {
				successor = storetest.Open(t, direct)
			}
			if err := old.Close(t.Context()); done() || !errors.Is(err, store.ErrSuperseded) {
				t.Errorf("done %v, %v", done(), err)
			}
			wantContents(t, successor, "a", "fresh")
		})
	}
}

func TestAnIdleServerTakesItsLockBack(t *testing.T) {
	o := storetest.Options(t)
	var log bytes.Buffer
	o.Logger = slog.New(slog.NewTextHandler(&log, nil))
	o.URL += "&synchronous_commit=off"
	s := storetest.Open(t, o)
	pid, err := s.SQL(t.Context(), "SELECT pg_backend_pid()")
	check(t, err)
	execute(t, outsider(t, o), "SELECT pg_terminate_backend("+pid+")")
	waitFor(t, "it has reconnected", func() bool { return s.Stats().Failures > 0 && s.Stats().Commits > 0 && s.Down() == nil })
	if got, err := s.SQL(t.Context(), "SHOW synchronous_commit"); got != "on" {
		t.Errorf("synchronous_commit: %q, %v", got, err)
	}
	o.Dir, o.LockWait = t.TempDir(), time.Millisecond
	_, err = store.Open(t.Context(), o)
	if !errors.Is(err, store.ErrInUse) {
		t.Fatal(err)
	}
	check(t, s.Close(t.Context()))
	u, _ := url.Parse(o.URL)
	password, _ := u.User.Password()
	if said := log.String() + err.Error(); !strings.Contains(said, "store is down") || password != "" && strings.Contains(said, password) {
		t.Fatal(said)
	}
}

func TestAddingOrRemovingOrChangingTheURLIsRefused(t *testing.T) {
	for _, seen := range []bool{true, false} {
		first, second := storetest.Options(t), storetest.Options(t)
		for _, urls := range [][2]string{{"", first.URL}, {first.URL, ""}, {first.URL, second.URL}} {
			o := first
			o.Dir, o.URL = t.TempDir(), urls[0]
			check(t, storetest.Open(t, o).Close(t.Context()))
			if !seen {
				check(t, os.Remove(filepath.Join(o.Dir, "realm.seen")))
				check(t, os.CopyFS(o.Dir, fstest.MapFS{"modules/state.json": {}}))
			}
			o.URL = urls[1]
			_, err := store.Open(t.Context(), o)
			wantError(t, err, "set store.url as it was")
		}
	}
}

// withAddress is a URL of the same database at the address that .ci/postgres gives in a variable.
func withAddress(t *testing.T, address, variable string) string {
	u, err := url.Parse(address)
	if check(t, err); os.Getenv(variable) == "" {
		t.Fatalf("%s must be a host and port; .ci/postgres sets it", variable)
	}
	u.Host = os.Getenv(variable)
	return u.String()
}

// This promotes the standby, so it runs once for each that .ci/postgres makes.
func TestAFailoverToAStandbyThatLaggedIsNamedAndRefusedUntilAccepted(t *testing.T) {
	direct := storetest.Options(t)
	onStandby := direct
	onStandby.URL = withAddress(t, direct.URL, "HOTBAY_TEST_STANDBY")
	standby := outsider(t, onStandby)
	answers := func(query string) func() bool {
		return func() (yes bool) { return standby.QueryRow(query).Scan(&yes) == nil && yes }
	}
	p, o := throughProxy(t, direct)
	// The standby is named first, and is passed over while it is one.
	o.URL = strings.Replace(o.URL, "@", "@"+os.Getenv("HOTBAY_TEST_STANDBY")+",", 1)
	s := storetest.Open(t, o)
	save(t, s, "a", "replicated")
	waitFor(t, "the standby has it", answers("SELECT count(*) = 1 FROM state"))
	execute(t, standby, "ALTER SYSTEM SET primary_conninfo = ''")
	execute(t, standby, "SELECT pg_reload_conf()")
	waitFor(t, "the standby is cut off", answers("SELECT count(*) = 0 FROM pg_stat_wal_receiver"))
	save(t, s, "b", "lost")
	execute(t, standby, "SELECT pg_promote()")
	p.refuses.Store(true)
	p.cut.Store(new(cut(func(_, _ net.Conn, _ []byte) {})))
	s.Commit(set("c", "never done"), nil)

	<-s.Lost()
	wantError(t, s.Close(t.Context()), "lost its last 1 commits, as after a restore or a failover")
	_, err := store.Open(t.Context(), o)
	wantError(t, err, "standby that lagged")
	wantError(t, err, "postgres://"+os.Getenv("HOTBAY_TEST_STANDBY")+",127.0.0.1:")
	wantError(t, err, "hotbay accept-loss")
	check(t, datadir.AcceptLoss(t.Context(), o.Dir))
	wantContents(t, storetest.Open(t, o), "a", "replicated")
}

func throughPgBouncer(t *testing.T) (direct, pooled store.Options) {
	direct = storetest.Options(t)
	pooled = direct
	pooled.URL = withAddress(t, direct.URL, "HOTBAY_TEST_PGBOUNCER")
	return direct, pooled
}

func TestThroughPgBouncerTheRealmIsInTheSchemaThatTheURLNames(t *testing.T) {
	for _, form := range []string{"search_path=", "options=-c%20search_path%3D"} {
		direct, pooled := throughPgBouncer(t)
		pooled.URL = strings.Replace(pooled.URL, "search_path=", form, 1)
		s := storetest.Open(t, pooled)
		save(t, s, "a", "1")
		wantContents(t, s, "a", "1")
		wantContents(t, reopen(t, s, direct), "a", "1")
	}
}

func TestAReconnectSparesTheBackendThatPgBouncerHasLentToAnother(t *testing.T) {
	direct, pooled := throughPgBouncer(t)
	p, o := throughProxy(t, pooled)
	s := storetest.Open(t, o)
	ours, err := s.SQL(t.Context(), "SELECT pg_backend_pid()")
	check(t, err)
	p.refuses.Store(true)
	p.hangUp.Store(true)
	waitFor(t, "the store is down", isDown(s))

	// Each of these keeps the backend that it is given, until one has the store's.
	direct.URL, _, _ = strings.Cut(pooled.URL, "search_path=")
	direct.URL += "sslmode=disable"
	var other *sql.DB
	var pid string
	for pid != ours {
		other = outsider(t, direct)
		check(t, other.QueryRow("SELECT pg_backend_pid()::text").Scan(&pid))
	}
	p.refuses.Store(false)
	save(t, s, "a", "1")
	if err := other.QueryRow("SELECT pg_backend_pid()::text").Scan(&pid); err != nil || pid != ours {
		t.Errorf("the other client lost its backend: %v", err)
	}
}

func TestTheLockOfAMachineThatDiedComesFreeEvenBehindPgBouncer(t *testing.T) {
	t.Parallel()
	direct, pooled := throughPgBouncer(t)
	p, o := throughProxy(t, pooled)
	dead := storetest.Open(t, o)
	if got, err := dead.SQL(t.Context(), "SHOW tcp_user_timeout"); got != "25000" {
		t.Errorf("tcp_user_timeout: %q, %v", got, err)
	}
	p.refuses.Store(true)
	p.silent.Store(true)
	direct.Dir = t.TempDir()
	save(t, storetest.Open(t, direct), "a", "1")
}

func TestASlowReadInPostgreSQLTakesNothingDown(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	other, watcher := outsider(t, o), outsider(t, o)
	execute(t, other, "BEGIN; LOCK TABLE bans")
	read := make(chan error, 1)
	go func() { _, err := s.Bans(t.Context()); read <- err }()
	waitFor(t, "the read waits", func() (waits bool) {
		return watcher.QueryRow("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted").Scan(&waits) == nil && waits
	})
	save(t, s, "a", "1")
	wantContents(t, s, "a", "1")
	execute(t, other, "ROLLBACK")
	check(t, <-read)
}

// A test cannot reach PostgreSQL's pages, so a trigger gives the error of a damaged one.
func TestASaveThatMeetsDamageInPostgreSQLIsKeptAside(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	db := outsider(t, o)
	execute(t, db, `
CREATE FUNCTION damaged() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE data_corrupted; END $$;
CREATE TRIGGER damaged BEFORE INSERT ON state FOR EACH ROW WHEN (new.owner IN ('s:3', 's:8')) EXECUTE FUNCTION damaged()`)
	var b saved.Batch
	for i := range 10 {
		b.Rows = append(b.Rows, saved.Row{Owner: saved.OwnerID(fmt.Sprint("s:", i)), Key: "a", Value: []byte{byte(i)}})
	}
	rows := slices.Clone(b.Rows)
	done := commit(s, b)
	waitFor(t, "the batch is saved, or the store is down", func() bool { return done() || s.Down() != nil })
	check(t, s.Down())
	wantAside := func(want string) {
		t.Helper()
		aside, err := s.SQL(t.Context(), "SELECT coalesce(string_agg(encode(owner, 'escape'), ' ' ORDER BY owner), '') FROM detour")
		if aside != want || err != nil {
			t.Errorf("aside are %q, and should be %q: %v", aside, want, err)
		}
		for _, row := range rows {
			if got, err := storetest.Load(s, row.Owner); !reflect.DeepEqual(got, []saved.Row{row}) {
				t.Errorf("%s has %q: %v", row.Owner, got, err)
			}
		}
	}
	wantAside("s:3 s:8")
	s = reopen(t, s, o)
	wantAside("s:3 s:8")
	execute(t, db, "DROP TRIGGER damaged ON state")
	s = reopen(t, s, o)
	wantAside("")
}

// After a failover, a former primary may come back with this server's mark and without its later saves.
func TestAReadNeverComesFromAFormerPrimary(t *testing.T) {
	o, former := storetest.Options(t), storetest.Options(t)
	db, formerDB := outsider(t, o), outsider(t, former)
	var schema, formerSchema string
	check(t, db.QueryRow("SELECT current_schema()").Scan(&schema))
	check(t, formerDB.QueryRow("SELECT current_schema()").Scan(&formerSchema))
	// A role's search_path decides where its next connection leads.
	execute(t, db, fmt.Sprintf("CREATE ROLE %[1]s SUPERUSER LOGIN PASSWORD 'test'; ALTER ROLE %[1]s SET search_path = %[1]s", schema))
	u, err := url.Parse(os.Getenv("HOTBAY_TEST_POSTGRES"))
	check(t, err)
	u.User = url.UserPassword(schema, "test")
	o.URL = u.String()
	s := storetest.Open(t, o)
	save(t, s, "a", "stale")
	execute(t, formerDB, fmt.Sprintf("CREATE TABLE realm AS TABLE %[1]s.realm; CREATE TABLE state AS TABLE %[1]s.state", schema))
	save(t, s, "a", "fresh")

	execute(t, db, fmt.Sprintf("ALTER ROLE %s SET search_path = %s", schema, formerSchema))
	holdLoad(t, s, func([]saved.Row, error) {})
	if rows, err := storetest.Load(s, town); err == nil {
		t.Fatalf("a load got %q", rows)
	}
	execute(t, db, fmt.Sprintf("ALTER ROLE %[1]s SET search_path = %[1]s", schema))
	wantContents(t, s, "a", "fresh")
}

func TestADatabaseThatIsNotUTF8IsRefusedAndARealmInOneLosesOnlyAName(t *testing.T) {
	o := storetest.Options(t)
	server := outsider(t, o)
	execute(t, server, "CREATE DATABASE euc ENCODING 'EUC_KR' TEMPLATE template0")
	t.Cleanup(func() { execute(t, server, "DROP DATABASE euc WITH (FORCE)") })
	o.URL = strings.Replace(os.Getenv("HOTBAY_TEST_POSTGRES"), "/postgres?", "/euc?", 1)
	_, err := store.Open(t.Context(), o)
	wantError(t, err, "createdb -E UTF8")

	execute(t, outsider(t, o), store.PostgresFormat1+"; UPDATE realm SET id = 7")
	var log bytes.Buffer
	o.Logger = slog.New(slog.NewTextHandler(&log, nil))
	s := storetest.Open(t, o)
	wantError(t, storetest.Enter(t.Context(), s, 1, "李小龍"), "EUC_KR")
	_, err = s.PlayersByKey(t.Context(), "李小龍")
	wantError(t, err, "EUC_KR")
	addPlayer(t, s, "ann")
	if strings.Contains(log.String(), "store is down") || !usable(s) {
		t.Error(log.String())
	}
}
