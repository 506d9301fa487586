package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// values gives typed access to one table of values: an entity's attributes, the
// keys of one map attribute, the scene's store, or a group's values. What is absent reads as zero.
type values struct {
	e    Entity
	name string // of the map attribute or the group
	kind uint8
}

const (
	ofEntity = iota
	ofMap
	ofStore
	ofGroup
	ofSavedGroup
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
	if v.kind >= ofGroup {
		if found := (Group{v}).read(abi.GroupValue, key); len(found) > 0 && found[0].Key == key {
			return found[0].value
		}
		return abi.Value{}
	}
	v.address(key, abi.OpGet, abi.OpFetch)
	r, _ := v.e.tx.ask()
	return r.Value()
}

func (v values) set(key string, value abi.Value) {
	if v.kind >= ofGroup {
		Group{v}.put(abi.GroupValue, key, value)
	} else {
		v.address(key, abi.OpSet, abi.OpPut).Value(value)
	}
}

// Has reports whether the key holds a value.
func (v values) Has(key string) bool { return v.get(key).Kind != abi.None }

// Int reads an integer, or 0 if there is none.
func (v values) Int(key string) int64 { return v.get(key).Int() }

// Float reads a floating-point number, or 0 if there is none.
func (v values) Float(key string) float64 { return v.get(key).Float() }

// Text reads a string, or "" if there is none.
func (v values) Text(key string) string { return v.get(key).Data }

// Bytes reads bytes, or nil if there is none.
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
