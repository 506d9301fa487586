using System;
using System.Threading;
using System.Threading.Tasks;
using Hotbay.Motion;
using Hotbay.Wire;

namespace Hotbay
{
    public sealed partial class HotbayClient
    {
        /// <summary>The most bytes that a message carries.</summary>
        public const int MaxPayload = 64 << 10;

        /// <summary>The most bytes that a latest-wins message carries.</summary>
        public const int MaxLatestPayload = 1 << 10;

        private const double RequestMs = 10_000;

        private readonly ByteQueue _frame = new ByteQueue(), _payload = new ByteQueue();

        /// <summary>Sends a message, or queues it while no link is up, and returns its number in the session.</summary>
        /// <exception cref="ArgumentException">The payload is over <see cref="MaxPayload"/>.</exception>
        /// <exception cref="InvalidOperationException">The client is closing or closed, or 4 MiB are unacknowledged.</exception>
        public ulong Send(ushort id, ReadOnlySpan<byte> payload = default) => SendMessage(FrameType.Message, id, payload, default);

        /// <summary>Encodes a value, and sends it as <see cref="Send(ushort, ReadOnlySpan{byte})"/> does.</summary>
        public ulong Send<T>(Outgoing<T> message, T value) => Send(message.Id, Encoded(message, value));

        /// <summary>
        /// Sends a message and waits for its answer, by default for 10 s. The task ends inside <see cref="Poll"/>, so
        /// never block on it. It fails with a <see cref="RefusedException"/> if the message had no effect. After a
        /// <see cref="TimeoutException"/>, an <see cref="UnansweredException"/> or a cancellation it may still take
        /// effect, and an answer or a refusal that comes so late is raised as an event.
        /// </summary>
        public Task<Answer> RequestAsync(
            ushort id, ReadOnlySpan<byte> payload = default, TimeSpan? timeout = null, CancellationToken cancellation = default) =>
            Ask(id, payload, answer => answer, timeout, cancellation);

        /// <summary>A request with codecs. It also fails with what the decoder throws, or a <see cref="FormatException"/> for a reply of another ID.</summary>
        public Task<TAnswer> RequestAsync<T, TAnswer>(
            Outgoing<T> message, T value, Incoming<TAnswer> reply, TimeSpan? timeout = null, CancellationToken cancellation = default)
        {
            TAnswer Decode(Answer answer) => answer.Id == reply.Id
                ? reply.Decode(answer.Payload)
                : throw new FormatException("message " + message.Id + " was answered with " + answer.Id + ", and not with " + reply.Id);
            return Ask(message.Id, Encoded(message, value), Decode, timeout, cancellation);
        }

        /// <summary>Sends a latest-wins message. It leaves at once, is never sent again, and is dropped while no link is up.</summary>
        /// <exception cref="ArgumentException">The payload is over <see cref="MaxLatestPayload"/>.</exception>
        public void SendLatest(ushort id, ReadOnlySpan<byte> payload = default)
        {
            if (payload.Length > MaxLatestPayload)
            {
                throw new ArgumentException("the payload of latest-wins message " + id + " is over 1 KiB; use Send", nameof(payload));
            }
            Frames.Latest(NewFrame(), 0, id, payload);
            _session?.SendLatest(_frame.Span);
        }

        /// <summary>Encodes a value, and sends it as <see cref="SendLatest(ushort, ReadOnlySpan{byte})"/> does.</summary>
        public void SendLatest<T>(Outgoing<T> message, T value) => SendLatest(message.Id, Encoded(message, value));

        /// <summary>Sends a message whose handler makes the player dash. The dash is drawn at once.</summary>
        public ulong SendDash(ushort id, ReadOnlySpan<byte> payload, Dash dash)
        {
            if (!double.IsFinite(dash.Radians + dash.Distance + dash.Speed) || dash.Distance < 0 || dash.Speed <= 0)
            {
                throw new ArgumentException("a dash needs an angle, a distance and a speed above 0", nameof(dash));
            }
            return SendMessage(FrameType.Message, id, payload, new Input { Kind = InputKind.Dash, Dash = dash });
        }

