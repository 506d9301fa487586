// Command native is a module that needs a data file.
package main

import "github.com/hotbay-engine/hotbay/sdk"

func init() {
	sdk.Register("a", "native", func(m *sdk.Module) {
		if _, ok := m.File("needed"); !ok {
			panic("set up without its data file")
		}
	})
}

func main() { sdk.Main() }
