package saved

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Post is a message that is saved with its sender's writes, as a row of its
// receiver, and deleted in the transaction that consumes it.
type Post struct {
	// ID is unique, and rises with the order of sending.
	ID       uint64  `json:"id"`
	To       OwnerID `json:"to"`
	From     OwnerID `json:"from"`
	Returned bool    `json:"returned,omitempty"`
	Message  uint16  `json:"message"`
	Payload  []byte  `json:"payload"`
	// Cause is the player whose action led to the post, or 0.
	Cause uint64 `json:"cause,omitempty"`
	// Module has sent it, if that is known, and Reason is why it has Returned.
	Module string `json:"module,omitempty"`
	Reason string `json:"reason,omitempty"`
	// ExpiresMS, unless 0, is when it is dropped if it still waits.
	ExpiresMS int64 `json:"expires_ms,omitempty"`
	// Hops counts the notices and posts that have led to it. It is not saved.
	Hops int `json:"-" cbor:"-"`
}

// The limits on the posts that wait for one receiver. Past either, further ones go back.
const (
	MaxWaitingPosts     = 10_000
	MaxWaitingPostBytes = 64 << 20
)

// The reasons for which a store returns a post.
const (
	NoSuchPlayer = "there is no such player"
	TooManyPosts = "too many posts are waiting for the receiver"
)

// A Backlog is the posts that wait for one receiver, and the bytes of their rows' values.
type Backlog struct{ Posts, Bytes int }

// Add counts a post in.
func (b *Backlog) Add(p Post) {
	b.Posts++
	b.Bytes += len(p.Row().Value)
}

// FullWith reports that this backlog and another leave no room for a further post.
func (b Backlog) FullWith(more Backlog) bool {
	return b.Posts+more.Posts >= MaxWaitingPosts || b.Bytes+more.Bytes >= MaxWaitingPostBytes
}

// Row is the post as it is saved.
func (p Post) Row() Row {
	var w abi.Writer
	w.U64(p.ID).Text(string(p.From)).Bool(p.Returned).U16(p.Message).Bytes(p.Payload).U64(p.Cause)
	if p.Module != "" || p.Reason != "" || p.ExpiresMS != 0 {
		w.Text(p.Module).Text(p.Reason)
	}
	if p.ExpiresMS != 0 {
		w.I64(p.ExpiresMS)
	}
	return AttributeRow(p.To, PostName, fmt.Sprintf("%016x", p.ID), abi.BytesValue(w.Done()))
}

// ReadPost reads the value of a post's row.
func ReadPost(to OwnerID, v abi.Value) Post {
	r := abi.Fields([]byte(v.Data))
	return Post{
		To: to, ID: r.U64(), From: OwnerID(r.Text()), Returned: r.Bool(),
		Message: r.U16(), Payload: r.Bytes(), Cause: r.U64(), Module: r.Text(), Reason: r.Text(), ExpiresMS: r.I64(),
	}
}

// CanReturn reports that the post has a sender to go back to, other than its receiver.
func (p Post) CanReturn() bool { return !p.Returned && p.From != "" && p.From != p.To }

// Return is the post on its way back to its sender.
func (p Post) Return(reason string) Post {
	p.To, p.From, p.Returned, p.Reason = p.From, p.To, true, reason
	return p
}

// Resend undoes Return.
func (p Post) Resend() Post {
	p.To, p.From, p.Returned, p.Reason = p.From, p.To, false, ""
	return p
}

// WaitingPosts are the posts that their receiver has yet to consume.
type WaitingPosts struct {
	Count int `json:"count"`
	// Oldest holds the first of them, each with the start of its payload.
	Oldest []Post `json:"oldest"`
}

const (
	maxListedPosts     = 50
	maxListedPostBytes = 1024
)

// Add counts the value of a post's row, and lists it if it is among the oldest.
func (w *WaitingPosts) Add(to OwnerID, v abi.Value) {
	w.Count++
	if w.Count <= maxListedPosts {
		post := ReadPost(to, v)
		post.Payload = post.Payload[:min(len(post.Payload), maxListedPostBytes)]
		w.Oldest = append(w.Oldest, post)
	}
}

// PostsAmong finds the posts among an owner's rows.
func PostsAmong(rows []Row) (waiting WaitingPosts) {
	for _, row := range rows {
		if name, _, v := row.Attribute(); name == PostName {
			waiting.Add(row.Owner, v)
		}
	}
	return waiting
}
