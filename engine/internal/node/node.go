// Package node is one process's place among those of its realm: who the others are, whether each is alive, and the
// messages between them. The database's roll is the only authority on that. The bus only makes things quick.
//
// A realm of one server has a Node too, which has no peers.
package node

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// Protocol is raised whenever nodes of two releases could misunderstand each other. The store keeps those apart.
const Protocol = 1

// A Store is what a node needs of the database that it shares.
type Store interface {
	saved.Store
	NextID() (uint64, bool)
	Node() saved.NodeID
	Describe(info []byte)
	Fetch()
	Expel(saved.Member)
	Resign()
}

// A Bus takes bytes to a node, or with Nobody to all nodes, this one too. It may lose, repeat and delay them.
type Bus interface {
	Send(to saved.NodeID, data []byte)
}

// Options describe a node. Without a Name it is alone, and needs nothing else.
type Options struct {
	Settings
	Name string
	// Release is the version that it runs.
	Release string
	Log     *slog.Logger
}

// A State is how far a node is in its life.
type State string

// The states. Only a node that is Up is given new scenes.
const (
	Starting State = "starting"
	Up       State = "up"
	Draining State = "draining"
	Drained  State = "drained"
	// Down is only ever said of a node by others.
	Down State = "down"
)

// Info is what a node says of itself on the roll.
type Info struct {
	State   State  `json:"state"`
	URL     string `json:"url"`
	Release string `json:"release"`
	LeaseMS int    `json:"lease_ms"`
	// Dismissed lists the nodes to which it can send nothing more.
	Dismissed []saved.NodeID `json:"dismissed,omitempty"`
	Load
}

// A Load is how busy a node is. Weight is that of all its scenes, and Scenes holds those of the permanent ones.
type Load struct {
	Players int            `json:"players"`
	Weight  int            `json:"weight"`
	Scenes  map[string]int `json:"scenes,omitempty"`
}

// A Member is a node as this one last saw it.
type Member struct {
	ID   saved.NodeID
	Name string
	Info
}

// A Watcher is told of changes of the roll, as a handler is called. Its functions may be nil.
type Watcher struct {
	// Joined comes before any message from that node, and Left after the last.
	Joined, Left func(saved.NodeID)
}

type peer struct {
	Member
	watch
	// link is nil until both nodes are up.
	link      *link
	questions map[uint64]func(envelope, error)
}

// A Node's methods may be called from any goroutine.
type Node struct {
	Options
	store    Store
	bus      Bus
	self     saved.NodeID
	handlers sync.Map // by kind
	wake     chan struct{}
	lease    lease
	revision atomic.Uint64
	sent     atomic.Uint64

	// turn is held while handlers and watchers run.
	turn sync.Mutex

	mu       sync.Mutex
	info     Info
	watchers []Watcher
	peers    map[saved.NodeID]*peer
	// lost holds those that have left the roll by falling silent, oldest first.
	lost []Lost
	// roll is the latest, until Tend has taken it. letters are the frames that have come through the database.
	roll    *saved.Roll
	letters [][]byte
	posted  []saved.NodeID
	asked   uint64
	failed  []func(envelope, error)
	// namesake is set once another node of this name has been seen to be alive.
	namesake                     bool
	rolled                       bool
	fetched, announced, stranger time.Time
}

// New makes a node that is yet to join.
func New(o Options) *Node {
	return &Node{
		Options: o, wake: make(chan struct{}, 1), peers: map[saved.NodeID]*peer{},
		lease: lease{origin: time.Now()}, info: Info{State: Starting, Release: o.Release, LeaseMS: o.LeaseMS},
	}
}

// Join gives the node a store that has put it on the roll, and that calls OnRoll and OnLetter.
func (n *Node) Join(store Store, bus Bus) {
	n.mu.Lock()
	n.store, n.bus, n.self = store, bus, store.Node()
	n.mu.Unlock()
	n.update(func(*Info) {})
}

// Shared reports whether the realm may have other nodes.
func (n *Node) Shared() bool { return n.self != saved.Nobody }

// Self is this node's ID, which is Nobody unless it is Shared.
func (n *Node) Self() saved.NodeID { return n.self }

// Watch adds a watcher, before the node is up.
func (n *Node) Watch(w Watcher) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.watchers = append(n.watchers, w)
}

func (n *Node) update(change func(*Info)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change(&n.info)
	n.describe()
}

// describe needs n.mu.
func (n *Node) describe() {
	if n.Shared() {
		info, _ := json.Marshal(n.info) // it holds only numbers and strings
		n.store.Describe(info)
	}
}

