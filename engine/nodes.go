package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/hotbay-engine/hotbay"
	"github.com/hotbay-engine/hotbay/engine/internal/bus"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/engine/internal/gateway"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

// NodeProtocol must be the same, as must the database's format, for two releases to run side by side in one realm.
const NodeProtocol = node.Protocol

// ErrExpelled is wrapped by StoreDown once the other nodes have gone on without this one. It can join again as a new Server.
var ErrExpelled = store.ErrExpelled

type nodesPart struct {
	*node.Node
	// realm is set once it takes posts. joining says that other nodes were running at the start.
	realm   atomic.Pointer[realm.Realm]
	joining bool
	// database tells this realm's nodes from those of others.
	database string
}

func (n *nodesPart) takesScenes() bool { return !n.Shared() || n.Me().State == node.Up }

var nodeName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

// newNode returns nil for a server that has its database to itself, as one has without PostgreSQL or a NATS that others reach.
func (s *Server) newNode() (*store.NodeOptions, error) {
	set, o := s.settings, node.Options{Settings: s.settings.Nodes, Release: hotbay.Version, Log: s.log}
	if set.Store.URL == "" || set.NATS.URL+set.NATS.Listen == "" || !s.hasRole("realm") {
		s.nodes.Node = node.New(o)
		if s.options.Node+s.options.NodeURL != "" {
			return nil, errors.New("--node is for a realm whose hotbay.toml names PostgreSQL under [store] and a NATS under [nats]; see docs/nodes.md")
		}
		return nil, nil
	}
	host, _ := os.Hostname() // without one, the name is refused
	if o.Name = cmp.Or(s.options.Node, host); !nodeName.MatchString(o.Name) || utf8.RuneCountInString(o.Name) > 253 {
		return nil, fmt.Errorf("the node's name %q must be letters, digits, '.', '-' and '_'; give one with --node", o.Name)
	}
	if u, err := url.Parse(s.options.NodeURL); s.options.NodeURL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("--node-url is %q, and must be such as https://a.example.com:7700", s.options.NodeURL)
	}
	s.nodes.Node = node.New(o)
	return &store.NodeOptions{Name: o.Name, Protocol: node.Protocol, Beat: o.Beat(), OnRoll: s.nodes.OnRoll}, nil
}

// deliver takes a post that the store has saved.
func (s *Server) deliver(p saved.Post) {
	if to, isLetter := p.To.Node(); isLetter {
		s.nodes.OnLetter(to, p.Payload)
	} else if r := s.nodes.realm.Load(); r != nil {
		r.Deliver(p)
	}
}

// nodeBus has subjects of its own for each realm's database.
type nodeBus struct {
	*bus.Bus
	database string
}

func (b nodeBus) subject(to saved.NodeID) string { return fmt.Sprintf("node.%s.%d", b.database, to) }

func (b nodeBus) Send(to saved.NodeID, data []byte) {
	_ = b.Publish(b.subject(to), data) // what matters is sent again
}

func (b nodeBus) problems() []string {
	if b.Connected() {
		return nil
	}
	return []string{"NATS cannot be reached, so the nodes' messages take longer; check nats.url"}
}

// joinNodes takes this server's place among the others, which it may have to wait for.
func (s *Server) joinNodes(ctx context.Context) error {
	n := &s.nodes
	if s.store.Node() == saved.Nobody {
		return nil
	}
	n.database = s.store.Identity()
	b := nodeBus{s.cluster.bus, n.database}
	n.Join(s.store, b)
	s.problems = append(s.problems, b.problems)
	s.onClose(func(ctx context.Context) error { s.store.Leave(ctx); return nil })
	for _, to := range []saved.NodeID{n.Self(), saved.Nobody} {
		stop, err := b.Subscribe(b.subject(to), func(m bus.Message) { n.OnBus(m.Data) })
		if err != nil {
			return err
		}
		s.onStop(stop)
	}
	s.keep(ctx, n.Run)
	s.onClose(func(ctx context.Context) error { n.Settle(ctx, time.Second); return nil })
	if err := n.Admitted(ctx); err != nil {
		return err
	}
	n.joining = slices.ContainsFunc(n.Members(), func(m node.Member) bool { return m.State != node.Starting })
	return nil
}

// unknownPins names the scenes that are pinned to a node of which the realm has not heard.
func (n *nodesPart) unknownPins(plan *design.Plan) (problems []string) {
	if !n.Shared() {
		return nil
	}
	names := slices.Clone(plan.World.Templates)
	for _, l := range plan.World.Scenes {
		names = append(names, l.Name)
	}
	for _, name := range names {
		pin := plan.Layout(name).Node
		_, listed := n.Find(pin)
		if pin != "" && !listed && !slices.ContainsFunc(n.Lost(), func(l node.Lost) bool { return l.Name == pin }) {
			problems = append(problems, fmt.Sprintf("%s is pinned to node %q, which is not in the realm, so it runs on another; "+
				"start that node, or mend its `node` in hotbay.toml", name, pin))
		}
	}
	return problems
}

