using System;
using System.Globalization;
using System.Net;
using System.Net.Sockets;
using System.Threading.Tasks;

namespace Hotbay.Net
{
    /// <summary>A session's UDP address. A host may have several, of which the server listens on only one, and others on another network.</summary>
    internal sealed class ServerAddress
    {
        private readonly string _text, _host;
        private readonly ushort _port;
        private volatile IPAddress[] _found = Array.Empty<IPAddress>();
        private Task _lookUp = Task.CompletedTask;
        private int _turn;

        public ServerAddress(string hostAndPort)
        {
            int colon = hostAndPort.LastIndexOf(':');
            if (colon < 1 || !ushort.TryParse(hostAndPort.Substring(colon + 1), NumberStyles.None, CultureInfo.InvariantCulture, out _port))
            {
                throw new FormatException("the KCP address \"" + hostAndPort + "\" is not host:port");
            }
            (_text, _host) = (hostAndPort, hostAndPort.Substring(0, colon).Trim('[', ']'));
        }

        /// <summary>Valid once <see cref="LookUpAsync"/> has succeeded.</summary>
        public IPEndPoint Current
        {
            get
            {
                IPAddress[] found = _found;
                return new IPEndPoint(found[_turn % found.Length], _port);
            }
        }

        public void TryAnother()
        {
            _turn++;
            if (_lookUp.IsCompleted)
            {
                _lookUp = Task.Run(LookUpAsync);
            }
        }

        /// <summary>A look-up that fails leaves the addresses as they were.</summary>
        public async Task<bool> LookUpAsync()
        {
            try
            {
                IPAddress[] all = IPAddress.TryParse(_host, out IPAddress? literal) ? new[] { literal } : await Dns.GetHostAddressesAsync(_host).ConfigureAwait(false);

                // IPv4 goes first, since "localhost" has both and a server listens on 127.0.0.1 by default.
                Array.Sort(all, (a, b) => (int)a.AddressFamily - (int)b.AddressFamily);
                _found = all.Length > 0 ? all : _found;
                return all.Length > 0;
            }
            catch (Exception e) when (e is SocketException || e is ArgumentException)
            {
                return false;
            }
        }

        public override string ToString() => _text;
    }
}
