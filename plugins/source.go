package plugins

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"runtime"
	"slices"
)

// The runtimes, as Source.Runtime and Module.Runtime name them.
const (
	WASM    = "wasm"
	Process = "process"
)

const maxFiles = 10_000

// A Source is all that a module is loaded from. It must not change once it is opened.
type Source struct {
	Code []byte
	// Files are the module's data files, by slash-separated path.
	Files map[string][]byte
}

// Hash identifies the code and the files: 64 hexadecimal digits.
func (s Source) Hash() string {
	sum := sha256.New()
	add := func(part []byte) {
		sum.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(part))))
		sum.Write(part)
	}
	add(s.Code)
	for _, path := range s.paths() {
		add([]byte(path))
		add(s.Files[path])
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// Runtime is WASM or Process, going by the code's first bytes, or empty if it is neither.
func (s Source) Runtime() string {
	switch {
	case bytes.HasPrefix(s.Code, []byte("\x00asm")):
		return WASM
	case executableFormat(s.Code) != "":
		return Process
	}
	return ""
}

func (s Source) paths() []string { return slices.Sorted(maps.Keys(s.Files)) }

// executableFormat names the system that code was built for.
func executableFormat(code []byte) string {
	for magic, system := range map[string]string{"\x7fELF": "linux", "\xcf\xfa\xed\xfe": "darwin", "\xca\xfe\xba\xbe": "darwin", "MZ": "windows"} {
		if bytes.HasPrefix(code, []byte(magic)) {
			return system
		}
	}
	return ""
}

func (s Source) checkCode(limits Limits) error {
	switch system := executableFormat(s.Code); {
	case len(s.Code) == 0:
		return errors.New("not a module: the file is empty; build it with hotbay build")
	case s.Runtime() == "":
		return errors.New("not a module: the file is neither WASM nor an executable; build it with hotbay build")
	case uint64(len(s.Code)) > mib(limits.CodeMiB):
		return fmt.Errorf("its code is larger than %d MiB; shrink it or raise code_mib", limits.CodeMiB)
	case system != "" && system != runtime.GOOS && (system != "linux" || runtime.GOOS == "darwin" || runtime.GOOS == "windows"):
		return fmt.Errorf("built for %s, and this server runs on %s; build it with GOOS=%[2]s GOARCH=%s", system, runtime.GOOS, runtime.GOARCH)
	}
	return nil
}

func (s Source) checkFiles(limits Limits) error {
	if len(s.Files) > maxFiles {
		return fmt.Errorf("it has %d data files and the limit is %d; merge some", len(s.Files), maxFiles)
	}
	var size uint64
	for _, path := range s.paths() {
		if !fs.ValidPath(path) || path == "." {
			return fmt.Errorf("data file %q: the path must be relative, with forward slashes and no dots for folders", path)
		}
		size += uint64(len(path) + len(s.Files[path]))
	}
	if size > mib(limits.FilesMiB) {
		return fmt.Errorf("its data files are larger than %d MiB; shrink them or raise files_mib", limits.FilesMiB)
	}
	return nil
}
