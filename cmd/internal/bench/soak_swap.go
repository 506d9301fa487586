package bench

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/plugins"
)

const (
	soakSwapEvery = 5 * time.Second
	// compileEvery is the time between swaps whose code must be compiled anew, which takes seconds.
	compileEvery = time.Minute
	// One swap in rollbackEvery is rolled back.
	rollbackEvery = 4
	// keptVersions is how many of a module the server keeps for rollbacks.
	keptVersions = 10
)

// swapDeeds count the swaps of modules that do not run in a scene's tick.
var swapDeeds = map[string]string{"monster": "behaviour_swaps", "rules": "rule_swaps"}

// A swapper replaces each of a game's modules in turn, with bytes that the server has never seen.
type swapper struct {
	server   *server
	ledger   *soakLedger
	modules  []soakModule
	builds   uint32
	compiled time.Time
}

type soakModule struct {
	name string
	plugins.Source
}

func newSwapper(g *gameFolder, s *server, ledger *soakLedger) (*swapper, error) {
	sw := &swapper{server: s, ledger: ledger}
	folder := filepath.Join(g.dir, "modules")
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if name, kind, _ := strings.Cut(entry.Name(), "."); kind == "wasm" || kind == "plugin" {
			code, errCode := os.ReadFile(filepath.Join(folder, entry.Name()))
			files, errFiles := readFiles(os.DirFS(filepath.Join(folder, name, "data")))
			sw.modules, err = append(sw.modules, soakModule{name, plugins.Source{Code: code, Files: files}}), errors.Join(err, errCode, errFiles)
		}
	}
	return sw, err
}

// readFiles takes a missing folder as an empty one.
func readFiles(folder fs.FS) (map[string][]byte, error) {
	files := map[string][]byte{}
	err := fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = fs.ReadFile(folder, path)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return files, err
}

// fillHistory swaps until the server keeps as many old versions as it ever will, so that more are a leak.
func (sw *swapper) fillHistory(ctx context.Context) error {
	for range keptVersions {
		var all []plugins.Source
		for _, m := range sw.modules {
			all = append(all, sw.rebuild(m, false))
		}
		if err := sw.server.upload(ctx, all...); err != nil {
			return err
		}
	}
	return nil
}

// run lets a swap that is under way finish when over is closed.
func (sw *swapper) run(ctx context.Context, over <-chan struct{}) {
	pace := time.NewTicker(soakSwapEvery)
	defer pace.Stop()
	due := func() bool {
		select {
		case <-pace.C:
			return true
		case <-over:
			return false
		}
	}
	for turn := 0; due(); turn++ {
		m := sw.modules[turn%len(sw.modules)]
		err := sw.swap(ctx, m)
		if err == nil && turn%rollbackEvery == 0 {
			err = sw.rollBack(ctx, m)
		}
		if err != nil && ctx.Err() == nil {
			sw.ledger.fail(fmt.Errorf("swapping %s: %w", m.name, err))
		}
	}
}

// rollBack undoes a swap, and soon makes another, so that the server holds as many programs and versions as before.
func (sw *swapper) rollBack(ctx context.Context, m soakModule) error {
	if err := sw.server.admin(ctx, "POST", "/api/modules/"+m.name+"/rollback", nil, nil); err != nil {
		return err
	}
	sw.ledger.did("rollbacks")
	if err := pause(ctx, soakSwapEvery/2); err != nil {
		return err
	}
	return sw.swap(ctx, m)
}

func (sw *swapper) swap(ctx context.Context, m soakModule) error {
	compile := m.Runtime() == plugins.WASM && time.Since(sw.compiled) > compileEvery
	before, errBefore := sw.server.timing(ctx, "town", sceneTiming{})
	err := sw.server.upload(ctx, sw.rebuild(m, compile))
	after, errAfter := sw.server.timing(ctx, "town", before)
	if err := errors.Join(errBefore, err, errAfter); err != nil {
		return err
	}
	if after.Pauses == before.Pauses {
		return errors.New("the server took it, but the town did not switch")
	}
	sw.ledger.did("swaps")
	if deed := swapDeeds[m.name]; deed != "" {
		sw.ledger.did(deed)
	}
	if m.Runtime() == plugins.Process {
		sw.ledger.did("process_swaps")
	} else if compile {
		sw.ledger.did("swaps_compiled")
		sw.compiled = time.Now()
	}
	return nil
}

// rebuild makes a new version that does what m does. Unless it is to be compiled, its machine code comes from the server's cache.
func (sw *swapper) rebuild(m soakModule, compile bool) plugins.Source {
	sw.builds++
	if compile {
		m.Code = withUnusedType(m.Code, sw.builds)
	}
	// To WASM this is a custom section that holds the number. An executable ignores what follows its end.
	m.Code = fmt.Appendf(slices.Clip(m.Code), "\x00\x0d\x04soak%08x", sw.builds)
	return m.Source
}

// withUnusedType adds a function type to sound WASM, whose parameters spell a number.
func withUnusedType(wasm []byte, number uint32) []byte {
	const header, typeSection, function, i32 = 8, 1, 0x60, 0x7f
	added := []byte{function, 32}
	for bit := range 32 {
		added = append(added, i32-byte(number>>bit&1)) // or i64
	}
	added = append(added, 0)
	for at := header; ; {
		size, n := binary.Uvarint(wasm[at+1:])
		start := at + 1 + n
		end := start + int(size)
		if wasm[at] == typeSection {
			count, n := binary.Uvarint(wasm[start:])
			types := slices.Concat(binary.AppendUvarint(nil, count+1), wasm[start+n:end], added)
			return slices.Concat(wasm[:at+1], binary.AppendUvarint(nil, uint64(len(types))), types, wasm[end:])
		}
		at = end
	}
}
