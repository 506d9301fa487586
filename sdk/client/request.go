package client

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// RequestTimeout is how long Request waits if its context has no deadline.
const RequestTimeout = 10 * time.Second

// An Answer is what a request's handler has replied. Its ID is 0 if the handler succeeded without a reply.
type Answer struct {
	ID      uint16
	Payload []byte
}

// JSON decodes the payload into v.
func (a Answer) JSON(v any) error {
	if err := json.Unmarshal(a.Payload, v); err != nil {
		return fmt.Errorf("message %d: %w", a.ID, err)
	}
	return nil
}

// A RefusedError says why a request had no effect.
type RefusedError struct {
	ID      uint16
	Refusal protocol.Refusal
	Reason  string
	// GameCode is a value of the schema's refusals, or 0.
	GameCode uint32
}

// Is lets errors.Is compare the error with a value of the schema's refusals.
func (e *RefusedError) Is(target error) bool {
	refusal, ok := target.(interface{ RefusalCode() uint32 })
	return ok && e.GameCode != 0 && e.GameCode == refusal.RefusalCode()
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("message %d was refused (%v): %s", e.ID, e.Refusal, e.Reason)
}

type outcome struct {
	Answer
	err error
}

// Request sends a message and waits for its answer. Events must be read meanwhile, by another goroutine.
//
// The error is a *RefusedError if the message had no effect. After ErrUnanswered or the context's error,
// it may still take effect; an answer or a refusal that comes so late arrives as an event.
func (c *Client) Request(ctx context.Context, id uint16, payload []byte) (Answer, error) {
	if len(payload) > protocol.MaxPayload {
		return Answer{}, ErrTooLarge
	}
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, RequestTimeout)
		defer cancel()
	}
	done := make(chan outcome, 1)
	c.mu.Lock()
	number, err := c.add(protocol.AppendRequestFrame(c.scratch(), id, payload), nil)
	if err == nil {
		c.requests[number] = done
	}
	c.mu.Unlock()
	if err != nil {
		return Answer{}, err
	}
	select {
	case o := <-done:
		return o.Answer, o.err
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// Another session's request may have this number by now, but then this one has been settled.
	if len(done) == 0 {
		c.conclude(number, outcome{err: fmt.Errorf("message %d has no answer yet: %w", id, ctx.Err())})
	}
	o := <-done
	return o.Answer, o.err
}

// conclude ends the request of a number, and reports whether anyone waited for it. The caller holds c.mu.
func (c *Client) conclude(number uint64, o outcome) bool {
	done, waiting := c.requests[number]
	if waiting {
		delete(c.requests, number)
		done <- o
	}
	return waiting
}

// refused passes a refusal on to its request, or else as an event. The caller holds c.mu.
func (c *Client) refused(r protocol.Refused) {
	c.world.refuse(r.Number)
	if !c.conclude(r.Number, outcome{err: &RefusedError{r.ID, r.Code, r.Reason, r.GameCode}}) {
		c.pending = append(c.pending, Event{Kind: Refused, Number: r.Number, ID: r.ID, Refusal: r.Code, Reason: r.Reason, GameCode: r.GameCode})
	}
}
