using System;
using System.Collections.Generic;
using System.Net.Http;

namespace Hotbay
{
    /// <summary>Where and how to play. A client reads its options once, when it is made.</summary>
    public sealed class ClientOptions
    {
        /// <summary>The server's HTTP address. Use HTTPS off loopback, because the answer to a login holds the session's keys.</summary>
        public string Url { get; set; } = "";

        /// <summary>Further addresses of the same realm, which are tried in turn.</summary>
        public IReadOnlyList<string> OtherUrls { get; set; } = Array.Empty<string>();

        /// <summary>How long the client tries to come back after it has lost its session. Zero turns that off.</summary>
        public TimeSpan ComebackWait { get; set; } = TimeSpan.FromMinutes(5);

        /// <summary>Whether the first login waits in a full realm's queue, and does not fail. A comeback always waits.</summary>
        public bool WaitInQueue { get; set; }

        /// <summary>Who logs in.</summary>
        public Login? Login { get; set; }

        /// <summary>The game's build number; a realm may demand a minimum.</summary>
        public uint Build { get; set; } = 1;

        /// <summary>Which of the account's players to play; null for the latest.</summary>
        public string? Player { get; set; }

        /// <summary>Predicts the player and draws others a little behind. If false, all are drawn as the server last told of them.</summary>
        public bool Predict { get; set; } = true;

        /// <summary>Replaces the system's HTTP stack, such as to trust a private certificate. The client does not dispose of it.</summary>
        public HttpMessageHandler? HttpHandler { get; set; }

        /// <summary>Is given each session's KCP <c>host:port</c> and returns the one to send to, for a relay. It runs on a pool thread.</summary>
        public Func<string, string>? Via { get; set; }

        /// <summary>Replaces the clock of links and views, in ms.</summary>
        internal Func<double>? Clock { get; set; }
    }

    /// <summary>One proof of who the player is.</summary>
    public sealed class Login
    {
        private readonly string _key, _value;
        private readonly string? _password;
        private readonly bool _register;

        private Login(string key, string value, string? password = null, bool register = false) =>
            (_key, _value, _password, _register) = (key, value, password, register);

        /// <summary>A name alone, if the realm takes guests.</summary>
        public static Login Guest(string name) => new Login("guest", name);

        /// <summary>An account that exists.</summary>
        public static Login Password(string name, string password) => new Login("name", name, password);

        /// <summary>Makes an account, and logs in to it.</summary>
        public static Login Register(string name, string password) => new Login("name", name, password, true);

        /// <summary>A random secret of 16 to 512 bytes that the device keeps.</summary>
        public static Login Device(string secret) => new Login("device", secret);

        /// <summary>A token of the studio's own login service.</summary>
        public static Login Jwt(string token) => new Login("jwt", token);

        /// <summary>The <see cref="HotbayClient.LoginToken"/> of an earlier client.</summary>
        public static Login Token(string token) => new Login("login_token", token);

        internal bool IsToken => _key == "login_token";

        internal JsonTree ToRequest(bool first)
        {
            var request = new JsonTree { [_key] = _value };
            if (_password != null)
            {
                request["password"] = _password;
                request["register"] = _register && first;
            }
            return request;
        }
    }
}
