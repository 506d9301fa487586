package accounts

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	maxPasswordBytes = 1024
	// maxWaitingHashes bounds the logins that queue for a turn to hash.
	maxWaitingHashes = 256

	hashParameters = "m=%d,t=%d,p=%d"
	saltBytes      = 16
	sumBytes       = 32
)

var errDamagedHash = errors.New("the account's saved password hash is damaged")

// A passwordHash is argon2id's output with all that is needed to repeat it.
type passwordHash struct {
	memoryKiB, passes uint32
	lanes             uint8
	salt, sum         []byte
}

// blankHash has the current costs and a new salt, and matches no password.
func blankHash() passwordHash {
	h := passwordHash{memoryKiB: 19 << 10, passes: 2, lanes: 1, salt: make([]byte, saltBytes), sum: make([]byte, sumBytes)}
	_, _ = rand.Read(h.salt)
	return h
}

// String is in the PHC format, which other argon2 libraries read.
func (h passwordHash) String() string {
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=19$"+hashParameters+"$%s$%s", h.memoryKiB, h.passes, h.lanes, encode(h.salt), encode(h.sum))
}

func parseHash(s string) (h passwordHash, err error) {
	rest, ok := strings.CutPrefix(s, "$argon2id$v=19$")
	if parts := strings.Split(rest, "$"); ok && len(parts) == 3 {
		var badSalt, badSum error
		_, err = fmt.Sscanf(parts[0], hashParameters, &h.memoryKiB, &h.passes, &h.lanes)
		h.salt, badSalt = base64.RawStdEncoding.DecodeString(parts[1])
		h.sum, badSum = base64.RawStdEncoding.DecodeString(parts[2])
		bearable := h.memoryKiB <= 1<<20 && h.passes >= 1 && h.passes <= 16 && h.lanes >= 1
		if errors.Join(err, badSalt, badSum) == nil && bearable && len(h.sum) >= 16 {
			return h, nil
		}
	}
	return h, errDamagedHash
}

// A hasher bounds the processors and memory that logins take from the game.
type hasher struct {
	turns   chan struct{}
	waiting atomic.Int32
}

func newHasher(concurrent int) *hasher { return &hasher{turns: make(chan struct{}, concurrent)} }

// sum hashes the password with h's salt and costs.
func (r *hasher) sum(ctx context.Context, h passwordHash, password string) ([]byte, error) {
	defer r.waiting.Add(-1)
	if int(r.waiting.Add(1)) > cap(r.turns)+maxWaitingHashes {
		return nil, later(protocol.LoginRateLimited, 2*time.Second, "the server is busy with other logins")
	}
	select {
	case r.turns <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { <-r.turns }()
	// Keyboards differ in how they encode an accent.
	return argon2.IDKey([]byte(norm.NFC.String(password)), h.salt, h.passes, h.memoryKiB, h.lanes, uint32(len(h.sum))), nil
}

func (r *hasher) hash(ctx context.Context, password string) (_ string, err error) {
	h := blankHash()
	h.sum, err = r.sum(ctx, h, password)
	return h.String(), err
}

// matches takes as long when nothing is saved, so its time does not tell who has an account.
func (r *hasher) matches(ctx context.Context, saved, password string) (_ bool, err error) {
	h := blankHash()
	if saved != "" {
		if h, err = parseHash(saved); err != nil {
			return false, err
		}
	}
	sum, err := r.sum(ctx, h, password)
	return subtle.ConstantTimeCompare(sum, h.sum) == 1, err
}
