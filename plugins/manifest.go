package plugins

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	maxNameBytes     = 64   // of a module
	maxLabelBytes    = 128  // of a version, an attribute or a provision
	maxManifestItems = 4096 // subscriptions, attributes, provisions and indexes together
	maxSchemaBytes   = 1 << 20
	maxReasonBytes   = 4096 // of an OpFail's reason or a fault's message
	lastEvent        = abi.EventCommand
)

var moduleName = regexp.MustCompile(`^[a-z0-9_][a-z0-9_-]*$`)

// setupAnswer gathers what a module says to OpIdentify or OpSetup.
type setupAnswer struct {
	log      *moduleLog
	manifest abi.Manifest
	err      error
}

func (a *setupAnswer) Exchange(records []byte) ([]byte, error) {
	r, m := abi.Records(records), &a.manifest
	for a.err == nil && r.Next() {
		switch {
		case r.Op() == abi.OpLog:
			a.log.record(&r)
		case r.Op() == abi.OpFail:
			a.err = fmt.Errorf("it refused to start: %s", clip(r.Bytes(), maxReasonBytes))
		case !m.Read(&r):
			a.err = fmt.Errorf("it sent record %d during set-up, where only a manifest, log lines or a failure are allowed", r.Op())
		case len(m.Subscriptions)+len(m.Attributes)+len(m.Provides)+len(m.Indexes)+len(m.Commands) > maxManifestItems:
			a.err = fmt.Errorf("it has more than %d subscriptions, attributes, provisions and indexes; split the module", maxManifestItems)
		case len(m.Descriptors) > maxSchemaBytes:
			a.err = fmt.Errorf("its schema takes over %d KiB; move the .proto files that no module uses out of the messages folder", maxSchemaBytes>>10)
		}
	}
	if r.Err() != nil {
		a.err = fmt.Errorf("its manifest cannot be read: %w; see docs/abi.md", r.Err())
	}
	return nil, a.err
}

// sorted puts a manifest in an order that does not depend on, say, the order of a Go map.
func sorted(m abi.Manifest) abi.Manifest {
	slices.SortStableFunc(m.Subscriptions, func(a, b abi.Subscription) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortStableFunc(m.Attributes, func(a, b abi.Attribute) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(m.Provides, func(a, b abi.Provision) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Name, b.Name))
	})
	slices.SortStableFunc(m.Indexes, func(a, b abi.Index) int { return cmp.Compare(a.Name, b.Name) })
	return m
}

func isLabel(s string) bool {
	return s != "" && len(s) <= maxLabelBytes && utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}

var labelRule = fmt.Sprintf("use 1 to %d bytes of text without control characters", maxLabelBytes)

func checkIdentity(m abi.Manifest) error {
	switch {
	case m.Name == "":
		return errors.New("the module gave no name; pass one to sdk.Register, or answer OpIdentify with OpModule")
	case len(m.Name) > maxNameBytes || !moduleName.MatchString(m.Name):
		return fmt.Errorf("module name %.80q is not allowed; use up to %d of a-z, 0-9, _ and -, not starting with -", m.Name, maxNameBytes)
	case !isLabel(m.Version):
		return fmt.Errorf("module %s: version %.80q is not allowed; %s", m.Name, m.Version, labelRule)
	}
	return nil
}

// checkManifest takes a sorted manifest.
func checkManifest(m, identity abi.Manifest, runtime string) error {
	if m.Name != identity.Name || m.Version != identity.Version {
		return fmt.Errorf("its manifest says %.80q version %.80q, not what it identified itself as; give the same OpModule both times", m.Name, m.Version)
	}
	if m.Schema > abi.MaxSchema {
		return fmt.Errorf("its schema is %d, above the limit of %d; a schema counts migration steps from 0, and is no date or version", m.Schema, abi.MaxSchema)
	}
	if m.DownTo > m.Schema {
		return fmt.Errorf("it migrates down to schema %d, which is above its own, %d", m.DownTo, m.Schema)
	}
	for _, s := range m.Subscriptions {
		switch event := s.ID < abi.FirstMessage; {
		case event && (s.ID == 0 || s.ID > lastEvent):
			return fmt.Errorf("it subscribes to ID %d, which is no engine event; messages start at %d", s.ID, abi.FirstMessage)
		case event && s.Senders != 0:
			return fmt.Errorf("it takes ID %d from clients or modules, but that is an engine event; messages start at %d", s.ID, abi.FirstMessage)
		case !event && (s.Senders == 0 || s.Senders > abi.FromClients|abi.FromModules|abi.FromReturns|abi.FromLatest):
			return fmt.Errorf("its subscription to ID %d has senders %d; use the sum of 1 for clients, 2 for modules, 4 for returned posts and 8 for latest-wins messages", s.ID, s.Senders)
		}
	}
	for i, a := range m.Attributes {
		switch {
		case !isLabel(a.Name) || a.Name[0] == '$':
			return fmt.Errorf("attribute name %.80q is not allowed; %s, not starting with $", a.Name, labelRule)
		case a.Audience > abi.Public || a.Keeping > abi.Unsaved:
			return fmt.Errorf("attribute %q has audience %d and keeping %d; each is 0, 1 or 2", a.Name, a.Audience, a.Keeping)
		case i > 0 && m.Attributes[i-1].Name == a.Name && m.Attributes[i-1] != a:
			return fmt.Errorf("attribute %q is declared in two different ways; keep one", a.Name)
		}
	}
	for _, i := range m.Indexes {
		if !isLabel(i.Name) || strings.HasPrefix(i.Attribute, "$") {
			return fmt.Errorf("index %.80q is not allowed; for its name, %s, and give it no attribute that starts with $", i.Name, labelRule)
		}
	}
	for i, c := range m.Commands {
		if !isLabel(c.Name) || slices.ContainsFunc(m.Commands[:i], func(earlier abi.Command) bool { return earlier.Name == c.Name }) {
			return fmt.Errorf("command %.80q is not allowed; %s, and offer it once", c.Name, labelRule)
		}
	}
	for i, p := range m.Provides {
		switch {
		case !isLabel(p.Name):
			return fmt.Errorf("it provides %.80q, a name that is not allowed; %s", p.Name, labelRule)
		case p.Role < abi.RoleBehaviour || p.Role > abi.RoleService:
			return fmt.Errorf("it provides %q in role %d; use 2 for a behaviour, 3 for a match rule or 4 for a service", p.Name, p.Role)
		case i > 0 && m.Provides[i-1].Role == p.Role && m.Provides[i-1].Name == p.Name:
			return fmt.Errorf("it provides %q twice; keep one", p.Name)
		case p.Role == abi.RoleService && runtime != Process:
			return fmt.Errorf("it provides the service %q, which only a process can; build it with --process", p.Name)
		}
	}
	return nil
}
