using System;
using System.Globalization;

namespace Hotbay
{
    /// <summary>What an attribute holds.</summary>
    public enum AttributeKind
    {
        /// <summary>Nothing: it is missing or deleted.</summary>
        None,
        /// <summary>A signed 64-bit integer.</summary>
        Int,
        /// <summary>A 64-bit float.</summary>
        Float,
        /// <summary>Text.</summary>
        Text,
        /// <summary>Bytes.</summary>
        Bytes,
    }

    /// <summary>An attribute's value. Read as another kind, it is 0 or empty.</summary>
    public readonly struct AttributeValue
    {
        private readonly long _bits;
        private readonly object? _data;

        internal AttributeValue(AttributeKind kind, long bits, object? data) => (Kind, _bits, _data) = (kind, bits, data);

        /// <summary>Which of the properties holds.</summary>
        public AttributeKind Kind { get; }

        /// <summary>The integer.</summary>
        public long Int => Kind == AttributeKind.Int ? _bits : 0;

        /// <summary>The float.</summary>
        public double Float => Kind == AttributeKind.Float ? BitConverter.Int64BitsToDouble(_bits) : 0;

        /// <summary>The text.</summary>
        public string Text => _data as string ?? "";

        /// <summary>The bytes.</summary>
        public ReadOnlySpan<byte> Bytes => _data as byte[];

        /// <summary>The value for display; bytes are in base64.</summary>
        public override string ToString() => Kind switch
        {
            AttributeKind.Int => Int.ToString(CultureInfo.InvariantCulture),
            AttributeKind.Float => Float.ToString("R", CultureInfo.InvariantCulture),
            AttributeKind.Bytes => Convert.ToBase64String(Bytes),
            _ => Text,
        };
    }

    /// <summary>One attribute, or one entry of a map attribute, that was set or deleted.</summary>
    public readonly struct AttributeChange
    {
        internal AttributeChange(string name, string key, AttributeValue value) => (Name, Key, Value) = (name, key, value);

        /// <summary>The attribute's name.</summary>
        public string Name { get; }

        /// <summary>The entry's key; empty for a plain attribute, or for the deletion of a whole map.</summary>
        public string Key { get; }

        /// <summary>The new value, which is of kind <see cref="AttributeKind.None"/> for a deletion.</summary>
        public AttributeValue Value { get; }
    }
}
