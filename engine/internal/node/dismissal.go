package node

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// Messages may be lost only with a node's death. So a node that still commits, but does not take what it is sent, has to
// die before the sender runs out of memory. The sender cannot expel it, since its lease is still running. It says so on
// the roll instead, and that node stops showing anything and then takes itself off.

// dismiss follows the cut of a link. It needs n.mu.
func (n *Node) dismiss(p *peer) {
	n.Log.Error("a node does not take its messages, so it is told to leave the realm and start again", "node", p.Name)
	listed := slices.DeleteFunc(slices.Clone(n.info.Dismissed), func(id saved.NodeID) bool { return n.peers[id] == nil })
	n.info.Dismissed = append(listed, p.ID)
	n.describe()
	n.store.Fetch()
}

// obeyDismissal does not wait for Tend, which may be what hangs. It needs n.mu.
func (n *Node) obeyDismissal(roll saved.Roll) {
	for _, m := range roll.Members {
		var info Info
		if !bytes.Contains(m.Info, []byte(`"dismissed"`)) || json.Unmarshal(m.Info, &info) != nil ||
			!slices.Contains(info.Dismissed, n.self) {
			continue
		}
		if !n.lease.forfeit.Swap(true) {
			n.Log.Error("this node has fallen too far behind another's messages, and leaves the realm", "node", m.Name)
		}
		n.store.Resign()
	}
}
