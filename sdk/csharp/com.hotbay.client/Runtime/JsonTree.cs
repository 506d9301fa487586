using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;
using Hotbay.Wire;

namespace Hotbay
{
    /// <summary>
    /// A JSON value, read and written without reflection. A missing key reads as null, and null as 0, false or empty, since Go
    /// leaves such values out. Reading one kind as another throws <see cref="FormatException"/>. Integers keep all 64 bits.
    /// </summary>
    public sealed class JsonTree
    {
        internal static readonly JsonTree Null = new JsonTree(Form.Null, "");

        private readonly Form _form;
        private readonly string _text = ""; // a string's content, or a number or a boolean as it is written
        private readonly JsonTree[]? _items;
        private readonly Dictionary<string, JsonTree>? _members;

        /// <summary>An empty object, to fill as in <c>new JsonTree { ["text"] = "hello" }</c>.</summary>
        public JsonTree() => (_form, _members) = (Form.Object, new Dictionary<string, JsonTree>());

        internal JsonTree(Form form, string text) => (_form, _text) = (form, text);

        private JsonTree(JsonTree[] items) => (_form, _items) = (Form.Array, items);

        internal enum Form
        {
            Null,
            Bool,
            Number,
            Text,
            Array,
            Object,
        }

        /// <summary>Whether it is null or missing.</summary>
        public bool IsNull => _form == Form.Null;

        /// <summary>An array's values.</summary>
        public IReadOnlyList<JsonTree> Items => Expect(Form.Array, "an array")._items ?? Array.Empty<JsonTree>();

        /// <summary>An object's keys and values.</summary>
        public IReadOnlyDictionary<string, JsonTree> Members => Expect(Form.Object, "an object")._members ?? new Dictionary<string, JsonTree>();

        /// <summary>One value of an object.</summary>
        public JsonTree this[string key]
        {
            get => Expect(Form.Object, "an object")._members?.GetValueOrDefault(key) ?? Null;
            set => (_members ?? throw new InvalidOperationException("only a JSON object has keys to set"))[key] = value ?? Null;
        }

        /// <summary>A string, or null.</summary>
        public static implicit operator JsonTree(string? value) => value == null ? Null : new JsonTree(Form.Text, value);

        /// <summary>A boolean.</summary>
        public static implicit operator JsonTree(bool value) => new JsonTree(Form.Bool, value ? "true" : "false");

        /// <summary>A number.</summary>
        public static implicit operator JsonTree(int value) => (long)value;

        /// <summary>A number.</summary>
        public static implicit operator JsonTree(uint value) => (long)value;

        /// <summary>A number.</summary>
        public static implicit operator JsonTree(long value) => new JsonTree(Form.Number, value.ToString(CultureInfo.InvariantCulture));

        /// <summary>A number.</summary>
        public static implicit operator JsonTree(ulong value) => new JsonTree(Form.Number, value.ToString(CultureInfo.InvariantCulture));

        /// <summary>A finite number.</summary>
        public static implicit operator JsonTree(double value) => double.IsFinite(value)
            ? new JsonTree(Form.Number, value.ToString("R", CultureInfo.InvariantCulture))
            : throw new ArgumentException("JSON has no NaN or infinity", nameof(value));

        /// <summary>An array.</summary>
        public static JsonTree ArrayOf(params JsonTree[] items) => new JsonTree(Array.ConvertAll(items, item => item ?? Null));

        /// <summary>Reads UTF-8 that is nested at most 64 deep, or throws <see cref="FormatException"/>.</summary>
        public static JsonTree Parse(ReadOnlySpan<byte> utf8) => Parse(Encoding.UTF8.GetString(utf8));

        /// <summary>Reads text, such as an attribute's, or throws <see cref="FormatException"/>.</summary>
        public static JsonTree Parse(string text) => JsonParser.Parse(text);

        /// <summary>A string's content.</summary>
        public string AsText() => Expect(Form.Text, "a string")._text;

        /// <summary>A boolean's value.</summary>
        public bool AsBool() => Expect(Form.Bool, "true or false")._text == "true";

        /// <summary>An integer, which may be written as a string.</summary>
        public long AsInt64() => IsNull ? 0 : long.TryParse(_text, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture, out long n) ? n : throw Not("an integer");

        /// <summary>An ID, which may be written as a string.</summary>
        public ulong AsUInt64() => IsNull ? 0 : ulong.TryParse(_text, NumberStyles.None, CultureInfo.InvariantCulture, out ulong n) ? n : throw Not("an unsigned integer");

        /// <summary>Any number.</summary>
        public double AsDouble() => IsNull ? 0 : double.TryParse(_text, NumberStyles.Float, CultureInfo.InvariantCulture, out double n) ? n : throw Not("a number");

        /// <summary>The value as JSON in UTF-8.</summary>
        public byte[] ToUtf8() => Encoding.UTF8.GetBytes(ToString());

        /// <summary>The value as JSON.</summary>
        public override string ToString() => Write(new StringBuilder(), 0).ToString();

        private static FormatException Not(string wanted) => new FormatException("a JSON value is not " + wanted);

        private static StringBuilder Quote(StringBuilder to, string text)
        {
            to.Append('"');
            foreach (char c in text)
            {
                if (c < ' ')
                {
                    to.Append("\\u").Append(((int)c).ToString("x4", CultureInfo.InvariantCulture));
                }
                else
                {
                    to.Append(c == '"' || c == '\\' ? "\\" : "").Append(c);
                }
            }
            return to.Append('"');
        }

        private JsonTree Expect(Form form, string wanted) => _form == form || IsNull ? this : throw Not(wanted);

        private StringBuilder Write(StringBuilder to, int depth)
        {
            if (depth > JsonParser.MaxDepth)
            {
                throw new InvalidOperationException("a JSON value holds itself, or is nested more than 64 deep");
            }
            string comma = "";
            switch (_form)
            {
                case Form.Null:
                    return to.Append("null");
                case Form.Text:
                    return Quote(to, _text);
                case Form.Array:
                    to.Append('[');
                    foreach (JsonTree item in _items!)
                    {
                        item.Write(to.Append(comma), depth + 1);
                        comma = ",";
                    }
                    return to.Append(']');
                case Form.Object:
                    to.Append('{');
                    foreach (KeyValuePair<string, JsonTree> member in _members!)
                    {
                        member.Value.Write(Quote(to.Append(comma), member.Key).Append(':'), depth + 1);
                        comma = ",";
                    }
                    return to.Append('}');
                default:
                    return to.Append(_text);
            }
        }
    }
}
