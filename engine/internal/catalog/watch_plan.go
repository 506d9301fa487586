package catalog

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/internal/folder"
)

// list is the modules folder's files, and under the name of the settings all those that the plan is read from.
func (c *Catalog) list() (map[string]moduleFile, error) {
	files, err := listFolder(c.opts.Folder)
	if err == nil && c.opts.Replan != nil {
		files[design.SettingsName] = c.surveyPlan()
	}
	return files, err
}

func (c *Catalog) surveyPlan() moduleFile {
	paths := *c.planFiles.Load()
	f, stamp := moduleFile{path: paths[0]}, sha256.New()
	fmt.Fprintln(stamp, c.retrials.Load())
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(stamp, path, info.Size(), info.ModTime().UnixNano())
			f.data = append(f.data, folder.File{Source: path})
		}
	}
	f.stamp = fmt.Sprintf("%x", stamp.Sum(nil))
	return f
}

// replan reads the plan again if its files have changed. It returns nil unless that differs from the folder's last.
func (c *Catalog) replan(f moduleFile) *design.Plan {
	if f.unfinished || f.stamp == "" || f.stamp == c.examined[design.SettingsName] {
		return nil
	}
	plan, err := c.opts.Replan()
	if c.surveyPlan().stamp != f.stamp { // a later poll finds them at rest
		return nil
	}
	c.examined[design.SettingsName] = f.stamp
	if plan != nil && len(plan.Origin.Files) > 0 {
		c.planFiles.Store(&plan.Origin.Files)
	}
	if err == nil && isEmpty(f.path) && !c.knows(c.now.Load().state, design.SettingsName, plan.Documents[design.SettingsName]) {
		// A full disk or an editor's crash leaves this, and it would close every scene.
		err = fmt.Errorf("%s has become empty; save it again", f.path)
	}
	if err != nil {
		c.refusePlan(err)
		return nil
	}
	s := c.now.Load()
	pending := plan.Origin.NeedsRestart(c.opts.Plan.Origin)
	if len(pending) > 0 && !slices.Equal(pending, s.pending) {
		c.log.Warn("some settings change only with a restart", "keys", listOf(pending))
	}
	c.amend(func(s *snapshot) {
		s.pending = pending
		delete(s.refused, design.SettingsName)
	})
	for name, doc := range plan.Documents {
		if !c.knows(s.state, name, doc) {
			for _, warning := range plan.Warnings {
				c.log.Warn(warning)
			}
			return plan
		}
	}
	return nil
}

func isEmpty(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() == 0
}

func (c *Catalog) refusePlan(err error) {
	why := refusal{reason: err.Error()}
	if c.now.Load().refused[design.SettingsName] != why {
		c.log.Error("the settings or a map are refused; what ran keeps running", "error", err)
	}
	c.amend(func(s *snapshot) { s.refused[design.SettingsName] = why })
}
