package scene

import (
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A scene keeps its groups among its own entries, and reports each change to the realm, which tells the members.

// report tells the realm of a committed write that changes a group, or that a group shares.
func (s *Scene) report(w attr.Write) {
	if w.Entry.Is(saved.GroupName) {
		_, full := w.Entry.Names()
		if group, part, key, ok := saved.SplitGroupKey(full); ok {
			s.hold(s.attrs.Wait(), request.GroupChange{Group: group, Part: part, Key: key, Value: w.Entry.Value})
		}
	} else if r := s.residents.at(w.Slot); r != nil && len(r.character.Shares) > 0 {
		if name, key := w.Entry.Names(); slices.Contains(r.character.Shares, name) {
			s.share(r, request.Attribute{Name: name, Key: key, Value: w.Entry.Value})
		}
	}
}

func (s *Scene) share(r *resident, a request.Attribute) {
	s.hold(s.attrs.Wait(), request.Shared{Player: r.id, Attribute: a})
}

// Share implements group.Client.
func (p *Player) Share(attributes []string) { p.keepUp(&Share{attributes}, 1) }

// Share is the order of Player.Share.
type Share struct{ Attributes []string }

func (o *Share) obey(s *Scene, r *resident) {
	r.character.Shares = o.Attributes
	s.attrs.Begin()
	for _, name := range o.Attributes {
		for key, v := range s.attrs.Scan(r.slot, name, "", "") {
			s.share(r, request.Attribute{Name: name, Key: key, Value: v})
		}
	}
}

// Show implements group.Client.
func (p *Player) Show(attribute string, values map[string]abi.Value) {
	o := &Show{Attribute: attribute}
	bytes := 0
	for _, key := range slices.Sorted(maps.Keys(values)) {
		o.Keys, o.Values = append(o.Keys, key), append(o.Values, values[key])
		bytes += len(key) + len(values[key].Data)
	}
	p.keepUp(o, 1+bytes/1024)
}

// keepUp queues an order that must not be dropped, so a player who has no room for it must go.
func (p *Player) keepUp(o order, weight int) {
	if !p.seat.PutNotice(o, weight, playerBacklog+maxOutgoing) {
		p.Evict(protocol.CloseBacklog, "the player's scene is too far behind their groups")
	}
}

// Show is the order of Player.Show.
type Show struct {
	Attribute string
	Keys      []string
	Values    []abi.Value
}

func (o *Show) obey(s *Scene, r *resident) {
	s.begin(r.slot, 0)
	if len(o.Keys) == 0 {
		for _, e := range slices.Collect(s.attrs.Each(r.slot, o.Attribute+"\x00")) {
			s.attrs.Erase(r.slot, e)
		}
	}
	for i, key := range o.Keys {
		s.attrs.Write(r.slot, o.Attribute, key, o.Values[i])
	}
	s.end(applyIfDown)
}
