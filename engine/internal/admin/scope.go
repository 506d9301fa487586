package admin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A Scope is a set of rights: those that a token has, or the one that a route needs.
type Scope uint16

// The scopes. docs/admin.md says what each allows.
const (
	View Scope = 1 << iota
	Players
	Economy
	Posts
	Commands
	Realm
	Modules
	Operators
	Accounts
	Grants
	// Public is for a route that needs no token.
	Public

	All = Public - 1
)

var scopeNames = []string{"view", "players", "economy", "posts", "commands", "realm", "modules", "operators", "accounts", "grants", "public"}

// ParseScope reads names, of which "all" stands for every one.
func ParseScope(names []string) (s Scope, _ error) {
	known := All.Names()
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		if i := slices.Index(known, name); i >= 0 {
			s |= 1 << i
		} else if name == "all" {
			s |= All
		} else {
			return 0, fmt.Errorf("there is no scope %.64q; choose among %s, or all", name, All)
		}
	}
	if s == 0 {
		return 0, fmt.Errorf("no scope is given; choose among %s, or all", All)
	}
	return s, nil
}

// Has reports whether s holds all of other.
func (s Scope) Has(other Scope) bool { return s&other == other }

// Names lists the set.
func (s Scope) Names() []string {
	names := []string{}
	for i, name := range scopeNames {
		if s.Has(1 << i) {
			names = append(names, name)
		}
	}
	return names
}

func (s Scope) String() string { return strings.Join(s.Names(), ", ") }

// MarshalJSON gives a list of names.
func (s Scope) MarshalJSON() ([]byte, error) { return json.Marshal(s.Names()) }

// UnmarshalJSON takes a list of names.
func (s *Scope) UnmarshalJSON(data []byte) (err error) {
	var names []string
	if err = json.Unmarshal(data, &names); err == nil {
		*s, err = ParseScope(names)
	}
	return err
}

// Role names the built-in token that is nearest to the scope.
func (s Scope) Role() string {
	switch s {
	case Public:
		return "public"
	case View:
		return Viewer.String()
	}
	return Operator.String()
}
