package link

import (
	"bytes"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func FuzzAnInboxGivesTheSameFramesHoweverTheyArrive(f *testing.F) {
	f.Add(protocol.AppendAck(protocol.AppendMessage(nil, 300, make([]byte, 200)), 1), uint8(2))
	f.Add([]byte{255, 255, 255, 255, 1}, uint8(0))
	f.Fuzz(func(t *testing.T, stream []byte, piece uint8) {
		read := func(size int) (frames []byte, err error) {
			var in Inbox
			for rest := stream; len(rest) > 0 && err == nil; {
				n, _ := in.Write(rest[:min(size, len(rest))])
				rest = rest[n:]
				for {
					var ok bool
					if _, _, ok, err = in.Next(protocol.MaxClientFrame); !ok {
						break
					}
					in.Unread()
					kind, body, _, _ := in.Next(protocol.MaxClientFrame)
					frames = protocol.AppendFrame(frames, kind, body)
				}
			}
			return frames, err
		}
		want, wantErr := read(len(stream))
		if got, err := read(1 + int(piece)); !bytes.Equal(got, want) || (err == nil) != (wantErr == nil) {
			t.Errorf("in pieces it is %x, %v; whole it is %x, %v", got, err, want, wantErr)
		}
	})
}
