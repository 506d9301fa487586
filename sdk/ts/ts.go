// Package ts carries the source of the TypeScript client, so that a server can bundle pages with Go alone.
package ts

import (
	"embed"
	"io/fs"
)

//go:embed src/*.ts
var source embed.FS

// Source holds the client's files. Its entry point is index.ts.
func Source() fs.FS {
	src, _ := fs.Sub(source, "src") // fails only for an invalid name
	return src
}
