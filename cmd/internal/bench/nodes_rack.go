package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/cmd/internal/localpg"
)

// nodeFields is how many scenes the bots play in. Each node has two of them, and the second has the World scene too.
const nodeFields = 6

const nodeSettings = `
[store]
url = "postgres://hotbay@%s/postgres?sslmode=disable"
[nats]
url = "nats://%s"
[nodes]
%s
[module.inventory.settings]
slots = 1000
start_gold = 0
start_potions = 0
[module.mail.settings]
mailbox = 1000
letters_per_day = 1000000
`

// A rack is three nodes, PostgreSQL and NATS, each a process. Every node has wires of its own to the other two.
type rack struct {
	game       *gameFolder
	database   *localpg.Server
	natsBinary string
	nats       atomic.Pointer[natsProcess]
	nodes      [3]*rackNode
	// lease is the line for the table [nodes], which counts from each node's next start.
	lease string
	trap  atomic.Pointer[trap]
}

type rackNode struct {
	name string
	// http and admin are addresses that its restarts keep. run is nil until its first start.
	http, admin    string
	toStore, toBus *wire
	run            *server
}

// newRack starts no node yet. Whoever calls it must close the rack, after an error too.
func newRack(ctx context.Context, game *gameFolder) (r *rack, err error) {
	r = &rack{game: game}
	if r.natsBinary, err = buildNATS(ctx, game.env); err != nil {
		return r, err
	}
	if r.database, err = localpg.Start(ctx, lastingAddress()); err != nil {
		return r, err
	}
	if err := r.startBus(); err != nil {
		return r, err
	}
	for i, name := range []string{"a", "b", "c"} {
		n := &rackNode{name: name, http: lastingAddress(), admin: lastingAddress()}
		if n.toStore, err = newWire(func() string { return r.database.Address }, nil); err != nil {
			return r, err
		}
		n.toBus, err = newWire(func() string { return r.nats.Load().address }, func(piece []byte, out bool) { r.trap.Load().watch(n, piece, out) })
		if err != nil {
			return r, errors.Join(err, n.toStore.listener.Close())
		}
		r.nodes[i] = n
	}
	return r, nil
}

// lastingAddress finds a free port below those that the system hands out, so that no connection takes it during a restart.
func lastingAddress() string {
	for {
		if l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 10000+rand.IntN(10000))); err == nil {
			l.Close()
			return l.Addr().String()
		}
	}
}

func (r *rack) close() {
	for _, n := range r.nodes {
		if n != nil {
			n.kill()
			n.toStore.listener.Close()
			n.toBus.listener.Close()
		}
	}
	if nats := r.nats.Load(); nats != nil {
		nats.kill()
	}
	if r.database != nil {
		r.database.Remove()
	}
}

func (r *rack) startBus() error {
	nats, err := startNATS(r.natsBinary)
	if err == nil {
		r.nats.Store(nats)
	}
	return err
}

func (r *rack) urls() (all []string) {
	for _, n := range r.nodes {
		all = append(all, "http://"+n.http)
	}
	return all
}

func (n *rackNode) kill() {
	if n.run != nil {
		n.run.kill()
	}
}

// start returns once the node takes players.
func (r *rack) start(ctx context.Context, n *rackNode) (err error) {
	settings := fmt.Sprintf(nodeSettings, n.toStore.listener.Addr(), n.toBus.listener.Addr(), r.lease)
	for i := range nodeFields {
		settings += fmt.Sprintf("[[scene]]\nname = 'field%d'\nmaps = ['field%[1]d.hbmap']\nnode = %q\n", i, r.nodes[i%3].name)
	}
	settings += "[[scene]]\nname = 'world'\nnode = 'b'\n"
	if err := r.game.write(n.name+".toml", settings); err != nil {
		return err
	}
	own := filepath.Join(r.game.dir, n.name)
	run, err := r.game.start(ctx, "--node", n.name, "--settings", own+".toml", "--data", own, "--http", n.http, "--admin", n.admin)
	if err == nil {
		n.run = run
	}
	return err
}

func (r *rack) startAll(ctx context.Context) error {
	return inParallel(len(r.nodes), len(r.nodes), func(i int) error { return r.start(ctx, r.nodes[i]) })
}

func (r *rack) killAll() {
	for _, n := range r.nodes {
		n.kill()
	}
}

// awaitWhole waits until every node takes players and sees all three up. With settled, each must have its own scenes too.
func (r *rack) awaitWhole(ctx context.Context, settled bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, n := range r.nodes {
		for why := n.unwell(ctx, settled); why != nil; why = n.unwell(ctx, settled) {
			select {
			case <-n.run.ended:
				return n.run.explain(errors.Join(fmt.Errorf("node %s has ended by itself", n.name), n.run.exit))
			case <-ctx.Done():
				return n.run.explain(fmt.Errorf("node %s: %w", n.name, why))
			case <-time.After(50 * time.Millisecond):
			}
		}
	}
	return nil
}

func (n *rackNode) unwell(ctx context.Context, settled bool) error {
	type row struct {
		Name, State string
		Scenes      []string
	}
	var rows []row
	if err := errors.Join(n.run.admin(ctx, http.MethodGet, "/readyz", nil, nil), n.run.admin(ctx, http.MethodGet, "/api/nodes", nil, &rows)); err != nil {
		return err
	}
	astray := func(r row) bool {
		fields := slices.DeleteFunc(r.Scenes, func(name string) bool { return !strings.HasPrefix(name, "field") })
		return r.State != "up" || settled && len(fields) != nodeFields/3
	}
	if seen := fmt.Sprint(rows); len(rows) != 3 || slices.ContainsFunc(rows, astray) {
		return fmt.Errorf("it sees the nodes %s", seen)
	}
	return nil
}

// usage is the processor time of the nodes that run, and what all have sent to the bus.
func (r *rack) usage() (cpu time.Duration, busBytes int64, err error) {
	for _, n := range r.nodes {
		if n.run != nil {
			f, failure := n.run.footprint()
			cpu, busBytes, err = cpu+f.cpu, busBytes+n.toBus.sent.Load(), errors.Join(err, failure)
		}
	}
	return cpu, busBytes, err
}

// savings are counters of the nodes' stores.
type savings struct {
	Commits, Rows, Posts float64
	Seconds              float64 `json:"commit_seconds"`
}

// saving adds up those of the nodes that answer.
func (r *rack) saving(ctx context.Context) (sum savings) {
	for _, n := range r.nodes {
		var status struct{ Realm struct{ Store savings } }
		if n.run.admin(ctx, http.MethodGet, "/api/status", nil, &status) == nil {
			s := status.Realm.Store
			sum = savings{sum.Commits + s.Commits, sum.Rows + s.Rows, sum.Posts + s.Posts, sum.Seconds + s.Seconds}
		}
	}
	return sum
}
