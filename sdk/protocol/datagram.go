package protocol

import (
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"math"

	"golang.org/x/crypto/chacha20poly1305"
)

// A datagram is
//
//	u8 kind | u32 session | u32 counter | sealed body | 16-byte tag
//
// The first nine bytes are the associated data, and after three zero bytes they are the nonce.
const (
	MaxDatagram      = 1200
	DatagramOverhead = datagramHead + chacha20poly1305.Overhead

	datagramHead = 9
	replayWords  = 16
	// replayWindow is how far a counter may lag the highest one and still be taken.
	replayWindow = (replayWords - 1) * 64
)

// DatagramKind is a datagram's first byte.
type DatagramKind uint8

// The kinds of datagram.
const (
	DatagramHello     DatagramKind = 1 // from the client: a Hello
	DatagramChallenge DatagramKind = 2 // from the server: a cookie
	DatagramData      DatagramKind = 3 // either way: KCP segments
	DatagramClosed    DatagramKind = 4 // either way: a Close; its sender has forgotten the stream
	DatagramLatest    DatagramKind = 5 // either way: whole FrameLatests, outside the stream
)

// Why a datagram is not opened.
var (
	errForged   = errors.New("the datagram was not sealed with the session's key")
	ErrReplayed = errors.New("the datagram's counter was used, or is too old")
)

// DatagramSession is the session that a datagram names. It reports false if the
// datagram's size or kind is impossible.
func DatagramSession(d []byte) (uint32, bool) {
	if len(d) < DatagramOverhead || len(d) > MaxDatagram || d[0] < byte(DatagramHello) || d[0] > byte(DatagramLatest) {
		return 0, false
	}
	return binary.LittleEndian.Uint32(d[1:]), true
}

// DatagramCounter tells which of one side's datagrams was sent later. d must have passed DatagramSession.
func DatagramCounter(d []byte) uint32 { return binary.LittleEndian.Uint32(d[5:]) }

// A Cipher seals and opens one side's datagrams for a whole session, without
// allocating. It is not safe for concurrent use.
type Cipher struct {
	session    uint32
	seal, open cipher.AEAD
	nonce      [chacha20poly1305.NonceSize]byte
	sent       uint32
	highest    uint32
	seen       [replayWords]uint64
}

// NewCipher makes a Cipher from this side's key and the peer's.
func NewCipher(session uint32, ownKey, peerKey []byte) (*Cipher, error) {
	seal, err := chacha20poly1305.New(ownKey)
	if err != nil {
		return nil, err
	}
	open, err := chacha20poly1305.New(peerKey)
	if err != nil {
		return nil, err
	}
	return &Cipher{session: session, seal: seal, open: open}, nil
}

// Seal appends a datagram under the next counter. Once all counters are used it
// appends nothing, so the session falls silent and times out.
func (c *Cipher) Seal(dst []byte, kind DatagramKind, body []byte) []byte {
	if c.sent == math.MaxUint32 {
		return dst
	}
	c.sent++
	head := c.nonce[len(c.nonce)-datagramHead:]
	head[0] = byte(kind)
	binary.LittleEndian.PutUint32(head[1:], c.session)
	binary.LittleEndian.PutUint32(head[5:], c.sent)
	return c.seal.Seal(append(dst, head...), c.nonce[:], body, head)
}

// Open checks a datagram and decrypts it in place. newest says that no datagram
// with a higher counter has been opened.
func (c *Cipher) Open(d []byte) (kind DatagramKind, body []byte, newest bool, err error) {
	if session, ok := DatagramSession(d); !ok || session != c.session {
		return 0, nil, false, errForged
	}
	counter := DatagramCounter(d)
	word, bit := counter/64%replayWords, uint64(1)<<(counter%64)
	newest = counter > c.highest
	if !newest && (c.highest-counter >= replayWindow || c.seen[word]&bit != 0) {
		return 0, nil, false, ErrReplayed
	}
	copy(c.nonce[len(c.nonce)-datagramHead:], d)
	sealed := d[datagramHead:]
	if body, err = c.open.Open(sealed[:0], c.nonce[:], sealed, d[:datagramHead]); err != nil {
		return 0, nil, false, errForged
	}
	if newest {
		for i := range min(counter/64-c.highest/64, replayWords) {
			c.seen[(c.highest/64+1+i)%replayWords] = 0
		}
		c.highest = counter
	}
	c.seen[word] |= bit
	return DatagramKind(d[0]), body, newest, nil
}
