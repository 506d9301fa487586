using System;
using System.Buffers.Binary;
using System.Runtime.CompilerServices;
using System.Security.Cryptography;

namespace Hotbay.Crypto
{
    /// <summary>The cipher for runtimes that have none, such as Unity's. No branch or index depends on a secret.</summary>
    internal sealed class ManagedCipher : Cipher
    {
        private const int BlockSize = 64;

        // Four constants, the key, the block's number and the nonce.
        private readonly uint[] _state = { 0x61707865, 0x3320646e, 0x79622d32, 0x6b206574, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 };

        public ManagedCipher(ReadOnlySpan<byte> key) => Load(key.Slice(0, KeySize), 4);

        public override void Seal(ReadOnlySpan<byte> nonce, ReadOnlySpan<byte> associated, ReadOnlySpan<byte> plain, Span<byte> box)
        {
            Load(nonce, 13);
            Mask(plain, box);
            Tag(associated, box.Slice(0, plain.Length), box.Slice(plain.Length));
        }

        public override bool TryOpen(ReadOnlySpan<byte> nonce, ReadOnlySpan<byte> associated, ReadOnlySpan<byte> box, Span<byte> plain)
        {
            Load(nonce, 13);
            Span<byte> tag = stackalloc byte[TagSize];
            Tag(associated, box.Slice(0, plain.Length), tag);
            if (!CryptographicOperations.FixedTimeEquals(tag, box.Slice(plain.Length)))
            {
                return false;
            }
            Mask(box.Slice(0, plain.Length), plain);
            return true;
        }

        public override void Dispose() => Array.Clear(_state, 0, _state.Length);

        private void Load(ReadOnlySpan<byte> bytes, int word)
        {
            for (int i = 0; i < bytes.Length; i += 4)
            {
                _state[word++] = BinaryPrimitives.ReadUInt32LittleEndian(bytes.Slice(i));
            }
        }

        private void Mask(ReadOnlySpan<byte> input, Span<byte> output)
        {
            Span<byte> block = stackalloc byte[BlockSize];
            for (int at = 0; at < input.Length; at += BlockSize)
            {
                Block((uint)(1 + at / BlockSize), block);
                int size = Math.Min(BlockSize, input.Length - at);
                for (int i = 0; i < size; i++)
                {
                    output[at + i] = (byte)(input[at + i] ^ block[i]);
                }
            }
        }

        private void Tag(ReadOnlySpan<byte> associated, ReadOnlySpan<byte> ciphertext, Span<byte> tag)
        {
            Span<byte> block = stackalloc byte[BlockSize];
            Block(0, block);
            var mac = new Poly1305(block);
            mac.AddPadded(associated);
            mac.AddPadded(ciphertext);
            Span<byte> sizes = stackalloc byte[16];
            BinaryPrimitives.WriteInt64LittleEndian(sizes, associated.Length);
            BinaryPrimitives.WriteInt64LittleEndian(sizes.Slice(8), ciphertext.Length);
            mac.AddPadded(sizes);
            mac.Finish(block.Slice(16), tag);
        }

        private void Block(uint number, Span<byte> output)
        {
            _state[12] = number;
            Span<uint> x = stackalloc uint[16];
            _state.AsSpan().CopyTo(x);
            for (int round = 0; round < 20; round += 2)
            {
                Quarter(ref x[0], ref x[4], ref x[8], ref x[12]);
                Quarter(ref x[1], ref x[5], ref x[9], ref x[13]);
                Quarter(ref x[2], ref x[6], ref x[10], ref x[14]);
                Quarter(ref x[3], ref x[7], ref x[11], ref x[15]);
                Quarter(ref x[0], ref x[5], ref x[10], ref x[15]);
                Quarter(ref x[1], ref x[6], ref x[11], ref x[12]);
                Quarter(ref x[2], ref x[7], ref x[8], ref x[13]);
                Quarter(ref x[3], ref x[4], ref x[9], ref x[14]);
            }
            for (int i = 0; i < 16; i++)
            {
                BinaryPrimitives.WriteUInt32LittleEndian(output.Slice(4 * i), x[i] + _state[i]);
            }
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private static void Quarter(ref uint a, ref uint b, ref uint c, ref uint d)
        {
            d = Rotate(d ^ (a += b), 16);
            b = Rotate(b ^ (c += d), 12);
            d = Rotate(d ^ (a += b), 8);
            b = Rotate(b ^ (c += d), 7);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private static uint Rotate(uint word, int bits) => (word << bits) | (word >> (32 - bits));
    }
}
