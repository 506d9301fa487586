package catalog

import (
	"maps"
	"slices"
)

// Each node of a realm has a game's folder of its own, and these may differ. So that it does not matter which node
// starts first, the record holds what each one's folder had, and a file counts as changed only against that.

// maxFolders is how many nodes' folders are remembered.
const maxFolders = 128

// A nodeFolder holds the start of a hash for each module's file and each document.
type nodeFolder struct {
	Node  string            `json:"node"`
	Files map[string]string `json:"files"`
}

func (s state) folderOf(node string) (files map[string]string, known bool) {
	i := slices.IndexFunc(s.Folders, func(f nodeFolder) bool { return f.Node == node })
	if i < 0 {
		return nil, false
	}
	return s.Folders[i].Files, true
}

// editFolder changes what the record says of this node's folder.
func (c *Catalog) editFolder(s *state, edit func(files map[string]string)) {
	if c.opts.Node == "" {
		return
	}
	before, _ := s.folderOf(c.opts.Node)
	files := cloned(before)
	edit(files)
	if !maps.Equal(before, files) {
		others := slices.DeleteFunc(slices.Clone(s.Folders), func(f nodeFolder) bool { return f.Node == c.opts.Node })
		s.Folders = pushed(others, nodeFolder{c.opts.Node, files}, maxFolders)
	}
}

func (c *Catalog) noteInFolder(s *state, name, hash string) {
	c.editFolder(s, func(files map[string]string) { files[name] = short(hash) })
}

// A lastRun is what the record said of this node's folder before its start.
type lastRun struct {
	files map[string]string
	// stranger is set if the realm has run on other nodes, and not on this one.
	stranger bool
}

func (c *Catalog) lastRunIn(recorded state) lastRun {
	files, known := recorded.folderOf(c.opts.Node)
	return lastRun{files, c.opts.Node != "" && !known && len(recorded.Folders) > 0}
}

// passesOver reports that a file which a starting node finds in its folder is no change to the realm.
func (c *Catalog) passesOver(s state, name, hash string) bool {
	if _, refused := s.Refused[name]; refused || c.phase == serving {
		return false
	}
	return c.opts.Joining || c.lastRun.files[name] == short(hash) || c.lastRun.stranger && s.had(hash)
}

// neverHad reports that a file which the folder lacks may be another node's, so that it unloads nothing.
func (c *Catalog) neverHad(name string) bool {
	if _, examined := c.examined[name]; examined || c.opts.Node == "" {
		return false
	}
	_, had := c.lastRun.files[name]
	return c.phase == serving || c.opts.Joining || c.lastRun.stranger || c.lastRun.files != nil && !had
}

// warnOfIgnored names what a joining node's folder has that is new to the realm.
func (c *Catalog) warnOfIgnored() {
	s := c.now.Load().state
	files, _ := s.folderOf(c.opts.Node)
	isOld := func(name string) bool { return files[name] == c.lastRun.files[name] || s.had(files[name]) }
	if names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), isOld); c.opts.Joining && len(names) > 0 {
		c.log.Warn("this node runs the realm's game, and not these files of its folder; send them with `hotbay deploy`",
			"files", listOf(names))
	}
}
