package cluster

import (
	"crypto/rand"
	"strconv"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/loan"
	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// loansOwner has a row for each player who is lent, by their ID.
const loansOwner saved.OwnerID = "c:loans"

// A record is a loan as it is saved, in JSON.
type record struct {
	Who seat.Identity `json:"who"`
	// Address is where their session at home came from.
	Address  string `json:"address,omitempty"`
	Activity string `json:"activity"`
	Number   uint64 `json:"match"`
	Mirror   string `json:"mirror"`
	MirrorID string `json:"mirror_id"`
	// Home is the incarnation that the mirror reports to.
	Home string `json:"home"`
	// Node has lent the player, in a realm of several.
	Node saved.NodeID `json:"node,omitempty"`
	// Epoch is above that of every earlier loan of the realm.
	Epoch     uint64    `json:"epoch"`
	Since     time.Time `json:"since"`
	HomeToken digest    `json:"home_token"`
	// Its lease is never longer than LeaseMS, whatever the settings of a later run say.
	LeaseMS int `json:"lease_ms"`

	// Accepted is the number of the last result taken.
	Accepted uint64 `json:"accepted"`
	Arrived  bool   `json:"arrived,omitempty"`
	// Back is what the end of the loan writes to the player: until they have arrived, all that
	// lending changed, and from then on what is left of Carried.
	Back    []row `json:"back,omitempty"`
	Carried []row `json:"carried,omitempty"`
}

func (r *record) row(value []byte) saved.Row {
	return saved.Row{Owner: loansOwner, Key: strconv.FormatUint(r.Who.Player, 10), Value: value}
}

// keep notes what is left of the carried counts. A mirror can lower them, and never raise them.
func (r *record) keep(left []int64) {
	r.Arrived, r.Back = true, nil
	for i, carried := range unpackRows("", r.Carried) {
		name, key, v := carried.Attribute()
		count := v.Int()
		if i < len(left) {
			count = min(count, left[i])
		}
		if count > 0 {
			r.Back = append(r.Back, row{r.Carried[i].Key, saved.AttributeRow("", name, key, abi.IntValue(count)).Value})
		}
	}
}

// An absence is one player's time away, as their home sees it. It is the loan.Lender
// that follows them out. Its lender's lock guards it.
type absence struct {
	record
	lender *lender
	// expires is when every lease that was granted has run out, with the margin. It is zero until the loan is saved.
	expires time.Time
	// committed is the last result that is safe.
	committed uint64
	// tended is set on the one node that answers its mirror, and granted once that may have had a lease.
	tended, granted, recalled, ending, over bool
	eviction                                *eviction

	// These are for the hand-over, and missing from a loan that was read at the start.
	player   *scene.Player
	offer    *offer
	handover protocol.Handover
	gone     bool
}

func (l *lender) lend(p *scene.Player, terms loan.Terms, o order) {
	epoch, ok := l.Realm.Store.NextID()
	if !ok {
		l.ticketTable.stayed(p.Player, terms.Activity, match.Interrupted)
		return
	}
	h := protocol.Handover{URL: l.urlFor(p.Link(), o.Mirror, o.MirrorURL), Token: rand.Text(), HomeToken: rand.Text()}
	who := p.Identity
	who.Realm = l.Realm.Plan().Realm.Name
	p.Lend(terms, &absence{
		record: record{
			Who: p.Identity, Activity: terms.Activity, Number: o.Number, Mirror: o.Mirror, MirrorID: o.MirrorID, Home: l.incarnation,
			Address: p.Link().Address(),
			Epoch:   epoch, Since: time.Now().UTC(), HomeToken: digestOf(h.HomeToken), LeaseMS: l.LeaseMS, Node: l.Realm.Node.Self(),
		},
		lender: l, tended: true, player: p, handover: h,
		offer: &offer{Match: o.Match, Home: l.incarnation, Who: who, Epoch: epoch, Token: digestOf(h.Token)},
	})
}

// Record implements loan.Lender. It comes before the player's stay ends, so no login can slip in between.
func (n *absence) Record(lent loan.Lent) saved.Batch {
	l := n.lender
	l.mu.Lock()
	defer l.mu.Unlock()
	n.Back, n.Carried = packRows(lent.Undo), packRows(lent.Carried)
	n.offer.Rows, n.offer.Carried = packRows(lent.Rows), n.Carried
	l.list(n)
	return saved.Batch{Rows: []saved.Row{n.row(encode(n.record))}, Transfers: n.transfers(saved.Transfer{To: saved.Lent})}
}

// Saved implements loan.Lender.
func (n *absence) Saved() {
	l := n.lender
	l.mu.Lock()
	defer l.mu.Unlock()
	n.extend(time.Now())
	node.TellAll(l.Realm.Node, loanKept{n.record})
	l.send(address(n.Mirror, verbOffer), n.offer)
}

// Failed implements loan.Lender.
func (n *absence) Failed(err error, left bool) {
	l := n.lender
	code := l.codeOf(n.Who.Player, err)
	if !left {
		l.ticketTable.stayed(n.Who.Player, n.Activity, code)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conclude(n, code)
}

// Gone implements loan.Lender.
func (n *absence) Gone() {
	n.lender.mu.Lock()
	defer n.lender.mu.Unlock()
	n.gone = true
	n.handOver()
}

func (n *absence) extend(now time.Time) { n.expires = now.Add(millis(n.LeaseMS) + n.lender.margin) }

// handOver sends the client on its way, once its session is free and the loan has been taken or is over.
func (n *absence) handOver() {
	if n.player == nil || !n.gone || !n.granted && !n.over {
		return
	}
	h, link := n.handover, n.player.Link()
	if n.over {
		// The token is refused here at once, which sends the client home by its usual way.
		h.URL, h.Token = n.lender.urlFor(link, n.lender.incarnation, n.lender.URL), "void"
	}
	sendAway(link, h)
	n.player, n.handover = nil, protocol.Handover{}
}

func sendAway(link seat.Link, h protocol.Handover) {
	link.Send(seat.Output{Frames: protocol.AppendFrame(nil, protocol.FrameHandover, encode(h))})
	link.Close(protocol.CloseHandover, "the match is on another server")
}

// transfers passes the player on as t says, in a realm of several nodes.
func (n *absence) transfers(t saved.Transfer) []saved.Transfer {
	if !n.lender.Realm.Node.Shared() {
		return nil
	}
	account, player := t, t
	account.Owner, player.Owner = saved.AccountOwner(n.Who.Account), saved.PlayerOwner(n.Who.Player)
	return []saved.Transfer{account, player}
}
