// Package group owns what a realm knows of its scenes' groups, and tells each member who is online
// all that they should see of theirs. The scene that keeps a group stays its authority.
//
// A member is told a group as one map attribute of their own, which docs/protocol.md describes. So
// it reaches their client, follows them across scenes and outlives an outage as any attribute does.
package group

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A Client is a player who is online. Its methods return at once.
type Client interface {
	// Show writes keys of one of the player's attributes. With none, it deletes them all.
	Show(attribute string, values map[string]abi.Value)
	// Share has the player's scene report these attributes, now and whenever they change.
	Share(attributes []string)
	Notify(n *request.Notice) bool
}

// A Key names a player. Match is the scene of one who is borrowed, since a match is sealed from all else on its server.
type Key struct {
	Player uint64
	Match  string
}

type group struct {
	request.Group
	match   string
	members map[uint64]bool
	shares  map[string]bool
	// online is in the order of the IDs, so that members are woken in the same order in every run.
	online []uint64
	// told is what its members are told.
	told map[string]abi.Value
}

func (g *group) attribute() string { return protocol.GroupAttribute(g.Name, g.Scene) }

type presence struct {
	Client
	name    string
	sharing bool
}

// A Directory holds the groups of all scenes. Its zero value is empty, and its methods may be called from any goroutine.
type Directory struct {
	mu       sync.Mutex
	byScene  map[string]map[string]*group
	byMember map[Key][]*group
	present  map[Key]*presence
}

func (d *Directory) lock() {
	d.mu.Lock()
	if d.byScene == nil {
		d.byScene, d.byMember, d.present = map[string]map[string]*group{}, map[Key][]*group{}, map[Key]*presence{}
	}
}

// Change applies a scene's write. match is the scene's name if it is a match, and else empty.
func (d *Directory) Change(scene, match string, c request.GroupChange) {
	d.lock()
	defer d.mu.Unlock()
	d.change(scene, match, c)
}

func (d *Directory) change(scene, match string, c request.GroupChange) {
	if d.byScene[scene] == nil {
		d.byScene[scene] = map[string]*group{}
	}
	g := d.byScene[scene][c.Group]
	if g == nil {
		g = &group{Group: request.Group{Scene: scene, Name: c.Group}, match: match}
		g.members, g.shares, g.told = map[uint64]bool{}, map[string]bool{}, map[string]abi.Value{}
		d.byScene[scene][c.Group] = g
	}
	switch set := c.Value.Kind != abi.None; c.Part {
	case abi.GroupMember:
		player, _ := strconv.ParseUint(c.Key, 10, 64) // the scene has checked it
		d.setMember(g, player, set)
	case abi.GroupValue:
		d.tell(g, map[string]abi.Value{protocol.GroupValueKey + c.Key: c.Value})
	case abi.GroupShare:
		d.setShared(g, c.Key, set)
	}
	if len(g.members)+len(g.shares)+len(g.told) == 0 {
		delete(d.byScene[scene], c.Group)
	}
}

func (d *Directory) setMember(g *group, player uint64, member bool) {
	k := Key{player, g.match}
	switch {
	case member == g.members[player]:
		return
	case member:
		g.members[player], d.byMember[k] = true, append(d.byMember[k], g)
		d.admit(g, k)
		if p := d.present[k]; p != nil && p.Client == (Elsewhere{}) {
			d.shareAgain(g)
		}
	default:
		delete(g.members, player)
		d.byMember[k] = slices.DeleteFunc(d.byMember[k], func(other *group) bool { return other == g })
		if len(d.byMember[k]) == 0 {
			delete(d.byMember, k)
		}
		d.dismiss(g, k)
	}
	if p := d.present[k]; p != nil && !member {
		p.Show(g.attribute(), nil)
	}
	d.askToShare(k)
}

func (d *Directory) setShared(g *group, attribute string, shared bool) {
	g.shares[attribute] = true
	if !shared {
		delete(g.shares, attribute)
		d.retract(g, func(_ uint64, name string) bool { return name == attribute })
	}
	for _, player := range g.online {
		d.askToShare(Key{player, g.match})
	}
}

// askToShare tells a player's scene which attributes their groups share by now.
func (d *Directory) askToShare(k Key) {
	p := d.present[k]
	if p == nil {
		return
	}
	var names []string
	for _, g := range d.byMember[k] {
		names = slices.AppendSeq(names, maps.Keys(g.shares))
	}
	slices.Sort(names)
	if p.sharing || len(names) > 0 {
		p.Share(slices.Compact(names))
	}
	p.sharing = len(names) > 0
}

// tell changes what a group's members are told. It takes the map over.
func (d *Directory) tell(g *group, values map[string]abi.Value) {
	maps.DeleteFunc(values, func(key string, v abi.Value) bool { return g.told[key] == v })
	for key, v := range values {
		g.told[key] = v
		if v.Kind == abi.None {
			delete(g.told, key)
		}
	}
	for i := 0; i < len(g.online) && len(values) > 0; i++ {
		d.present[Key{g.online[i], g.match}].Show(g.attribute(), values)
	}
}

