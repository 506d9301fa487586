using System;
using System.Buffers;

namespace Hotbay
{
    /// <summary>Takes a message. The payload is valid until the handler returns.</summary>
    public delegate void MessageHandler(ushort id, ReadOnlySpan<byte> payload);

    /// <summary>Takes a latest-wins message about an entity, which may not be in view. The payload is valid until the handler returns.</summary>
    public delegate void LatestHandler(ushort id, ulong entity, ReadOnlySpan<byte> payload);

    /// <summary>Reads a payload, or throws if it is malformed.</summary>
    public delegate T PayloadDecoder<out T>(ReadOnlySpan<byte> payload);

    /// <summary>A message that the client sends: its ID, and how a <typeparamref name="T"/> becomes its payload.</summary>
    public sealed class Outgoing<T>
    {
        /// <summary>For any format. The encoder writes into a buffer that the client reuses.</summary>
        public Outgoing(ushort id, Action<T, IBufferWriter<byte>> encode) => (Id, Encode) = (id, encode);

        /// <summary>The message's ID.</summary>
        public ushort Id { get; }

        internal Action<T, IBufferWriter<byte>> Encode { get; }

        /// <summary>For a JSON payload.</summary>
        public static Outgoing<T> Json(ushort id, Func<T, JsonTree> write) => new Outgoing<T>(id, (value, output) => output.Write(write(value).ToUtf8()));
    }

    /// <summary>A message that the server sends: its ID, and how its payload becomes a <typeparamref name="T"/>.</summary>
    public sealed class Incoming<T>
    {
        /// <summary>For any format.</summary>
        public Incoming(ushort id, PayloadDecoder<T> decode) => (Id, Decode) = (id, decode);

        /// <summary>The message's ID.</summary>
        public ushort Id { get; }

        internal PayloadDecoder<T> Decode { get; }

        /// <summary>For a JSON payload.</summary>
        public static Incoming<T> Json(ushort id, Func<JsonTree, T> read) => new Incoming<T>(id, payload => read(JsonTree.Parse(payload)));
    }
}