// beNode tells the gateway, and through it the clients, which node this is.
func (s *Server) beNode(context.Context) error {
	n := &s.nodes
	if !n.Shared() {
		return nil
	}
	own := cmp.Or(s.options.NodeURL, s.httpURL)
	if host, _ := os.Hostname(); s.options.NodeURL+s.settings.Listen.PublicURL == "" && s.listener.Addr().(*net.TCPAddr).IP.IsUnspecified() {
		own = strings.Replace(own, "127.0.0.1", host, 1)
	}
	for _, m := range n.Members() {
		if m.URL == own && m.Name != n.Name {
			return fmt.Errorf("clients could not tell this node from node %s, since both are at %s; give each its own --node-url", m.Name, own)
		}
	}
	n.SetURL(own)
	s.gateway.BeNode(gateway.Node{
		ID: fmt.Sprint(n.Self()), URL: own, Balanced: s.options.NodeURL != "", Failover: n.Failover(), Lapsed: n.Lapsed,
		Listed: func(id string) bool {
			return slices.ContainsFunc(n.Members(), func(m node.Member) bool { return fmt.Sprint(m.ID) == id })
		},
	})
	return nil
}

func (s *Server) resume(who seat.Identity, from seat.Session, join func(seat.Link) seat.Player) ([]byte, error) {
	return s.gateway.Resume(who, from, join)
}

// tendNode keeps the realm's scenes placed, and takes up any swap that this node has missed.
func (s *Server) tendNode(ctx context.Context) error {
	n := &s.nodes
	if !n.Shared() {
		return nil
	}
	s.problems = append(s.problems, func() []string { return n.unknownPins(s.realm.Plan()) })
	s.keep(ctx, func(ctx context.Context) { every(ctx, n.Beat()/2, s.realm.Tend) })
	s.keep(ctx, func(ctx context.Context) {
		every(ctx, n.Beat(), func() {
			if n.Revision() <= s.catalog.Revision() {
				return
			}
			if err := s.catalog.Follow(ctx); err != nil && ctx.Err() == nil {
				s.log.Error("this node cannot take up the realm's latest swap yet", "error", err)
			}
		})
	})
	return nil
}

func every(ctx context.Context, period time.Duration, f func()) {
	for tick := time.Tick(period); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			f()
		}
	}
}

// drainToStop leaves a third of the time for the stop itself.
func (s *Server) drainToStop(ctx context.Context) {
	if !s.nodes.Shared() || s.store.Down() != nil {
		return
	}
	limit := 20 * time.Second
	if deadline, has := ctx.Deadline(); has {
		limit = time.Until(deadline) * 2 / 3
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if err := s.drain(ctx); err != nil && !errors.Is(err, realm.ErrAlone) {
		s.log.Warn("stopping before all players have moved to other nodes", "reason", err)
	}
}

// drain moves all that this node has to the others.
func (s *Server) drain(ctx context.Context) error {
	s.log.Info("draining: moving the scenes and players to the other nodes")
	if err := s.realm.Drain(ctx); err != nil {
		return err
	}
	// A client that has been sent here and on again must still come to learn its way.
	for end := time.Now().Add(followingTime); s.gateway.Stats().Sessions > 0 && time.Now().Before(end) && ctx.Err() == nil; {
		time.Sleep(5 * time.Millisecond)
	}
	return nil
}

// followingTime is how long a drained node waits for its last clients to leave.
const followingTime = 5 * time.Second

// peers makes a swap one of all nodes.
type peers struct{ *node.Node }

type follow struct{}

// followTime is how long a swap waits for the other nodes to switch. One that is slower catches up by itself.
const followTime = 30 * time.Second

func (s *Server) peers() catalog.Peers {
	n := s.nodes.Node
	if !n.Shared() {
		return nil
	}
	node.Serve(n, func(_ saved.NodeID, p catalog.Proposal, reply func(struct{}, error)) {
		go func() { reply(struct{}{}, s.catalog.Rehearse(context.Background(), p)) }()
	})
	node.Serve(n, func(_ saved.NodeID, _ follow, reply func(struct{}, error)) {
		go func() { reply(struct{}{}, s.catalog.Follow(context.Background())) }()
	})
	return peers{n}
}

func (p peers) Any() bool { return len(p.Peers()) > 0 }

func (p peers) Rehearse(ctx context.Context, proposal catalog.Proposal) error {
	return askAll(ctx, p.Node, proposal)
}

func (p peers) Follow(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, followTime)
	defer cancel()
	if err := askAll(ctx, p.Node, follow{}); err != nil {
		p.Log.Warn("a node has yet to take up a swap", "error", err)
	}
}

// askAll returns the first error of a node that is still there.
func askAll[Q any](ctx context.Context, n *node.Node, q Q) error {
	var asking errgroup.Group
	for _, m := range n.Peers() {
		asking.Go(func() error {
			if _, err := node.Call[struct{}](ctx, n, m.ID, q); err != nil && !errors.Is(err, node.ErrGone) {
				return fmt.Errorf("on node %s: %w", m.Name, err)
			}
			return nil
		})
	}
	return asking.Wait()
}
