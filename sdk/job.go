package sdk

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Job is work that is too long for one transaction. It takes its items a few in each tick, and goes on after a
// swap or a restart with none of them missed or repeated. Set Players or NPCs or both, or else Prefix, or else Query.
type Job struct {
	// Name picks the handler by its part before any colon. Starting a name again starts it afresh.
	Name string
	// Players and NPCs are those in this scene, the players first. One who has left before their turn is passed over.
	Players, NPCs bool
	// Prefix gives the keys of this scene's store that start with it, in order.
	Prefix string
	// Query gives the entries of an index, by player ID and key, so that a change of its value cannot make an entry come
	// twice. A ranked query gives them in the index's order instead, so use that only for values that no longer change.
	// Its Limit, unless 0, is the most items in all.
	Query Query
	// Batch is how many items one transaction takes: 100 if 0, and at most 1,000.
	Batch int
	// Note comes with each item.
	Note []byte
}

// An Item is one of a job's: an Entity, an entry of the store, or an entry of an index.
type Item struct {
	Found
	// Entity is set in a job over Players or NPCs.
	Entity Entity
	Job    string
	Note   []byte
}

// jobTimer starts the name of the saved timer that a job is. Its payload says how far the job has got.
const jobTimer = "job/"

// OnJob handles the items of the module's jobs of one name, and then calls done unless that is nil. If either fails, even by
// a Veto, the job waits and is tried again from that batch, as a saved timer is.
func (m *Module) OnJob(name string, each func(tx *Tx, item Item) error, done func(tx *Tx, job string, note []byte) error, options ...Option) {
	m.OnTimer(jobTimer+name, func(tx *Tx, t Timer) error {
		var run jobRun
		run.read(strings.TrimPrefix(t.Name, jobTimer), t.Payload)
		err := run.step(tx, each, done)
		if err != nil {
			return errors.New("job " + run.Name + ": " + err.Error()) // a veto would end its timer
		}
		return nil
	}, options...)
}

// StartJob starts a job in the next tick. It is saved, unless this scene is an instance.
func (tx *Tx) StartJob(j Job) {
	j.Batch = min(cmp.Or(j.Batch, 100), 1000)
	if kinds := count(j.Players || j.NPCs) + count(j.Prefix != "") + count(j.Query.Index != ""); kinds != 1 || j.Batch < 0 {
		tx.reject("the job " + j.Name + " needs one of Players or NPCs, Prefix and Query, and a Batch that is not negative")
	}
	run := jobRun{Job: j, after: j.Query.After}
	run.save(tx)
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// CancelJob ends a job, if it is under way.
func (tx *Tx) CancelJob(name string) { tx.CancelTimer(Entity{}, jobTimer+name) }

// JobRuns reports whether a job is under way.
func (tx *Tx) JobRuns(name string) bool {
	_, runs := tx.TimerDue(Entity{}, jobTimer+name)
	return runs
}

// A jobRun is a job that has had so many items, and goes on after a place.
type jobRun struct {
	Job
	items int
	after []byte
}

func (j *jobRun) save(tx *Tx) {
	w := new(abi.Writer).U64(uint64(j.items)).Bytes(j.after).Bool(j.Players).Bool(j.NPCs).Text(j.Prefix).U32(uint32(j.Batch)).Bytes(j.Note)
	j.Query.write(w)
	tx.SetTimer(Timer{Name: jobTimer + j.Name, After: time.Millisecond, Saved: true, Payload: w.Done()})
}

func (j *jobRun) read(name string, payload []byte) {
	r := abi.Fields(payload)
	j.items, j.after = int(r.U64()), r.Bytes()
	j.Job = Job{Name: name, Players: r.Bool(), NPCs: r.Bool(), Prefix: r.Text(), Batch: int(r.U32()), Note: r.Bytes()}
	q := &j.Query
	q.Index = r.Text()
	for range r.U32() {
		q.Equal = append(q.Equal, r.Value().Any())
	}
	q.Min, q.Max, q.Prefix, q.Reverse, q.Limit = r.Value().Any(), r.Value().Any(), r.Text(), r.Bool(), int(r.I32())
	_, _, _, q.Ranked = r.Bytes(), r.U64(), r.Text(), r.Bool()
}

func (j *jobRun) step(tx *Tx, each func(*Tx, Item) error, done func(*Tx, string, []byte) error) error {
	batch, more := j.next(tx)
	j.items += len(batch)
	// The timer is set first, so that a handler can cancel the job or start it again.
	if more {
		j.save(tx)
	}
	for _, item := range batch {
		item.Job, item.Note = j.Name, j.Note
		if err := each(tx, item); err != nil {
			return err
		}
	}
	if more || done == nil {
		return nil
	}
	return done(tx, j.Name, j.Note)
}

// next takes the next batch, and moves on past it.
func (j *jobRun) next(tx *Tx) (batch []Item, more bool) {
	switch {
	case j.Players:
		return j.nextPlayers(tx)
	case j.NPCs:
		batch = j.nextNPCs(tx)
	case j.Prefix != "":
		for _, e := range tx.Store().Scan(max(j.Prefix, string(j.after)), beyond(j.Prefix), j.Batch) {
			batch, j.after = append(batch, Item{Found: Found{Entry: e}}), []byte(e.Key+"\x00")
		}
	default:
		return j.nextPage(tx)
	}
	return batch, len(batch) == j.Batch
}

func (j *jobRun) nextPlayers(tx *Tx) (batch []Item, more bool) {
	last := abi.Fields(j.after)
	tx.begins(abi.OpPlayers).U64(last.U64()).U32(uint32(j.Batch))
	for _, id := range list(tx, func(r *abi.Reader) PlayerID { return PlayerID(r.U64()) }) {
		player, _ := tx.Player(id)
		batch = append(batch, Item{Found: Found{Player: id}, Entity: player})
	}
	if len(batch) < j.Batch {
		j.Players, j.after = false, nil
		return batch, j.NPCs
	}
	j.after = new(abi.Writer).U64(uint64(batch[len(batch)-1].Player)).Done()
	return batch, true
}

func (j *jobRun) nextNPCs(tx *Tx) (batch []Item) {
	after := abi.Fields(j.after)
	last := after.U64()
	var ids []uint64
	for _, npc := range tx.Find(Area{}, NPC, 0) {
		if npc.id > last {
			ids = append(ids, npc.id)
		}
	}
	slices.Sort(ids)
	for _, last = range ids[:min(len(ids), j.Batch)] {
		batch = append(batch, Item{Entity: Entity{tx, last}})
	}
	j.after = new(abi.Writer).U64(last).Done()
	return batch
}

func (j *jobRun) nextPage(tx *Tx) (batch []Item, more bool) {
	q := j.Query
	q.After, q.Limit, q.byItem = j.after, j.Batch, !q.Ranked
	if j.Query.Limit > 0 {
		q.Limit = min(j.Batch, j.Query.Limit-j.items)
	}
	page := tx.Query(q)
	j.after = page.Next
	for _, found := range page.Entries {
		batch = append(batch, Item{Found: found})
	}
	return batch, page.Next != nil && (j.Query.Limit == 0 || j.items+len(page.Entries) < j.Query.Limit)
}
