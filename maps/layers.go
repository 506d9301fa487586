package maps

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A solidity is what a layer's name says of its content.
type solidity uint8

const (
	unstated solidity = iota // a tile blocks if its tileset says so
	solid                    // everything blocks
	passable                 // nothing blocks
)

var (
	// wordStart finds the capital in "NonCollision", which tells it from "CannonCollision".
	wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	negation  = regexp.MustCompile(`(^|\PL)(no|non|not|without|w/o|zero|ignore|disable)[^\pL\pN]*collision|` +
		`collisions?[^\pL\pN]*(less|free|off|disabled|none|false)(\PL|$)`)
)

// solidityOf reads a layer's name, and notes it for missingLayers.
func (l *loader) solidityOf(layer string) solidity {
	l.layers = append(l.layers, layer)
	switch {
	case containsFold(l.CollisionLayers, layer):
		return solid
	case !strings.Contains(strings.ToLower(layer), "collision"):
		return unstated
	case negation.MatchString(strings.ToLower(wordStart.ReplaceAllString(layer, "$1 $2"))):
		return passable
	}
	return solid
}

// missingLayers warns of each collision layer that was named and that the map does not have.
func (l *loader) missingLayers() (warnings []string) {
	for _, name := range l.CollisionLayers {
		if !containsFold(l.layers, name) {
			warnings = append(warnings, fmt.Sprintf("no layer is named %q, which was given as a collision layer", name))
		}
	}
	return warnings
}

func isHeightLayer(name string) bool {
	return containsFold([]string{"height", "heights", "elevation"}, name)
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool {
		return strings.EqualFold(strings.TrimSpace(n), strings.TrimSpace(name))
	})
}
