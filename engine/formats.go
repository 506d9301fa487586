package engine

import (
	"github.com/hotbay-engine/hotbay/engine/internal/backup"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/journal"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/maps"
)

// Formats gives the number of each format that this release writes to disk. It reads those and all earlier ones.
func Formats() map[string]int {
	return map[string]int{
		"database": store.Format(),
		"backup":   backup.Format,
		"modules":  catalog.StateFormat,
		"journal":  journal.Format,
		"map":      maps.NativeVersion,
	}
}
