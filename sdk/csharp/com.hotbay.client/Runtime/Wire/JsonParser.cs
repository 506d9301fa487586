using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Hotbay.Wire
{
    /// <summary>Reads JSON (RFC 8259), for which .NET Standard 2.1 has nothing.</summary>
    internal sealed class JsonParser
    {
        public const int MaxDepth = 64;

        private readonly string _text;
        private int _at;

        private JsonParser(string text) => _text = text;

        public static JsonTree Parse(string text)
        {
            var parser = new JsonParser(text);
            JsonTree value = parser.Value(0);
            return parser._at == text.Length ? value : throw parser.Expected("the end");
        }

        private JsonTree Value(int depth)
        {
            if (depth > MaxDepth)
            {
                throw Expected("less nesting");
            }
            SkipSpace();
            JsonTree value =
                Take("{") ? Members(depth + 1) :
                Take("[") ? Items(depth + 1) :
                Take("\"") ? new JsonTree(JsonTree.Form.Text, Text()) :
                Take("true") ? (JsonTree)true :
                Take("false") ? (JsonTree)false :
                Take("null") ? JsonTree.Null : Number();
            SkipSpace();
            return value;
        }

        private JsonTree Members(int depth)
        {
            var members = new JsonTree();
            SkipSpace();
            for (bool first = true; !Take("}"); first = false)
            {
                Need(first ? "" : ",");
                Need("\"");
                string key = Text();
                Need(":");
                members[key] = Value(depth);
            }
            return members;
        }

        private JsonTree Items(int depth)
        {
            var items = new List<JsonTree>();
            SkipSpace();
            while (!Take("]"))
            {
                Need(items.Count == 0 ? "" : ",");
                items.Add(Value(depth));
            }
            return JsonTree.ArrayOf(items.ToArray());
        }

        private string Text()
        {
            var text = new StringBuilder();
            while (!Take("\""))
            {
                char c = Next();
                text.Append(c == '\\' ? Escaped() : c);
            }
            return text.ToString();
        }

        private char Escaped()
        {
            char c = Next();
            int known = "\"\\/bfnrt".IndexOf(c);
            if (known >= 0)
            {
                return "\"\\/\b\f\n\r\t"[known];
            }
            if (c != 'u' || _at + 4 > _text.Length ||
                !ushort.TryParse(_text.AsSpan(_at, 4), NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture, out ushort unit))
            {
                throw Expected("an escape");
            }
            _at += 4;
            return (char)unit;
        }

        private JsonTree Number()
        {
            int start = _at;
            Take("-");
            if (!Take("0"))
            {
                Digits();
            }
            if (Take("."))
            {
                Digits();
            }
            if (Take("e") || Take("E"))
            {
                _ = Take("+") || Take("-");
                Digits();
            }
            return new JsonTree(JsonTree.Form.Number, _text.Substring(start, _at - start));
        }

        private void Digits()
        {
            if (!Skip("0123456789"))
            {
                throw Expected("a value");
            }
        }

        private void SkipSpace() => Skip(" \t\r\n");

        private bool Skip(string any)
        {
            int start = _at;
            while (_at < _text.Length && any.IndexOf(_text[_at]) >= 0)
            {
                _at++;
            }
            return _at > start;
        }

        private char Next() => _at < _text.Length && _text[_at] >= ' ' ? _text[_at++] : throw Expected("the end of a string");

        private bool Take(string token)
        {
            bool found = _text.AsSpan(_at).StartsWith(token.AsSpan());
            _at += found ? token.Length : 0;
            return found;
        }

        private void Need(string token)
        {
            SkipSpace();
            if (!Take(token))
            {
                throw Expected(token);
            }
        }

        private FormatException Expected(string what) => new FormatException("bad JSON: expected " + what + " at character " + _at);
    }
}
