package operator

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/internal/folder"
	"github.com/hotbay-engine/hotbay/plugins"
)

const (
	maxUploadBytes   = 256 << 20
	maxUploadModules = 256
	maxUploadParts   = 16384
	// maxUploads is how many uploads are held in memory at once. Others wait, unread.
	maxUploads = 2
)

// An upload is what a form holds. Only a deploy has a design, and modules that are kept.
type upload struct {
	sources []plugins.Source
	names   []string
	design  []byte
	kept    []string
}

// blame adds the name of its file to the error of one of the sources.
func (u upload) blame(err error) error {
	if bad, ok := errors.AsType[*catalog.SourceError](err); ok {
		return fmt.Errorf("%s: %w", u.names[bad.Index], err)
	}
	return err
}

// receive reads a request's form, once there is room for it. The caller calls done when it has no more use for that.
func (api *API) receive(r *http.Request) (u upload, done func(), err error) {
	select {
	case api.uploads <- struct{}{}:
		done = func() { <-api.uploads }
	case <-r.Context().Done():
		return u, func() {}, refusal(catalog.ErrClosed)
	}
	r.Body = io.NopCloser(io.MultiReader(r.Body, strings.NewReader("\r\n"), cutShort{}))
	form, err := r.MultipartReader()
	if err == nil {
		u, err = readUpload(form)
	}
	if err != nil {
		return u, done, admin.BadBody(err)
	}
	return u, done, nil
}

// cutShort follows a form's last line. A multipart.Reader reports a form that ends inside a part's
// headers as a whole one; with this, io.EOF can only mean the closing boundary.
type cutShort struct{}

func (cutShort) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

func readUpload(form *multipart.Reader) (u upload, err error) {
	for range maxUploadParts + 1 {
		part, err := form.NextRawPart()
		if errors.Is(err, io.EOF) {
			return u, nil
		} else if err != nil {
			return upload{}, err
		}
		data, err := io.ReadAll(part)
		if err == nil {
			err = u.add(part, data)
		}
		if err != nil {
			return upload{}, err
		}
	}
	return upload{}, fmt.Errorf("it has more than %d parts", maxUploadParts)
}

func (u *upload) add(part *multipart.Part, data []byte) error {
	switch path, isData := strings.CutPrefix(part.FormName(), "data/"); {
	case part.FormName() == "design":
		u.design = data
	case part.FormName() == "keep":
		u.kept = append(u.kept, string(data))
	case part.FormName() == "module" && len(u.sources) == maxUploadModules:
		return fmt.Errorf("it has more than %d modules", maxUploadModules)
	case part.FormName() == "module":
		u.names = append(u.names, cmp.Or(part.FileName(), fmt.Sprint("module ", len(u.names)+1)))
		u.sources = append(u.sources, plugins.Source{Code: data, Files: map[string][]byte{}})
	case !isData || len(u.sources) == 0:
		return fmt.Errorf(`part %q is neither "module" nor "data/PATH" after one`, part.FormName())
	case !fs.ValidPath(path) || path == "." || strings.ContainsAny(path, "\\\x00"):
		return fmt.Errorf("data file %q needs a plain relative path with forward slashes", path)
	case folder.IsScratch(path):
	default:
		files := u.sources[len(u.sources)-1].Files
		if _, twice := files[path]; twice {
			return fmt.Errorf("data file %q is given twice", path)
		}
		files[path] = data
	}
	return nil
}
