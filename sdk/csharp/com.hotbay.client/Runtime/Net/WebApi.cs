using System;
using System.Diagnostics;
using System.IO;
using System.Net;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Threading;
using System.Threading.Tasks;

namespace Hotbay.Net
{
    /// <summary>All that a client asks over HTTP: logins, with a hand-over's retries, and maps. A task fails with a <see cref="HotbayException"/>.</summary>
    internal sealed class WebApi : IDisposable
    {
        private const int RequestMs = 30_000, MirrorMs = 10_000, HomeMs = 120_000, RetryMs = 500, MaxAnswerBytes = 64 << 20;

        private readonly HttpClient _http;
        private readonly CancellationTokenSource _disposed = new CancellationTokenSource();
        private readonly Login _login;
        private readonly uint _build;
        private readonly string? _player;
        private readonly Func<string, string>? _via;

        public WebApi(ClientOptions options)
        {
            Home = Root(options.Url) ?? throw new ArgumentException("Url is \"" + options.Url + "\", and must be the server's HTTP address, such as http://127.0.0.1:7700");
            _login = options.Login ?? throw new ArgumentException("Login is not set; give one such as Login.Guest(\"ada\")");
            (_build, _player, _via) = (options.Build, options.Player, options.Via);

            // A redirect would carry the credentials to whatever host it names.
            _http = new HttpClient(options.HttpHandler ?? new HttpClientHandler { AllowAutoRedirect = false }, options.HttpHandler == null)
            {
                MaxResponseContentBufferSize = MaxAnswerBytes,
            };
        }

        public Uri Home { get; }

        public Task<Grant> LogIn() => Task.Run(() => LogInOnce(Home, Credentials(first: true), RequestMs));

        public Task<Grant> GoToMirror(string url, string token) => Task.Run(() =>
            KeepLoggingIn(Root(url) ?? throw HotbayException.Unreachable(url, "it is not an HTTP address"), Handover(token), MirrorMs));

        /// <summary>Without a token, or if it is refused, the first credentials are used.</summary>
        public Task<Grant> GoHome(string token) => Task.Run(async () =>
        {
            if (token.Length > 0)
            {
                try
                {
                    return await KeepLoggingIn(Home, Handover(token), HomeMs).ConfigureAwait(false);
                }
                catch (HotbayException e) when (!MayPass(e))
                {
                    // A home that has restarted knows no token.
                }
            }
            return await KeepLoggingIn(Home, Credentials(first: false), HomeMs).ConfigureAwait(false);
        });

        public Task<GameMap> LoadMap(Uri server, string name) => Task.Run(async () =>
        {
            var url = new Uri(server, "maps/" + Uri.EscapeDataString(name));
            (HttpStatusCode status, byte[] body) = await Request(url, null, RequestMs).ConfigureAwait(false);
            try
            {
                return status == HttpStatusCode.OK ? new GameMap(JsonTree.Parse(body)) : throw new FormatException("its status is " + (int)status);
            }
            catch (FormatException e)
            {
                throw new HotbayException(ErrorKind.Protocol, "protocol", "the answer of " + url + " is no map: " + e.Message);
            }
        });

        public void Dispose()
        {
            _disposed.Cancel();
            _http.Dispose();
        }

        private static Uri? Root(string url) =>
            Uri.TryCreate(url.TrimEnd('/') + "/", UriKind.Absolute, out Uri? root) && (root.Scheme == "http" || root.Scheme == "https") ? root : null;

        private static bool MayPass(HotbayException e) => e.Kind == ErrorKind.Unreachable || e.RetryAfter != null;

        private JsonTree Handover(string token) => new JsonTree { ["build"] = _build, ["handover"] = token };

        private JsonTree Credentials(bool first)
        {
            JsonTree request = _login.ToRequest(first);
            request["build"] = _build;
            if (_player != null)
            {
                request["player"] = _player;
            }
            return request;
        }

        private async Task<Grant> KeepLoggingIn(Uri server, JsonTree request, int forMs)
        {
            for (var watch = Stopwatch.StartNew(); ;)
            {
                try
                {
                    return await LogInOnce(server, request, Math.Min(forMs, RequestMs)).ConfigureAwait(false);
                }
                catch (HotbayException e) when (MayPass(e))
                {
                    double pauseMs = e.RetryAfter?.TotalMilliseconds ?? RetryMs;
                    if (watch.ElapsedMilliseconds + pauseMs >= forMs)
                    {
                        throw;
                    }
                    await Task.Delay((int)pauseMs, _disposed.Token).ConfigureAwait(false);
                }
            }
        }

        private async Task<Grant> LogInOnce(Uri server, JsonTree request, int timeoutMs)
        {
            request["url"] = server.AbsoluteUri;
            request["meshes"] = true;
            (HttpStatusCode status, byte[] body) = await Request(new Uri(server, "login"), request, timeoutMs).ConfigureAwait(false);
            try
            {
                JsonTree answer = JsonTree.Parse(body);
                if (status != HttpStatusCode.OK)
                {
                    throw HotbayException.OfLogin(answer);
                }
                var grant = new Grant(answer, server, _via);
                bool found = await grant.Address.LookUpAsync().ConfigureAwait(false);
                return found ? grant : throw HotbayException.Unreachable(grant.Address.ToString(), "its name cannot be looked up");
            }
            catch (FormatException e)
            {
                // As from a proxy whose server is down, or a network's sign-in page.
                throw HotbayException.Unreachable(server.ToString(), "an answer with status " + (int)status + " is not Hotbay's (" + e.Message + ")");
            }
        }

        private async Task<(HttpStatusCode, byte[])> Request(Uri url, JsonTree? post, int timeoutMs)
        {
            using var request = new HttpRequestMessage(post == null ? HttpMethod.Get : HttpMethod.Post, url);
            if (post != null)
            {
                request.Content = new ByteArrayContent(post.ToUtf8());
                request.Content.Headers.ContentType = new MediaTypeHeaderValue("application/json");
            }
            using var deadline = CancellationTokenSource.CreateLinkedTokenSource(_disposed.Token);
            deadline.CancelAfter(timeoutMs);
            try
            {
                using HttpResponseMessage answer = await _http.SendAsync(request, deadline.Token).ConfigureAwait(false);
                return (answer.StatusCode, await answer.Content.ReadAsByteArrayAsync().ConfigureAwait(false));
            }
            catch (OperationCanceledException) when (!_disposed.IsCancellationRequested)
            {
                throw HotbayException.Unreachable(url.ToString(), "no answer in " + timeoutMs / 1000 + " s");
            }
            catch (Exception e) when (e is HttpRequestException || e is IOException || e is WebException)
            {
                throw HotbayException.Unreachable(url.ToString(), e.GetBaseException().Message);
            }
        }
    }
}
