using System;
using Hotbay.Crypto;

namespace Hotbay.Net
{
    /// <summary>The answer to a login that succeeded.</summary>
    internal sealed class Grant
    {
        private const int TokenSize = 32;

        /// <exception cref="FormatException">The answer is not a session.</exception>
        public Grant(JsonTree answer, Uri url, Func<string, string>? via)
        {
            Url = url;
            Session = (uint)answer["session"].AsUInt64();
            Token = Bytes(answer, "token", TokenSize);
            ClientKey = Bytes(answer, "client_key", Cipher.KeySize);
            ServerKey = Bytes(answer, "server_key", Cipher.KeySize);
            Player = answer["player"].AsUInt64();
            Name = answer["name"].AsText();
            HeartbeatMs = answer["heartbeat_ms"].AsInt64();
            ResumeMs = answer["resume_ms"].AsInt64();
            MessageRate = answer["message_rate"].AsDouble();
            if (HeartbeatMs <= 0)
            {
                throw new FormatException("it has no heartbeat_ms");
            }
            string kcp = answer["kcp"].AsText();
            kcp = kcp.StartsWith(":", StringComparison.Ordinal) ? url.Host + kcp : kcp;
            Address = new ServerAddress(via == null ? kcp : via(kcp));
        }

        public Uri Url { get; }
        public uint Session { get; }
        public byte[] Token { get; }
        public byte[] ClientKey { get; }
        public byte[] ServerKey { get; }
        public ServerAddress Address { get; }
        public ulong Player { get; }
        public string Name { get; }
        public long HeartbeatMs { get; }
        public long ResumeMs { get; }
        public double MessageRate { get; }

        private static byte[] Bytes(JsonTree answer, string key, int size)
        {
            byte[] bytes = Convert.FromBase64String(answer[key].AsText());
            return bytes.Length == size ? bytes : throw new FormatException("its " + key + " is not " + size + " bytes");
        }
    }
}
