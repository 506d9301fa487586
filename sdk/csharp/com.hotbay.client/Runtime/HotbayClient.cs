using System;
using System.Diagnostics;
using System.Threading.Tasks;
using Hotbay.Net;
using Hotbay.Wire;

namespace Hotbay
{
    /// <summary>
    /// One player, at home or on a mirror. Use it from one thread, and call <see cref="Poll"/> in every frame:
    /// all is received and all events are raised there. No call blocks.
    /// </summary>
    public sealed partial class HotbayClient : IDisposable
    {
        private const int ClosingMs = 10_000;

        private readonly Func<double> _clock;
        private readonly WebApi _web;
        private readonly Realm _realm;
        private readonly Traveller _traveller;
        private readonly SessionCheck _check;
        private readonly Outbox _outbox = new Outbox();
        private readonly Requests _requests;
        private readonly MapLoader _maps;

        // Until the client is closed, exactly one of these two is set.
        private Task<Grant>? _login;
        private Session? _session;

        private Grant? _grant;

        // Set from a hand-over's frame until the login that it leads to has ended.
        private (string Url, string Token)? _handover;
        private string _homeToken = "";
        private long _closingSince;
        private double? _serverAheadMs;
        private bool _polling;

        // Whether the session that is awaited goes on from another node, so that the client's frames keep their numbers.
        private bool _moving;

        /// <summary>Starts to log in. No event is raised before the first <see cref="Poll"/>.</summary>
        /// <exception cref="ArgumentException">The options lack a URL or a login.</exception>
        public HotbayClient(ClientOptions options)
        {
            var watch = Stopwatch.StartNew();
            _clock = options.Clock ?? (() => watch.Elapsed.TotalMilliseconds);
            World = new World(_notices, options.Predict);
            _requests = new Requests(_notices);
            _realm = new Realm(options);
            _web = new WebApi(options.HttpHandler);
            _traveller = new Traveller(options, _web, _realm);
            _check = new SessionCheck(_web, _realm);
            _maps = new MapLoader(_web);
            Account = new Account(_realm, options.HttpHandler);
            _login = _traveller.LogIn();
        }

        /// <summary>Where the client is in its life.</summary>
        public ClientState State { get; private set; }

        /// <summary>Why the client has ended; null until then, and after its own <see cref="Close"/>.</summary>
        public HotbayException? Error { get; private set; }

        /// <summary>What the player sees.</summary>
        public World World { get; }

        /// <summary>The calls about the player's account.</summary>
        public Account Account { get; }

        /// <summary>Logs the same player in again, by <see cref="Login.Token"/>, until it is revoked. Keep it as you would a password.</summary>
        public string LoginToken => _realm.LoginToken;

        /// <summary>The client's counters.</summary>
        public ClientStats Stats { get; } = new ClientStats();

        /// <summary>Whether the player is on a mirror, or on the way to one.</summary>
        public bool OnMirror { get; private set; }

        /// <summary>The player's ID; 0 before the login.</summary>
        public ulong PlayerId => _grant?.Player ?? 0;

        /// <summary>The player's name; empty before the login.</summary>
        public string PlayerName => _grant?.Name ?? "";

        /// <summary>How many messages and move requests a second the server takes; 0 before the login.</summary>
        public double MessageRate => _grant?.MessageRate ?? 0;

        /// <summary>The bytes that have been sent and that the server has yet to acknowledge; at most 4 MiB.</summary>
        public int UnacknowledgedBytes => _outbox.Bytes;

        /// <summary>The time to the server and back, with the wait for a poll; zero until it has been measured.</summary>
        public TimeSpan RoundTrip => TimeSpan.FromTicks((long)(Stats.RoundTripMs * TimeSpan.TicksPerMillisecond));

        /// <summary>What the server's clock shows now. Until the first round trip, it is this machine's time.</summary>
        public DateTimeOffset ServerTime => _serverAheadMs == null
            ? DateTimeOffset.UtcNow
            : DateTimeOffset.UnixEpoch.AddMilliseconds(_clock() + _serverAheadMs.Value);

        private long Now => (long)_clock();

        /// <summary>
        /// Receives, raises events, advances <see cref="World"/> and sends. An exception of a handler
        /// passes through, and the next call goes on with the next event.
        /// </summary>
        public void Poll()
        {
            if (_polling)
            {
                throw new InvalidOperationException("Poll was called from one of its own handlers, or from a second thread");
            }
            _polling = true;
            try
            {
                RaiseNotices();
                double now = _clock();
                TakeLogin((long)now);
                _requests.Cancel();
                Receive(now);
                _requests.Expire(now);
                Watch((long)now);
                RaiseNotices();
            }
            finally
            {
                _polling = false;
                Flush();
            }
        }

        /// <summary>Sends whatever is due, such as a resend, without waiting for the next <see cref="Poll"/>.</summary>
        public void Flush() => _session?.Flush(_clock());

        /// <summary>Opens a new link now, where the client would take three heartbeats to notice that the old one is dead.</summary>
        public void NetworkChanged() => _session?.OpenLink(Now);

        /// <summary>Fetches a map, such as <see cref="Place.Map"/>, from the server that the player is on. It fails with a <see cref="HotbayException"/>.</summary>
        public Task<GameMap> LoadMapAsync(string name) =>
            _web.LoadMap(_grant?.Url ?? _realm.Urls[0], name, World.Place?.Map == name ? World.Place.MapVersion : "");

