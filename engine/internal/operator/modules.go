package operator

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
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
	Canary string             `query:"canary" doc:"run it only in these scenes, instances or templates' new instances, with commas between them"`
	Share  uint               `query:"share" doc:"the percentage of a template's new instances that run the canary; 100 by default"`
}

type rollbackRequest struct {
	Name string `path:"name"`
	To   string `query:"to" doc:"the label or hash of the version that is expected to run; any other is refused"`
}

type modulesQuery struct {
	Unloaded bool `query:"unloaded" doc:"also list those that have been unloaded, last"`
}

type attachRequest struct {
	Address string `json:"address" doc:"the loopback HOST:PORT that the process printed when it was started with --debug"`
}

func (api *API) modules(r *http.Request, q modulesQuery) ([]listed, error) {
	usage := map[string]any{}
	for name, u := range usageOf(api.census(r).Scenes) {
		usage[name] = u
	}
	list, infos := []listed{}, api.Catalog.List()
	if q.Unloaded {
		infos = append(infos, api.Catalog.Unloaded()...)
	}
	for _, info := range infos {
		list = append(list, listed{info, usage[info.Name]})
	}
	return list, nil
}

func (api *API) load(r *http.Request, in uploadForm) ([]catalog.Change, error) {
	if in.Share > 0 && in.Canary == "" {
		return nil, badRequest("share: it is that of a canary, so name a template as the canary's")
	}
	if in.Others != catalog.RefuseOthers && in.Others != catalog.KeepOthers && in.Others != catalog.RemoveOthers {
		return nil, badRequest("other_files: %.64q is neither keep nor remove", in.Others)
	}
	u, done, err := api.receive(r)
	defer done()
	if err != nil {
		return nil, err
	} else if len(u.sources) == 0 || u.design != nil || u.kept != nil {
		return nil, admin.BadBody(errors.New(`it has no part named "module", or has those of a deploy`))
	}
	admin.Note(r, "%s", strings.Join(u.names, ", "))
	terms := catalog.Terms{Others: in.Others, Force: in.Force, Canary: api.trial(in.Canary, in.Share)}
	changes, err := api.Catalog.Upload(asked(r), terms, u.sources...)
	err = u.blame(err)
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

func (api *API) unload(r *http.Request, in named) (catalog.Change, error) {
	change, err := api.Catalog.Unload(asked(r), in.Name)
	return noted(r, change, err)
}

func (api *API) rollback(r *http.Request, in rollbackRequest) (catalog.Change, error) {
	change, err := api.Catalog.RollbackTo(asked(r), in.Name, in.To)
	return noted(r, change, err)
}

func (api *API) history(_ *http.Request, in named) ([]catalog.Change, error) {
	history, err := api.Catalog.History(in.Name)
	return history, refusal(err)
}

func (api *API) attach(r *http.Request, in attachRequest) (catalog.Change, error) {
	change, err := api.Catalog.Debug(asked(r), in.Address)
	return noted(r, change, err)
}

// asked is the context for a change to the catalog.
func asked(r *http.Request) context.Context { return catalog.AskedBy(r.Context(), operatorOf(r)) }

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
	case errors.Is(err, catalog.ErrClosed), errors.Is(err, catalog.ErrUnrecorded):
		status = http.StatusServiceUnavailable
	}
	return admin.Errorf(status, "%v", err)
}
