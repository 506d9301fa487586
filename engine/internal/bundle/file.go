package bundle

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// A File is an answer that never changes. It is compressed once, and a browser that has it is told so.
type File struct {
	kind, tag     string
	plain, packed []byte
}

// NewFile prepares content of a media type.
func NewFile(kind string, content []byte) *File {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = z.Write(content) // a Buffer takes everything
	_ = z.Close()
	sum := sha256.Sum256(content)
	return &File{kind: kind, tag: fmt.Sprintf(`W/"%x"`, sum[:12]), plain: content, packed: packed.Bytes()}
}

func (f *File) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h, content := w.Header(), f.plain
	h.Set("Content-Type", f.kind)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cache-Control", "no-cache")
	h.Set("ETag", f.tag)
	h.Add("Vary", "Accept-Encoding")
	if len(f.packed) < len(content) && r.Header.Get("Range") == "" && takesGzip(r) {
		h.Set("Content-Encoding", "gzip")
		content = f.packed
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

func takesGzip(r *http.Request) bool {
	for offer := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		if name, weight, weighted := strings.Cut(strings.TrimSpace(offer), ";"); name == "gzip" {
			return !weighted || strings.Trim(weight, " q=0.") != ""
		}
	}
	return false
}
