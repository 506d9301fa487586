package plugins

import (
	"bufio"
	"bytes"
	"log/slog"
	"net"
	"testing"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// sink is a socket that takes every write.
type sink struct{ net.Conn }

func (sink) Write(p []byte) (int, error) { return len(p), nil }
func (sink) Close() error                { return nil }

// FuzzFrames plays any bytes as a process's answer to set-up.
func FuzzFrames(f *testing.F) {
	frame := func(kind byte, body []byte) []byte {
		return append(append(little.AppendUint32(nil, uint32(len(body))), kind), body...)
	}
	var manifest abi.Writer
	(&abi.Manifest{Name: "shop", Version: "1", Attributes: []abi.Attribute{{Name: "gold"}}}).Write(&manifest)
	f.Add(append(frame(frameExchange, new(abi.Writer).Begin(abi.OpLog).I32(0).Text("hello").Done()), frame(frameDone, manifest.Done())...))
	f.Add(frame(framePanic, new(abi.Writer).Text("oops\xff").Text("stack").Done()))
	f.Add([]byte{255, 255, 255, 255, frameDone})
	f.Add(frame('?', nil))
	f.Fuzz(func(t *testing.T, frames []byte) {
		c := &socketCopy{env: env{limits: Limits{RecordsMiB: 1}}, process: &process{}, socket: &timedConn{Conn: sink{}}, reader: bufio.NewReader(bytes.NewReader(frames))}
		answer := setupAnswer{log: newModuleLog(slog.New(slog.DiscardHandler), DefaultLimits())}
		if err := c.setUp(nil, &answer); err != nil {
			if f, ok := err.(*Fault); !ok || !utf8.ValidString(f.Message+f.Stack) { //nolint:errorlint // a copy's errors are bare faults
				t.Fatalf("got %#v", err)
			}
		} else if m := sorted(answer.manifest); checkIdentity(m) == nil && checkManifest(m, m, Process) == nil && bytes.ContainsAny([]byte(m.Name), "./\\\n") {
			t.Fatalf("the name %q passed", m.Name)
		}
	})
}

// FuzzConsole holds that no output, however it is split, makes a report that is unbounded or not text.
func FuzzConsole(f *testing.F) {
	f.Add([]byte("hello\npanic: oops\n\ngoroutine 1 [running]:\nmain.f()"), uint8(3), uint8(1))
	f.Add([]byte("no end \xff"), uint8(100), uint8(255))
	f.Fuzz(func(t *testing.T, text []byte, cut, repeats uint8) {
		c := console{log: newModuleLog(slog.New(slog.DiscardHandler), DefaultLimits())}
		at := min(int(cut), len(text))
		for range int(repeats) * 16 {
			c.write(stderr, text[:at])
			c.write(stderr, text[at:])
		}
		if held := len(c.errors) + len(c.partial[stderr]); held > maxStackBytes+3*maxLineBytes {
			t.Fatalf("it holds %d bytes", held)
		}
		if f := c.explain(&Fault{Kind: "exit"}); !utf8.ValidString(f.Message + f.Stack) {
			t.Fatalf("got %#v", f)
		}
	})
}
