using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Threading;
using System.Threading.Tasks;

namespace Hotbay.Net
{
    /// <summary>The addresses of the player's home, and the token that logs in there. Any thread may use it.</summary>
    internal sealed class Realm
    {
        private const int AskMs = 2000, CheckGapMs = 500;

        private readonly Uri[] _given;
        private volatile int _answering;
        private volatile string _loginToken = "";

        public Realm(ClientOptions options) => _given = options.OtherUrls.Prepend(options.Url).Select(url =>
            WebApi.Root(url) ?? throw new ArgumentException("a Url is \"" + url + "\", and must be the server's HTTP address, such as http://127.0.0.1:7700")).ToArray();

        public string LoginToken
        {
            get => _loginToken;
            set => _loginToken = value;
        }

        /// <summary>The addresses, from the one that has answered last.</summary>
        public Uri[] Urls
        {
            get
            {
                int first = _answering;
                return _given.Skip(first).Concat(_given.Take(first)).ToArray();
            }
        }

        /// <summary>Tries each address once, until one can be reached.</summary>
        public async Task<T> AtAny<T>(Func<Uri, Task<T>> work)
        {
            Uri[] urls = Urls;
            for (int turn = 0; ; turn++)
            {
                try
                {
                    return await work(urls[turn]).ConfigureAwait(false);
                }
                catch (HotbayException e) when (e.Kind == ErrorKind.Unreachable && turn + 1 < urls.Length)
                {
                    // The next may answer.
                }
            }
        }

        /// <summary>Makes a request of a server. One of the realm's counts as unreachable as soon as it hangs while another answers.</summary>
        public async Task<T> Post<T>(WebApi web, Uri server, string path, JsonTree request, int timeoutMs, Func<JsonTree, T> read)
        {
            using var wait = new CancellationTokenSource();
            Task<T> answer = web.Post(server, path, request, timeoutMs, read, wait.Token);
            while (_given.Length > 1 && _given.Contains(server) && await IsBefore(web.Pause(CheckGapMs), answer).ConfigureAwait(false))
            {
                Task<bool> hangs = Hangs(web, server);
                if (await IsBefore(hangs, answer).ConfigureAwait(false) && hangs.Result)
                {
                    wait.Cancel();
                    break;
                }
            }
            try
            {
                T result = await answer.ConfigureAwait(false);
                Prefer(server);
                return result;
            }
            catch (HotbayException e) when (e.Kind != ErrorKind.Unreachable)
            {
                Prefer(server);
                throw;
            }
        }

        /// <summary>Whether a session is known to be gone. All servers are asked at once, since its own may hang. It never fails.</summary>
        public Task<bool> HasLost(WebApi web, Grant session, bool onMirror) => Task.Run(async () =>
        {
            var query = new JsonTree { ["token"] = Convert.ToBase64String(session.Token), ["node"] = session.Node };
            IEnumerable<Uri> urls = (onMirror ? Array.Empty<Uri>() : Urls).Prepend(session.Url).Distinct();
            (Uri Url, HttpStatusCode Status)? word = await FirstWord(web, urls, "session", query).ConfigureAwait(false);
            Prefer(word?.Url);
            return word?.Status == HttpStatusCode.Gone;
        });

        private static async Task<bool> IsBefore(Task first, Task second) =>
            await Task.WhenAny(second, first).ConfigureAwait(false) == first && !first.IsCanceled;

        /// <summary>Asks the servers at once, and gives the first that answers in time.</summary>
        private static async Task<(Uri Url, HttpStatusCode Status)?> FirstWord(WebApi web, IEnumerable<Uri> urls, string path, JsonTree? query)
        {
            var open = urls.Select(url => Ask(web, url, path, query)).ToList();
            while (open.Count > 0)
            {
                Task<(Uri Url, HttpStatusCode Status)> first = await Task.WhenAny(open).ConfigureAwait(false);
                open.Remove(first);
                if (first.Result.Status < HttpStatusCode.InternalServerError)
                {
                    return first.Result;
                }
            }
            return null;
        }

        private static async Task<(Uri Url, HttpStatusCode Status)> Ask(WebApi web, Uri url, string path, JsonTree? query)
        {
            try
            {
                return (url, (await web.Request(new Uri(url, path), query, AskMs).ConfigureAwait(false)).Status);
            }
            catch (Exception e) when (e is HotbayException || e is OperationCanceledException || e is ObjectDisposedException)
            {
                return (url, HttpStatusCode.BadGateway);
            }
        }

        /// <summary>A server that is only slow with a request, as when it hashes many passwords, still says at once which logins it takes.</summary>
        private async Task<bool> Hangs(WebApi web, Uri server)
        {
            Task<(Uri, HttpStatusCode)?> other = FirstWord(web, _given.Where(url => url != server), "login", null);
            return await FirstWord(web, new[] { server }, "login", null).ConfigureAwait(false) == null && await other.ConfigureAwait(false) != null;
        }

        private void Prefer(Uri? url)
        {
            int known = Array.IndexOf(_given, url);
            _answering = known >= 0 ? known : _answering;
        }
    }
}
