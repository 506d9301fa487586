package plugins

const (
	tidyExport = "hotbay_tidy"
	// A copy tidies up once it has burnt tidyFuel since the last time, or one unit for so many bytes of its memory.
	tidyFuel, bytesPerTidyFuel = 50_000, 128
)

// Tidy lets a WASM copy collect its garbage, if it is able and has done enough work since the last time. It returns
// at once: the copy does so on another goroutine, and its next call waits for that. A fault is that call's.
// Whoever must repeat the copy's results calls Tidy at the same places.
func Tidy(c Copy) {
	if c, isWASM := c.(*wasmCopy); isWASM && c.tidies && c.untidy >= max(tidyFuel, c.footprint.Load()/bytesPerTidyFuel) {
		tidied := make(chan struct{})
		c.untidy, c.tidied = 0, tidied
		go func() {
			defer close(tidied)
			_, _ = c.run(tidyExport, c.limits.SetupFuel, c.now, nil, unheard{})
		}()
	}
}

func (c *wasmCopy) awaitTidy() {
	if c.tidied != nil {
		<-c.tidied
		c.tidied = nil
	}
}

// unheard drops what a copy sends while it tidies up.
type unheard struct{}

func (unheard) Exchange([]byte) ([]byte, error) { return nil, nil }