// SetState tells the others at once. Messages flow from the first state after Starting.
func (n *Node) SetState(s State) {
	n.update(func(i *Info) { i.State = s })
	if n.Shared() {
		n.store.Fetch()
	}
}

// SetURL says where clients reach this node.
func (n *Node) SetURL(url string) { n.update(func(i *Info) { i.URL = url }) }

// SetLoad tells the others with the next commit.
func (n *Node) SetLoad(l Load) { n.update(func(i *Info) { i.Load = l }) }

// Me describes this node.
func (n *Node) Me() Member {
	n.mu.Lock()
	defer n.mu.Unlock()
	return Member{n.self, n.Name, n.info}
}

func (n *Node) list(wanted func(*peer) bool) (list []Member) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.peers) == 0 {
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(n.peers)) {
		if p := n.peers[id]; wanted(p) {
			list = append(list, p.Member)
		}
	}
	return list
}

// Peers lists the other nodes that messages go to, oldest first.
func (n *Node) Peers() []Member { return n.list(func(p *peer) bool { return p.link != nil }) }

// Members lists all nodes, this one and those that are starting too, oldest first.
func (n *Node) Members() []Member {
	all := append(n.list(func(*peer) bool { return true }), n.Me())
	slices.SortFunc(all, func(a, b Member) int { return int(a.ID) - int(b.ID) })
	return all
}

// Find returns the youngest node of a name.
func (n *Node) Find(name string) (Member, bool) {
	for _, m := range slices.Backward(n.Members()) {
		if m.Name == name {
			return m, true
		}
	}
	return Member{}, false
}

// NameOf is a node's name, or its number if it is gone.
func (n *Node) NameOf(id saved.NodeID) string {
	if id == n.self {
		return n.Name
	}
	for _, m := range n.Members() {
		if m.ID == id {
			return m.Name
		}
	}
	return fmt.Sprint(id)
}

// Leader is the oldest node. It decides what only one should, and nothing breaks if two think so for a moment.
func (n *Node) Leader() saved.NodeID {
	if peers := n.Peers(); len(peers) > 0 {
		return min(peers[0].ID, n.self)
	}
	return n.self
}

// Revision is that of the catalog's files, as the last commit has found it.
func (n *Node) Revision() uint64 { return n.revision.Load() }

// BusBytes counts what this node has put on the bus.
func (n *Node) BusBytes() uint64 { return n.sent.Load() }

func (n *Node) nudge() {
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

// OnRoll takes what a commit has found. It returns at once.
func (n *Node) OnRoll(r saved.Roll) {
	n.revision.Store(r.Revision)
	n.lease.renew(r.Began, n.Settings)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.obeyDismissal(r)
	n.roll, n.posted = &r, append(n.posted, r.Posted...)
	n.nudge()
}

// OnLetter takes the payload of a post to a node, which may be one that is gone. It returns at once.
func (n *Node) OnLetter(to saved.NodeID, frame []byte) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if to == n.self {
		n.letters = append(n.letters, frame)
		n.nudge()
	}
}

// The first byte of what goes on the bus says what follows.
const (
	busFrame = iota
	busFetch
	busPulse
)

// OnBus takes what the bus has brought, and runs the handlers of the messages that it completes.
func (n *Node) OnBus(data []byte) {
	switch {
	case len(data) == 0:
	case data[0] == busFetch:
		n.store.Fetch()
	case data[0] == busPulse:
		n.hearPulse(data[1:])
	case data[0] == busFrame:
		n.turn.Lock()
		defer n.turn.Unlock()
		n.receive(data[1:], false)
	}
}

// receive needs n.turn.
func (n *Node) receive(data []byte, byMail bool) {
	f, ok := parseFrame(data)
	n.mu.Lock()
	p := n.peers[f.from]
	var messages [][]byte
	if ok && p != nil && p.link != nil {
		messages = p.link.take(f, byMail, time.Now())
	} else if ok && time.Since(n.fetched) > ackDelay {
		n.fetched = time.Now()
		n.store.Fetch() // it has joined since the last look at the roll, and will send this again
	}
	n.mu.Unlock()
	for _, message := range messages {
		n.dispatch(p, message)
	}
	n.nudge()
}

// tendEvery is how often Tend is due when nothing has asked for it.
const tendEvery = 25 * time.Millisecond

// Run tends the node until ctx ends.
func (n *Node) Run(ctx context.Context) {
	ticker := time.NewTicker(tendEvery)
	defer ticker.Stop()
	for {
		n.Tend()
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-n.wake:
		}
	}
}

