#nullable enable

namespace Messages.Wire
{
    using global::System;
    using global::System.Buffers.Binary;
    using global::System.Text;

    /// <summary>Appends fields.</summary>
    internal sealed class Writer
    {
        private byte[] _buffer = new byte[64];
        private int _length;

        public byte[] ToArray() => _buffer.AsSpan(0, _length).ToArray();

        /// <summary>Tells 0 from -0, which is sent.</summary>
        public static bool IsZero(double v) => BitConverter.DoubleToInt64Bits(v) == 0;

        public Writer Tag(uint tag)
        {
            Uint64(tag);
            return this;
        }

        /// <summary>Starts a message, a packed list or an entry of a map. <see cref="End"/> takes the result.</summary>
        public int Begin(uint tag) => Tag(tag)._length;

        /// <summary>Puts the length in front of the block.</summary>
        public void End(int start)
        {
            int end = _length;
            Uint64((ulong)(end - start));
            Span<byte> length = stackalloc byte[_length - end];
            _buffer.AsSpan(end, length.Length).CopyTo(length);
            _buffer.AsSpan(start, end - start).CopyTo(_buffer.AsSpan(start + length.Length));
            length.CopyTo(_buffer.AsSpan(start));
        }

        public void Uint64(ulong v)
        {
            for (; v >= 0x80; v >>= 7)
            {
                Extend(1)[0] = (byte)((v & 0x7f) | 0x80);
            }
            Extend(1)[0] = (byte)v;
        }

        public void Uint32(uint v) => Uint64(v);

        public void Int64(long v) => Uint64(unchecked((ulong)v));

        public void Int32(int v) => Int64(v);

        public void Sint64(long v) => Int64((v << 1) ^ (v >> 63));

        public void Sint32(int v) => Sint64(v);

        public void Bool(bool v) => Uint64(v ? 1u : 0u);

        public void Fixed32(uint v) => BinaryPrimitives.WriteUInt32LittleEndian(Extend(4), v);

        public void Fixed64(ulong v) => BinaryPrimitives.WriteUInt64LittleEndian(Extend(8), v);

        public void Sfixed32(int v) => BinaryPrimitives.WriteInt32LittleEndian(Extend(4), v);

        public void Sfixed64(long v) => BinaryPrimitives.WriteInt64LittleEndian(Extend(8), v);

        public void Float(float v) => Sfixed32(BitConverter.SingleToInt32Bits(v));

        public void Double(double v) => Sfixed64(BitConverter.DoubleToInt64Bits(v));

        public void String(string v)
        {
            int size = Encoding.UTF8.GetByteCount(v);
            Int32(size);
            Encoding.UTF8.GetBytes(v, Extend(size));
        }

        public void Bytes(byte[] v)
        {
            Int32(v.Length);
            v.AsSpan().CopyTo(Extend(v.Length));
        }

        private Span<byte> Extend(int size)
        {
            _length += size;
            if (_length > _buffer.Length)
            {
                Array.Resize(ref _buffer, 2 * _length);
            }
            return _buffer.AsSpan(_length - size, size);
        }
    }

    /// <summary>Takes the fields of one block, and throws a <see cref="FormatException"/> if they are malformed.</summary>
    internal ref struct Reader
    {
        private const int MaxDepth = 100;
        private const uint Varint = 0, Bits64 = 1, Sized = 2, Group = 3, Bits32 = 5;
        private static readonly Encoding s_strict = new UTF8Encoding(false, true);

        private readonly int _depth;
        private ReadOnlySpan<byte> _rest;

        public Reader(ReadOnlySpan<byte> block, int depth = 0)
        {
            _rest = block;
            _depth = depth <= MaxDepth ? depth : throw Malformed("it is nested too deeply");
        }

        public bool More => !_rest.IsEmpty;

        public static Exception Malformed(string cause) => new FormatException("The payload does not decode: " + cause + ".");

        /// <summary>Reads a message, a packed list or an entry of a map.</summary>
        public Reader Enter() => new Reader(Take(Uint64()), _depth + 1);

        public uint Tag()
        {
            ulong tag = Uint64();
            return tag >= 8 && tag <= uint.MaxValue ? (uint)tag : throw Malformed("a field's number is out of range");
        }

        /// <summary>Passes over a field that the schema lacks.</summary>
        public void Skip(uint tag, int groups = 0)
        {
            switch (tag & 7)
            {
                case Varint:
                    Uint64();
                    break;
                case Bits64:
                    Take(8);
                    break;
                case Sized:
                    Take(Uint64());
                    break;
                case Bits32:
                    Take(4);
                    break;
                case Group when _depth + groups >= MaxDepth:
                    throw Malformed("it is nested too deeply");
                case Group:
                    for (uint inner = Tag(); inner != tag + 1; inner = Tag())
                    {
                        Skip(inner, groups + 1);
                    }
                    break;
                default:
                    throw Malformed("it is not protobuf");
            }
        }

        public ulong Uint64()
        {
            ulong v = 0;
            for (int shift = 0; ; shift += 7)
            {
                byte next = Take(1)[0];
                if (shift == 63 && next > 1)
                {
                    throw Malformed("a number is too long");
                }
                v |= (ulong)(next & 0x7f) << shift;
                if (next < 0x80)
                {
                    return v;
                }
            }
        }

        public uint Uint32() => unchecked((uint)Uint64());

        public long Int64() => unchecked((long)Uint64());

        public int Int32() => unchecked((int)Uint64());

        public long Sint64() => Unzigzag(Uint64());

        public int Sint32() => (int)Unzigzag(Uint32());

        public bool Bool() => Uint64() != 0;

        public uint Fixed32() => BinaryPrimitives.ReadUInt32LittleEndian(Take(4));

        public ulong Fixed64() => BinaryPrimitives.ReadUInt64LittleEndian(Take(8));

        public int Sfixed32() => BinaryPrimitives.ReadInt32LittleEndian(Take(4));

        public long Sfixed64() => BinaryPrimitives.ReadInt64LittleEndian(Take(8));

        public float Float() => BitConverter.Int32BitsToSingle(Sfixed32());

        public double Double() => BitConverter.Int64BitsToDouble(Sfixed64());

        public byte[] Bytes() => Take(Uint64()).ToArray();

        public string LaxString() => Encoding.UTF8.GetString(Take(Uint64()));

        public string String()
        {
            try
            {
                return s_strict.GetString(Take(Uint64()));
            }
            catch (DecoderFallbackException)
            {
                throw Malformed("a string is not UTF-8");
            }
        }

        private static long Unzigzag(ulong v) => (long)(v >> 1) ^ -(long)(v & 1);

        private ReadOnlySpan<byte> Take(ulong size)
        {
            if (size > (ulong)_rest.Length)
            {
                throw Malformed("it ends inside a field");
            }
            ReadOnlySpan<byte> taken = _rest.Slice(0, (int)size);
            _rest = _rest.Slice((int)size);
            return taken;
        }
    }
}