// retract takes back some of the members' shared attributes.
func (d *Directory) retract(g *group, chosen func(player uint64, attribute string) bool) {
	gone := map[string]abi.Value{}
	for key := range g.told {
		if player, name, _, shared := protocol.SplitGroupSharedKey(key); shared && chosen(player, name) {
			gone[key] = abi.Value{}
		}
	}
	d.tell(g, gone)
}

func onlineKey(player uint64) string { return protocol.GroupOnlineKey + strconv.FormatUint(player, 10) }

// admit shows a group to a member, if they are online.
func (d *Directory) admit(g *group, k Key) {
	if p := d.present[k]; p != nil {
		d.tell(g, map[string]abi.Value{onlineKey(k.Player): abi.StringValue(p.name)})
		if i, listed := slices.BinarySearch(g.online, k.Player); !listed {
			g.online = slices.Insert(g.online, i, k.Player)
		}
		p.Show(g.attribute(), maps.Clone(g.told))
	}
}

// dismiss tells the others that a member is no longer there.
func (d *Directory) dismiss(g *group, k Key) {
	if i, online := slices.BinarySearch(g.online, k.Player); online {
		g.online = slices.Delete(g.online, i, i+1)
		d.tell(g, map[string]abi.Value{onlineKey(k.Player): {}})
		d.retract(g, func(player uint64, _ string) bool { return player == k.Player })
	}
}

// Elsewhere is the Client of a player on another node, whose own directory tells them of their groups.
type Elsewhere struct{}

func (Elsewhere) Show(string, map[string]abi.Value) {}
func (Elsewhere) Share([]string)                    {}
func (Elsewhere) Notify(*request.Notice) bool       { return false }

// Arrive says that a player has come online, or has come to another node.
func (d *Directory) Arrive(k Key, name string, c Client) {
	d.lock()
	defer d.mu.Unlock()
	d.present[k] = &presence{Client: c, name: name}
	for _, g := range d.byMember[k] {
		d.admit(g, k)
		if _, away := c.(Elsewhere); away {
			d.shareAgain(g) // their node hears only of the groups that have a member there
		}
	}
	d.askToShare(k)
}

func (d *Directory) shareAgain(g *group) {
	for i := 0; i < len(g.online) && len(g.shares) > 0; i++ {
		d.askToShare(Key{g.online[i], g.match})
	}
}

// Leave says that they have gone.
func (d *Directory) Leave(k Key) {
	d.lock()
	defer d.mu.Unlock()
	for _, g := range d.byMember[k] {
		d.dismiss(g, k)
	}
	delete(d.present, k)
}

// Shared passes a member's attribute on to the groups that share it, and returns their members on other nodes.
func (d *Directory) Shared(match string, s request.Shared) (elsewhere []uint64) {
	d.lock()
	defer d.mu.Unlock()
	k := Key{s.Player, match}
	for _, g := range d.byMember[k] {
		if g.shares[s.Name] && d.present[k] != nil {
			d.tell(g, map[string]abi.Value{protocol.GroupSharedKey(s.Player, s.Name, s.Key): s.Value})
			for _, player := range g.online {
				if d.present[Key{player, match}].Client == (Elsewhere{}) {
					elsewhere = append(elsewhere, player)
				}
			}
		}
	}
	return elsewhere
}

// Companions lists the others who are online in a player's groups whose names start with a prefix.
func (d *Directory) Companions(player uint64, prefix string) (others []uint64) {
	d.lock()
	defer d.mu.Unlock()
	for _, g := range d.byMember[Key{Player: player}] {
		if strings.HasPrefix(g.Name, prefix) {
			others = append(others, g.online...)
		}
	}
	return slices.DeleteFunc(others, func(other uint64) bool { return other == player })
}

// Each visits a group's members who are online, if the asker's match is the group's. visit must not call the directory.
func (d *Directory) Each(which request.Group, match string, visit func(player uint64, name string, c Client)) {
	d.lock()
	defer d.mu.Unlock()
	if g := d.byScene[which.Scene][which.Name]; g != nil && g.match == match {
		for _, player := range g.online {
			p := d.present[Key{player, match}]
			visit(player, p.name, p.Client)
		}
	}
}

// Close ends the groups of a scene.
func (d *Directory) Close(scene string) {
	d.lock()
	defer d.mu.Unlock()
	for _, g := range slices.SortedFunc(maps.Values(d.byScene[scene]), func(a, b *group) int { return strings.Compare(a.Name, b.Name) }) {
		for _, player := range slices.Sorted(maps.Keys(g.members)) {
			d.setMember(g, player, false)
		}
	}
	delete(d.byScene, scene)
}
