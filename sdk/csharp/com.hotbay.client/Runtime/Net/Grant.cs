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
            Url = WebApi.Root(answer["url"].AsText()) ?? url;
            LoginToken = answer["login_token"].AsText();
            Node = answer["node"].AsText();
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
            long failoverMs = answer["failover_ms"].AsInt64();
            DoubtMs = Math.Max(failoverMs > 0 ? failoverMs : HeartbeatMs * 3 / 2, HeartbeatMs * 5 / 4);
            string kcp = answer["kcp"].AsText();
            kcp = kcp.StartsWith(":", StringComparison.Ordinal) ? Url.Host + kcp : kcp;
            Address = new ServerAddress(via == null ? kcp : via(kcp));
        }

        /// <summary>The server that has the session.</summary>
        public Uri Url { get; }

        /// <summary>After so long a silence, the client asks whether the session is lost.</summary>
        public long DoubtMs { get; }

        public string LoginToken { get; }
        public string Node { get; }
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
