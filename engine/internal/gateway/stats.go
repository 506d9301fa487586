package gateway

import "sync/atomic"

// Stats are the gateway's counters since it started. Sessions and Connecting are current levels.
type Stats struct {
	Sessions   int64 `json:"sessions"`
	Connecting int64 `json:"connecting"`

	Logins        int64 `json:"logins"`
	LoginsRefused int64 `json:"logins_refused"`
	// Resumes counts new links of a session, and AddressChanges new addresses of a link.
	Resumes        int64 `json:"resumes"`
	AddressChanges int64 `json:"address_changes"`
	// Pauses counts the times that views stopped for an outage or a slow link.
	Pauses int64 `json:"pauses"`
	// Refusals counts the frames refused for rate or a full queue.
	Refusals int64 `json:"refusals"`

	// Bytes are whole UDP payloads, and the payloads of WebSocket messages.
	DatagramsIn  int64 `json:"datagrams_in"`
	DatagramsOut int64 `json:"datagrams_out"`
	BytesIn      int64 `json:"bytes_in"`
	BytesOut     int64 `json:"bytes_out"`
	SendErrors   int64 `json:"send_errors"`

	DroppedMalformed int64 `json:"dropped_malformed"`
	DroppedOversized int64 `json:"dropped_oversized"`
	DroppedUnknown   int64 `json:"dropped_unknown"` // no such session, or a link that was replaced
	DroppedForged    int64 `json:"dropped_forged"`
	DroppedReplayed  int64 `json:"dropped_replayed"`
	DroppedUnproved  int64 `json:"dropped_unproved"` // from an address that has yet to answer its challenge
	DroppedFlood     int64 `json:"dropped_flood"`

	ClosedTimeout  int64 `json:"closed_timeout"`
	ClosedBacklog  int64 `json:"closed_backlog"`
	ClosedProtocol int64 `json:"closed_protocol"`
}

type counters struct {
	logins, loginsRefused, resumes, addressChanges, pauses, refusals atomic.Int64
	datagramsIn, datagramsOut, bytesIn, bytesOut, sendErrors         atomic.Int64
	malformed, oversized, unknown, forged, replayed, unproved, flood atomic.Int64
	closedTimeout, closedBacklog, closedProtocol                     atomic.Int64
}

// Stats reads the counters.
func (g *Gateway) Stats() Stats {
	g.mu.RLock()
	live, connecting := g.live, g.connecting
	g.mu.RUnlock()
	c := &g.count
	return Stats{
		Sessions: int64(live), Connecting: int64(connecting),
		Logins: c.logins.Load(), LoginsRefused: c.loginsRefused.Load(),
		Resumes: c.resumes.Load(), AddressChanges: c.addressChanges.Load(),
		Pauses: c.pauses.Load(), Refusals: c.refusals.Load(),
		DatagramsIn: c.datagramsIn.Load(), DatagramsOut: c.datagramsOut.Load(),
		BytesIn: c.bytesIn.Load(), BytesOut: c.bytesOut.Load(), SendErrors: c.sendErrors.Load(),
		DroppedMalformed: c.malformed.Load(), DroppedOversized: c.oversized.Load(),
		DroppedUnknown: c.unknown.Load(), DroppedForged: c.forged.Load(), DroppedReplayed: c.replayed.Load(),
		DroppedUnproved: c.unproved.Load(), DroppedFlood: c.flood.Load(),
		ClosedTimeout: c.closedTimeout.Load(), ClosedBacklog: c.closedBacklog.Load(), ClosedProtocol: c.closedProtocol.Load(),
	}
}
