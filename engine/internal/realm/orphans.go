package realm

import (
	"context"
	"errors"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
)

// An instance is not saved, but its durable requests must end once. So the store has a copy of each, and once the
// instance is gone, one commit turns its copies into posts to the first scene. The node that runs an instance holds
// its name. Whoever is granted that name therefore knows that the instance can save nothing more.

// orphansTopic is read again whenever an instance may have been lost.
const orphansTopic = "orphaned requests"

func instanceOwner(name string) saved.OwnerID { return saved.OwnerID("i:" + name) }

// adoptOrphans gives the first scene the requests of all instances that are gone.
func (r *Realm) adoptOrphans(ctx context.Context) error {
	rows, err := r.Rows(ctx, saved.RequestsOwner)
	var instances []string
	for _, row := range rows {
		name, _, _ := row.Attribute()
		instances = append(instances, name)
	}
	for _, name := range slices.Compact(instances) {
		if !r.runsHere(name) {
			err = errors.Join(err, r.adoptOrphansOf(ctx, name))
		}
	}
	return err
}

func (r *Realm) runsHere(name string) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.sites[name] != nil || r.arriving[name]
}

func (r *Realm) adoptOrphansOf(ctx context.Context, instance string) error {
	// It may be arriving, so a claim that has failed is not released.
	gone, err := r.Hold(ctx, instanceOwner(instance))
	if err != nil || !gone || r.runsHere(instance) {
		return err
	}
	defer r.release(instanceOwner(instance))
	rows, err := r.Rows(ctx, saved.RequestsOwner) // again, since the instance or another node may have ended some
	if err != nil {
		return err
	}
	var b saved.Batch
	for _, row := range rows {
		if name, _, _ := row.Attribute(); name != instance {
			continue
		}
		id, ok := r.Store.NextID()
		if !ok {
			return errors.New("no IDs can be reserved right now")
		}
		b.Rows = append(b.Rows, saved.Row{Owner: row.Owner, Key: row.Key})
		b.Posts = append(b.Posts, scene.OrphanedRequest(id, r.Plan().World.Scenes[0].Name, row))
	}
	r.Store.Commit(b, nil)
	return nil
}
