package main

import (
	"github.com/hotbay-engine/hotbay/engine/enginetest/testdata/probe"
	"github.com/hotbay-engine/hotbay/sdk"
)

func init() { probe.Register("b") }

func main() { sdk.Main() }
