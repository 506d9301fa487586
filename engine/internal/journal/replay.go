package journal

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/plugins"
)

// Options say how to replay.
type Options struct {
	// Modules are builds to try in place of the recorded ones of their names.
	Modules []Build
	// Cache is a folder for compiled modules; a temporary one by default.
	Cache string
	// Engine names this build, as a Header does.
	Engine string
	// Log takes what the scene and its modules log. It may be nil.
	Log *slog.Logger
}

// A Build is a built module, under the name that errors are to give it.
type Build struct {
	Name   string
	Source plugins.Source
}

// A run is one replay of a journal. It runs the recorded modules, whose every tick must match its hash.
// With builds to try, it runs those beside them, and compares the two worlds until they part.
type run struct {
	Options
	Report
	header    Header
	converter format1
	modules   *library
	terrains  []*space.Terrain
	trials    []*trial
	// pieces are the snapshot's, and pieceBytes their size.
	pieces     [][]byte
	pieceBytes int
	// snapshot is kept until the first tick.
	snapshot []byte
	// recorded is nil before the snapshot and after a divergence, and patched without builds to try.
	recorded, patched *replayer
	firstTime         time.Time
}

// Replay runs a journal again. The report covers the ticks before an error too.
func Replay(ctx context.Context, journal io.ReadSeeker, o Options) (Report, error) {
	h, records, err := open(journal)
	if err != nil {
		return Report{}, err
	}
	defer func() { records.stream.Close() }()
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	r := &run{Options: o, header: h, Report: Report{
		Realm: h.Realm, Scene: h.Scene, Started: h.Started, Modules: []Tried{}, AtStart: []Difference{}, Faults: []Fault{},
	}}
	h.Limits.CacheMiB = 0
	host, err := plugins.NewHost(plugins.HostOptions{Dir: o.Cache, Limits: h.Limits, Logger: o.Log})
	if err != nil {
		return r.Report, err
	}
	defer host.Close()
	r.modules = newLibrary(ctx, host)
	if len(o.Modules) > 0 {
		if err := r.openTrials(records); err != nil {
			return r.Report, err
		}
		if _, err := journal.Seek(0, io.SeekStart); err != nil {
			return r.Report, err
		}
		_, again, err := open(journal)
		if err != nil {
			return r.Report, err
		}
		records.stream.Close()
		records = again
	}

	for ended := false; !ended && err == nil; err = cmp.Or(err, ctx.Err()) {
		ended, err = r.takeNext(records)
	}
	err = r.finish(err)
	return r.Report, err
}

func (r *run) takeNext(records *reader) (ended bool, err error) {
	k, body, err := records.next()
	if err == nil && r.header.Format == 1 {
		body, err = r.converter.convert(k, body)
	}
	if err != nil {
		return false, err
	}
	return k == endRecord, r.take(k, body)
}

func open(journal io.Reader) (Header, *reader, error) {
	buffered := bufio.NewReader(journal)
	h, err := readHeader(buffered)
	if err != nil {
		return h, nil, err
	}
	records, err := newReader(buffered)
	return h, records, err
}

func (r *run) current() *replayer { return cmp.Or(r.patched, r.recorded) }

func (r *run) finish(err error) error {
	if r.current() == nil {
		return fmt.Errorf("it has no snapshot to start from: %w", cmp.Or(err, errors.New(r.End)))
	}
	r.Cut = errors.Is(err, errCut)
	if r.Cut {
		err = nil
	}
	r.Hash, r.Identical = fmt.Sprintf("%016x", r.current().got.State), err == nil && r.Divergence == nil && len(r.AtStart) == 0
	for _, t := range r.trials {
		tried := t.report(r.header)
		r.Report.Modules, r.Identical = append(r.Report.Modules, tried), r.Identical && len(tried.Changes) == 0
	}
	if err != nil {
		return fmt.Errorf("after %d good ticks: %w", r.Ticks, err)
	}
	return nil
}

func (r *run) take(k kind, body []byte) error {
	switch begun := r.current() != nil; {
	case k == mapRecord && !begun:
		t, err := space.UnmarshalTerrain(body)
		if err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		r.terrains = append(r.terrains, t)
		return nil
	case k == codeRecord:
		c, err := readCode(body)
		if err == nil {
			r.modules.add(c)
		}
		return err
	case k == pieceRecord && !begun && r.pieceBytes+len(body) <= maxRecordBytes:
		r.pieces, r.pieceBytes = append(r.pieces, slices.Clone(body)), r.pieceBytes+len(body)
		return nil
	case k == snapshotRecord && !begun:
		return r.restore(body)
	case k == tickRecord && begun:
		return r.tick(body)
	case k == endRecord:
		r.End = string(body)
		return nil
	}
	return errDamaged
}

func (r *run) restore(snapshot []byte) (err error) {
	o := replayOptions{maps: r.terrains, pieces: r.pieces, start: r.modules.start, log: r.Log}
	var patched *replayer
	if len(r.trials) > 0 {
		for _, t := range r.trials {
			o.patches = append(o.patches, &t.patch)
		}
		if patched, err = newReplayer(snapshot, o); err != nil {
			return err
		}
		o.patches, o.log, r.snapshot = nil, slog.New(slog.DiscardHandler), slices.Clone(snapshot)
	}
	recorded, err := newReplayer(snapshot, o)
	if err == nil {
		r.recorded, r.patched = recorded, patched
	}
	return err
}

func (r *run) tick(coded []byte) error {
	if r.snapshot != nil {
		if err := r.tryStarts(coded); err != nil {
			return err
		}
	}
	if r.recorded != nil {
		if same, err := r.recorded.step(coded); err != nil {
			return err
		} else if !same {
			return r.mismatch()
		}
	}
	if r.patched != nil {
		if _, err := r.patched.step(coded); err != nil {
			return err
		}
	}
	if r.patched != nil && r.recorded != nil {
		if list := r.patched.differences(r.recorded, maxDifferences); len(list) > 0 {
			r.Divergence, r.recorded = &Divergence{r.patched.number, r.patched.now().UTC(), list}, nil
		}
	}
	if r.Ticks == 0 {
		r.firstTime = r.current().now()
	}
	r.addTick(r.current(), r.firstTime)
	return nil
}

func (r *run) mismatch() error {
	remedy := "that is a bug in Hotbay, which the journal will show to its makers"
	if r.header.Engine != r.Engine {
		remedy = fmt.Sprintf("it was recorded by Hotbay %s and this is %s, so replay it with the one that recorded it", r.header.Engine, r.Engine)
	}
	return fmt.Errorf("tick %d does not come out as recorded, with the recorded modules; %s", r.recorded.number, remedy)
}
