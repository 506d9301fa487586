package maps

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A class is a Tiled project's list of properties with their defaults. A map names the class of an
// object or a tile, and holds only the values that differ.
type class struct {
	file    string
	members []*element
	open    bool // its defaults are being read
}

// projectsAround returns the Tiled projects in the nearest folder that has any, from a map's own upward.
func projectsAround(path string) (projects []string) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil
	}
	for projects == nil && path != filepath.Dir(path) {
		path = filepath.Dir(path)
		entries, _ := os.ReadDir(path) // a folder above a game may be closed to the server
		for _, e := range entries {
			name := strings.ToLower(e.Name())
			if filepath.Ext(name) == ".tiled-project" && !strings.HasPrefix(name, "._") && !e.IsDir() {
				projects = append(projects, filepath.Join(path, e.Name()))
			}
		}
	}
	return projects
}

// defaults returns the values of a class's members, in a new map, or nil if no project has the class.
func (r *tiledReader) defaults(name string) map[string]any {
	if name == "" {
		return nil
	}
	if r.classes == nil {
		r.readProjects()
	}
	c := r.classes[name]
	if c == nil {
		return nil
	}
	if c.open {
		r.fail(fmt.Errorf("project %s: the class %q holds itself; the file is corrupt", c.file, name))
		return nil
	}
	c.open = true
	values := map[string]any{}
	for _, member := range c.members {
		if r.spend(1+member.weight, 0) {
			values[member.attr("name")] = r.valueOf(member)
		}
	}
	c.open = false
	return values
}

func (r *tiledReader) readProjects() {
	r.classes = map[string]*class{}
	if r.findProjects == nil {
		return
	}
	for _, path := range r.findProjects(r.path) {
		if err := r.readProject(path); err != nil {
			r.fail(fmt.Errorf("project %s: %w", path, err))
		}
	}
}

func (r *tiledReader) readProject(path string) error {
	data, err := r.read(path)
	if err != nil {
		return err
	}
	project, err := parseElements(data, &r.elements)
	if err != nil {
		return err
	}
	types := slices.DeleteFunc(project.all("propertytypes"), func(e *element) bool { return e.word("type") != "class" })
	if name := project.attr("objecttypesfile"); name != "" {
		older, err := r.readObjectTypes(beside(path, name))
		if err != nil {
			return fmt.Errorf("object types %s: %w", name, err)
		}
		types = append(older, types...)
	}
	for _, e := range types {
		name, members := e.attr("name"), e.all("members", "property", "properties")
		if other := r.classes[name]; other != nil && other.file != path && !slices.EqualFunc(other.members, members, sameMember) {
			return fmt.Errorf("the class %q is different in %s; keep one project in the folder", name, filepath.Base(other.file))
		}
		r.classes[name] = &class{file: path, members: members}
	}
	return nil
}

func sameMember(a, b *element) bool {
	return slices.Equal(a.attrs, b.attrs) && fmt.Sprint(a.value) == fmt.Sprint(b.value)
}

// readObjectTypes reads the file in which a project kept its classes until Tiled 1.8.
func (r *tiledReader) readObjectTypes(path string) ([]*element, error) {
	data, err := r.read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // a project names the file before it has any type
	} else if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		data = fmt.Appendf(nil, `{"objecttype": %s}`, data)
	}
	root, err := parseElements(data, &r.elements)
	if err != nil {
		return nil, err
	}
	return root.all("objecttype"), nil
}
