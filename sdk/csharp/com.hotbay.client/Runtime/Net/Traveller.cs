using System;
using System.Diagnostics;
using System.Threading;
using System.Threading.Tasks;
using Hotbay.Wire;

namespace Hotbay.Net
{
    /// <summary>Makes every login of a client, one at a time: the first, those that follow a hand-over, and comebacks.</summary>
    internal sealed class Traveller
    {
        private const int MirrorMs = 10_000, HomeMs = 120_000, RetryMs = 500;

        private readonly WebApi _web;
        private readonly Realm _realm;
        private readonly Login _login;
        private readonly uint _build;
        private readonly string? _player;
        private readonly Func<string, string>? _via;
        private readonly double _comebackMs;
        private readonly bool _waitsInQueue;
        private readonly Random _random = new Random();

        // Since the logins under way began, or were last in a queue.
        private readonly Stopwatch _waited = new Stopwatch();
        private Leg _leg;
        private int _queuePlace;

        public Traveller(ClientOptions options, WebApi web, Realm realm)
        {
            _login = options.Login ?? throw new ArgumentException("Login is not set; give one such as Login.Guest(\"ada\")");
            (_web, _realm, _build, _player, _via) = (web, realm, options.Build, options.Player, options.Via);
            (_comebackMs, _waitsInQueue) = (options.ComebackWait.TotalMilliseconds, options.WaitInQueue);
        }

        private enum Leg { First, Comeback, Other }

        /// <summary>The place that the queue has named since the last call, or 0.</summary>
        public int TakeQueuePlace() => Interlocked.Exchange(ref _queuePlace, 0);

        /// <summary>Tries each address once. It waits only in a queue, or for a player who is on their way home from a match.</summary>
        public Task<Grant> LogIn() => Task.Run(() => _realm.AtAny(async url =>
        {
            JsonTree request = Credentials(first: true);
            try
            {
                return await LogInOnce(url, request, WebApi.RequestMs).ConfigureAwait(false);
            }
            catch (HotbayException e) when (e.QueuePlace > 0 ? _waitsInQueue : e.Code == "away" && _login.IsToken)
            {
                return await KeepLoggingIn(_realm.Urls, request, HomeMs, e).ConfigureAwait(false);
            }
        }));

        public Task<Grant> GoToMirror(string url, string token) => Start(Leg.Other, () =>
            KeepLoggingIn(new[] { WebApi.Root(url) ?? throw HotbayException.Unreachable(url, "it is not an HTTP address") }, Handover(token), MirrorMs));

        /// <summary>Takes the session that waits on another node.</summary>
        public Task<Grant> GoToNode(JsonTree session, Uri from) => Start(Leg.Other, () => LookUp(new Grant(session, from, _via)));

        public Task<Grant> GoHome(string token) => Start(Leg.Other, async () =>
        {
            if (token.Length > 0)
            {
                try
                {
                    return await KeepLoggingIn(_realm.Urls, Handover(token), HomeMs).ConfigureAwait(false);
                }
                catch (HotbayException e) when (!MayPass(e))
                {
                    // A home that has restarted knows no token.
                }
            }
            return await KeepLoggingIn(_realm.Urls, LastingProof(), HomeMs).ConfigureAwait(false);
        });

        /// <summary>Whether the end of a session at home was nobody's wish, so that the client logs in again.</summary>
        public bool ComesBack(CloseCode code, bool reached) => _comebackMs > 0 && _realm.LoginToken.Length > 0 && code switch
        {
            // A server that takes logins and no links is tried only until the comeback's time is up.
            CloseCode.Timeout => reached || _leg == Leg.Other || (_leg == Leg.Comeback && _waited.ElapsedMilliseconds < _comebackMs),
            CloseCode.Refused => _leg == Leg.Comeback,
            _ => code == CloseCode.Shutdown || code == CloseCode.Backlog || code == CloseCode.Rejoin,
        };

