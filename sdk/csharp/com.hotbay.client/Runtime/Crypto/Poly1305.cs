using System;
using System.Buffers.Binary;

namespace Hotbay.Crypto
{
    /// <summary>Poly1305 over whole 16-byte blocks, which is all that the AEAD needs. Numbers are 32-bit limbs, lowest first.</summary>
    internal struct Poly1305
    {
        private const ulong Limb = uint.MaxValue;

        private readonly ulong _r0, _r1, _r2, _r3;
        private ulong _h0, _h1, _h2, _h3, _h4;

        /// <summary>Takes the first half of the one-time key; <see cref="Finish"/> takes the second.</summary>
        public Poly1305(ReadOnlySpan<byte> r)
        {
            _r0 = Word(r, 0) & 0x0fffffff;
            _r1 = Word(r, 1) & 0x0ffffffc;
            _r2 = Word(r, 2) & 0x0ffffffc;
            _r3 = Word(r, 3) & 0x0ffffffc;
            _h0 = _h1 = _h2 = _h3 = _h4 = 0;
        }

        /// <summary>Adds bytes, and zeros up to the end of their last block.</summary>
        public void AddPadded(ReadOnlySpan<byte> bytes)
        {
            for (; bytes.Length >= 16; bytes = bytes.Slice(16))
            {
                AddBlock(bytes);
            }
            if (!bytes.IsEmpty)
            {
                Span<byte> last = stackalloc byte[16];
                last.Clear();
                bytes.CopyTo(last);
                AddBlock(last);
            }
        }

        public void Finish(ReadOnlySpan<byte> s, Span<byte> tag)
        {
            // The sum is below 2p, where p = 2^130 - 5. Adding 5 reaches 2^130 just if it is p or more,
            // and taking p away is then the same as adding 5, in the 128 bits that are kept.
            Poly1305 trial = this;
            trial.Add(5, 0, 0, 0, 0);
            Add(Word(s, 0) + 5 * (trial._h4 >> 2), Word(s, 1), Word(s, 2), Word(s, 3), 0);
            BinaryPrimitives.WriteUInt64LittleEndian(tag, _h0 | (_h1 << 32));
            BinaryPrimitives.WriteUInt64LittleEndian(tag.Slice(8), _h2 | (_h3 << 32));
        }

        private void AddBlock(ReadOnlySpan<byte> block)
        {
            Add(Word(block, 0), Word(block, 1), Word(block, 2), Word(block, 3), 1);

            // 2^128 is 5/4 modulo p, and the clamp has made the upper limbs of r multiples of 4.
            ulong w1 = _r1 / 4 * 5, w2 = _r2 / 4 * 5, w3 = _r3 / 4 * 5;
            ulong h0 = _h0, h1 = _h1, h2 = _h2, h3 = _h3, h4 = _h4;
            _h0 = _h1 = _h2 = _h3 = _h4 = 0;
            Add(
                h0 * _r0 + h1 * w3 + h2 * w2 + h3 * w1,
                h0 * _r1 + h1 * _r0 + h2 * w3 + h3 * w2 + h4 * w1,
                h0 * _r2 + h1 * _r1 + h2 * _r0 + h3 * w3 + h4 * w2,
                h0 * _r3 + h1 * _r2 + h2 * _r1 + h3 * _r0 + h4 * w3,
                h4 * _r0);

            ulong over = _h4 >> 2;
            _h4 &= 3;
            Add(5 * over, 0, 0, 0, 0);
        }

        private void Add(ulong a0, ulong a1, ulong a2, ulong a3, ulong a4)
        {
            a0 += _h0;
            a1 += _h1 + (a0 >> 32);
            a2 += _h2 + (a1 >> 32);
            a3 += _h3 + (a2 >> 32);
            _h4 += a4 + (a3 >> 32);
            (_h0, _h1, _h2, _h3) = (a0 & Limb, a1 & Limb, a2 & Limb, a3 & Limb);
        }

        private static ulong Word(ReadOnlySpan<byte> bytes, int index) => BinaryPrimitives.ReadUInt32LittleEndian(bytes.Slice(4 * index));
    }
}
