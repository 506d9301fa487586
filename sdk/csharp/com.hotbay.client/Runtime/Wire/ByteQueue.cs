using System;
using System.Buffers;
using System.Buffers.Binary;

namespace Hotbay.Wire
{
    /// <summary>Bytes that are written at one end and consumed at the other. It allocates only to grow; its owner bounds it.</summary>
    internal sealed class ByteQueue : IBufferWriter<byte>
    {
        private byte[] _bytes = new byte[4096];
        private int _start, _end;

        public int Count => _end - _start;

        /// <summary>The content, which stays readable until the next write.</summary>
        public ReadOnlySpan<byte> Span => _bytes.AsSpan(_start, Count);

        public void Consume(int count) => _start += count;

        public void Clear() => _start = _end = 0;

        public void Advance(int count)
        {
            if (count < 0 || count > _bytes.Length - _end)
            {
                throw new ArgumentOutOfRangeException(nameof(count), "an encoder may advance only over the span that it was given");
            }
            _end += count;
        }

        public Memory<byte> GetMemory(int sizeHint = 0)
        {
            int room = Math.Max(sizeHint, 1), count = Count;
            if (_bytes.Length - _end < room)
            {
                // Half is left free, so that moving the content stays rare.
                byte[] target = count + room <= _bytes.Length / 2 ? _bytes : new byte[checked(2 * Math.Max(count + room, _bytes.Length))];
                Span.CopyTo(target);
                (_bytes, _start, _end) = (target, 0, count);
            }
            return _bytes.AsMemory(_end);
        }

        public Span<byte> GetSpan(int sizeHint = 0) => GetMemory(sizeHint).Span;

        public void Bytes(ReadOnlySpan<byte> bytes)
        {
            bytes.CopyTo(GetSpan(bytes.Length));
            _end += bytes.Length;
        }

        public void U8(byte value)
        {
            GetSpan(1)[0] = value;
            _end++;
        }

        public void U16(ushort value)
        {
            BinaryPrimitives.WriteUInt16LittleEndian(GetSpan(2), value);
            _end += 2;
        }

        public void F32(float value)
        {
            BinaryPrimitives.WriteInt32LittleEndian(GetSpan(4), BitConverter.SingleToInt32Bits(value));
            _end += 4;
        }

        public void Uvarint(ulong value)
        {
            for (; value >= 0x80; value >>= 7)
            {
                U8((byte)(value | 0x80));
            }
            U8((byte)value);
        }
    }
}
