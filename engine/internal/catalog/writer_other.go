//go:build !linux

package catalog

// hasWriter cannot tell here, so a file counts as written once it stops changing.
func hasWriter(string) bool { return false }
