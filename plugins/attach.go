package plugins

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/netip"
	"strings"
)

// Attach opens a module that a developer runs with --debug, usually under a
// debugger. address is the loopback address that it printed. All its copies run
// in that one process, which has no deadlines and is never killed.
func (h *Host) Attach(ctx context.Context, address string, files map[string][]byte, settings func(module string) []byte) (*Module, error) {
	ctx, end, err := h.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	at, err := netip.ParseAddrPort(strings.Replace(address, "localhost:", "127.0.0.1:", 1))
	if err != nil || !at.Addr().IsLoopback() {
		return nil, fmt.Errorf("cannot attach %q: not a loopback address; use the one that the module printed, such as 127.0.0.1:7100", address)
	}
	src := Source{Files: files}
	if err := src.checkFiles(h.limits); err != nil {
		return nil, err
	}
	m := &Module{
		Hash: Source{Code: []byte(rand.Text())}.Hash(), Runtime: Process, Files: files, Limits: h.limits,
		code: &code{program: attached(at.String()), refs: 1},
	}
	return h.describe(ctx, m, settings)
}

// attached is the address of a developer's process.
type attached string

func (a attached) launch(context.Context, env) (*process, error) {
	return &process{network: "tcp", address: string(a)}, nil
}

func (a attached) start(ctx context.Context, e env) (startingCopy, error) {
	return startCopy(ctx, a, e)
}

func (attached) free() {}