// Tend takes the latest roll and the letters, and sends what is due.
func (n *Node) Tend() {
	n.turn.Lock()
	n.followRoll()
	n.mu.Lock()
	letters, failed := n.letters, n.failed
	n.letters, n.failed = nil, nil
	n.mu.Unlock()
	for _, letter := range letters {
		n.receive(letter, true)
	}
	for _, answered := range failed {
		answered(envelope{}, ErrGone)
	}
	n.turn.Unlock()
	n.flush()
	n.pulse()
}

func (n *Node) publish(to saved.NodeID, kind byte, data []byte) {
	n.sent.Add(uint64(1 + len(data)))
	n.bus.Send(to, append([]byte{kind}, data...))
}

// mailPoll is how often a node looks for letters while the bus does not work.
const mailPoll = 50 * time.Millisecond

func (n *Node) flush() {
	type parcel struct {
		to    saved.NodeID
		frame []byte
	}
	var onBus []parcel
	var mail saved.Batch
	now, canMail := time.Now(), n.store.Down() == nil
	n.mu.Lock()
	posted, poll := slices.Compact(n.posted), false
	n.posted = nil
	for _, id := range slices.Sorted(maps.Keys(n.peers)) {
		p := n.peers[id]
		if p.link == nil {
			continue
		}
		mailed := p.link.mailed
		frames, letters := p.link.due(n.self, now, canMail)
		for _, f := range frames {
			onBus = append(onBus, parcel{id, f})
		}
		for _, f := range letters {
			if number, ok := n.store.NextID(); ok {
				mail.Posts = append(mail.Posts, saved.Post{ID: number, To: id.Owner(), Payload: f})
			} else {
				p.link.mailed = mailed
			}
		}
		poll = poll || p.link.byMail || p.link.stuck(now) || now.Sub(p.pulsed) > 2*n.beat()
	}
	poll = poll && now.Sub(n.fetched) >= mailPoll
	if poll {
		n.fetched = now
	}
	n.mu.Unlock()
	if len(mail.Posts) > 0 {
		n.store.Commit(mail, nil)
	}
	if poll {
		n.store.Fetch()
	}
	for _, id := range posted {
		n.publish(id, busFetch, nil)
	}
	for _, p := range onBus {
		n.publish(p.to, busFrame, p.frame)
	}
}

// followRoll needs n.turn.
func (n *Node) followRoll() {
	n.mu.Lock()
	roll, watchers := n.roll, n.watchers
	n.roll = nil
	var joined, left []saved.NodeID
	if roll != nil {
		joined, left = n.takeRoll(roll)
	}
	n.mu.Unlock()
	for _, w := range watchers {
		for i := 0; w.Left != nil && i < len(left); i++ {
			w.Left(left[i])
		}
		for i := 0; w.Joined != nil && i < len(joined); i++ {
			w.Joined(joined[i])
		}
	}
}

// takeRoll needs n.mu. It returns the nodes whose links begin, and those whose links end.
func (n *Node) takeRoll(roll *saved.Roll) (joined, left []saved.NodeID) {
	now := time.Now()
	n.rolled = true
	for _, id := range slices.Sorted(maps.Keys(n.peers)) {
		if p := n.peers[id]; !slices.ContainsFunc(roll.Members, func(m saved.Member) bool { return m.ID == id }) {
			n.Log.Info("a node has left the realm", "node", p.Name)
			delete(n.peers, id)
			n.mourn(p, now)
			n.abandon(p)
			left = append(left, id)
		}
	}
	for _, m := range roll.Members {
		if m.ID == n.self {
			continue
		}
		p := n.peers[m.ID]
		if p == nil {
			p = &peer{Member: Member{m.ID, m.Name, Info{State: Starting}}, questions: map[uint64]func(envelope, error){}}
			n.peers[m.ID] = p
			n.lost = slices.DeleteFunc(n.lost, func(l Lost) bool { return l.Name == m.Name })
		}
		p.learn(m.Info)
		n.judge(p, m, now)
		if p.link == nil && p.State != Starting && n.info.State != Starting {
			n.Log.Info("a node is in the realm", "node", p.Name)
			p.link, joined = &link{}, append(joined, m.ID)
		}
	}
	return joined, left
}

func (p *peer) learn(said []byte) {
	var info Info
	if string(said) != p.said && json.Unmarshal(said, &info) == nil {
		p.Info, p.said = info, string(said)
	}
}
