using System;
#if NET6_0_OR_GREATER
using System.Security.Cryptography;
#endif

namespace Hotbay.Crypto
{
    /// <summary>ChaCha20-Poly1305 (RFC 8439) under one key. A sealed box is the ciphertext and then the tag.</summary>
    internal abstract class Cipher : IDisposable
    {
        public const int KeySize = 32, NonceSize = 12, TagSize = 16;

        public static Cipher Create(byte[] key)
        {
#if NET6_0_OR_GREATER
            if (ChaCha20Poly1305.IsSupported)
            {
                return new PlatformCipher(key);
            }
#endif
            return new ManagedCipher(key);
        }

        public abstract void Seal(ReadOnlySpan<byte> nonce, ReadOnlySpan<byte> associated, ReadOnlySpan<byte> plain, Span<byte> box);

        public abstract bool TryOpen(ReadOnlySpan<byte> nonce, ReadOnlySpan<byte> associated, ReadOnlySpan<byte> box, Span<byte> plain);

        public abstract void Dispose();

#if NET6_0_OR_GREATER
        private sealed class PlatformCipher : Cipher
        {
            private readonly ChaCha20Poly1305 _aead;

            public PlatformCipher(byte[] key) => _aead = new ChaCha20Poly1305(key);

            public override void Seal(ReadOnlySpan<byte> nonce, ReadOnlySpan<byte> associated, ReadOnlySpan<byte> plain, Span<byte> box) =>
                _aead.Encrypt(nonce, plain, box.Slice(0, plain.Length), box.Slice(plain.Length), associated);

            public override bool TryOpen(ReadOnlySpan<byte> nonce, ReadOnlySpan<byte> associated, ReadOnlySpan<byte> box, Span<byte> plain)
            {
                try
                {
                    _aead.Decrypt(nonce, box.Slice(0, plain.Length), box.Slice(plain.Length), plain, associated);
                    return true;
                }
                catch (CryptographicException)
                {
                    return false;
                }
            }

            public override void Dispose() => _aead.Dispose();
        }
#endif
    }
}
