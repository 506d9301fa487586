using System;
using System.Text;

namespace Hotbay.Wire
{
    /// <summary>Gives the same string for the same short bytes, so that the names in a view are no garbage. When it is full it starts over.</summary>
    internal sealed class TextCache
    {
        private const int MaxTexts = 2048, MaxTextBytes = 64, Places = 2 * MaxTexts;

        private readonly (byte[]? Bytes, string Text)[] _table = new (byte[]?, string)[Places];
        private int _count;

        public string Get(ReadOnlySpan<byte> utf8)
        {
            if (utf8.Length > MaxTextBytes)
            {
                return Encoding.UTF8.GetString(utf8);
            }
            if (_count == MaxTexts)
            {
                Array.Clear(_table, 0, Places);
                _count = 0;
            }
            uint place = 2166136261; // FNV-1a
            foreach (byte b in utf8)
            {
                place = (place ^ b) * 16777619;
            }
            for (; ; place++)
            {
                ref (byte[]? Bytes, string Text) entry = ref _table[place % Places];
                if (entry.Bytes == null)
                {
                    entry = (utf8.ToArray(), Encoding.UTF8.GetString(utf8));
                    _count++;
                }
                if (utf8.SequenceEqual(entry.Bytes))
                {
                    return entry.Text;
                }
            }
        }
    }
}
