package plugins

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/plugins/internal/gostack"
	"github.com/hotbay-engine/hotbay/plugins/internal/meter"
)

const (
	inHostCall   = gostack.InImport
	unknownPoint = gostack.UnknownPoint
)

// Metered code has no names, so wazero's traces give functions by index.
var tracedFunction = regexp.MustCompile(`(?m)^\t\.\$(\d+)\(`)

func tracedFunctions(trace string) (indices []uint32) {
	for _, match := range tracedFunction.FindAllStringSubmatch(trace, -1) {
		index, _ := strconv.ParseUint(match[1], 10, 32)
		indices = append(indices, uint32(index))
	}
	return indices
}

// nameFrames lists metered functions by the names that the original gives them.
func (p *wasmProgram) nameFrames(indices []uint32) string {
	names := meter.FunctionNames(p.original.read())
	var lines []string
	for _, index := range indices {
		if name, ok := names[index-1]; ok {
			lines = append(lines, clip([]byte(name), 256))
		} else {
			lines = append(lines, fmt.Sprintf("function %d", index-1))
		}
	}
	return strings.Join(lines, "\n")
}

func (c *wasmCopy) isGo() bool { return c.module.ExportedGlobal(meter.StackExport) != nil }

// goStack is the running goroutine's trace, if the guest is Go. It is telling
// if it shows more than Go's runtime.
func (c *wasmCopy) goStack(function, point int) (trace string, telling bool) {
	var text []byte
	for _, frame := range c.goFrames(function, point) {
		text = fmt.Appendf(text, "%s()\n\t%s:%d\n", frame.Function, frame.File, frame.Line)
		telling = telling || !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/") && strings.Contains(frame.Function, ".")
	}
	return strings.TrimSpace(clip(text, maxStackBytes)), telling
}

// goFrames is the running goroutine's stack, if the guest is Go.
func (c *wasmCopy) goFrames(function, point int) []gostack.Frame {
	if !c.isGo() {
		return nil
	}
	if c.symbols == nil {
		c.symbols = gostack.Find(c.memory.bytes[:c.program.memoryBytes])
	}
	sp := uint32(c.module.ExportedGlobal(meter.StackExport).Get())
	return c.symbols.Walk(c.memory.bytes, sp, function, point)
}
