package journal

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/plugins"
)

// maxBacklog is how many bytes of ticks may wait for the disk. Past it, the recording ends.
const maxBacklog = 64 << 20

// A Writer takes a recording, which it compresses and writes on a goroutine of its own.
type Writer struct {
	// begun is closed once the snapshot has been written, and done once the last byte has.
	begun, done chan struct{}
	wake        chan struct{}

	mu       sync.Mutex
	queue    []entry
	backlog  int
	hasCode  map[string]bool
	progress Progress
	err      error
}

// Progress is how far a recording has got.
type Progress struct {
	Ticks uint64
	// End is why it is over, or empty.
	End string
}

// An entry waits to be written. Its body is made off the tick if it has a module, a map or a snapshot.
type entry struct {
	kind     kind
	body     []byte
	module   *plugins.Module
	terrain  *space.Terrain
	snapshot *scene.Snapshot
}

// NewWriter begins a journal, of at most limit bytes, of a scene with these maps.
func NewWriter(to io.Writer, h Header, terrains []*space.Terrain, limit int64) *Writer {
	w := &Writer{begun: make(chan struct{}), done: make(chan struct{}), wake: make(chan struct{}, 1), hasCode: map[string]bool{}}
	for _, t := range terrains {
		w.queue = append(w.queue, entry{kind: mapRecord, terrain: t})
	}
	h.Format = Format
	go func() {
		defer close(w.done)
		err := w.write(&counter{to: to}, h, limit)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.queue, w.err = nil, err
		if err != nil {
			w.progress.End = err.Error()
		}
	}()
	return w
}

// add queues an entry, under the lock, unless the recording is over.
func (w *Writer) add(e entry) bool {
	if w.progress.End != "" {
		return false
	}
	w.queue = append(w.queue, e)
	if e.kind == endRecord {
		w.progress.End = string(e.body)
	}
	select {
	case w.wake <- struct{}{}:
	default:
	}
	return true
}

// Start is for scene.Scene.Record.
func (w *Writer) Start(s *scene.Scene, snap *scene.Snapshot) scene.Journal { return record(s, snap, w) }

func (w *Writer) code(m *plugins.Module) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.hasCode[m.Hash] {
		w.hasCode[m.Hash] = w.add(entry{kind: codeRecord, module: m})
	}
}

func (w *Writer) snapshot(snap *scene.Snapshot) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.add(entry{kind: snapshotRecord, snapshot: snap})
}

func (w *Writer) tick(coded []byte) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.backlog += len(coded)
	if w.backlog > maxBacklog {
		w.add(entry{kind: endRecord, body: fmt.Appendf(nil, "more than %d MiB of ticks waited for the disk", maxBacklog>>20)})
	}
	return w.add(entry{kind: tickRecord, body: coded})
}

// Stop ends the recording after the ticks that it has, and returns at once. The first reason stands.
func (w *Writer) Stop(reason string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.add(entry{kind: endRecord, body: []byte(reason)})
}

// Wait returns when the recording is over and written, with the error of a write that failed.
func (w *Writer) Wait() error {
	<-w.done
	return w.err
}

// Progress says how far the writing has got.
func (w *Writer) Progress() Progress {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.progress
}

func (w *Writer) write(file *counter, h Header, limit int64) error {
	if _, err := file.Write(h.marshal()); err != nil {
		return err
	}
	stream, err := zstd.NewWriter(file, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
		zstd.WithWindowSize(windowBytes), zstd.WithLowerEncoderMem(true))
	if err != nil {
		return err
	}
	out := &packer{stream: stream, file: file, limit: limit}
	for {
		<-w.wake
		w.mu.Lock()
		entries := w.queue
		w.queue = nil
		w.mu.Unlock()
		for _, e := range entries {
			if err := e.fill(); err != nil {
				return err
			}
			for k, body := range e.records() {
				if k, body, err = out.put(k, body); err != nil {
					return err
				}
				if w.wrote(k, body); k == endRecord {
					return stream.Close()
				}
			}
		}
		if err := out.flush(); err != nil {
			return err
		}
	}
}

func (e *entry) fill() (err error) {
	if m := e.module; m != nil {
		e.body = code{m.Manifest.Name, m.Settings, m.Source()}.marshal()
	} else if e.terrain != nil {
		e.body, err = e.terrain.MarshalBinary()
	}
	return err
}

func (e *entry) records() iter.Seq2[kind, []byte] {
	if e.snapshot != nil {
		return takeApart(e.snapshot.Complete())
	}
	return func(yield func(kind, []byte) bool) { yield(e.kind, e.body) }
}

func (w *Writer) wrote(k kind, body []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch k {
	case snapshotRecord:
		close(w.begun)
	case tickRecord:
		w.progress.Ticks, w.backlog = w.progress.Ticks+1, w.backlog-len(body)
	case endRecord:
		w.progress.End = string(body)
	}
}

// ErrTooSmall reports a size limit that a journal passes before its first tick.
var ErrTooSmall = errors.New("the scene's modules, maps and snapshot do not fit the size limit")

// Begun waits until the snapshot has been written, or says why it never will be.
func (w *Writer) Begun() error {
	select {
	case <-w.begun:
	case <-w.done:
	}
	select {
	case <-w.begun:
		return nil
	default:
	}
	if end := w.Progress().End; end != limitReached {
		return errors.New(end)
	}
	return ErrTooSmall
}
