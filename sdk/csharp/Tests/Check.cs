using System.Runtime.CompilerServices;

namespace Hotbay.Tests;

internal sealed class CheckFailed(string message) : Exception(message);

internal static class Check
{
    public static void That(bool holds, [CallerArgumentExpression(nameof(holds))] string what = "")
    {
        if (!holds)
        {
            throw new CheckFailed($"not so: {what}");
        }
    }

    public static void Equal<T>(T got, T want, [CallerArgumentExpression(nameof(got))] string what = "")
    {
        if (!EqualityComparer<T>.Default.Equals(got, want))
        {
            throw new CheckFailed($"{what} is {got}, want {want}");
        }
    }

    public static void Near(double got, double want, [CallerArgumentExpression(nameof(got))] string what = "") =>
        That(Math.Abs(got - want) < 1e-3, $"{what} is {want} (it is {got})");

    public static void Throws<T>(Action action, [CallerArgumentExpression(nameof(action))] string what = "")
        where T : Exception
    {
        try
        {
            action();
        }
        catch (T)
        {
            return;
        }
        throw new CheckFailed($"{what} did not throw {typeof(T).Name}");
    }

    public static string Hex(ReadOnlySpan<byte> bytes) => Convert.ToHexString(bytes).ToLowerInvariant();

    public static byte[] Bytes(this JsonTree hex) => Convert.FromHexString(hex.AsText());

    public static byte[] Bytes(this Random random, int count)
    {
        byte[] bytes = new byte[count];
        random.NextBytes(bytes);
        return bytes;
    }
}
