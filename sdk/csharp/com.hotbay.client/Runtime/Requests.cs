using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Hotbay
{
    /// <summary>What a request's handler has replied.</summary>
    public readonly struct Answer
    {
        internal Answer(ushort id, byte[] payload) => (Id, Payload) = (id, payload);

        /// <summary>The reply's ID; 0 if the handler succeeded without one.</summary>
        public ushort Id { get; }

        /// <summary>The reply's bytes, which are yours to keep.</summary>
        public byte[] Payload { get; }
    }

    /// <summary>A request had no effect.</summary>
    public sealed class RefusedException : Exception
    {
        internal RefusedException(Refusal refusal)
            : base("message " + refusal.Id + " was refused (" + refusal.Code + "): " + refusal.Reason) => Refusal = refusal;

        /// <summary>The cause.</summary>
        public Refusal Refusal { get; }
    }

    /// <summary>A request's session ended before its answer came. It may have taken effect.</summary>
    public sealed class UnansweredException : Exception
    {
        internal UnansweredException(ushort id)
            : base("the session ended before message " + id + " was answered; it may have taken effect")
        {
        }
    }

    /// <summary>A request that someone waits for.</summary>
    internal abstract class Request
    {
        public ushort Id { get; set; }
        public double DeadlineMs { get; set; }
        public CancellationToken Cancellation { get; set; }

        /// <summary>Its outcome, unless there is an <see cref="Error"/>.</summary>
        public Answer Answer { get; set; }

        public Exception? Error { get; set; }

        /// <summary>Ends its task, and so runs the code that awaits it.</summary>
        public abstract void Complete();
    }

    internal sealed class Request<T> : Request
    {
        private readonly TaskCompletionSource<T> _source = new TaskCompletionSource<T>();
        private readonly Func<Answer, T> _decode;

        public Request(Func<Answer, T> decode) => _decode = decode;

        public Task<T> Task => _source.Task;

        public override void Complete()
        {
            T value = default!;
            try
            {
                value = Error == null ? _decode(Answer) : value;
            }
            catch (Exception e)
            {
                Error = e;
            }
            if (Error == null)
            {
                _source.SetResult(value);
            }
            else if (Error is OperationCanceledException)
            {
                _source.TrySetCanceled(Cancellation);
            }
            else
            {
                _source.SetException(Error);
            }
        }
    }

    /// <summary>One session's open requests by number. An outcome waits among the notices, so it keeps its place between events.</summary>
    internal sealed class Requests
    {
        private readonly Dictionary<ulong, Request> _open = new Dictionary<ulong, Request>();
        private readonly List<ulong> _over = new List<ulong>();
        private readonly Queue<Notice> _notices;

        public Requests(Queue<Notice> notices) => _notices = notices;

        public void Add(ulong number, Request request) => _open.Add(number, request);

        public bool Awaits(ulong number) => _open.ContainsKey(number);

        public void Answer(ulong number, Answer answer) => Conclude(number, null).Answer = answer;

        /// <summary>Passes a refusal on to its request, or else as an event.</summary>
        public void Refuse(Refusal refusal)
        {
            if (Awaits(refusal.Number))
            {
                Conclude(refusal.Number, new RefusedException(refusal));
            }
            else
            {
                _notices.Enqueue(new Notice(NoticeKind.Refused, refusal));
            }
        }

        /// <summary>Gives up those that are cancelled, before an answer can end them.</summary>
        public void Cancel() => Expire(double.NegativeInfinity);

        /// <summary>Gives up those that are cancelled or out of time.</summary>
        public void Expire(double now)
        {
            foreach (KeyValuePair<ulong, Request> open in _open)
            {
                if (open.Value.Cancellation.IsCancellationRequested || now >= open.Value.DeadlineMs)
                {
                    _over.Add(open.Key);
                }
            }
            foreach (ulong number in _over)
            {
                Request request = _open[number];
                Conclude(number, request.Cancellation.IsCancellationRequested
                    ? new OperationCanceledException()
                    : (Exception)new TimeoutException("message " + request.Id + " has no answer yet; it may still take effect"));
            }
            _over.Clear();
        }

        public void EndSession()
        {
            foreach (ulong number in new List<ulong>(_open.Keys))
            {
                Conclude(number, new UnansweredException(_open[number].Id));
            }
        }

        private Request Conclude(ulong number, Exception? error)
        {
            Request request = _open[number];
            _open.Remove(number);
            request.Error = error;
            _notices.Enqueue(new Notice(NoticeKind.Concluded, request));
            return request;
        }
    }
}
