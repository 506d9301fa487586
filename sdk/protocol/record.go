package protocol

import "github.com/hotbay-engine/hotbay/sdk/abi"

// maxSlot is the highest slot that a view may use.
const maxSlot = 1<<20 - 1

// RecordKind says which fields of a Record hold.
type RecordKind uint8

// The kinds of record, each with its fields.
const (
	RecordReset   RecordKind = iota + 1 // Reset
	RecordEnter                         // Enter
	RecordCell                          // X, Y, Blocked
	RecordLeave                         //
	RecordStand                         // X, Y, Height, Heading
	RecordPath                          // X, Y, Height, Points, Legs
	RecordSteer                         // X, Y, Height, Heading, Slope
	RecordGait                          // Speed, Mode, KeepsFacing, Heading
	RecordAttr                          // Name, Key, Value
	RecordRequest                       // Number
	RecordOwn                           // Own
	RecordBody                          // Radius
	RecordStep                          //
)

// A Point is a position in cells.
type Point struct{ X, Y float64 }

// A Record is one decoded view record. Fields of other kinds hold stale values.
type Record struct {
	Kind RecordKind
	Slot uint32

	X, Y        float64
	Heading     Heading
	Points      []Point // reused by the next path
	Speed       float64
	Mode        uint8
	KeepsFacing bool
	Blocked     bool
	Number      uint64
	Name, Key   string
	Value       abi.Value
	Reset       Reset
	Enter       Enter
	Own         Own
	Radius      float64
	// On a grid, Height and Slope are 0, and Legs is empty. It is reused as Points is.
	Height, Slope float64
	Legs          []Leg
}

// A ViewReader decodes view frames. Its zero value is ready for Start.
type ViewReader struct {
	Record Record
	r      reader
}

// Start begins the body of a FrameView and returns its tick.
func (v *ViewReader) Start(body []byte) (tick uint64) {
	v.r = reader{b: body}
	return v.r.uvarint()
}

// Err is why Next stopped before the end of the frame, or nil.
func (v *ViewReader) Err() error { return v.r.err }

// Next decodes the next record that it knows into Record.
func (v *ViewReader) Next() bool {
	r, rec := &v.r, &v.Record
	for len(r.b) > 0 {
		head := r.uvarint()
		if head>>3 > maxSlot {
			r.fail()
		}
		rec.Slot = uint32(head >> 3)
		switch head & 7 {
		case opSized:
			if !v.sized() {
				continue
			}
		case opLeave:
			rec.Kind = RecordLeave
		case opStand, opSteer:
			rec.Kind = RecordStand
			if head&7 == opSteer {
				rec.Kind = RecordSteer
			}
			rec.X, rec.Y = Position(r.fixed(4))
			rec.Height, rec.Slope = 0, 0
			rec.Heading = Heading(r.u8())
		case opPath:
			v.path()
		case opGait:
			rec.Kind, rec.Speed, rec.Mode = RecordGait, float64(r.uvarint())/SpeedSteps, r.u8()
			rec.KeepsFacing, rec.Heading = r.u8()&1 != 0, Heading(r.u8())
		case opAttr:
			rec.Kind, rec.Name, rec.Key, rec.Value = RecordAttr, r.text(), r.text(), r.value()
		case opRequest:
			rec.Kind, rec.Number = RecordRequest, r.uvarint()
		}
		return r.err == nil
	}
	return false
}

func (v *ViewReader) path() {
	r, rec := &v.r, &v.Record
	rec.Kind, rec.Height, rec.Points, rec.Legs = RecordPath, 0, rec.Points[:0], rec.Legs[:0]
	rec.X, rec.Y = Position(r.fixed(4))
	at := Point{rec.X, rec.Y}
	for n := r.uvarint(); n > 0 && r.err == nil; n-- {
		at.X += float64(r.varint()) / positionSteps
		at.Y += float64(r.varint()) / positionSteps
		rec.Points = append(rec.Points, at)
	}
}

// sized reports whether it knows the record's sub-op.
func (v *ViewReader) sized() bool {
	rec, sub := &v.Record, v.r.u8()
	r := reader{b: v.r.bytes()}
	switch sub {
	case subReset:
		rec.Kind = RecordReset
		rec.Reset = Reset{Scene: r.text(), Map: r.text(), TickRate: r.count(), Width: r.count(), Height: r.count(), TimeMS: int64(r.uvarint())}
		rec.Reset.Mesh = len(r.b) > 0 && r.u8()&1 != 0
		if len(r.b) > 0 {
			rec.Reset.MapVersion = r.text()
		}
	case subEnter:
		rec.Kind = RecordEnter
		rec.Enter = Enter{Entity: r.uvarint(), Kind: abi.EntityKind(r.u8()), Player: r.uvarint(), Name: r.text(), Type: r.text(), Realm: r.text()}
	case subCell:
		rec.Kind, rec.X, rec.Y, rec.Blocked = RecordCell, float64(r.count()), float64(r.count()), r.u8() != 0
	case subOwn:
		rec.Kind, rec.Own = RecordOwn, r.own()
	case subBody:
		rec.Kind, rec.Radius = RecordBody, float64(r.count())/SpeedSteps
	case subStep:
		rec.Kind = RecordStep
	case subCourse:
		if !r.course(rec) {
			return false
		}
	default:
		return false
	}
	if r.err != nil {
		v.r.fail()
	}
	return true
}

func (r *reader) own() Own {
	o := Own{At: r.point(), Wanted: Heading(r.u8())}
	flags := r.u8()
	o.Pushed, o.Dashes, o.Steers, o.Placed = flags&1 != 0, flags&2 != 0, flags&4 != 0, flags&8 != 0
	o.Speed, o.Taken = float64(r.count())/SpeedSteps, r.uvarint()
	if o.Pushed {
		o.End = r.point()
	}
	o.OnMesh = flags&16 != 0
	if o.OnMesh {
		o.Height = r.coordinate(r.f64())
	} else if min(o.At.X, o.At.Y, o.End.X, o.End.Y) < 0 || max(o.At.X, o.At.Y, o.End.X, o.End.Y) > MaxMapSide {
		r.fail()
	}
	return o
}

func (r *reader) point() Point { return Point{r.coordinate(r.f64()), r.coordinate(r.f64())} }
