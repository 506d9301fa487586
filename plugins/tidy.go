package plugins

import "time"

const (
	tidyExport = "hotbay_tidy"
	// A copy tidies up once it has burnt tidyFuel since the last time, or one unit for so many bytes of its memory.
	tidyFuel, bytesPerTidyFuel = 50_000, 128
	// One that burns collectionFuel on that has collected. It is quiet if it had not for quietTime.
	collectionFuel = 15_000
	quietTime      = 2 * time.Second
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
			c.tidy()
		}()
	}
}

// tidy leaves any fault for the next call.
func (c *wasmCopy) tidy() {
	burnt, err := c.run(tidyExport, c.limits.SetupFuel, c.now, nil, unheard{})
	if err != nil || burnt < collectionFuel {
		return
	}
	// Most of the pages that a collection has written are blank again, and a quiet copy will not need them soon.
	quiet := c.now.Sub(c.collectedAt) >= quietTime
	c.collectedAt = c.now
	if !quiet {
		return
	}
	if err := c.share(); err != nil && c.state.Load()&closed == 0 {
		c.fault = &Fault{Kind: "memory", Message: err.Error()}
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
