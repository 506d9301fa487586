using System;
using System.Globalization;
using Hotbay.Wire;

namespace Hotbay
{
    /// <summary>Where a client is in its life.</summary>
    public enum ClientState
    {
        /// <summary>Logging in, and opening the first link.</summary>
        Connecting,
        /// <summary>The link is up.</summary>
        Playing,
        /// <summary>In an outage. Nothing that is sent meanwhile is lost, unless it lasts too long.</summary>
        Resuming,
        /// <summary>On the way to a mirror or home, or coming back after the session was lost. What is sent meanwhile goes to the next session, numbered from 1.</summary>
        Travelling,
        /// <summary>Waiting for the server's last answers.</summary>
        Closing,
        /// <summary>Over for good.</summary>
        Closed,
    }

    /// <summary>Why a message or a move request had no effect. A newer server may send others.</summary>
    public enum RefusalCode
    {
        /// <summary>No module takes the ID.</summary>
        Unknown = 1,
        /// <summary>Clients may not send it.</summary>
        Forbidden,
        /// <summary>A handler said no.</summary>
        ByModule,
        /// <summary>A handler crashed.</summary>
        Fault,
        /// <summary>A module is out of service.</summary>
        Unavailable,
        /// <summary>Too many messages.</summary>
        Rate,
        /// <summary>Saving is down.</summary>
        Store,
        /// <summary>Not on a mirror.</summary>
        HomeOnly,
        /// <summary>The destination cannot be reached.</summary>
        NoPath,
        /// <summary>The session ended first. If it ended in an outage, the frame may have arrived all the same.</summary>
        Leaving,
    }

    /// <summary>A message or a move request that had no effect.</summary>
    public sealed class Refusal
    {
        /// <summary>The <see cref="Id"/> of a move, steer or stop.</summary>
        public const ushort MoveId = 9;

        private const string CodeOpens = "[code ", CodeCloses = "] ";

        internal Refusal(ulong number, ushort id, RefusalCode code, string reason)
        {
            (Number, Id, Code, Reason) = (number, id, code, reason);
            int end = reason.StartsWith(CodeOpens, StringComparison.Ordinal) ? reason.IndexOf(CodeCloses, StringComparison.Ordinal) : -1;
            if (end > 0 && int.TryParse(reason.AsSpan(CodeOpens.Length, end - CodeOpens.Length), NumberStyles.None, null, out int gameCode))
            {
                (GameCode, Reason) = (gameCode, reason.Substring(end + CodeCloses.Length));
            }
        }

        /// <summary>What the call that sent it returned.</summary>
        public ulong Number { get; }

        /// <summary>The message's ID.</summary>
        public ushort Id { get; }

        /// <summary>The cause.</summary>
        public RefusalCode Code { get; }

        /// <summary>The cause in words.</summary>
        public string Reason { get; }

        /// <summary>After a veto, its value in the schema's refusals, or 0.</summary>
        public int GameCode { get; }

        internal static Refusal Read(ReadOnlySpan<byte> body)
        {
            var reader = new Reader(body);
            return new Refusal(reader.Uvarint(), reader.U16(), (RefusalCode)reader.U8(), reader.RestAsText());
        }
    }

    /// <summary>The player's standing with matches.</summary>
    public sealed class MatchStatus
    {
        internal MatchStatus(JsonTree json) => (Status, Activity, Code) = (json["status"].AsText(), json["activity"].AsText(), json["code"].AsText());

        /// <summary><c>idle</c>, <c>requested</c>, <c>matching</c>, <c>matched</c>, <c>away</c> or <c>returning</c>.</summary>
        public string Status { get; }

        /// <summary>What the player signed up for.</summary>
        public string Activity { get; }

        /// <summary>Why a ticket ended with no match; otherwise empty.</summary>
        public string Code { get; }
    }

    /// <summary>Counters over a client's life. Bytes are those of whole UDP payloads.</summary>
    public sealed class ClientStats
    {
        internal ClientStats()
        {
        }

        /// <summary>Bytes received.</summary>
        public long BytesIn { get; internal set; }

        /// <summary>Bytes sent.</summary>
        public long BytesOut { get; internal set; }

        /// <summary>Datagrams received.</summary>
        public long PacketsIn { get; internal set; }

        /// <summary>Datagrams sent.</summary>
        public long PacketsOut { get; internal set; }

        /// <summary>Junk, cut and replayed datagrams.</summary>
        public long Dropped { get; internal set; }

        /// <summary>Outages that were outlived.</summary>
        public long Resumes { get; internal set; }

        /// <summary><see cref="HotbayClient.RoundTrip"/> in ms.</summary>
        public double RoundTripMs { get; internal set; }
    }

    internal enum NoticeKind
    {
        State,
        Closed,
        Refused,
        Concluded,
        Status,
        Joined,
        Refreshed,
        Entered,
        Left,
        Moved,
        Attribute,
        Cell,
        Map,
        Queued,
    }

    /// <summary>An event that waits until the client's state is whole again, so that a handler may call anything, or throw.</summary>
    internal struct Notice
    {
        public NoticeKind Kind;
        public object? Subject;
        public ClientState State;
        public ulong Request;
        public AttributeChange Change;
        public int X, Y;
        public bool Blocked;

        public Notice(NoticeKind kind, object? subject)
            : this() => (Kind, Subject) = (kind, subject);
    }
}
