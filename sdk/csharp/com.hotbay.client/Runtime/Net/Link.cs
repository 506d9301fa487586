using System;
using System.Net;
using System.Net.Sockets;
using Hotbay.Wire;

namespace Hotbay.Net
{
    /// <summary>A session's current link: its socket, its hello and its KCP state. It never blocks.</summary>
    internal sealed class Link : IDisposable
    {
        private const int MaxDatagramsPerPoll = 1024, SocketBufferBytes = 512 << 10;

        // Room for the largest frame to become whole; past it, datagrams wait in the socket.
        private const int MaxUnreadBytes = Frames.MaxServerFrame + 16;

        private readonly Datagrams _datagrams;
        private readonly ClientStats _stats;
        private readonly byte[] _token, _cookie = new byte[Datagrams.CookieSize];
        private readonly byte[] _inbound = new byte[Datagrams.MaxSize + 1], _body = new byte[Datagrams.MaxBody], _outbound = new byte[Datagrams.MaxSize];
        private Socket? _socket;
        private uint _number;
        private ulong _received;

        public Link(Grant grant, ClientStats stats)
        {
            (_token, _stats) = (grant.Token, stats);
            _datagrams = new Datagrams(grant.Session, grant.ClientKey, grant.ServerKey);
            Kcp = new Kcp(segments => Send(DatagramKind.Data, segments));
        }

        public Kcp Kcp { get; }

        public LatestInbox Latest { get; } = new LatestInbox();

        /// <summary>What a closed datagram has said.</summary>
        public Ending? Closed { get; private set; }

        /// <summary>Replaces the link with the next. Without a network, it is one that stays silent.</summary>
        public void Open(IPEndPoint server, ulong received)
        {
            _received = received;
            Kcp.Reset(++_number);
            Array.Clear(_cookie, 0, _cookie.Length);
            CloseSocket();
            try
            {
                _socket = new Socket(server.AddressFamily, SocketType.Dgram, ProtocolType.Udp);
                _socket.Connect(server);
                _socket.ReceiveBufferSize = SocketBufferBytes;
                _socket.Blocking = false;
            }
            catch (SocketException)
            {
                CloseSocket();
            }
        }

        public void SendHello()
        {
            Span<byte> hello = stackalloc byte[Datagrams.HelloSize];
            Datagrams.WriteHello(hello, _number, _received, _token, _cookie);
            Send(DatagramKind.Hello, hello);
        }

        public void SendLatest(ReadOnlySpan<byte> frame) => Send(DatagramKind.Latest, frame);

        public void SendBye()
        {
            ReadOnlySpan<byte> body = stackalloc byte[] { (byte)CloseCode.Bye, 0 };
            for (int i = 0; i < 3; i++)
            {
                Send(DatagramKind.Closed, body);
            }
        }

        /// <summary>Takes the datagrams that are waiting, and reports whether any was valid data.</summary>
        public bool Receive(uint now)
        {
            bool heard = false;
            for (int i = 0; i < MaxDatagramsPerPoll && _socket != null && Kcp.Arrived.Count + Latest.Arrived.Count < MaxUnreadBytes; i++)
            {
                int size = _socket.Receive(_inbound, 0, _inbound.Length, SocketFlags.None, out SocketError error);
                if (error == SocketError.WouldBlock)
                {
                    break;
                }

                // Any other error is about one datagram, and proves nothing: only silence breaks a link.
                if (error == SocketError.Success)
                {
                    _stats.PacketsIn++;
                    _stats.BytesIn += size;
                    bool taken = _datagrams.TryOpen(_inbound.AsSpan(0, size), _body, out DatagramKind kind, out size) && Take(kind, _body.AsSpan(0, size), now);
                    _stats.Dropped += taken ? 0 : 1;
                    heard |= taken && kind == DatagramKind.Data;
                }
            }
            return heard;
        }

        public void Dispose()
        {
            CloseSocket();
            _datagrams.Dispose();
        }

        private bool Take(DatagramKind kind, ReadOnlySpan<byte> body, uint now)
        {
            switch (kind)
            {
                case DatagramKind.Data:
                    return Kcp.Input(body, now);
                case DatagramKind.Challenge when body.Length == Datagrams.CookieSize:
                    body.CopyTo(_cookie);
                    SendHello();
                    return true;
                case DatagramKind.Latest:
                    Latest.Input(body, Datagrams.Counter(_inbound));
                    return true;
                case DatagramKind.Closed:
                    Closed ??= Ending.Read(body);
                    return true;
                default:
                    return false;
            }
        }

        private void Send(DatagramKind kind, ReadOnlySpan<byte> body)
        {
            int size = _socket == null ? 0 : _datagrams.Seal(kind, body, _outbound);
            if (size > 0)
            {
                // A datagram that cannot leave is a lost one.
                _socket!.Send(_outbound, 0, size, SocketFlags.None, out _);
                _stats.PacketsOut++;
                _stats.BytesOut += size;
            }
        }

        private void CloseSocket()
        {
            _socket?.Dispose();
            _socket = null;
        }
    }
}
