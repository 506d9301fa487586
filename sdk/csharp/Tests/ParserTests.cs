using System.Text;
using System.Text.Json;
using Hotbay.Wire;
using static Hotbay.Tests.Check;

namespace Hotbay.Tests;

internal static class ParserTests
{
    private const string Sample = """{"id": 18446744073709551615, "low":-9223372036854775808, "t":"a\"\\\n\u00e9\ud83d\ude00<", "a":[1.5e3, true, null, {}, []]}""";

    public static Action[] All => [JsonKeepsTextAndAll64Bits, JsonTakesJustWhatThePlatformsParserTakes, TheTextCacheStaysRightWhenItOverflows];

    /// <summary>Gives a parser seeded mutations. It must take some, refuse some, and throw nothing but <see cref="FormatException"/>.</summary>
    public static void Fuzz(byte[][] seeds, Action<byte[]> parse)
    {
        const int Rounds = 5000;
        var random = new Random(2);
        int refused = 0;
        for (int i = 0; i < Rounds; i++)
        {
            byte[] input = [.. seeds[random.Next(seeds.Length)]];
            for (int changes = random.Next(4); changes > 0; changes--)
            {
                input[random.Next(input.Length)] = random.Next(2) == 0 ? (byte)random.Next(256) : input[random.Next(input.Length)];
            }
            try
            {
                parse(random.Next(8) == 0 ? input[..random.Next(input.Length)] : input);
            }
            catch (FormatException)
            {
                refused++;
            }
        }
        That(refused is > 0 and < Rounds);
    }

    private static void JsonKeepsTextAndAll64Bits()
    {
        JsonTree json = JsonTree.Parse(JsonTree.Parse(Sample).ToUtf8());
        Equal((json["id"].AsUInt64(), json["low"].AsInt64(), json["t"].AsText()), (ulong.MaxValue, long.MinValue, "a\"\\\né😀<"));
        Equal((json["a"].Items[0].AsDouble(), json["a"].Items[1].AsBool(), json["no"]["such"].AsInt64()), (1500.0, true, 0L));
        Throws<FormatException>(() => json["id"].AsInt64());
        Throws<FormatException>(() => json["a"].AsText());
        Throws<FormatException>(() => JsonTree.Parse(new string('[', 100_000)));
    }

    private static void JsonTakesJustWhatThePlatformsParserTakes() => Fuzz([Encoding.UTF8.GetBytes(Sample)], input =>
    {
        string text = Encoding.UTF8.GetString(input);
        try
        {
            JsonDocument.Parse(text).Dispose();
        }
        catch (JsonException)
        {
            Throws<FormatException>(() => JsonTree.Parse(text), text);
            throw new FormatException();
        }
        try
        {
            JsonDocument.Parse(JsonTree.Parse(text).ToUtf8()).Dispose();
        }
        catch (FormatException e)
        {
            throw new CheckFailed($"{text}: {e.Message}");
        }
    });

    private static void TheTextCacheStaysRightWhenItOverflows()
    {
        var cache = new TextCache();
        That(Enumerable.Range(0, 10_000).All(i => cache.Get(Encoding.UTF8.GetBytes($"é{i}")) == $"é{i}"));
        That(ReferenceEquals(cache.Get("hp"u8), cache.Get("hp"u8)));
    }
}
