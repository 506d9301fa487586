package engine

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/design"
)

// planner gives each new plan to those parts of the server that are no scenes. It is a Target of the catalog.
type planner struct {
	*Server
	plan *design.Plan
}

type planChange struct {
	*planner
	next *catalog.Set
}

func (s *Server) followPlan(ctx context.Context) error {
	detach, err := s.catalog.Attach(ctx, &planner{Server: s})
	if err == nil {
		s.onStop(detach)
	}
	return err
}

func (p *planner) Prepare(_ context.Context, next *catalog.Set) (catalog.Pending, error) {
	return planChange{p, next}, nil
}

func (planChange) Abort() {}

func (c planChange) Switch() {
	plan := c.next.Plan
	if plan == c.plan {
		return
	}
	c.plan = plan
	c.gateway.SetMinBuild(plan.MinBuild)
	for _, problem := range c.nodes.unknownPins(plan) {
		c.log.Warn(problem)
	}
	missing := slices.DeleteFunc(plan.NamedModules(), func(name string) bool { _, ok := c.next.Find(name); return ok })
	if len(missing) > 0 {
		c.log.Warn("hotbay.toml names modules that are not loaded; check their spelling", "modules", strings.Join(missing, ", "))
	}
}

// PackDesign reads and checks the settings and the maps of the game in dir, and packs them for `hotbay deploy`.
// settings is another file to read in place of the game's hotbay.toml, or "".
func PackDesign(dir, settings string) (parcel []byte, warnings []string, err error) {
	s, err := loadSettings(dir, settings)
	if err != nil {
		return nil, nil, err
	}
	parcel, err = json.Marshal(s.plan.Parcel())
	return parcel, s.plan.Warnings, err
}
