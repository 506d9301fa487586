package catalog

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/engine/internal/index"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// maxModules is how many modules may be loaded at once.
const maxModules = 256

// checkSet says why these modules cannot run together.
func checkSet(live map[string]Entry) error {
	set := (&snapshot{live: live}).newSet()
	if len(live) > maxModules {
		return fmt.Errorf("at most %d modules can be loaded; unload one first", maxModules)
	}
	type declared struct {
		abi.Attribute
		by string
	}
	type offer struct {
		role abi.Role
		name string
	}
	attributes, providers := map[string]declared{}, map[offer]string{}
	for _, manifest := range set.Manifests() {
		name := manifest.Name
		for _, a := range manifest.Attributes {
			if first, ok := attributes[a.Name]; ok && first.Attribute != a {
				return fmt.Errorf("attribute %q is declared as %s by module %s and as %s by module %s; make them agree, or declare it in one",
					a.Name, describe(first.Attribute), first.by, describe(a), name)
			}
			attributes[a.Name] = declared{a, name}
		}
		for _, p := range manifest.Provides {
			if first, ok := providers[offer{p.Role, p.Name}]; ok && first != name {
				return fmt.Errorf("%s %q is provided by both module %s and module %s; rename one, or unload the other",
					roleName(p.Role), p.Name, first, name)
			}
			providers[offer{p.Role, p.Name}] = name
		}
	}
	_, err := set.defineIndexes()
	return err
}

// Manifests lists those of every version that runs anywhere.
func (s *Set) Manifests() (all []*abi.Manifest) {
	for _, e := range s.Modules {
		for _, m := range e.Versions() {
			all = append(all, &m.Manifest)
		}
	}
	return all
}

// Indexes holds those that the modules declare, by name.
func (s *Set) Indexes() map[string]index.Definition {
	all, _ := s.defineIndexes() // checkSet has passed them
	return all
}

func (s *Set) defineIndexes() (map[string]index.Definition, error) {
	all, by := map[string]index.Definition{}, map[string]string{}
	for _, m := range s.Manifests() {
		for _, declared := range m.Indexes {
			d, err := index.Define(declared, m.Descriptors)
			if first, twice := all[declared.Name]; err == nil && twice && first.String() != d.String() {
				err = fmt.Errorf("module %s declares it differently; rename one, or make them agree", by[declared.Name])
			}
			if err != nil {
				return nil, fmt.Errorf("index %q of module %s: %w", declared.Name, m.Name, err)
			}
			all[declared.Name], by[declared.Name] = d, m.Name
		}
	}
	if len(all) > index.MaxIndexes {
		return nil, fmt.Errorf("the modules declare %d indexes, and the limit is %d; drop some", len(all), index.MaxIndexes)
	}
	return all, nil
}

func describe(a abi.Attribute) string {
	return nameOf(a.Audience, "server", "owner", "public") + " and " + nameOf(a.Keeping, "durable", "lazy", "unsaved")
}

func roleName(r abi.Role) string {
	return nameOf(r, "describe", "scene", "behaviour", "rule", "service")
}

func nameOf[T ~uint8](value T, names ...string) string {
	if int(value) < len(names) {
		return names[value]
	}
	return fmt.Sprint(uint8(value))
}
