package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// Audience says who is told an attribute.
type Audience = abi.Audience

// Keeping says how an attribute is saved.
type Keeping = abi.Keeping

// The audiences and keepings.
const (
	Server = abi.Server // nobody
	Owner  = abi.Owner  // the player who has it
	Public = abi.Public // everyone in view

	Durable = abi.Durable // saved before anyone is told of the change
	Lazy    = abi.Lazy    // saved within 5 seconds
	Unsaved = abi.Unsaved // gone when the player logs out
)

// Declare says who is told an attribute and how it is saved. An attribute that
// no module declares is Server and Durable. The load is refused if another module
// declares the name differently. A map attribute's keys share its declaration.
func (m *Module) Declare(attribute string, audience Audience, keeping Keeping) {
	m.onlyInSetup()
	m.manifest.Attributes = append(m.manifest.Attributes, abi.Attribute{Name: attribute, Audience: audience, Keeping: keeping})
}

// Has reports whether the entity has a plain attribute.
func (e Entity) Has(name string) bool { return values{e: e}.Has(name) }

// Int reads an integer attribute. Like the other readers, it gives zero for one that is absent.
// Int and Float read each other's values, as Text and Bytes do; a number read as text, or the reverse, is zero.
func (e Entity) Int(name string) int64 { return values{e: e}.Int(name) }

// Float reads a floating-point attribute.
func (e Entity) Float(name string) float64 { return values{e: e}.Float(name) }

// Text reads a string attribute.
func (e Entity) Text(name string) string { return values{e: e}.Text(name) }

// Bytes reads a bytes attribute.
func (e Entity) Bytes(name string) []byte { return values{e: e}.Bytes(name) }

// SetInt writes an integer attribute. Like the other writers, it fails the transaction
// if the name is empty, starts with $ or is over 128 bytes, or if a value is over 64 KiB.
func (e Entity) SetInt(name string, n int64) { values{e: e}.SetInt(name, n) }

// SetFloat writes a floating-point attribute.
func (e Entity) SetFloat(name string, f float64) { values{e: e}.SetFloat(name, f) }

// SetText writes a string attribute.
func (e Entity) SetText(name, s string) { values{e: e}.SetText(name, s) }

// SetBytes writes a bytes attribute.
func (e Entity) SetBytes(name string, b []byte) { values{e: e}.SetBytes(name, b) }

// Delete removes a plain attribute.
func (e Entity) Delete(name string) { values{e: e}.Delete(name) }

// A Map is an attribute that is saved and replicated key by key, such as a bag.
// A key is 1 to 512 bytes. A plain attribute of the same name is a separate value.
type Map struct{ values }

// Map returns one of the entity's map attributes.
func (e Entity) Map(name string) Map { return Map{values{e, name, ofMap}} }

// OfAccount returns the attributes of a player's account, which all its players share, such as a mute or the day of a reward.
// They are durable, and no client is told them. A mirror can read them, and saves no change.
func (e Entity) OfAccount() Map { return e.Map(abi.AccountAttribute) }

// Entries lists the map in the order of its keys.
func (m Map) Entries() []Entry {
	m.e.begins(abi.OpEntries).Text(m.name)
	return list(m.e.tx, readEntry)
}

// Clear deletes every key.
func (m Map) Clear() {
	for _, entry := range m.Entries() {
		m.Delete(entry.Key)
	}
}
