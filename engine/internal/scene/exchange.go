package scene

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// exchanger is the scene as the running module sees it: the engine's side of the ABI.
type exchanger Scene

func flood(format string, args ...any) error {
	return &plugins.Fault{Kind: "flood", Message: fmt.Sprintf(format, args...) + " in one transaction"}
}

// Exchange obeys a module's records. A record that cannot be obeyed dooms the
// transaction; only a flood or a malformed record stops the module.
func (x *exchanger) Exchange(records []byte) ([]byte, error) {
	s := (*Scene)(x)
	t := &s.tx
	s.reply.Reset()
	if t.bytes += len(records); t.bytes > maxTxBytes {
		return nil, flood("more than %d MiB of writes and sends", maxTxBytes>>20)
	}
	r := abi.Records(records)
	for r.Next() {
		switch op := r.Op(); {
		case op == abi.OpFail:
			refused := &refusal{code: protocol.RefusedByModule, reason: clip(string(r.Bytes()), maxReasonBytes)}
			if !r.Bool() {
				refused.module = t.module.name()
			}
			t.refuse(refused)
		case op == abi.OpLog:
			t.logs++
			s.moduleLog(t.module.name(), slog.Level(r.I32()), borrow(r.Bytes()))
		case op >= abi.OpGet:
			s.reply.Reset()
			s.query(&r)
			t.work += s.reply.Len() / 32
		default:
			s.command(&r)
		}
		switch t.records++; {
		case t.records > maxRecords:
			return nil, flood("more than %d reads, writes and sends", maxRecords)
		case t.logs > maxLogs:
			return nil, flood("more than %d log lines", maxLogs)
		case len(t.sends)+len(t.errands)+len(t.posts) > maxSends:
			return nil, flood("more than %d sends", maxSends)
		case t.work > maxWork:
			return nil, flood("too many searches, scans and broadcasts")
		}
	}
	if r.Err() != nil {
		return nil, &plugins.Fault{Kind: "pointer", Message: fmt.Sprintf("the module sent a malformed record (operation %d): %v", r.Op(), r.Err())}
	}
	return s.reply.Done(), nil
}

// logGate limits how many lines of its modules a scene prints.
type logGate struct {
	second  uint64
	printed int
}

func (s *Scene) moduleLog(module string, level slog.Level, line string) {
	g := &s.logGate
	if second := s.tick / s.ticks(time.Second); g.second != second {
		*g = logGate{second: second}
	}
	switch g.printed++; {
	case g.printed <= logsPerSecond:
		s.log.Log(context.Background(), min(level, slog.LevelError), strings.Clone(clip(line, maxLogBytes)), "module", module)
	case g.printed == logsPerSecond+1:
		s.log.Warn(fmt.Sprintf("modules log more than %d lines a second; the rest of this second's are dropped", logsPerSecond), "module", module)
	}
}

// clip cuts text to a limit, as valid UTF-8.
func clip(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "\uFFFD")
}

// entity finds an entity that a record names, or dooms the transaction.
func (s *Scene) entity(id uint64) *entity {
	e := s.find(id)
	if e == nil || e == s.root {
		s.tx.fail("entity %d is not in the scene", id)
		return nil
	}
	return e
}

// mapped is entity for one that must be on a map.
func (s *Scene) mapped(id uint64) *entity {
	e := s.entity(id)
	if e != nil && e.space == nil {
		s.tx.fail("scene %s has no map to move on", s.cfg.Name)
		return nil
	}
	return e
}

// owner is entity for the owner of a timer or a request, which may be the scene.
func (s *Scene) owner(id uint64) *entity {
	if id == 0 {
		return s.root
	}
	return s.entity(id)
}

// readable reports whether the running module's schema is the entity's, or dooms the transaction.
func (s *Scene) readable(e *entity) bool {
	t := &s.tx
	if e.behind != nil && !t.migrating && t.module != nil && e.behind[t.module.name()] != nil {
		t.refuse(e.behind[t.module.name()])
		return false
	}
	return true
}

// spaceNamed finds one of the scene's maps, or dooms the transaction.
func (s *Scene) spaceNamed(name []byte) *space {
	sp := s.space(borrow(name))
	if sp == nil {
		s.tx.fail("scene %s has no map %q", s.cfg.Name, clip(string(name), maxNameBytes))
	}
	return sp
}

// finite reports whether all the numbers are, or dooms the transaction.
func (t *tx) finite(numbers ...float64) bool {
	for _, n := range numbers {
		if !(math.Abs(n) < 1e9) {
			t.fail("%v is no usable position, angle or distance", n)
			return false
		}
	}
	return true
}

// fits reports whether something is within its limit, or dooms the transaction.
func (t *tx) fits(what string, size, limit int) bool {
	if size > limit {
		t.fail("%s is %d bytes long, and the limit is %d", what, size, limit)
	}
	return size <= limit
}

// CheckAttribute says what is wrong with an attribute that an operator wants to write, if anything.
func CheckAttribute(name, key string, v abi.Value) error {
	if len(key) > maxKeyBytes || len(v.Data) > maxValueBytes {
		return fmt.Errorf("a key takes at most %d bytes, and a value %d", maxKeyBytes, maxValueBytes)
	}
	return checkName(name)
}

func checkName(name string) error {
	if name == "" || len(name) > maxNameBytes || name[0] == '$' || strings.IndexByte(name, 0) >= 0 {
		return fmt.Errorf("%q is no attribute name: it takes 1 to %d bytes, without NUL, and cannot start with $", clip(name, maxNameBytes), maxNameBytes)
	}
	return nil
}

func (t *tx) named(attribute string) bool {
	err := checkName(attribute)
	if err != nil {
		t.fail("%v", err)
	}
	return err == nil
}
