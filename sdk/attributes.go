package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// values gives typed access to one table of values: an entity's attributes, the
// keys of one map attribute, or the scene's store. What is absent reads as zero.
type values struct {
	e    Entity
	name string // of the map attribute
	kind uint8
}

const (
	ofEntity = iota
	ofMap
	ofStore
)

func (v values) address(key string, attribute, store abi.Op) *abi.Writer {
	switch v.kind {
	case ofEntity:
		return v.e.begins(attribute).Text(key).Text("")
	case ofMap:
		if key == "" && attribute == abi.OpSet {
			panic("sdk: a key of the map attribute " + v.name + " is empty")
		}
		return v.e.begins(attribute).Text(v.name).Text(key)
	}
	return v.e.tx.begins(store).Text(key)
}

func (v values) get(key string) abi.Value {
	v.address(key, abi.OpGet, abi.OpFetch)
	r, _ := v.e.tx.ask()
	return r.Value()
}

func (v values) set(key string, value abi.Value) { v.address(key, abi.OpSet, abi.OpPut).Value(value) }

// Has reports whether the key holds a value.
func (v values) Has(key string) bool { return v.get(key).Kind != abi.None }

// Int reads an integer.
func (v values) Int(key string) int64 { return v.get(key).Int() }

// Float reads a floating-point number.
func (v values) Float(key string) float64 { return v.get(key).Float() }

// Text reads a string.
func (v values) Text(key string) string { return v.get(key).Data }

// Bytes reads bytes.
func (v values) Bytes(key string) []byte { return Entry{value: v.get(key)}.Bytes() }

// SetInt writes an integer.
func (v values) SetInt(key string, n int64) { v.set(key, abi.IntValue(n)) }

// SetFloat writes a floating-point number.
func (v values) SetFloat(key string, f float64) { v.set(key, abi.FloatValue(f)) }

// SetText writes a string.
func (v values) SetText(key, s string) { v.set(key, abi.StringValue(s)) }

// SetBytes writes bytes.
func (v values) SetBytes(key string, b []byte) { v.set(key, abi.BytesValue(b)) }

// Delete removes the key.
func (v values) Delete(key string) { v.set(key, abi.Value{}) }

// Has reports whether the entity has a plain attribute.
func (e Entity) Has(name string) bool { return values{e: e}.Has(name) }

// Int reads an integer attribute. Like the other readers, it gives zero for one that is absent.
func (e Entity) Int(name string) int64 { return values{e: e}.Int(name) }

// Float reads a floating-point attribute.
func (e Entity) Float(name string) float64 { return values{e: e}.Float(name) }

// Text reads a string attribute.
func (e Entity) Text(name string) string { return values{e: e}.Text(name) }

// Bytes reads a bytes attribute.
func (e Entity) Bytes(name string) []byte { return values{e: e}.Bytes(name) }

// SetInt writes an integer attribute.
func (e Entity) SetInt(name string, n int64) { values{e: e}.SetInt(name, n) }

// SetFloat writes a floating-point attribute.
func (e Entity) SetFloat(name string, f float64) { values{e: e}.SetFloat(name, f) }

// SetText writes a string attribute.
func (e Entity) SetText(name, s string) { values{e: e}.SetText(name, s) }

// SetBytes writes a bytes attribute.
func (e Entity) SetBytes(name string, b []byte) { values{e: e}.SetBytes(name, b) }

// Delete removes a plain attribute.
func (e Entity) Delete(name string) { values{e: e}.Delete(name) }

// A Map is an attribute that is saved and replicated key by key, such as a bag. Keys are not empty.
type Map struct{ values }

// Map returns one of the entity's map attributes.
func (e Entity) Map(name string) Map { return Map{values{e, name, ofMap}} }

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

// Store is a scene's ordered key-value store, which its modules share. It is
// durable in a permanent scene, and ends with an instance.
type Store struct{ values }

// Store returns the scene's key-value store.
func (tx *Tx) Store() Store { return Store{values{e: Entity{tx: tx}, kind: ofStore}} }

// Scan lists up to limit entries, at most 1,000, whose keys are at least from and
// below below, in order. An empty below is the end. It stops early at 1 MiB.
func (s Store) Scan(from, below string, limit int) []Entry {
	s.e.tx.begins(abi.OpScan).Text(from).Text(below).U32(uint32(max(limit, 0)))
	return list(s.e.tx, readEntry)
}

// Prefix is Scan for the keys that start with prefix.
func (s Store) Prefix(prefix string, limit int) []Entry {
	below := []byte(prefix)
	for len(below) > 0 && below[len(below)-1] == 0xff {
		below = below[:len(below)-1]
	}
	if len(below) > 0 {
		below[len(below)-1]++
	}
	return s.Scan(prefix, string(below), limit)
}

// An Entry is a key and its value.
type Entry struct {
	Key   string
	value abi.Value
}

func readEntry(r *abi.Reader) Entry { return Entry{r.Text(), r.Value()} }

// Int is the value as an integer.
func (e Entry) Int() int64 { return e.value.Int() }

// Float is the value as a floating-point number.
func (e Entry) Float() float64 { return e.value.Float() }

// Text is the value as a string.
func (e Entry) Text() string { return e.value.Data }

// Bytes is the value as bytes, or nil if it is absent.
func (e Entry) Bytes() []byte {
	if e.value.Kind == abi.None {
		return nil
	}
	return []byte(e.value.Data)
}
