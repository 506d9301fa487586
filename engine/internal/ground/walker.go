package ground

// A Walker is a kind of walker: what each area costs it, and how much room its paths need. It never changes.
type Walker struct {
	// Costs multiply the length that is walked in an area, by the area's name or number. One of KeepOut is not entered.
	Costs map[string]float64 `cbor:",omitempty"`
	// Width is in cells, and counts on a grid.
	Width int `cbor:",omitempty"`
}
