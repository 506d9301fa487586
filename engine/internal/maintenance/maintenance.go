// Package maintenance owns a realm's closing for its players: the countdown, sending them out, and letting only staff in.
package maintenance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	rowName = "maintenance"
	// staffKey is that of the account's attribute which, unless it is 0 or absent, lets its players stay.
	staffKey = saved.AccountName + "\x00staff"
)

// marks are the seconds before the start at which players are told again.
var marks = []int{3600, 1800, 900, 600, 300, 120, 60, 30, 10, 5}

// A Plan is a maintenance that is announced or under way. Its zero value is none.
type Plan struct {
	Starts  time.Time `json:"starts,omitzero"`
	Message string    `json:"message,omitempty"`
}

// UnderWay reports that only staff may play.
func (p Plan) UnderWay(now time.Time) bool { return !p.Starts.IsZero() && !now.Before(p.Starts) }

func (p Plan) reason() string { return cmp.Or(p.Message, "the realm is closed for maintenance") }

// A Keeper carries a plan out. Its methods may be called from any goroutine.
type Keeper struct {
	realm *realm.Realm

	mu   sync.Mutex
	plan Plan

	// turn is held while players are told or sent out. told holds the marks that were left when each was last told.
	turn sync.Mutex
	told map[*scene.Player]int
}

// New reads the plan that the realm has saved.
func New(ctx context.Context, r *realm.Realm) (*Keeper, error) {
	k := &Keeper{realm: r}
	r.OnChange(rowName, k.read)
	return k, k.read(ctx)
}

func (k *Keeper) read(ctx context.Context) error {
	k.turn.Lock()
	defer k.turn.Unlock()
	var p Plan
	rows, err := k.realm.Rows(ctx, saved.RealmOwner)
	if v := saved.ValueAmong(rows, rowName+"\x00"); v.Kind != abi.None {
		err = json.Unmarshal([]byte(v.Data), &p)
	}
	if old := k.Plan(); err == nil && (!p.Starts.Equal(old.Starts) || p.Message != old.Message) {
		k.adopt(p)
	}
	return err
}

// adopt needs the turn.
func (k *Keeper) adopt(p Plan) {
	k.mu.Lock()
	k.plan = p
	k.mu.Unlock()
	for player := range k.told {
		if p.Starts.IsZero() {
			tell(player, protocol.Maintenance{Over: true})
		}
	}
	k.told = nil
}

// Plan is the one in force.
func (k *Keeper) Plan() Plan {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.plan
}

// Set replaces the plan, and returns once that is saved. It holds from the call on, even while the store is down.
func (k *Keeper) Set(ctx context.Context, p Plan) error {
	record, err := json.Marshal(p)
	if err != nil {
		return err
	}
	safe := make(chan struct{})
	k.turn.Lock()
	k.adopt(p)
	row := saved.AttributeRow(saved.RealmOwner, rowName, "", abi.BytesValue(record))
	k.realm.Store.Commit(saved.Batch{Rows: []saved.Row{row}}, func() {
		k.realm.Announce(rowName)
		close(safe)
	})
	k.turn.Unlock()
	k.Tend(ctx, time.Now())
	select {
	case <-safe:
		return nil
	case <-ctx.Done():
		return errors.New("it holds, but is not saved yet, so a restart may undo it")
	}
}

// Run tends the plan every second until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	for second := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-second:
			k.Tend(ctx, now)
		}
	}
}

// Tend tells the players who are due to be told, and once the maintenance has begun, sends out all but staff.
func (k *Keeper) Tend(ctx context.Context, now time.Time) {
	k.turn.Lock()
	defer k.turn.Unlock()
	plan, told := k.Plan(), map[*scene.Player]int{}
	if plan.Starts.IsZero() {
		return
	}
	seconds, mark := max(int(plan.Starts.Sub(now).Round(time.Second).Seconds()), 0), -1
	if !plan.UnderWay(now) {
		mark = len(slices.DeleteFunc(slices.Clone(marks), func(m int) bool { return m >= seconds }))
	}
	for _, p := range k.realm.Players() {
		if p.Realm != "" {
			continue
		}
		// Staff are checked each time, since an operator or a module may have taken the mark away.
		allowed, err := k.allows(ctx, plan, p.Identity, now)
		switch last, known := k.told[p]; {
		case err != nil && !known:
			continue // nobody can be told from staff just now
		case err != nil:
			told[p] = last
			continue
		case !allowed:
			p.Evict(protocol.CloseKicked, plan.reason())
		case !known || last != mark:
			tell(p, protocol.Maintenance{Seconds: seconds, Message: plan.Message})
		}
		told[p] = mark
	}
	k.told = told
}

func tell(p *scene.Player, m protocol.Maintenance) {
	payload, _ := json.Marshal(m) // numbers and strings always encode
	p.Notify(&request.Notice{ForClients: true, ID: protocol.MaintenanceID, Payload: payload})
}

// Admit refuses a login during a maintenance, unless it is by staff.
func (k *Keeper) Admit(ctx context.Context, who seat.Identity) error {
	plan := k.Plan()
	// Whoever cannot be shown to be staff stays out.
	if allowed, _ := k.allows(ctx, plan, who, time.Now()); allowed {
		return nil
	}
	return &protocol.LoginError{Code: protocol.LoginUnavailable, Message: plan.reason(), RetryAfterMS: 30_000}
}

func (k *Keeper) allows(ctx context.Context, plan Plan, who seat.Identity, now time.Time) (bool, error) {
	if !plan.UnderWay(now) {
		return true, nil
	}
	if err := k.realm.Store.Down(); err != nil {
		return false, err
	}
	rows, err := k.realm.Rows(ctx, saved.AccountOwner(who.Account))
	return saved.ValueAmong(rows, staffKey).Int() != 0, err
}
