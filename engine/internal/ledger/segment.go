package ledger

import (
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Filter says which owners a segment may have entries of. It is a Bloom filter that errs once in about 300 times.
type Filter []byte

const filterBits, filterProbes = 12, 8

// probe visits an owner's bits until visit reports false.
func (f Filter) probe(hash uint64, visit func(at *byte, bit byte) bool) bool {
	for i := range uint64(filterProbes) {
		n := (hash + i*(hash>>32|1)) % uint64(8*len(f))
		if !visit(&f[n/8], 1<<(n%8)) {
			return false
		}
	}
	return true
}

// MayHold is false only if the segment has no entry of any of the owners.
func (f Filter) MayHold(owners []saved.OwnerID) bool {
	return slices.ContainsFunc(owners, func(o saved.OwnerID) bool {
		return f.probe(xxhash.Sum64String(string(o)), func(at *byte, bit byte) bool { return *at&bit != 0 })
	})
}

// A Packer makes segments and opens them. Any goroutine may use it.
type Packer struct {
	encoder *zstd.Encoder
	decoder *zstd.Decoder
}

// NewPacker makes one.
func NewPacker() Packer {
	// Neither can fail with these options.
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
	d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(2<<30))
	return Packer{e, d}
}

// Seal packs a block into a segment.
func (p Packer) Seal(block []byte) (f Filter, segment []byte) {
	owners := map[uint64]bool{}
	for r := abi.Records(block); r.Next(); {
		if r.Op() == opChange {
			owners[xxhash.Sum64(r.Bytes())] = true
		}
	}
	f = make(Filter, 8+len(owners)*filterBits/8)
	for hash := range owners {
		f.probe(hash, func(at *byte, bit byte) bool {
			*at |= bit
			return true
		})
	}
	return f, p.encoder.EncodeAll(block, nil)
}

// Unseal gives a segment's block back.
func (p Packer) Unseal(segment []byte) ([]byte, error) { return p.decoder.DecodeAll(segment, nil) }
