package enginetest

// LoadProcess is Load for modules built as processes, in a game whose other modules are not.
func (g *Game) LoadProcess(modules ...string) error {
	g.t.Helper()
	return g.load(modules, true)
}

// LogIn is Join without the wait.
func (g *Game) LogIn(name string) (*Player, error) { return g.logIn(name) }
