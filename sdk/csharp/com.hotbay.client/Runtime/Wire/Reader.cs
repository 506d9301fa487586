using System;
using System.Buffers.Binary;
using System.Text;

namespace Hotbay.Wire
{
    /// <summary>Reads the protocol's encodings, and throws <see cref="FormatException"/> at a malformed or cut one.</summary>
    internal ref struct Reader
    {
        private ReadOnlySpan<byte> _rest;

        public Reader(ReadOnlySpan<byte> bytes) => _rest = bytes;

        public ReadOnlySpan<byte> Rest => _rest;

        public ReadOnlySpan<byte> Take(int count)
        {
            if (count > _rest.Length)
            {
                throw Cut();
            }
            ReadOnlySpan<byte> taken = _rest.Slice(0, count);
            _rest = _rest.Slice(count);
            return taken;
        }

        public byte U8() => Take(1)[0];

        public ushort U16() => BinaryPrimitives.ReadUInt16LittleEndian(Take(2));

        public double F64() => BitConverter.Int64BitsToDouble(BinaryPrimitives.ReadInt64LittleEndian(Take(8)));

        public ulong Uvarint() => TryUvarint(out ulong value) ? value : throw Cut();

        /// <summary>False if the bytes end inside the number.</summary>
        public bool TryUvarint(out ulong value)
        {
            value = 0;
            for (int i = 0; i < _rest.Length; i++)
            {
                byte next = _rest[i];
                if (i == 9 && next > 1)
                {
                    throw new FormatException("a number has more than 64 bits");
                }
                value |= (ulong)(next & 0x7f) << (7 * i);
                if (next < 0x80)
                {
                    _rest = _rest.Slice(i + 1);
                    return true;
                }
            }
            return false;
        }

        public long Varint()
        {
            ulong folded = Uvarint();
            return (long)(folded >> 1) ^ -(long)(folded & 1);
        }

        public int AtMost(int most)
        {
            ulong value = Uvarint();
            return value <= (ulong)most ? (int)value : throw new FormatException("a count is larger than it can be");
        }

        public ReadOnlySpan<byte> Sized() => Take(AtMost(int.MaxValue));

        public string Text() => Encoding.UTF8.GetString(Sized());

        public string RestAsText() => Encoding.UTF8.GetString(Take(_rest.Length));

        private static FormatException Cut() => new FormatException("a frame ends in the middle of a field");
    }
}
