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
}

// Row is the post as it is saved.
func (p Post) Row() Row {
	var w abi.Writer
	w.U64(p.ID).Text(string(p.From)).Bool(p.Returned).U16(p.Message).Bytes(p.Payload).U64(p.Cause)
	return AttributeRow(p.To, PostName, fmt.Sprintf("%016x", p.ID), abi.BytesValue(w.Done()))
}

// ReadPost reads the value of a post's row.
func ReadPost(to OwnerID, v abi.Value) Post {
	r := abi.Fields([]byte(v.Data))
	return Post{
		To: to, ID: r.U64(), From: OwnerID(r.Text()), Returned: r.Bool(),
		Message: r.U16(), Payload: r.Bytes(), Cause: r.U64(),
	}
}

// Return is the post on its way back to its sender.
func (p Post) Return() Post {
	p.To, p.From, p.Returned = p.From, p.To, true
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
