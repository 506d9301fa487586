package scene

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const postPrefix = "$post\x00"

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
	var fields, w abi.Writer
	fields.U64(p.ID).Text(string(p.From)).Bool(p.Returned).U16(p.Message).Bytes(p.Payload).U64(p.Cause)
	return Row{p.To, fmt.Sprintf("%s%016x", postPrefix, p.ID), w.Value(abi.BytesValue(fields.Done())).Done()}
}

// Return is the post on its way back to its sender.
func (p Post) Return() Post {
	p.To, p.From, p.Returned = p.From, p.To, true
	return p
}

func readPost(to OwnerID, v abi.Value) Post {
	r := abi.Fields([]byte(v.Data))
	return Post{To: to, ID: r.U64(), From: OwnerID(r.Text()), Returned: r.Bool(), Message: r.U16(), Payload: r.Bytes(), Cause: r.U64()}
}
