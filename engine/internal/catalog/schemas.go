package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/internal/schema"
)

// ErrBreaks is for a swap that is refused for its schema. It can be forced.
var ErrBreaks = errors.New("the schema would break connected clients, waiting posts or saved values")

// Schemas are those of the loaded modules, with that of the latest change first.
func (c *Catalog) Schemas() schema.Set { return c.now.Load().schemas }

// schemaOf parses a live module's descriptors, unless another module has had the same. It is nil for a module without.
// That of a canary counts, since its messages are the newer ones.
func (s *snapshot) schemaOf(name string) (*schema.Schema, error) {
	versions := s.live[name].Versions()
	descriptors := versions[len(versions)-1].Manifest.Descriptors
	if descriptors == "" {
		return nil, nil
	}
	if i := slices.IndexFunc(s.schemas, func(known *schema.Schema) bool { return known.Descriptors == descriptors }); i >= 0 {
		return s.schemas[i], nil
	}
	parsed, err := schema.Parse(descriptors)
	if err != nil {
		return nil, fmt.Errorf("module %s: its schema cannot be read: %w; build it again with `hotbay build`", name, err)
	}
	s.schemas = append(slices.Clip(s.schemas), parsed)
	return parsed, nil
}

// orderSchemas leaves those of the live modules.
func (s *snapshot) orderSchemas() {
	changed := func(name string) time.Time {
		last, _ := s.lastChange(name)
		return last.Time
	}
	names := slices.Sorted(maps.Keys(s.live))
	slices.SortStableFunc(names, func(a, b string) int { return changed(b).Compare(changed(a)) })
	var ordered schema.Set
	for _, name := range names {
		if parsed, _ := s.schemaOf(name); parsed != nil && !slices.Contains(ordered, parsed) {
			ordered = append(ordered, parsed)
		}
	}
	s.schemas = ordered
}

// migrates reports whether a module of the swap has a migration that its data has not had yet.
func (d *draft) migrates() bool {
	before := d.c.now.Load().state.Modules
	return slices.ContainsFunc(d.changes, func(c Change) bool {
		newest := before[c.Name].Newest
		return (c.Action == Loaded || c.Action == Replaced) && c.Schema > 0 && (newest == nil || c.Schema > newest.Schema)
	})
}

// recordSchemas checks the schemas that the draft brings, and remembers them. A rollback is never refused for its schema.
func (d *draft) recordSchemas() error {
	migrates := d.migrates()
	for _, change := range d.changes {
		_, live := d.live[change.Name]
		if !live || !slices.Contains([]Action{Loaded, Replaced, RolledBack, OnTrial}, change.Action) {
			continue
		}
		next, err := d.schemaOf(change.Name)
		if err != nil {
			return err
		} else if next == nil {
			continue
		}
		breaks := slices.DeleteFunc(d.state.Schema.Breaks(next), func(b schema.Break) bool { return b.OnlySaved && migrates })
		if len(breaks) > 0 && change.Action != RolledBack {
			if !d.force {
				return fmt.Errorf("module %s: %w: %s", change.Name, ErrBreaks, explain(breaks, d.deploys))
			}
			d.forced = append(d.forced, breaks...)
		}
		d.state.Schema = d.state.Schema.With(next)
	}
	d.orderSchemas()
	return nil
}

func listBreaks(breaks []schema.Break) string {
	var texts []string
	for _, b := range breaks[:min(len(breaks), maxListed)] {
		texts = append(texts, b.Text)
	}
	if more := len(breaks) - maxListed; more > 0 {
		texts = append(texts, fmt.Sprintf("And %d more", more))
	}
	return strings.Join(texts, ". ")
}

// explain ends with the command that forces, after a semicolon, where the console cuts it off.
func explain(breaks []schema.Break, deploys bool) string {
	forced := "`hotbay module load --force`"
	if deploys {
		forced = "`hotbay deploy --force`"
	}
	text := listBreaks(breaks)
	if !slices.ContainsFunc(breaks, func(b schema.Break) bool { return !b.OnlySaved }) {
		text += ". A new Migrate step that converts the saved values lets it in"
	}
	return text + "; to load it as it is, use " + forced
}
