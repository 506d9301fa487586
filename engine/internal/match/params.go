package match

import "github.com/hotbay-engine/hotbay/sdk/abi"

// Params is the match as the modules of its scene read it; docs/abi.md has the layout.
func (r Result) Params() []byte {
	var members abi.Writer
	var count uint32
	for team, tickets := range r.Teams {
		for _, t := range tickets {
			for _, p := range t.Members {
				members.U64(p.Player).Text(p.Name).Text(p.Realm).U32(uint32(team)).U64(t.ID).I32(int32(p.Level)).I64(p.Power)
				count++
			}
		}
	}
	return new(abi.Writer).U64(r.Number).Text(r.Activity).Bytes(r.Data).U32(count).Raw(members.Done()).Done()
}