        /// <summary>Fails with the session's own ending if the realm stays out of reach.</summary>
        public Task<Grant> ComeBack(Ending why, bool reached)
        {
            bool anew = reached || _leg != Leg.Comeback;
            return Start(Leg.Comeback, async () =>
            {
                await _web.Pause(why.Code == CloseCode.Refused || !reached ? 2 * RetryMs : 0).ConfigureAwait(false);
                try
                {
                    return await KeepLoggingIn(_realm.Urls, LastingProof(), _comebackMs, anew: anew).ConfigureAwait(false);
                }
                catch (HotbayException e) when (e.Kind == ErrorKind.Unreachable)
                {
                    throw HotbayException.OfEnding(why);
                }
            });
        }

        private static bool MayPass(HotbayException e) => e.Kind == ErrorKind.Unreachable || (e.RetryAfter != null && e.Kind != ErrorKind.Banned);

        private static async Task<Grant> LookUp(Grant grant) => await grant.Address.LookUpAsync().ConfigureAwait(false)
            ? grant
            : throw HotbayException.Unreachable(grant.Address.ToString(), "its name cannot be looked up");

        private static JsonTree Handover(string token) => new JsonTree { ["handover"] = token };

        private Task<Grant> Start(Leg leg, Func<Task<Grant>> work)
        {
            _leg = leg;
            return Task.Run(work);
        }

        /// <summary>The login token, or the first proof if the server gave none.</summary>
        private JsonTree LastingProof() => _realm.LoginToken.Length > 0 ? Login.Token(_realm.LoginToken).ToRequest(first: false) : Credentials(first: false);

        private JsonTree Credentials(bool first)
        {
            JsonTree request = _login.ToRequest(first);
            if (_player != null)
            {
                request["player"] = _player;
            }
            return request;
        }

        /// <summary>Tries the addresses in turn while they are unreachable or ask for that. The failure is that of a try which has been made.</summary>
        private async Task<Grant> KeepLoggingIn(Uri[] urls, JsonTree request, double forMs, HotbayException? failure = null, bool anew = true)
        {
            if (anew)
            {
                _waited.Restart();
            }
            for (int turn = 0; ;)
            {
                if (failure?.QueuePlace > 0)
                {
                    request["queue_ticket"] = failure.QueueTicket;
                    Volatile.Write(ref _queuePlace, failure.QueuePlace);
                    await _web.Pause(failure.RetryAfter?.TotalMilliseconds ?? RetryMs).ConfigureAwait(false);
                    _waited.Restart();
                }
                else if (failure != null)
                {
                    turn = (turn + 1) % urls.Length;

                    // A realm's clients must not all come at once.
                    double pauseMs = failure.RetryAfter?.TotalMilliseconds ?? (turn == 0 ? RetryMs + _random.Next(RetryMs) : 0);
                    await _web.Pause(_waited.ElapsedMilliseconds + pauseMs < forMs ? pauseMs : throw failure).ConfigureAwait(false);
                }
                try
                {
                    return await LogInOnce(urls[turn], request, (int)Math.Min(forMs, WebApi.RequestMs)).ConfigureAwait(false);
                }
                catch (HotbayException e) when (MayPass(e))
                {
                    failure = e;
                }
            }
        }

        private async Task<Grant> LogInOnce(Uri server, JsonTree request, int timeoutMs)
        {
            (request["build"], request["url"], request["meshes"], request["remember"]) = (_build, server.AbsoluteUri, true, true);
            if (!request["login_token"].IsNull)
            {
                timeoutMs = Math.Min(timeoutMs, WebApi.TokenLoginMs);
            }
            Grant grant = await _realm.Post(_web, server, "login", request, timeoutMs, answer => new Grant(answer, server, _via)).ConfigureAwait(false);
            if (grant.LoginToken.Length > 0)
            {
                _realm.LoginToken = grant.LoginToken;
            }
            return await LookUp(grant).ConfigureAwait(false);
        }
    }
}
