package admin

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"strings"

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

type named struct {
	Name string `path:"name"`
}

type listed struct {
	catalog.Info
	Usage any `json:"usage,omitempty" doc:"what its copies have used"`
}

// uploadForm only describes the form; readUpload reads it.
type uploadForm struct {
	Module []string `json:"module" doc:"a module's file; each part named data/PATH after it is one of its data files"`
}

type faultsRequest struct {
	Module string `query:"module" doc:"only this module's"`
	Limit  uint   `query:"limit" doc:"at most so many; all that are kept by default"`
}

type attachRequest struct {
	Address string `json:"address" doc:"the loopback HOST:PORT that the process printed when it was started with --debug"`
}

func (s *Server) addModuleRoutes() {
	c := s.opts.Catalog
	Handle(s, Route{Method: "GET", Path: "/api/modules", Role: Viewer, Summary: "The loaded modules"}, s.list)
	uploads := make(chan struct{}, maxUploads)
	Handle(s, Route{Method: "POST", Path: "/api/modules", Summary: "Load or replace modules, as one swap", MaxBody: maxUploadBytes, Consumes: "multipart/form-data"},
		func(r *http.Request, _ uploadForm) ([]catalog.Change, error) {
			select {
			case uploads <- struct{}{}:
				defer func() { <-uploads }()
				return s.load(r)
			case <-r.Context().Done():
				return nil, refusal(catalog.ErrClosed)
			}
		})
	Handle(s, Route{Method: "DELETE", Path: "/api/modules/{name}", Summary: "Unload a module"},
		func(r *http.Request, in named) (catalog.Change, error) {
			change, err := c.Unload(r.Context(), in.Name)
			return noted(r, change, err)
		})
	Handle(s, Route{Method: "POST", Path: "/api/modules/{name}/rollback", Summary: "Return a module to its previous version"},
		func(r *http.Request, in named) (catalog.Change, error) {
			change, err := c.Rollback(r.Context(), in.Name)
			return noted(r, change, err)
		})
	Handle(s, Route{Method: "GET", Path: "/api/modules/{name}/history", Role: Viewer, Summary: "What has happened to a module, newest first"},
		func(_ *http.Request, in named) ([]catalog.Change, error) {
			history, err := c.History(in.Name)
			return history, refusal(err)
		})
	Handle(s, Route{Method: "GET", Path: "/api/faults", Role: Viewer, Summary: "The latest faults of modules, newest first"},
		func(_ *http.Request, in faultsRequest) ([]catalog.FaultReport, error) {
			faults := c.Faults(in.Module)
			if in.Limit > 0 && in.Limit < uint(len(faults)) {
				faults = faults[:in.Limit]
			}
			return faults, nil
		})
	Handle(s, Route{Method: "POST", Path: "/api/debugger", Summary: "Swap in a process that runs under a debugger on the server's machine"}, s.attach)
}

func (s *Server) list(r *http.Request, _ None) ([]listed, error) {
	var usage map[string]any
	if s.opts.Usage != nil {
		usage = s.opts.Usage(r.Context())
	}
	list := []listed{}
	for _, info := range s.opts.Catalog.List() {
		list = append(list, listed{info, usage[info.Name]})
	}
	return list, nil
}

func (s *Server) load(r *http.Request) ([]catalog.Change, error) {
	r.Body = io.NopCloser(io.MultiReader(r.Body, strings.NewReader("\r\n"), cutShort{}))
	form, err := r.MultipartReader()
	if err != nil {
		return nil, badBody(err)
	}
	sources, names, err := readUpload(form)
	if err != nil {
		return nil, badBody(err)
	}
	Note(r, "%s", strings.Join(names, ", "))
	changes, err := s.opts.Catalog.Load(r.Context(), sources...)
	if bad, ok := errors.AsType[*catalog.SourceError](err); ok {
		err = fmt.Errorf("%s: %w", names[bad.Index], err)
	}
	if err != nil {
		return nil, refusal(err)
	}
	note(r, changes...)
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

func (s *Server) attach(r *http.Request, in attachRequest) (catalog.Change, error) {
	change, err := s.opts.Catalog.Debug(r.Context(), in.Address)
	return noted(r, change, err)
}

func noted(r *http.Request, change catalog.Change, err error) (catalog.Change, error) {
	if err == nil {
		note(r, change)
	}
	return change, refusal(err)
}

func note(r *http.Request, changes ...catalog.Change) {
	var lines []string
	for _, c := range changes {
		lines = append(lines, fmt.Sprintf("%s %s %s (%.12s)", c.Action, c.Name, c.Version, c.Hash))
	}
	Note(r, "%s", strings.Join(lines, ", "))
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
	case errors.Is(err, catalog.ErrClosed):
		status = http.StatusServiceUnavailable
	}
	return &Error{status, err.Error()}
}
