//go:build postgres

package store_test

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

// A cut ends a connection at the client's COMMIT, which it has not passed on.
type cut func(client, server net.Conn, commit []byte)

// A proxy stands between a store and the test's PostgreSQL.
type proxy struct {
	cut     atomic.Pointer[cut]
	refuses atomic.Bool
}

func throughProxy(t *testing.T, o store.Options) (*proxy, store.Options) {
	u, err := url.Parse(o.URL)
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	p, target := new(proxy), u.Host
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
		if err != nil {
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
	pid, err := s.Query(t.Context(), "SELECT pg_backend_pid()")
	check(t, err)
	execute(t, outsider(t, o), "SELECT pg_terminate_backend("+pid+")")
	waitFor(t, "it has reconnected", func() bool { return s.Stats().Failures > 0 && s.Stats().Commits > 0 && s.Down() == nil })
	if got, err := s.Query(t.Context(), "SHOW synchronous_commit"); got != "on" {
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
