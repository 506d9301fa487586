package enginetest

type aiPart struct{}

// startAI runs before the realm starts, stepAI after each tick, and stopAI after the realm has closed.
func (g *Game) startAI() {}
func (g *Game) stepAI()  {}
func (g *Game) stopAI()  {}
