package saved

import (
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// PlaceKey is the key of the row that holds a player's Place.
const PlaceKey = PlaceName + "\x00"

// A Spot is somewhere in the realm. An empty Map is the scene's first, and a zero position that map's start.
type Spot struct {
	Scene  string           `json:"scene"`
	Map    string           `json:"map"`
	X      float64          `json:"x"`
	Y      float64          `json:"y"`
	Height float64          `json:"height,omitempty"`
	Facing protocol.Heading `json:"-" cbor:"facing"`
}

// A Place is where a player is or is bound for, and where they stood before they went into an instance.
type Place struct{ At, Exit Spot }

func (p *Place) write(w *abi.Writer) {
	for _, spot := range [...]*Spot{&p.At, &p.Exit} {
		w.Text(spot.Scene).Text(spot.Map).F64(spot.X).F64(spot.Y).U8(uint8(spot.Facing))
	}
	if p.At.Height != 0 || p.Exit.Height != 0 {
		w.F64(p.At.Height).F64(p.Exit.Height)
	}
}

// Row is the place as a player's row.
func (p *Place) Row(owner OwnerID) Row {
	var w abi.Writer
	p.write(&w)
	return AttributeRow(owner, PlaceName, "", abi.BytesValue(w.Done()))
}

// PlaceAmong finds the place among a player's rows. A player who has never been saved has none.
func PlaceAmong(rows []Row) (p Place, found bool) {
	for _, row := range rows {
		if row.Key != PlaceKey {
			continue
		}
		_, _, v := row.Attribute()
		r := abi.Fields([]byte(v.Data))
		for _, spot := range [...]*Spot{&p.At, &p.Exit} {
			*spot = Spot{r.Text(), r.Text(), r.F64(), r.F64(), 0, protocol.Heading(r.U8())}
		}
		p.At.Height, p.Exit.Height = r.F64(), r.F64()
		found = true
	}
	return p, found
}
