//go:build !postgres

package storetest

import "testing"

func newDatabase(testing.TB) (url string) { return "" }
