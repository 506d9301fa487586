using System;
using Hotbay.Wire;

namespace Hotbay
{
    /// <summary>Why a client has ended.</summary>
    public enum ErrorKind
    {
        /// <summary>The login got no answer, or no link came up after it.</summary>
        Unreachable,
        /// <summary>A wrong name, password or token.</summary>
        BadCredentials,
        /// <summary>The realm demands a newer build.</summary>
        BadBuild,
        /// <summary>The account or address is banned.</summary>
        Banned,
        /// <summary>The login, or a request about the account, was refused for another cause, which <see cref="HotbayException.Code"/> names.</summary>
        LoginRefused,
        /// <summary>An operator or a module ended the session.</summary>
        Kicked,
        /// <summary>The account logged in again.</summary>
        Replaced,
        /// <summary>An outage was too long.</summary>
        TimedOut,
        /// <summary>The server is stopping.</summary>
        Shutdown,
        /// <summary>One side broke the protocol, or the client flooded.</summary>
        Protocol,
        /// <summary>The server ended the session for another cause, which <see cref="HotbayException.Code"/> names.</summary>
        SessionEnded,
    }

    /// <summary>An error of a login or a session. <see cref="HotbayClient.Closed"/> is given it; <see cref="HotbayClient.Poll"/> never throws it.</summary>
    public sealed class HotbayException : Exception
    {
        internal HotbayException(ErrorKind kind, string code, string message, string reason = "", TimeSpan? retryAfter = null)
            : base(reason.Length == 0 ? message : message + ": " + reason) =>
            (Kind, Code, Reason, RetryAfter) = (kind, code, reason, retryAfter);

        /// <summary>The cause, for the game to switch on.</summary>
        public ErrorKind Kind { get; }

        /// <summary>The protocol's name for the cause, such as <c>name_taken</c> or <c>backlog</c>; or <c>unreachable</c>.</summary>
        public string Code { get; }

        /// <summary>The details alone, such as the words of a kick. Show it as plain text.</summary>
        public string Reason { get; }

        /// <summary>When the same login may succeed, if the server said so.</summary>
        public TimeSpan? RetryAfter { get; }

        /// <summary>The login's place in a full realm's queue, counted from 1; or 0.</summary>
        public int QueuePlace { get; private set; }

        internal string QueueTicket { get; private set; } = "";

        internal static HotbayException Unreachable(string where, string why) =>
            new HotbayException(ErrorKind.Unreachable, "unreachable", "the server at " + where + " cannot be reached", why);

        internal static HotbayException OfRefusal(string what, JsonTree answer)
        {
            string code = answer["code"].AsText();
            long retryMs = Math.Min(answer["retry_after_ms"].AsInt64(), int.MaxValue);
            ErrorKind kind = code switch
            {
                "" => throw new FormatException("it has no code"),
                "bad_credentials" => ErrorKind.BadCredentials,
                "bad_build" => ErrorKind.BadBuild,
                "banned" => ErrorKind.Banned,
                _ => ErrorKind.LoginRefused,
            };
            TimeSpan? retry = retryMs > 0 ? TimeSpan.FromMilliseconds(retryMs) : (TimeSpan?)null;
            return new HotbayException(kind, code, what + " was refused (" + code + ")", answer["message"].AsText(), retry)
            {
                QueuePlace = (int)Math.Clamp(answer["queue_place"].AsInt64(), 0, int.MaxValue),
                QueueTicket = answer["queue_ticket"].AsText(),
            };
        }

        internal static HotbayException OfEnding(Ending ending)
        {
            (ErrorKind kind, string code) = ending.Code switch
            {
                CloseCode.Bye => (ErrorKind.SessionEnded, "bye"),
                CloseCode.Timeout => (ErrorKind.TimedOut, "timeout"),
                CloseCode.Replaced => (ErrorKind.Replaced, "replaced"),
                CloseCode.Backlog => (ErrorKind.SessionEnded, "backlog"),
                CloseCode.Kicked => (ErrorKind.Kicked, "kicked"),
                CloseCode.Shutdown => (ErrorKind.Shutdown, "shutdown"),
                CloseCode.Protocol => (ErrorKind.Protocol, "protocol"),
                CloseCode.Refused => (ErrorKind.SessionEnded, "refused"),
                CloseCode.Return => (ErrorKind.SessionEnded, "return"),
                CloseCode.Banned => (ErrorKind.Banned, "banned"),
                CloseCode.Rejoin => (ErrorKind.SessionEnded, "rejoin"),
                _ => (ErrorKind.SessionEnded, "code " + (int)ending.Code),
            };
            return new HotbayException(kind, code, "the session ended (" + code + ")", ending.Reason);
        }
    }
}