        /// <summary>Delivers what was sent and leaves. Go on polling: the last answers come, and within 10 s <see cref="Closed"/>.</summary>
        public void Close()
        {
            if (State == ClientState.Closing || State == ClientState.Closed)
            {
                return;
            }
            if (_session == null && _outbox.Bytes == 0 && !_moving)
            {
                Finish(null);
                return;
            }
            _closingSince = Now;
            SetState(ClientState.Closing);
        }

        /// <summary>Leaves at once. What the server has not acknowledged may be lost, open requests fail, and no more events are raised.</summary>
        public void Dispose()
        {
            if (State != ClientState.Closed)
            {
                Flush();
                Finish(null);
            }
            while (_notices.Count > 0)
            {
                (_notices.Dequeue().Subject as Request)?.Complete();
            }
        }

        private void TakeLogin(long now)
        {
            int place = _traveller.TakeQueuePlace();
            if (place > 0 && _login != null)
            {
                _notices.Enqueue(new Notice(NoticeKind.Queued, place));
            }
            if (_login == null || !_login.IsCompleted)
            {
                return;
            }
            (Task<Grant> login, bool moved) = (_login, _moving);
            (_login, _moving) = (null, false);
            Exception? cause = login.Exception?.InnerException;
            if (login.Status == TaskStatus.RanToCompletion)
            {
                (_grant, _handover) = (login.Result, null);
                _session = new Session(_grant, OnMirror, moved, _outbox, Stats, now);
                if (!moved)
                {
                    World.StartSession();
                }
            }
            else if (moved)
            {
                Follow(new Ending(CloseCode.Timeout, 0, "the next node is out of reach: " + cause?.Message), reached: true);
            }
            else if (_handover != null)
            {
                _handover = null;
                GoHome();
            }
            else
            {
                Finish(cause as HotbayException ?? HotbayException.Unreachable(_realm.Urls[0].ToString(), cause?.Message ?? "the login was cancelled"));
            }
        }

        private void Watch(long now)
        {
            if (_session != null)
            {
                _session.Leaving = State == ClientState.Closing;
                _session.Watch(now);
                if (_check.FindsLost(_session, OnMirror, now))
                {
                    _session.Abort(CloseCode.Timeout, "the server no longer knows the session");
                }
                if (_session.Ending != null)
                {
                    Follow(_session.Ending, _session.Reached);
                }
                else if (State == ClientState.Playing && _session.IsInOutage(now))
                {
                    SetState(ClientState.Resuming);
                }
            }
            if (State == ClientState.Closing && now - _closingSince >= ClosingMs)
            {
                Finish(HotbayException.OfEnding(new Ending(CloseCode.Timeout, 0, "the server did not answer the goodbye")));
            }
        }

        /// <summary>Goes where the end of a session leads.</summary>
        private void Follow(Ending ending, bool reached)
        {
            CloseCode code = ending.Code;

            // A hand-over stands even if the close that follows it never arrives.
            _handover = code == CloseCode.Handover || code == CloseCode.Timeout ? _handover : null;
            _homeToken = _handover != null || OnMirror ? _homeToken : "";
            DropSession();
            // What was sent on the way to a server that never answered is still for the next session.
            if (reached || code != CloseCode.Timeout)
            {
                Abandon(ending.Told);
            }
            if (State == ClientState.Closing)
            {
                Finish(code == CloseCode.Bye || code == CloseCode.Handover || code == CloseCode.Return ? null : HotbayException.OfEnding(ending));
            }
            else if (_handover != null)
            {
                // One without a way home leads to another address of the same realm.
                OnMirror = _homeToken.Length > 0;
                _login = _traveller.GoToMirror(_handover.Value.Url, _handover.Value.Token);
            }
            else if (OnMirror || code == CloseCode.Handover)
            {
                GoHome();
            }
            else if (_traveller.ComesBack(code, reached))
            {
                _login = _traveller.ComeBack(ending, reached);
            }
            else if (code == CloseCode.Timeout && !reached)
            {
                Finish(HotbayException.Unreachable(_grant!.Address.ToString(), "the login worked, but no datagram came; is its UDP port open?"));
            }
            else
            {
                Finish(HotbayException.OfEnding(ending));
            }
            if (_login != null)
            {
                SetState(ClientState.Travelling);
            }
        }

        /// <summary>Ends all that waits for a session. A request counts as refused only if it is certain that it had no effect.</summary>
        private void Abandon(bool certain)
        {
            _outbox.Abandon(refusal =>
            {
                if (certain || !_requests.Awaits(refusal.Number))
                {
                    _requests.Refuse(refusal);
                }
            });
            _requests.EndSession();
        }

        private void GoHome()
        {
            OnMirror = false;
            _login = _traveller.GoHome(_homeToken);
            _homeToken = "";
        }

        private void DropSession()
        {
            _session?.Dispose();
            _session = null;
        }

        private void Finish(HotbayException? error)
        {
            DropSession();
            Abandon(certain: false);
            _web.Dispose();
            _login?.ContinueWith(abandoned => abandoned.Exception, TaskScheduler.Default);
            _login = null;
            Error = error;
            SetState(ClientState.Closed);
            _notices.Enqueue(new Notice(NoticeKind.Closed, error));
        }

        private void SetState(ClientState state)
        {
            if (State != state)
            {
                State = state;
                _notices.Enqueue(new Notice(NoticeKind.State, null) { State = state });
            }
        }
    }
}
