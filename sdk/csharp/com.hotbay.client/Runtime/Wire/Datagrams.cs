using System;
using System.Buffers.Binary;
using Hotbay.Crypto;

namespace Hotbay.Wire
{
    internal enum DatagramKind : byte
    {
        Hello = 1,
        Challenge = 2,
        Data = 3,
        Closed = 4,
        Latest = 5,
    }

    /// <summary>
    /// Seals and opens one session's datagrams: <c>u8 kind | u32 session | u32 counter | encrypted body | tag</c>.
    /// It outlives the session's links, because a counter must never be used twice under one key.
    /// </summary>
    internal sealed class Datagrams : IDisposable
    {
        public const int MaxSize = 1200, MaxBody = MaxSize - Overhead, HelloSize = 160, CookieSize = 8;
        private const int HeadSize = 9, Overhead = HeadSize + Cipher.TagSize, RememberedCounters = 1024;

        private readonly uint _session;
        private readonly Cipher _sealing, _opening;

        // Each place holds the highest counter that has been taken with its remainder.
        private readonly uint[] _taken = new uint[RememberedCounters];
        private uint _highest, _sent;

        public Datagrams(uint session, byte[] ownKey, byte[] peerKey, uint sent = 0)
        {
            (_session, _sent) = (session, sent);
            (_sealing, _opening) = (Cipher.Create(ownKey), Cipher.Create(peerKey));
        }

        public static void WriteHello(Span<byte> body, uint link, ulong received, ReadOnlySpan<byte> token, ReadOnlySpan<byte> cookie)
        {
            body.Clear();
            BinaryPrimitives.WriteUInt32LittleEndian(body, link);
            BinaryPrimitives.WriteUInt64LittleEndian(body.Slice(4), received);
            token.CopyTo(body.Slice(12));
            cookie.CopyTo(body.Slice(44));
        }

        public static uint Counter(ReadOnlySpan<byte> datagram) => BinaryPrimitives.ReadUInt32LittleEndian(datagram.Slice(5));

        /// <summary>Returns the datagram's size, or 0 once the counters are used up.</summary>
        public int Seal(DatagramKind kind, ReadOnlySpan<byte> body, Span<byte> datagram)
        {
            if (_sent == uint.MaxValue)
            {
                return 0;
            }
            datagram[0] = (byte)kind;
            BinaryPrimitives.WriteUInt32LittleEndian(datagram.Slice(1), _session);
            BinaryPrimitives.WriteUInt32LittleEndian(datagram.Slice(5), ++_sent);
            Span<byte> nonce = stackalloc byte[Cipher.NonceSize];
            WriteNonce(datagram, nonce);
            _sealing.Seal(nonce, datagram.Slice(0, HeadSize), body, datagram.Slice(HeadSize, body.Length + Cipher.TagSize));
            return body.Length + Overhead;
        }

        /// <summary>False for a junk, cut or replayed datagram.</summary>
        public bool TryOpen(ReadOnlySpan<byte> datagram, Span<byte> body, out DatagramKind kind, out int size)
        {
            kind = default;
            size = datagram.Length - Overhead;
            if (size < 0 || size > MaxBody || BinaryPrimitives.ReadUInt32LittleEndian(datagram.Slice(1)) != _session)
            {
                return false;
            }
            kind = (DatagramKind)datagram[0];
            uint counter = Counter(datagram);
            if ((ulong)counter + RememberedCounters <= _highest || counter <= _taken[counter % RememberedCounters])
            {
                return false;
            }
            Span<byte> nonce = stackalloc byte[Cipher.NonceSize];
            WriteNonce(datagram, nonce);
            if (!_opening.TryOpen(nonce, datagram.Slice(0, HeadSize), datagram.Slice(HeadSize), body.Slice(0, size)))
            {
                return false;
            }
            _taken[counter % RememberedCounters] = counter;
            _highest = Math.Max(_highest, counter);
            return true;
        }

        public void Dispose()
        {
            _sealing.Dispose();
            _opening.Dispose();
        }

        private static void WriteNonce(ReadOnlySpan<byte> datagram, Span<byte> nonce)
        {
            nonce.Clear();
            datagram.Slice(0, HeadSize).CopyTo(nonce.Slice(Cipher.NonceSize - HeadSize));
        }
    }
}
