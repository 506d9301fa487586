package csharp

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
)

const client = "this Hotbay.HotbayClient client"

// glue writes what needs Hotbay's client: a method of it for each message, and the readers of attributes.
func (e *emitter) glue() {
	e.member("The schema's messages, as methods of the client.")
	e.block("public static class ClientExtensions")
	for _, m := range e.schema.WithID() {
		e.methods(m)
	}
	e.Verbatim(requestHelper)
	if len(e.schema.Told()) > 0 {
		e.Verbatim(attributeHelpers)
	}
	e.Close("}")
	for _, list := range e.schema.Told() {
		e.attributes(list)
	}
}

// method writes one whose body is an expression.
func (e *emitter) method(comment []string, head, body string) {
	e.member(comment...)
	e.Open("public static %s =>", head)
	e.Line("%s;", body)
	e.Close("")
}

const (
	waiting = "TimeSpan? timeout = null, CancellationToken cancellation = default"
	passOn  = "timeout, cancellation"
)

func (e *emitter) incoming(m *model.Message) string {
	return fmt.Sprintf("new Hotbay.Incoming<%s>(%[1]s.MessageId, %[1]s.Decode)", e.names[&m.Named])
}

func (e *emitter) methods(m *model.Message) {
	name := e.names[&m.Named]
	given, encoded := fmt.Sprintf("%s, %s message", client, name), name+".MessageId, message.Encode()"
	switch {
	case !m.FromClients():
	case m.Latest:
		e.method(m.Comment, "void Send("+given+")", "client.SendLatest("+encoded+")")
	default:
		e.method(m.Comment, "ulong Send("+given+")", "client.Send("+encoded+")")
		e.method(m.Comment, "ulong SendDash("+given+", Hotbay.Dash dash)", "client.SendDash("+encoded+", dash)")
		result, arguments := "Hotbay.Answer", encoded
		if m.Answer != nil {
			result, arguments = e.names[&m.Answer.Named], "Encoded("+name+".MessageId), message.Encode(), "+e.incoming(m.Answer)
		}
		e.method(m.Comment, fmt.Sprintf("Task<%s> RequestAsync(%s, %s)", result, given, waiting), "client.RequestAsync("+arguments+", "+passOn+")")
	}
	if m.Latest {
		e.method(m.Comment, fmt.Sprintf("IDisposable On%s(%s, Action<ulong, %[1]s> handler)", name, client), "client.OnLatest("+e.incoming(m)+", handler)")
	} else {
		e.method(m.Comment, fmt.Sprintf("IDisposable On%s(%s, Action<%[1]s> handler)", name, client), "client.On("+e.incoming(m)+", handler)")
	}
}

const requestHelper = `
        private static Hotbay.Outgoing<byte[]> Encoded(ushort id) =>
            new Hotbay.Outgoing<byte[]>(id, (bytes, output) => global::System.Buffers.BuffersExtensions.Write<byte>(output, bytes));
`

const attributeHelpers = `
        internal static T Stored<T>(Hotbay.AttributeValue value, Hotbay.PayloadDecoder<T> decode) where T : new()
        {
            try { return decode(value.Bytes); }
            catch (FormatException) { return new T(); }
        }

        internal static Dictionary<TKey, TValue> Stored<TKey, TValue>(
            Hotbay.Entity entity, string name, Func<string, TKey> key, Func<Hotbay.AttributeValue, TValue> value)
            where TKey : notnull
        {
            var map = new Dictionary<TKey, TValue>();
            if (!entity.Maps.TryGetValue(name, out var entries)) return map;
            foreach (var entry in entries) map[key(entry.Key)] = value(entry.Value);
            return map;
        }
`

func (e *emitter) attributes(list *model.Attributes) {
	name := e.names[&list.Named]
	e.member(list.Comment...)
	e.block("public readonly struct %s", name)
	e.Line("private readonly Hotbay.Entity _entity;")
	e.member("Reads the entity's attributes as they are at each use.")
	e.Line("public %s(Hotbay.Entity entity) => _entity = entity;", name)
	for _, a := range list.Told() {
		stored, value := model.Quote(a.Stored), e.typeOf(a.Type)
		e.member(a.Comment...)
		if a.Key == nil {
			e.Line("public %s %s => %s;", value, e.names[a], e.convert(a.Type, "_entity["+stored+"]"))
			continue
		}
		key := "key"
		if a.Key.Holder() != "string" {
			key = e.typeOf(*a.Key) + ".Parse(key, global::System.Globalization.CultureInfo.InvariantCulture)"
		}
		e.Open("public Dictionary<%s, %s> %s =>", e.typeOf(*a.Key), value, e.names[a])
		e.Line("ClientExtensions.Stored(_entity, %s, key => %s, v => %s);", stored, key, e.convert(a.Type, "v"))
		e.Close("")
	}
	e.Close("}")
}

// convert is the expression that gives a stored value its type.
func (e *emitter) convert(t model.Type, value string) string {
	if t.Message != nil {
		return fmt.Sprintf("ClientExtensions.Stored(%s, global::%s.%s.Decode)", value, e.namespace, e.typeOf(t))
	}
	switch t.Holder() {
	case "bool":
		return value + ".Int != 0"
	case "string":
		return value + ".Text"
	case "bytes":
		return value + ".Bytes.ToArray()"
	case "int64":
		return value + ".Int"
	case "float", "double":
		return fmt.Sprintf("(%s)(%s.Float + %[2]s.Int)", t.Holder(), value)
	}
	return fmt.Sprintf("unchecked((%s)%s.Int)", e.typeOf(t), value)
}
