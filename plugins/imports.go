package plugins

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/plugins/internal/meter"
)

// An imported is a function that a WASM guest may import.
type imported struct {
	meter.Signature
	call func(c *wasmCopy, stack []uint64)
}

// signature reads "i" as i32 and "I" as i64.
func signature(params, results string) meter.Signature {
	types := strings.NewReplacer("i", "\x7f", "I", "\x7e")
	return meter.Signature{Params: types.Replace(params), Results: types.Replace(results)}
}

func hostFunction(f meter.Function) (imported, bool) {
	switch {
	case f.Module == meter.Namespace:
		return imported{signature("ii", ""), (*wasmCopy).refuel}, true
	case f.Module == "hotbay":
		return imported{signature("iiii", "i"), (*wasmCopy).exchange}, f.Name == "exchange"
	case f.Module != "wasi_snapshot_preview1":
		return imported{}, false
	case f.Name == "proc_exit":
		return imported{signature("i", ""), (*wasmCopy).exit}, true
	}
	system, ok := wasi[f.Name]
	return imported{signature(system.params, "i"), func(c *wasmCopy, stack []uint64) {
		c.charge(hostCallFuel)
		for i, param := range system.params {
			if param == 'i' {
				stack[i] = uint64(uint32(stack[i]))
			}
		}
		stack[0] = uint64(system.call(c, stack))
	}}, ok
}

type errno uint16

const (
	success     errno = 0
	badFile     errno = 8
	invalid     errno = 28
	unsupported errno = 52
)

type systemCall func(c *wasmCopy, args []uint64) errno

func always(e errno) systemCall { return func(*wasmCopy, []uint64) errno { return e } }

// wasi is all of preview 1. It is written out here, and not taken from wazero,
// because every call must cost fuel by its size and none may reach the system.
var wasi = map[string]struct {
	params string
	call   systemCall
}{
	"args_get":                {"ii", always(success)},
	"args_sizes_get":          {"ii", (*wasmCopy).emptyList},
	"environ_get":             {"ii", always(success)},
	"environ_sizes_get":       {"ii", (*wasmCopy).emptyList},
	"clock_res_get":           {"ii", (*wasmCopy).clockResolution},
	"clock_time_get":          {"iIi", (*wasmCopy).clockTime},
	"random_get":              {"ii", (*wasmCopy).randomBytes},
	"poll_oneoff":             {"iiii", (*wasmCopy).poll},
	"sched_yield":             {"", always(success)},
	"proc_raise":              {"i", always(unsupported)},
	"fd_write":                {"iiii", (*wasmCopy).writeFile},
	"fd_read":                 {"iiii", (*wasmCopy).readFile},
	"fd_fdstat_get":           {"ii", (*wasmCopy).describeFile},
	"fd_advise":               {"iIIi", always(badFile)},
	"fd_allocate":             {"iII", always(badFile)},
	"fd_close":                {"i", always(badFile)},
	"fd_datasync":             {"i", always(badFile)},
	"fd_fdstat_set_flags":     {"ii", always(badFile)},
	"fd_fdstat_set_rights":    {"iII", always(badFile)},
	"fd_filestat_get":         {"ii", always(badFile)},
	"fd_filestat_set_size":    {"iI", always(badFile)},
	"fd_filestat_set_times":   {"iIIi", always(badFile)},
	"fd_pread":                {"iiiIi", always(badFile)},
	"fd_prestat_get":          {"ii", always(badFile)},
	"fd_prestat_dir_name":     {"iii", always(badFile)},
	"fd_pwrite":               {"iiiIi", always(badFile)},
	"fd_readdir":              {"iiiIi", always(badFile)},
	"fd_renumber":             {"ii", always(badFile)},
	"fd_seek":                 {"iIii", always(badFile)},
	"fd_sync":                 {"i", always(badFile)},
	"fd_tell":                 {"ii", always(badFile)},
	"path_create_directory":   {"iii", always(badFile)},
	"path_filestat_get":       {"iiiii", always(badFile)},
	"path_filestat_set_times": {"iiiiIIi", always(badFile)},
	"path_link":               {"iiiiiii", always(badFile)},
	"path_open":               {"iiiiiIIii", always(badFile)},
	"path_readlink":           {"iiiiii", always(badFile)},
	"path_remove_directory":   {"iii", always(badFile)},
	"path_rename":             {"iiiiii", always(badFile)},
	"path_symlink":            {"iiiii", always(badFile)},
	"path_unlink_file":        {"iii", always(badFile)},
	"sock_accept":             {"iii", always(badFile)},
	"sock_recv":               {"iiiiii", always(badFile)},
	"sock_send":               {"iiiii", always(badFile)},
	"sock_shutdown":           {"ii", always(badFile)},
}

