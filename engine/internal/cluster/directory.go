package cluster

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/node"
)

// A Server is what one server says of itself, each heartbeat.
type Server struct {
	// Name and ID are those of its [realm] table, whatever its roles.
	Name        string    `json:"name"`
	ID          int       `json:"id"`
	Incarnation string    `json:"instance"`
	Roles       []string  `json:"roles"`
	URL         string    `json:"url"`
	Started     time.Time `json:"started"`
	// Node is its name in a realm of several, which share a Database.
	Node     string `json:"node,omitempty"`
	Database string `json:"database,omitempty"`
	// Players are online there. Tickets and Lent are a realm's, and Matches and Participants a mirror's.
	Players      int `json:"players"`
	Tickets      int `json:"tickets"`
	Lent         int `json:"lent"`
	Matches      int `json:"matches"`
	Participants int `json:"seats"`
}

func (s Server) has(role string) bool { return slices.Contains(s.Roles, role) }

// standsFor reports whether s may be a later run of another. Servers that share a game's folder share its name too.
func (s Server) standsFor(other Server) bool {
	return s.Name == other.Name && s.Node == other.Node && (s.Node != "" || slices.ContainsFunc(other.Roles, s.has))
}

func oldestFirst(a, b Server) int {
	return cmp.Or(a.Started.Compare(b.Started), strings.Compare(a.Incarnation, b.Incarnation))
}

// An incarnation is part of subjects, so it must hold none of NATS's special characters.
var incarnationPattern = regexp.MustCompile(`^[A-Z0-9]{1,32}$`)

type peer struct {
	beat
	first, heard time.Time
	// promised counts the participants that this server has sent there since the last beat.
	promised int
}

// directory is who is in the cluster, as far as this server has heard. It hears itself too.
type directory struct {
	node *Node

	mu      sync.Mutex
	count   uint64
	leaving bool
	peers   map[string]*peer
}

func (d *directory) start() {
	n, greet := d.node, make(chan none, 1)
	hear(n, subjectBeat, func(b beat) {
		if d.note(b, time.Now()) {
			signal(greet)
		}
	})
	n.every(n.heartbeat, greet, d.beat)
	d.beat(time.Now())
}

func (d *directory) beat(now time.Time) {
	n := d.node
	s := Server{
		Name: n.Realm.Plan().Realm.Name, ID: n.Realm.Plan().Realm.ID, Incarnation: n.incarnation, Roles: n.Roles, URL: n.URL,
		Started: n.started.UTC(), Players: n.Realm.Online(), Node: n.Realm.Node.Name, Database: n.Database,
	}
	if n.Realm.Node.Shared() && n.Realm.Node.Me().State != node.Up {
		s.Roles = slices.DeleteFunc(slices.Clone(s.Roles), func(role string) bool { return role == Mirror })
	}
	if n.ticketTable != nil {
		s.Tickets, s.Lent = n.ticketTable.count(), n.lender.count()
	}
	if n.mirror != nil {
		s.Matches, s.Participants = n.mirror.load()
	}
	d.mu.Lock()
	d.count++
	b := beat{s, d.count, d.leaving}
	for incarnation, p := range d.peers {
		if silence := now.Sub(p.heard); silence > downFor || silence > memory && (p.Leaving || len(d.peers) > maxServers/2) {
			delete(d.peers, incarnation)
		}
	}
	d.mu.Unlock()
	d.note(b, now)
	n.send(subjectBeat, b)
}

func (d *directory) leave() {
	d.mu.Lock()
	d.leaving = true
	d.mu.Unlock()
	d.beat(time.Now())
}

// note takes a beat, and reports whether its server is new here.
func (d *directory) note(b beat, now time.Time) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	p := d.peers[b.Incarnation]
	if p == nil && len(d.peers) < maxServers && incarnationPattern.MatchString(b.Incarnation) {
		p = &peer{}
		d.peers[b.Incarnation] = p
	}
	if p == nil || b.Count <= p.Count {
		return false
	}
	joined := !d.live(p, now) && !b.Leaving
	if p.beat, p.heard, p.promised = b, now, 0; joined {
		p.first = now
	}
	return joined && b.Incarnation != d.node.incarnation
}

func (d *directory) live(p *peer, now time.Time) bool {
	return p != nil && !p.Leaving && now.Sub(p.heard) < d.node.silence
}

func (d *directory) alive(incarnation string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.live(d.peers[incarnation], time.Now())
}

// servers lists the live ones of a role, or all for "", oldest first.
func (d *directory) servers(role string) (list []Server) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	for _, p := range d.peers {
		if d.live(p, now) && (role == "" || p.has(role)) {
			list = append(list, p.Server)
		}
	}
	slices.SortFunc(list, oldestFirst)
	return list
}

// A DownServer has fallen silent without taking its leave. Its figures are the last that it gave.
type DownServer struct {
	Server
	LastHeard time.Time `json:"last_heard"`
}

// downFor is how long one is listed, unless it is started again.
const downFor = time.Hour

// down lists those, oldest first.
func (d *directory) down() []DownServer {
	d.mu.Lock()
	defer d.mu.Unlock()
	list, now, all := []DownServer{}, time.Now(), slices.Collect(maps.Values(d.peers))
	for _, p := range all {
		succeeds := func(q *peer) bool { return q.standsFor(p.Server) && q.first.After(p.heard) }
		if !p.Leaving && !d.live(p, now) && !slices.ContainsFunc(all, succeeds) {
			list = append(list, DownServer{p.Server, p.heard.UTC()})
		}
	}
	slices.SortFunc(list, func(a, b DownServer) int { return oldestFirst(a.Server, b.Server) })
	return list
}

// service is the incarnation of the match service in charge, or "". Younger ones stand by.
func (d *directory) service() string {
	if list := d.servers(Match); len(list) > 0 {
		return list[0].Incarnation
	}
	return ""
}

// chooseMirror picks the least loaded mirror that has not been tried, and counts the participants against it.
func (d *directory) chooseMirror(participants int, tried []string) (Server, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var best *peer
	now := time.Now()
	for _, p := range d.peers {
		if !d.live(p, now) || !p.has(Mirror) || slices.Contains(tried, p.Incarnation) {
			continue
		}
		if best == nil || cmp.Or(cmp.Compare(p.load(), best.load()), oldestFirst(p.Server, best.Server)) < 0 {
			best = p
		}
	}
	if best == nil {
		return Server{}, false
	}
	best.promised += participants
	return best.Server, true
}

// load counts a mirror's participants, or its players if it is a busier realm as well.
func (p *peer) load() int { return max(p.Participants, p.Players) + p.promised }

// standing says whether a realm's ID and name are its own.
type standing uint8

const (
	unsure standing = iota // it is unheard of, or its rival may be its own last run
	sole
	usurper
)

// vet finds a realm, and the older one that has its ID or name. Such a rival that
// goes on beating for as long as the dead are waited for is no earlier run of it.
func (d *directory) vet(incarnation string) (realm, rival Server, s standing) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now, p := time.Now(), d.peers[incarnation]
	if !d.live(p, now) || !p.has(Realm) {
		return realm, rival, unsure
	}
	s = sole
	for _, q := range d.peers {
		sibling := p.Database != "" && q.Database == p.Database
		if sibling || !d.live(q, now) || !q.has(Realm) || q.ID != p.ID && q.Name != p.Name || oldestFirst(q.Server, p.Server) >= 0 {
			continue
		}
		if s = unsure; min(q.heard.Sub(p.first), q.heard.Sub(q.first)) > d.node.silence/2 {
			return p.Server, q.Server, usurper
		}
	}
	return p.Server, rival, s
}
