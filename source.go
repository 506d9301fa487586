// Package hotbay names the release and carries its source, from which `hotbay new` writes a game.
package hotbay

import (
	"embed"
	"io/fs"
)

// Version is the number of this release.
const Version = "1.0.0"

// Go files are named by pattern, since a whole folder would bring along built files and node_modules.
// "[dm]a*" stands for a module's data folder; it takes in main.go too, because a pattern must match something.
//
//go:embed LICENSE go.mod go.sum
//go:embed sdk/*.go sdk/*/*.go sdk/internal/*/*.go sdk/protocol/*/*.go sdk/ts/src/*.ts sdk/godot/addons
//go:embed internal/*/*.go maps/*.go maps/mesh/*.go plugins/*.go plugins/internal/*/*.go engine/*/*.go engine/internal/*/*.go
//go:embed engine/internal/realm/stepped/*.go
//go:embed modules/hotbay.toml modules/messages modules/internal modules/web modules/*/*.go modules/*/[dm]a* modules/*/testdata maps/sample
var source embed.FS

// Source holds the sample game and the Go packages that a game needs, by their paths in the repository.
func Source() fs.FS { return source }