var little = binary.LittleEndian

func (c *wasmCopy) exit(stack []uint64) {
	c.stop(&Fault{Kind: "exit", Message: fmt.Sprintf("it exited with status %d", uint32(stack[0]))})
}

func (c *wasmCopy) emptyList(args []uint64) errno {
	clear(c.view(args[0], 4))
	clear(c.view(args[1], 4))
	return success
}

const (
	wallClock = 0
	lastClock = 3
)

func (c *wasmCopy) clock(id uint64) uint64 {
	switch {
	case id != wallClock:
		return uint64(c.monotonic)
	case c.now.Unix() < 0:
		return 0
	}
	return uint64(c.now.UnixNano())
}

// advance moves the monotonic clock on, and stops it well short of overflowing.
func (c *wasmCopy) advance(by time.Duration) {
	c.monotonic += min(max(int64(by), 0), math.MaxInt64/2-c.monotonic)
}

func (c *wasmCopy) clockResolution(args []uint64) errno {
	if args[0] > lastClock {
		return invalid
	}
	little.PutUint64(c.view(args[1], 8), 1)
	return success
}

func (c *wasmCopy) clockTime(args []uint64) errno {
	if args[0] > lastClock {
		return invalid
	}
	little.PutUint64(c.view(args[2], 8), c.clock(args[0]))
	return success
}

func (c *wasmCopy) randomBytes(args []uint64) errno {
	out := c.view(args[0], args[1])
	c.charge(len(out) / 4)
	_, _ = c.random.Read(out)
	return success
}

// poll never waits: a sleep moves the monotonic clock to its end.
func (c *wasmCopy) poll(args []uint64) errno {
	const subscriptionBytes, eventBytes, clockTag, absolute = 48, 32, 0, 1
	n := args[2]
	if n == 0 {
		return invalid
	}
	subscriptions, events := c.view(args[0], n*subscriptionBytes), c.view(args[1], n*eventBytes)
	c.charge(len(subscriptions) / 4)
	wait := func(s []byte) uint64 {
		timeout := little.Uint64(s[24:])
		if s[8] != clockTag {
			return 0
		} else if s[40]&absolute != 0 {
			timeout -= min(timeout, c.clock(uint64(little.Uint32(s[16:]))))
		}
		return timeout
	}
	shortest := uint64(math.MaxUint64)
	for i := range n {
		shortest = min(shortest, wait(subscriptions[i*subscriptionBytes:]))
	}
	var ready uint32
	for i := range n {
		if s := subscriptions[i*subscriptionBytes:]; wait(s) == shortest {
			var event [eventBytes]byte
			copy(event[:8], s)
			event[10] = s[8]
			copy(events[ready*eventBytes:], event[:])
			ready++
		}
	}
	c.advance(time.Duration(min(shortest, math.MaxInt64)))
	little.PutUint32(c.view(args[3], 4), ready)
	return success
}

func (c *wasmCopy) writeFile(args []uint64) errno {
	if args[0] != 1 && args[0] != 2 {
		return badFile
	}
	vectors := c.view(args[1], args[2]*8)
	c.charge(len(vectors))
	var written uint32
	for ; len(vectors) > 0; vectors = vectors[8:] {
		text := c.view(uint64(little.Uint32(vectors)), uint64(little.Uint32(vectors[4:])))
		if c.printed += uint64(len(text)); c.printed > uint64(c.limits.OutputKiB)<<10 {
			c.stop(outputFault(c.limits))
		}
		c.charge(len(text))
		c.console.write(int(args[0])-1, text)
		written += uint32(len(text))
	}
	little.PutUint32(c.view(args[3], 4), written)
	return success
}

// readFile finds standard input empty.
func (c *wasmCopy) readFile(args []uint64) errno {
	if args[0] != 0 {
		return badFile
	}
	clear(c.view(args[3], 4))
	return success
}

// describeFile calls the standard streams terminals, so that C writes each line as it ends.
func (c *wasmCopy) describeFile(args []uint64) errno {
	const characterDevice, readAndWrite = 2, 1<<1 | 1<<6
	if args[0] > 2 {
		return badFile
	}
	copy(c.view(args[1], 24), []byte{0: characterDevice, 8: readAndWrite, 23: 0})
	return success
}
