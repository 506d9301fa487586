package operator

import (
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
	maxUploadModules = 64
	maxUploadParts   = 16384
	// maxUploads is how many uploads are held in memory at once. Others wait, unread.
	maxUploads = 2
)

type listed struct {
	catalog.Info
	Usage any `json:"usage,omitempty" doc:"what its copies have used"`
}

// An uploadForm's Module only describes the form, which readUpload reads.
type uploadForm struct {
	Module []string           `json:"module" doc:"a module's file; each part named data/PATH after it is one of its data files"`
	Others catalog.OtherFiles `query:"other_files" doc:"keep or remove the data files that a module has and the upload lacks; without this, such an upload is refused"`
	Force  bool               `query:"force" doc:"load it even if its schema breaks clients, posts or saved values"`
}

type rollbackRequest struct {
	Name string `path:"name"`
	To   string `query:"to" doc:"the label or hash of the version that is expected to run; any other is refused"`
}

type faultsRequest struct {
	Module string `query:"module" doc:"only this module's"`
	Limit  uint   `query:"limit" doc:"at most so many; all that are kept by default"`
}

type attachRequest struct {
	Address string `json:"address" doc:"the loopback HOST:PORT that the process printed when it was started with --debug"`
}

func (api *API) modules(r *http.Request, _ admin.None) ([]listed, error) {
	usage := api.usage(r.Context())
	list := []listed{}
	for _, info := range api.Catalog.List() {
		list = append(list, listed{info, usage[info.Name]})
	}
	return list, nil
}

func (api *API) load(r *http.Request, in uploadForm) ([]catalog.Change, error) {
	if in.Others != catalog.RefuseOthers && in.Others != catalog.KeepOthers && in.Others != catalog.RemoveOthers {
		return nil, badRequest("other_files: %.64q is neither keep nor remove", in.Others)
	}
	select {
	case api.uploads <- struct{}{}:
		defer func() { <-api.uploads }()
	case <-r.Context().Done():
		return nil, refusal(catalog.ErrClosed)
	}
	r.Body = io.NopCloser(io.MultiReader(r.Body, strings.NewReader("\r\n"), cutShort{}))
	form, err := r.MultipartReader()
	if err != nil {
		return nil, admin.BadBody(err)
	}
	sources, names, err := readUpload(form)
	if err != nil {
		return nil, admin.BadBody(err)
	}
	admin.Note(r, "%s", strings.Join(names, ", "))
	changes, err := api.Catalog.Upload(r.Context(), catalog.Terms{Others: in.Others, Force: in.Force}, sources...)
	if bad, ok := errors.AsType[*catalog.SourceError](err); ok {
		err = fmt.Errorf("%s: %w", names[bad.Index], err)
	}
	if errors.Is(err, catalog.ErrConflict) {
		err = fmt.Errorf("%w; send them along, or say whether to keep or remove them (--other-files, ?other_files=)", err)
	}
	if err != nil {
		return nil, refusal(err)
	}
	note(r, changes...)
	if in.Force {
		admin.Note(r, "by force: %s", listChanges(changes))
	}
	return changes, nil
}

// cutShort follows a form's last line. A multipart.Reader reports a form that ends inside a part's
// headers as a whole one; with this, io.EOF can only mean the closing boundary.
type cutShort struct{}

func (cutShort) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

func readUpload(form *multipart.Reader) (sources []plugins.Source, names []string, err error) {
	for range maxUploadParts + 1 {
		part, err := form.NextRawPart()
		if errors.Is(err, io.EOF) && len(sources) > 0 {
			return sources, names, nil
		} else if errors.Is(err, io.EOF) {
			return nil, nil, errors.New(`it has no part named "module"`)
		} else if err != nil {
			return nil, nil, err
		}
		data, err := io.ReadAll(part)
		if err != nil {
			return nil, nil, err
		}
		switch path, isData := strings.CutPrefix(part.FormName(), "data/"); {
		case part.FormName() == "module" && len(sources) == maxUploadModules:
			return nil, nil, fmt.Errorf("it has more than %d modules", maxUploadModules)
		case part.FormName() == "module":
			name := part.FileName()
			if name == "" {
				name = fmt.Sprint("module ", len(names)+1)
			}
			sources, names = append(sources, plugins.Source{Code: data, Files: map[string][]byte{}}), append(names, name)
		case !isData || len(sources) == 0:
			return nil, nil, fmt.Errorf(`part %q is neither "module" nor "data/PATH" after one`, part.FormName())
		case !fs.ValidPath(path) || path == "." || strings.ContainsAny(path, "\\\x00"):
			return nil, nil, fmt.Errorf("data file %q needs a plain relative path with forward slashes", path)
		case folder.IsScratch(path):
		default:
			files := sources[len(sources)-1].Files
			if _, twice := files[path]; twice {
				return nil, nil, fmt.Errorf("data file %q is given twice", path)
			}
			files[path] = data
		}
	}
	return nil, nil, fmt.Errorf("it has more than %d parts", maxUploadParts)
}

func (api *API) unload(r *http.Request, in named) (catalog.Change, error) {
	change, err := api.Catalog.Unload(r.Context(), in.Name)
	return noted(r, change, err)
}

func (api *API) rollback(r *http.Request, in rollbackRequest) (catalog.Change, error) {
	change, err := api.Catalog.RollbackTo(r.Context(), in.Name, in.To)
	return noted(r, change, err)
}

func (api *API) history(_ *http.Request, in named) ([]catalog.Change, error) {
	history, err := api.Catalog.History(in.Name)
	return history, refusal(err)
}

func (api *API) faults(_ *http.Request, in faultsRequest) ([]catalog.FaultReport, error) {
	faults := api.Catalog.Faults(in.Module)
	if in.Limit > 0 && in.Limit < uint(len(faults)) {
		faults = faults[:in.Limit]
	}
	return faults, nil
}

func (api *API) attach(r *http.Request, in attachRequest) (catalog.Change, error) {
	change, err := api.Catalog.Debug(r.Context(), in.Address)
	return noted(r, change, err)
}

func noted(r *http.Request, change catalog.Change, err error) (catalog.Change, error) {
	if err == nil {
		note(r, change)
	}
	return change, refusal(err)
}

func note(r *http.Request, changes ...catalog.Change) { admin.Note(r, "%s", listChanges(changes)) }

func listChanges(changes []catalog.Change) string {
	var lines []string
	for _, c := range changes {
		lines = append(lines, c.String())
	}
	return strings.Join(lines, ", ")
}

// refusal gives an error of the catalog its status.
func refusal(err error) error {
	status := http.StatusUnprocessableEntity
	switch {
	case err == nil:
		return nil
	case errors.Is(err, catalog.ErrUnknown):
		status = http.StatusNotFound
	case errors.Is(err, catalog.ErrNative):
		status = http.StatusForbidden
	case errors.Is(err, catalog.ErrConflict):
		status = http.StatusConflict
	case errors.Is(err, catalog.ErrBreaks):
		status = http.StatusPreconditionFailed
	case errors.Is(err, catalog.ErrClosed):
		status = http.StatusServiceUnavailable
	}
	return admin.Errorf(status, "%v", err)
}
