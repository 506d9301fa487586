package scene

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"
	"unsafe"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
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
	s.reply.Reset()
	s.tx.bytes += len(records)
	if s.tx.bytes > maxTxBytes {
		return nil, flood("more than %d MiB of writes and sends", maxTxBytes>>20)
	}
	r := abi.Records(records)
	for r.Next() {
		s.takeRecord(&r)
		if err := s.tx.flooded(); err != nil {
			return nil, err
		}
	}
	if r.Err() != nil {
		text := fmt.Sprintf("the module sent a malformed record (operation %d): %v", r.Op(), r.Err())
		return nil, &plugins.Fault{Kind: "pointer", Message: text}
	}
	return s.reply.Done(), nil
}

func (s *Scene) takeRecord(r *abi.Reader) {
	t := &s.tx
	t.records++
	switch op := r.Op(); {
	case op == abi.OpFail:
		refused := &refusal{code: protocol.RefusedByModule, reason: clip(r.Text(), maxReasonBytes), by: t.module.name()}
		if veto := r.Bool(); !veto {
			refused.module = t.module.name()
		}
		t.refuse(refused)
	case op == abi.OpLog:
		t.logs++
		s.moduleLog(t.module.name(), slog.Level(r.I32()), borrow(r.Bytes()))
	case op >= abi.FirstQuery:
		s.reply.Reset()
		s.query(r)
		t.work += s.reply.Len() / 32
	default:
		s.command(r)
	}
}

func (t *tx) flooded() error {
	switch {
	case t.records > maxRecords:
		return flood("more than %d reads, writes and sends", maxRecords)
	case t.logs > maxLogs:
		return flood("more than %d log lines", maxLogs)
	case len(t.sends)+len(t.requests)+len(t.posts) > maxSends:
		return flood("more than %d sends", maxSends)
	case t.work > maxWork:
		return flood("too many searches, scans and broadcasts")
	}
	return nil
}

// logLimit counts the lines of its modules that a scene has printed in a second.
type logLimit struct {
	second  uint64
	printed int
	// nextDrop is the first tick that may log what was dropped.
	nextDrop uint64
}

func (s *Scene) moduleLog(module string, level slog.Level, line string, attrs ...any) {
	l := &s.logLimit
	if second := s.tick / s.ticks(time.Second); l.second != second {
		l.second, l.printed = second, 0
	}
	l.printed++
	switch {
	case l.printed <= logsPerSecond:
		line, attrs = strings.Clone(clip(line, maxLogBytes)), append([]any{"module", module}, attrs...)
		s.log.Log(context.Background(), min(level, slog.LevelError), line, attrs...)
	case l.printed == logsPerSecond+1:
		s.log.Warn(fmt.Sprintf("modules log more than %d lines a second; the rest of this second's are dropped", logsPerSecond), "module", module)
	}
}

// borrow views bytes as a string without copying. The string must not outlive them.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// clip cuts text to a limit, as valid UTF-8.
func clip(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "\uFFFD")
}

// find returns the entity of an ID, the scene itself for 0, or Nobody. One that the transaction has removed is not found.
func (s *Scene) find(id uint64) entity.Slot {
	slot := s.entities.Find(id)
	if s.tx.removes && s.space.Body(slot).Gone {
		return entity.Nobody
	}
	return slot
}

// The methods below check what a record names. When they return Nobody, nil or false, they have doomed the transaction.

// entity finds an entity.
func (s *Scene) entity(id uint64) entity.Slot {
	slot := s.find(id)
	if slot < entity.First {
		s.tx.fail("entity %d is not in the scene", id)
		return entity.Nobody
	}
	return slot
}

// mapped finds an entity that is on a map.
func (s *Scene) mapped(id uint64) entity.Slot {
	slot := s.entity(id)
	if slot != entity.Nobody && s.space.MapOf(slot) == nil {
		s.tx.fail("scene %s has no map to move on", s.cfg.Name)
		return entity.Nobody
	}
	return slot
}

// owner finds the owner of a timer or a request, which may be the scene.
func (s *Scene) owner(id uint64) entity.Slot {
	if id == 0 {
		return entity.Scene
	}
	return s.entity(id)
}

// player finds a player, since only a player can do what is named.
func (s *Scene) player(id uint64, what string) *resident {
	r := s.residents.at(s.entity(id))
	if r == nil {
		s.tx.fail("only a player can %s", what)
	}
	return r
}

// readable reports whether the running module's schema is the entity's.
func (s *Scene) readable(slot entity.Slot) bool {
	t := &s.tx
	if t.migrating || t.module == nil {
		return true
	}
	why := s.behind(slot, t.module)
	if why != nil {
		t.refuse(why)
	}
	return why == nil
}

// mapNamed finds one of the scene's maps.
func (s *Scene) mapNamed(name []byte) *space.Map {
	m := s.space.Map(borrow(name))
	if m == nil {
		s.tx.fail("scene %s has no map %q", s.cfg.Name, clip(string(name), attr.MaxNameBytes))
	}
	return m
}

// finite reports whether all the numbers are.
func (t *tx) finite(numbers ...float64) bool {
	for _, n := range numbers {
		if !space.Usable(n) {
			t.fail("%v is no usable position, angle or distance", n)
			return false
		}
	}
	return true
}

// fits reports whether something is within its limit.
func (t *tx) fits(what string, size, limit int) bool {
	if size > limit {
		t.fail("%s is %d bytes long, and the limit is %d", what, size, limit)
	}
	return size <= limit
}

// named reports whether modules may give an attribute this name.
func (t *tx) named(attribute string) bool {
	err := attr.Check(attribute, "", abi.Value{})
	if err != nil {
		t.fail("%v", err)
	}
	return err == nil
}
