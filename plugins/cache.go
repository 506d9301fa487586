package plugins

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// cacheFolder, in the host's folder, has one folder for each compiled module.
const cacheFolder = "compiled"

// pruneCache marks an entry as used, and removes those longest unused until the
// cache fits its limit. Running code does not depend on its entry.
func (h *Host) pruneCache(used string) {
	now := time.Now()
	_ = os.Chtimes(used, now, now)
	folders, _ := os.ReadDir(filepath.Dir(used))
	var entries []fs.FileInfo
	for _, folder := range folders {
		if info, err := folder.Info(); err == nil {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total uint64
	for _, entry := range entries {
		path := filepath.Join(filepath.Dir(used), entry.Name())
		if total += folderBytes(path); total > mib(h.limits.CacheMiB) && path != used {
			_ = os.RemoveAll(path)
		}
	}
}

func folderBytes(path string) (total uint64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += uint64(info.Size())
		}
		return nil
	})
	return total
}
