package client

import (
	"bytes"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

// SendLatest sends a latest-wins message of at most 1 KiB, for a handler that was given to HandleLatest.
// It leaves at once and is never sent again. It is dropped if the link is down or behind.
func (c *Client) SendLatest(id uint16, payload []byte) error {
	if len(payload) > protocol.MaxLatestPayload {
		return ErrLatestTooLarge
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.goodbye || c.over {
		return ErrClosed
	}
	c.frame = protocol.AppendLatest(c.scratch(), protocol.Latest{ID: id, Payload: payload})
	switch l := c.conn; {
	case l == nil || !l.up:
	case l.udp != nil:
		l.send(protocol.DatagramLatest, c.frame)
	case len(l.stream) < link.MaxLatestBytes:
		c.write(c.frame)
	}
	return nil
}

// takeLatest passes on a FrameLatest's body, unless a later one has come. counter is its datagram's, or 0 in a stream.
func (l *conn) takeLatest(body []byte, counter uint32) error {
	m, err := protocol.ParseLatest(body)
	if err == nil && l.newest.Take(m, counter) {
		l.c.pending = append(l.c.pending, Event{Kind: Latest, Entity: m.Entity, ID: m.ID, Payload: bytes.Clone(m.Payload)})
	}
	return err
}
