package sdk

import (
	"fmt"
	"iter"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/stored"
)

// Get is for generated code: it reads an attribute in a form. A value that does not
// decode fails the transaction, since writing it back would lose what it holds.
func Get[V any](e Entity, name string, form stored.Form[V]) V {
	v, err := form.Read(values{e: e}.get(name))
	e.checkStored(name, err)
	return v
}

// Set is for generated code: it writes an attribute in a form.
func Set[V any](e Entity, name string, form stored.Form[V], v V) {
	values{e: e}.set(name, form.Write(v))
}

func (e Entity) checkStored(name string, err error) {
	if err != nil {
		e.tx.reject(fmt.Sprintf("the attribute %q is not of its type in the schema: %v; convert it with Migrate", name, err))
	}
}

// A TypedMap is a map attribute of a schema. A message that it gives is a copy: Set it to keep a change.
type TypedMap[K comparable, V any] struct {
	raw  Map
	key  stored.Key[K]
	form stored.Form[V]
}

// MapOf is for generated code.
func MapOf[K comparable, V any](e Entity, name string, key stored.Key[K], form stored.Form[V]) TypedMap[K, V] {
	return TypedMap[K, V]{e.Map(name), key, form}
}

// Get reads a key's value. An absent one is zero, or an empty message.
func (m TypedMap[K, V]) Get(key K) V {
	v, err := m.form.Read(m.raw.get(m.key.Write(key)))
	m.raw.e.checkStored(m.raw.name, err)
	return v
}

// Has reports whether the key holds a value.
func (m TypedMap[K, V]) Has(key K) bool { return m.raw.Has(m.key.Write(key)) }

// Set writes a key's value.
func (m TypedMap[K, V]) Set(key K, v V) { m.raw.set(m.key.Write(key), m.form.Write(v)) }

// Delete removes a key.
func (m TypedMap[K, V]) Delete(key K) { m.raw.Delete(m.key.Write(key)) }

// Clear deletes every key.
func (m TypedMap[K, V]) Clear() { m.raw.Clear() }

// Len counts the keys, at the cost of listing them.
func (m TypedMap[K, V]) Len() int { return len(m.raw.Entries()) }

// Keys lists the keys in their order as text, without decoding the values.
func (m TypedMap[K, V]) Keys() (keys []K) {
	for _, entry := range m.raw.Entries() {
		key, err := m.key.Read(entry.Key)
		m.raw.e.checkStored(m.raw.name, err)
		keys = append(keys, key)
	}
	return keys
}

// All lists the map as it is when the loop starts, in the order of its keys as text.
func (m TypedMap[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for _, entry := range m.raw.Entries() {
			key, err := m.key.Read(entry.Key)
			m.raw.e.checkStored(m.raw.name, err)
			v, err := m.form.Read(entry.value)
			m.raw.e.checkStored(m.raw.name, err)
			if !yield(key, v) {
				return
			}
		}
	}
}

// Attribute makes an NPC a stored.Source.
func (n *Mind) Attribute(name string) abi.Value { return n.attributes.get(name, "") }

// AttributeMap makes an NPC a stored.Source.
func (n *Mind) AttributeMap(name string) map[string]abi.Value { return n.attributes.keysOf(name) }

// Attribute makes a sighting a stored.Source, of the attributes that Senses has named.
func (s Sighting) Attribute(name string) abi.Value { return s.value(name) }

// AttributeMap is nil, since an NPC senses no map attribute.
func (Sighting) AttributeMap(string) map[string]abi.Value { return nil }
