package catalog

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// maxModules is how many modules may be loaded at once.
const maxModules = 256

// checkSet says why these modules cannot run together.
func checkSet(live map[string]Entry) error {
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
	for _, name := range slices.Sorted(maps.Keys(live)) {
		manifest := &live[name].Module.Manifest
		for _, a := range manifest.Attributes {
			if first, ok := attributes[a.Name]; ok && first.Attribute != a {
				return fmt.Errorf("attribute %q is declared as %s by module %s and as %s by module %s; make them agree, or declare it in one",
					a.Name, describe(first.Attribute), first.by, describe(a), name)
			}
			attributes[a.Name] = declared{a, name}
		}
		for _, p := range manifest.Provides {
			if first, ok := providers[offer{p.Role, p.Name}]; ok {
				return fmt.Errorf("%s %q is provided by both module %s and module %s; rename one, or unload the other",
					roleName(p.Role), p.Name, first, name)
			}
			providers[offer{p.Role, p.Name}] = name
		}
	}
	return nil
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
