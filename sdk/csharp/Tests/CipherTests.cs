using System.Numerics;
using System.Reflection;
using System.Runtime.Versioning;
using System.Security.Cryptography;
using System.Text;
using Hotbay.Crypto;
using static Hotbay.Tests.Check;

namespace Hotbay.Tests;

internal static class CipherTests
{
    private const string Sunscreen = "Ladies and Gentlemen of the class of '99: If I could offer you only one tip for the future, sunscreen would be it.";

    public static Action[] All =>
    [
        TheManagedCipherPassesRfc8439,
        TheManagedCipherAgreesWithThePlatformsOnRandomInput,
        Poly1305AgreesWithBigIntegersWhereItCarries,
        ThePlatformsCipherIsUsedWhereTheBuildHasOne,
    ];

    private static void TheManagedCipherPassesRfc8439()
    {
        // Section 2.4.2, which has no tag.
        byte[] box = Seal("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f", "000000000000004a00000000", "", Sunscreen);
        Equal(
            Hex(box.AsSpan(..^16)),
            "6e2e359a2568f98041ba0728dd0d6981e97e7aec1d4360c20a27afccfd9fae0bf91b65c5524733ab8f593dabcd62b3571639d624e65152ab8f530c359f0861d8" +
            "07ca0dbf500d6a6156a38e088a22b65e52bc514d16ccf806818ce91ab77937365af90bbf74a35be6b40b8eedf2785e42874d");

        // Section 2.8.2.
        box = Seal("808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9f", "070000004041424344454647", "50515253c0c1c2c3c4c5c6c7", Sunscreen);
        Equal(
            Hex(box),
            "d31a8d34648e60db7b86afbc53ef7ec2a4aded51296e08fea9e2b5a736ee62d63dbea45e8ca9671282fafb69da92728b1a71de0a9e060b2905d6a5b67ecd3b36" +
            "92ddbd7f2d778b8c9803aee328091b58fab324e4fad675945585808b4831d7bc3ff4def08e4b7a9de576d26586cec64b61161ae10b594f09e26a7e902ecbd0600691");

        // Appendix A.5.
        box = Seal(
            "1c9240a5eb55d38af333888604f6b5f0473917c1402b80099dca5cbc207075c0", "000000000102030405060708", "f33388860000000000004e91",
            "Internet-Drafts are draft documents valid for a maximum of six months and may be updated, replaced, or obsoleted by other documents at any " +
            "time. It is inappropriate to use Internet-Drafts as reference material or to cite them other than as /\u201cwork in progress./\u201d");
        Equal(Hex(box.AsSpan(..16)), "64a0861575861af460f062c79be643bd");
        Equal(Hex(box.AsSpan(^16..)), "eead9d67890cbb22392336fea1851f38");
    }

    private static void TheManagedCipherAgreesWithThePlatformsOnRandomInput()
    {
        var random = new Random(8439);
        for (int size = 0; size <= 2400; size++)
        {
            byte[] key = random.Bytes(32), nonce = random.Bytes(12), associated = random.Bytes(random.Next(40)), plain = random.Bytes(size);
            byte[] got = new byte[size + 16], want = new byte[size + 16], opened = new byte[size];
            using var managed = new ManagedCipher(key);
            using var platform = new ChaCha20Poly1305(key);
            managed.Seal(nonce, associated, plain, got);
            platform.Encrypt(nonce, plain, want.AsSpan(0, size), want.AsSpan(size), associated);
            Equal(Hex(got), Hex(want));
            That(managed.TryOpen(nonce, associated, want, opened) && opened.SequenceEqual(plain));
            want[random.Next(want.Length)] ^= (byte)(1 << random.Next(8));
            That(!managed.TryOpen(nonce, associated, want, opened));
        }
    }

    // Random input all but never lands near the modulus, so this draws from limbs that do.
    private static void Poly1305AgreesWithBigIntegersWhereItCarries()
    {
        var random = new Random(1305);
        uint[] lowest = [0, 1, 2, 4, 5, 0xfffffffa, 0xfffffffb, 0xfffffffc, 0xfffffffd, 0xfffffffe, 0xffffffff];
        byte[] Block() => [.. BitConverter.GetBytes(lowest[random.Next(lowest.Length)]), .. Enumerable.Repeat((byte)(random.Next(2) * 255), 12)];
        BigInteger prime = BigInteger.Pow(2, 130) - 5, top = BigInteger.Pow(2, 128), clamp = new(Convert.FromHexString("ffffff0ffcffff0ffcffff0ffcffff0f"));
        for (int i = 0; i < 30_000; i++)
        {
            byte[] r = Block(), s = Block(), tag = new byte[16];
            var mac = new Poly1305(r);
            BigInteger sum = 0;
            for (int blocks = random.Next(1, 5); blocks > 0; blocks--)
            {
                byte[] block = Block();
                mac.AddPadded(block);
                sum = (sum + new BigInteger(block, true) + top) * (new BigInteger(r, true) & clamp) % prime;
            }
            mac.Finish(s, tag);
            Equal(new BigInteger(tag, true), (sum + new BigInteger(s, true)) % top);
        }
    }

    private static void ThePlatformsCipherIsUsedWhereTheBuildHasOne()
    {
        string build = typeof(Cipher).Assembly.GetCustomAttribute<TargetFrameworkAttribute>()!.FrameworkName;
        using var cipher = Cipher.Create(new byte[32]);
        Console.WriteLine($"     {build} uses {cipher.GetType().Name}");
        Equal(cipher is ManagedCipher, build.StartsWith(".NETStandard"));
    }

    private static byte[] Seal(string key, string nonce, string associated, string text)
    {
        using var cipher = new ManagedCipher(Convert.FromHexString(key));
        byte[] plain = Encoding.UTF8.GetBytes(text), box = new byte[plain.Length + 16], opened = new byte[plain.Length];
        cipher.Seal(Convert.FromHexString(nonce), Convert.FromHexString(associated), plain, box);
        That(cipher.TryOpen(Convert.FromHexString(nonce), Convert.FromHexString(associated), box, opened) && opened.SequenceEqual(plain));
        return box;
    }
}