        /// <summary>Encodes a value, and sends it as <see cref="SendDash(ushort, ReadOnlySpan{byte}, Dash)"/> does.</summary>
        public ulong SendDash<T>(Outgoing<T> message, T value, Dash dash) => SendDash(message.Id, Encoded(message, value), dash);

        /// <summary>Asks to walk to a point, in cells. The <see cref="EntityMoved"/> or <see cref="Refused"/> that answers repeats the number.</summary>
        /// <remarks>On a mesh it takes the floor that is nearest to the player's height.</remarks>
        public ulong Move(double x, double y)
        {
            if (World.Place?.IsMesh == true)
            {
                return Move(x, y, World.Self?.PoseAt(World.Tick).Height ?? 0);
            }
            Frames.Move(NewFrame(), Finite(x, nameof(x)), Finite(y, nameof(y)));
            return SendFrame(Refusal.MoveId, new Input { Kind = InputKind.Move, To = new Point(x, y) });
        }

        /// <summary>As <see cref="Move(double, double)"/>, for the floor of a mesh that is nearest to a height.</summary>
        public ulong Move(double x, double y, double height)
        {
            Frames.MoveTo(NewFrame(), Finite(x, nameof(x)), Finite(y, nameof(y)), Finite(height, nameof(height)));
            return SendFrame(Refusal.MoveId, new Input { Kind = InputKind.Move, To = new Point(x, y), Height = height });
        }

        /// <summary>Asks to keep walking at an angle from +x towards +y.</summary>
        public ulong Steer(double radians)
        {
            byte heading = Frames.Heading(Finite(radians, nameof(radians)));
            Frames.Steer(NewFrame(), heading);
            return SendFrame(Refusal.MoveId, new Input { Kind = InputKind.Steer, Heading = heading });
        }

        /// <summary>Asks to stand still.</summary>
        public ulong Stop()
        {
            Frames.Stop(NewFrame());
            return SendFrame(Refusal.MoveId, new Input { Kind = InputKind.Stop });
        }

        private static double Finite(double value, string name) =>
            double.IsFinite(value) ? value : throw new ArgumentException("it must be a finite number", name);

        private ReadOnlySpan<byte> Encoded<T>(Outgoing<T> message, T value)
        {
            _payload.Clear();
            message.Encode(value, _payload);
            return _payload.Span;
        }

        private Task<T> Ask<T>(ushort id, ReadOnlySpan<byte> payload, Func<Answer, T> decode, TimeSpan? timeout, CancellationToken cancellation)
        {
            double waitMs = timeout == Timeout.InfiniteTimeSpan ? double.PositiveInfinity : timeout?.TotalMilliseconds ?? RequestMs;
            if (waitMs < 0)
            {
                throw new ArgumentOutOfRangeException(nameof(timeout), "it must not be negative");
            }
            if (cancellation.IsCancellationRequested)
            {
                return Task.FromCanceled<T>(cancellation);
            }
            var request = new Request<T>(decode) { Id = id, DeadlineMs = _clock() + waitMs, Cancellation = cancellation };
            _requests.Add(SendMessage(FrameType.Request, id, payload, default), request);
            return request.Task;
        }

        private ulong SendMessage(FrameType type, ushort id, ReadOnlySpan<byte> payload, Input input)
        {
            if (payload.Length > MaxPayload)
            {
                throw new ArgumentException("the payload of message " + id + " is over 64 KiB; split it", nameof(payload));
            }
            Frames.Message(NewFrame(), type, id, payload);
            return SendFrame(id, input);
        }

        private ByteQueue NewFrame()
        {
            if (State == ClientState.Closing || State == ClientState.Closed)
            {
                throw new InvalidOperationException("the client is closed or closing, and sends no more; check State first", Error);
            }
            _frame.Clear();
            return _frame;
        }

        /// <summary>Numbers the frame that has been written. If a link is up, its input is predicted and it leaves.</summary>
        private ulong SendFrame(ushort id, Input input)
        {
            input.Number = _outbox.Add(id, _frame.Span);
            if (_session != null && _session.IsUp)
            {
                double now = _clock();
                bool urgent = input.Kind != InputKind.None && input.Kind != InputKind.Move;
                _session.SendNewest(World.Describe(input, now), urgent, now);
            }
            return input.Number;
        }
    }
}
