using System;
using System.IO;
using System.Net;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Threading;
using System.Threading.Tasks;

namespace Hotbay.Net
{
    /// <summary>A client's HTTP requests. A task fails with a <see cref="HotbayException"/>.</summary>
    internal sealed class WebApi : IDisposable
    {
        public const int RequestMs = 30_000;
        // A login by token hashes no password, and a load balancer may have given it to a paused node.
        public const int TokenLoginMs = 8000;
        private const int MaxAnswerBytes = 64 << 20;

        private readonly HttpClient _http;
        private readonly CancellationTokenSource _disposed = new CancellationTokenSource();

        public WebApi(HttpMessageHandler? handler)
        {
            // A redirect would carry the credentials to whatever host it names.
            _http = new HttpClient(handler ?? new HttpClientHandler { AllowAutoRedirect = false }, handler == null)
            {
                MaxResponseContentBufferSize = MaxAnswerBytes,
            };
        }

        public static Uri? Root(string url) =>
            Uri.TryCreate(url.TrimEnd('/') + "/", UriKind.Absolute, out Uri? root) && (root.Scheme == "http" || root.Scheme == "https") ? root : null;

        /// <summary>An empty version asks for the newest.</summary>
        public Task<GameMap> LoadMap(Uri server, string name, string version) => Task.Run(async () =>
        {
            var url = new Uri(server, "maps/" + Uri.EscapeDataString(name) + "?v=" + Uri.EscapeDataString(version));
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

        public Task Pause(double ms) => Task.Delay((int)Math.Min(ms, int.MaxValue), _disposed.Token);

        /// <summary>Posts JSON, and reads the answer or throws its refusal.</summary>
        public async Task<T> Post<T>(Uri server, string path, JsonTree request, int timeoutMs, Func<JsonTree, T> read, CancellationToken giveUp)
        {
            (HttpStatusCode status, byte[] body) = await Request(new Uri(server, path), request, timeoutMs, giveUp).ConfigureAwait(false);
            try
            {
                JsonTree answer = JsonTree.Parse(body);
                return status == HttpStatusCode.OK ? read(answer) : throw HotbayException.OfRefusal(path == "login" ? "the login" : "the request", answer);
            }
            catch (FormatException e)
            {
                // As from a proxy whose server is down, or a network's sign-in page.
                throw HotbayException.Unreachable(server.ToString(), "an answer with status " + (int)status + " is not Hotbay's (" + e.Message + ")");
            }
        }

        public async Task<(HttpStatusCode Status, byte[] Body)> Request(Uri url, JsonTree? post, int timeoutMs, CancellationToken giveUp = default)
        {
            using var request = new HttpRequestMessage(post == null ? HttpMethod.Get : HttpMethod.Post, url);
            if (post != null)
            {
                request.Content = new ByteArrayContent(post.ToUtf8());
                request.Content.Headers.ContentType = new MediaTypeHeaderValue("application/json");
            }
            using var deadline = CancellationTokenSource.CreateLinkedTokenSource(_disposed.Token, giveUp);
            deadline.CancelAfter(timeoutMs);
            try
            {
                using HttpResponseMessage answer = await _http.SendAsync(request, deadline.Token).ConfigureAwait(false);
                return (answer.StatusCode, await answer.Content.ReadAsByteArrayAsync().ConfigureAwait(false));
            }
            catch (OperationCanceledException) when (!_disposed.IsCancellationRequested)
            {
                throw HotbayException.Unreachable(url.ToString(), giveUp.IsCancellationRequested ? "it hangs" : "no answer in " + timeoutMs / 1000 + " s");
            }
            catch (Exception e) when (e is HttpRequestException || e is IOException || e is WebException)
            {
                throw HotbayException.Unreachable(url.ToString(), e.GetBaseException().Message);
            }
        }
    }
}
