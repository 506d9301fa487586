package plugins

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	guestPackage = "../sdk/internal/guest"
	deeds        = guestPackage + "/testdata/deeds"
)

var (
	// scratch holds the built guests and the compile cache that all tests share.
	scratch string
	epoch   = time.UnixMilli(1_800_000_000_000)
	guests  = map[string]func() ([]byte, error){
		WASM:    sync.OnceValues(func() ([]byte, error) { return buildGuest(WASM) }),
		Process: sync.OnceValues(func() ([]byte, error) { return buildGuest(Process) }),
	}
)

func TestMain(m *testing.M) {
	// A test that runs this binary again passes its folder on.
	if scratch = os.Getenv("HOTBAY_TEST_SCRATCH"); scratch != "" {
		os.Exit(m.Run())
	}
	var err error
	if scratch, err = os.MkdirTemp("", "hotbay-plugins-"); err != nil {
		panic(err)
	}
	// The KCP library, which the C and Rust tests import, starts goroutines when it is loaded.
	goleak.VerifyTestMain(m, goleak.IgnoreCurrent(), goleak.Cleanup(func(code int) {
		_ = os.RemoveAll(scratch)
		os.Exit(code)
	}))
}

func guestPath(runtime string) string { return filepath.Join(scratch, "deeds-"+runtime+".exe") }

func buildGuest(runtime string) ([]byte, error) {
	// Reading the sources makes go test notice when they change.
	for _, dir := range []string{guestPackage, deeds} {
		sources, _ := filepath.Glob(dir + "/*.go")
		for _, source := range sources {
			_, _ = os.ReadFile(source)
		}
	}
	if code, err := os.ReadFile(guestPath(runtime)); err == nil {
		return code, nil
	}
	if err := Build(context.Background(), deeds, guestPath(runtime), runtime == Process); err != nil {
		return nil, err
	}
	return os.ReadFile(guestPath(runtime))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func source(runtime string) Source { return Source{Code: must(guests[runtime]())} }

func eachRuntime(t *testing.T, test func(t *testing.T, runtime string)) {
	for _, runtime := range []string{WASM, Process} {
		t.Run(runtime, func(t *testing.T) { test(t, runtime) })
	}
}

// A bench is a host whose log can be read.
type bench struct {
	*Host
	tb  testing.TB
	mu  sync.Mutex
	log bytes.Buffer
}

// patientMS replaces deadlines that a test is not about, which a loaded machine could miss.
const patientMS = 120_000

func newBench(tb testing.TB, limits Limits) *bench {
	limits = must(limits.over(Limits{CallTimeoutMS: patientMS, SetupTimeoutMS: patientMS}))
	b := &bench{tb: tb}
	b.Host = must(NewHost(HostOptions{Dir: scratch, Limits: limits, Logger: slog.New(slog.NewTextHandler(b, nil))}))
	tb.Cleanup(b.Close)
	return b
}

func (b *bench) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.log.Write(line)
}

func (b *bench) logged(text string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Count(b.log.String(), text)
}

func (b *bench) open(src Source) *Module {
	b.tb.Helper()
	m, err := b.Open(b.tb.Context(), src, nil)
	if err != nil {
		b.tb.Fatalf("%v\n%s", err, stackOf(err))
	}
	return m
}

func start(tb testing.TB, m *Module, o StartOptions) Copy {
	tb.Helper()
	o.Role = abi.RoleScene
	c, err := m.Start(tb.Context(), o)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(c.Close)
	return c
}

func setting(text string) func(string) []byte { return func(string) []byte { return []byte(text) } }

func stackOf(err error) string {
	if f, ok := errors.AsType[*Fault](err); ok {
		return f.Stack
	}
	return ""
}

func kindOf(err error) string {
	if f, ok := errors.AsType[*Fault](err); ok {
		return f.Kind
	}
	return fmt.Sprintf("no fault (%v)", err)
}

type exchangeFunc func(records []byte) ([]byte, error)

func (f exchangeFunc) Exchange(records []byte) ([]byte, error) { return f(records) }

var deaf = exchangeFunc(func([]byte) ([]byte, error) { return nil, nil })

func order(deed, argument string) []byte {
	return new(abi.Writer).Begin(abi.OpEvent).Text(deed).Text(argument).Done()
}

// try has a copy do a deed, and answers its queries in capitals.
func try(c Copy, deed, argument string) (report string, err error) {
	err = c.Call(epoch, order(deed, argument), exchangeFunc(func(records []byte) (reply []byte, _ error) {
		for r := abi.Records(records); r.Next(); {
			switch r.Op() {
			case abi.OpResult:
				report = r.Text()
			case abi.OpGet:
				reply = bytes.ToUpper(r.Bytes())
			}
		}
		return reply, nil
	}))
	return report, err
}

func do(tb testing.TB, c Copy, deed, argument string) string {
	tb.Helper()
	report, err := try(c, deed, argument)
	if err != nil {
		tb.Fatalf("%s: %v\n%s", deed, err, stackOf(err))
	}
	return report
}

func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(ms(patientMS)); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("never happened: %s", what)
		}
	}
}

func wantError(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			tb.Errorf("got error %v, want one with %q", err, part)
		}
	}
}
