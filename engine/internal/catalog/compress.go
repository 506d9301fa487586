package catalog

import (
	"bytes"
	"context"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/zstd"
)

// Two versions of a module have most of their code in common. So a version's is compressed with that of an earlier
// one, its base, as the dictionary. Such a file starts with basePrefix, the base's name and a line feed. A base has no base.
const (
	basePrefix = "base "
	// leastGain is how many times smaller a base must make a file. Code shrinks to about a third without one.
	leastGain = 5
)

func compress(data []byte) []byte {
	// Its options are sound.
	packer, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
	return packer.EncodeAll(data, nil)
}

// compressOn returns nil if the base cannot be read, or is of too little help.
func (a *archive) compressOn(ctx context.Context, base string, data []byte) []byte {
	if base == "" {
		return nil
	}
	dictionary, err := a.read(ctx, base, false)
	if err != nil {
		return nil
	}
	// The window reaches from each place back to the same one in the base.
	window := max(1<<bits.Len(uint(len(dictionary))), zstd.MinWindowSize)
	packer, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window), zstd.WithLowerEncoderMem(true),
		zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderDictRaw(1, dictionary))
	if err != nil {
		return nil
	}
	if packed := packer.EncodeAll(data, []byte(basePrefix+base+"\n")); len(packed) <= len(data)/leastGain {
		return packed
	}
	return nil
}

// decompress unpacks a file, which may have a base if that is allowed.
func (a *archive) decompress(ctx context.Context, packed []byte, based bool) ([]byte, error) {
	options := []zstd.DOption{zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(2 * maxFileBytes)}
	if rest, hasBase := bytes.CutPrefix(packed, []byte(basePrefix)); hasBase && based {
		base, frame, _ := bytes.Cut(rest, []byte("\n"))
		dictionary, err := a.read(ctx, string(base), false)
		if err != nil {
			return nil, err
		}
		packed, options = frame, append(options, zstd.WithDecoderDictRaw(1, dictionary))
	}
	unpacker, err := zstd.NewReader(nil, options...)
	if err != nil {
		return nil, err
	}
	defer unpacker.Close()
	return unpacker.DecodeAll(packed, nil)
}

// baseFor names the base for a file of code that next is the first to have: that of its module's version before, or else that version's code.
func baseFor(file string, before, next state) string {
	for name, r := range next.Modules {
		has := slices.ContainsFunc(r.versions(), func(v version) bool { return codeFiles+v.Code == file })
		if earlier := before.Modules[name].Current; has && earlier != nil {
			if base := before.Bases[codeFiles+earlier.Code]; base != "" {
				return base
			}
			return codeFiles + earlier.Code
		}
	}
	return ""
}
