package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/match"
)

// Status is the cluster as one server sees it.
type Status struct {
	// Incarnation is this server's, among Servers.
	Incarnation string `json:"instance"`
	// NATS is "embedded", "connected" or "down".
	NATS string `json:"nats"`
	// Dropped counts the messages that this server could not send.
	Dropped uint64       `json:"dropped"`
	Servers []Server     `json:"servers"`
	Down    []DownServer `json:"down"`
	// Service is the incarnation of the match service in charge. Regions and Queues are its own.
	Service string            `json:"service"`
	Regions map[string]string `json:"regions"`
	Queues  []match.Queue     `json:"queues"`
	// Loans are this realm's.
	Loans    []Loan   `json:"loans"`
	Problems []string `json:"problems"`
}

// A Loan is a player who is away on a mirror.
type Loan struct {
	Player   uint64    `json:"player,string"`
	Name     string    `json:"name"`
	Activity string    `json:"activity"`
	Match    uint64    `json:"match,string"`
	Mirror   string    `json:"mirror"`
	Epoch    uint64    `json:"epoch,string"`
	Since    time.Time `json:"since"`
	Arrived  bool      `json:"arrived"`
	// Address is where the player's session at home came from.
	Address string `json:"address,omitempty"`
}

type queues struct {
	Regions map[string]string `json:"regions"`
	Queues  []match.Queue     `json:"queues"`
}

func (p *placer) queues() queues {
	q := queues{map[string]string{}, p.service.Queues()}
	for _, s := range p.directory.servers(Realm) {
		q.Regions[s.Name], _ = p.Match.Region(s.Name)
	}
	return q
}

// Status asks the match service for its queues, and waits for it no longer than for any server.
func (n *Node) Status(ctx context.Context) Status {
	s := Status{
		Incarnation: n.incarnation, NATS: "connected", Dropped: n.dropped.Load(), Servers: append([]Server{}, n.directory.servers("")...),
		Down: n.directory.down(), Service: n.directory.service(), Regions: map[string]string{}, Queues: []match.Queue{}, Loans: []Loan{}, Problems: []string{},
	}
	problem := func(format string, args ...any) { s.Problems = append(s.Problems, fmt.Sprintf(format, args...)) }
	if n.Bus.Embedded() {
		s.NATS = "embedded"
	} else if !n.Bus.Connected() {
		s.NATS = "down"
		problem("NATS cannot be reached; check nats.url")
	}
	for _, server := range s.Down {
		problem("%s at %s is down, and was last heard of at %s", server.Name, server.URL, server.LastHeard.Format(time.RFC3339))
	}
	ctx, cancel := context.WithTimeout(ctx, n.silence)
	defer cancel()
	if s.Service == "" {
		problem("no match service is running; start a server with the role match")
	} else if q, err := ask[queues](ctx, n, s.Service, verbQueues, none{}); err != nil {
		problem("the match service does not answer")
	} else {
		s.Regions, s.Queues = q.Regions, append(s.Queues, q.Queues...)
	}
	if !slices.ContainsFunc(s.Servers, func(server Server) bool { return server.has(Mirror) }) {
		problem("no mirror is running; start a server with the role mirror")
	}
	for _, server := range s.Servers {
		twin := slices.IndexFunc(s.Servers, func(other Server) bool { return other.ID == server.ID && other.Name != server.Name })
		if twin >= 0 && !server.has(Realm) {
			problem("%s has ID %d, as %s does, so the IDs that they give out can clash; give each its own id under [realm]", server.Name, server.ID, s.Servers[twin].Name)
		}
		if _, rival, standing := n.directory.vet(server.Incarnation); standing == usurper {
			problem("realm %s (ID %d) at %s clashes with the older realm %s (ID %d), and is not matched; give each its own name and id under [realm]",
				server.Name, server.ID, server.URL, rival.Name, rival.ID)
		} else if region, known := s.Regions[server.Name]; server.has(Realm) && known && region == "" {
			problem("realm %s has no region; name it under [match.regions] in the match service's settings", server.Name)
		}
	}
	if n.lender != nil {
		s.Loans = n.lender.describe()
	}
	return s
}

func (l *lender) describe() []Loan {
	list := []Loan{}
	l.mu.Lock()
	for _, n := range l.loans {
		list = append(list, n.describe())
	}
	l.mu.Unlock()
	slices.SortFunc(list, func(a, b Loan) int { return cmp.Compare(a.Epoch, b.Epoch) })
	return list
}

func (r *record) describe() Loan {
	return Loan{r.Who.Player, r.Who.Name, r.Activity, r.Number, r.MirrorID, r.Epoch, r.Since, r.Arrived, r.Address}
}
