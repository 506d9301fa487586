package operator

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/journal"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
)

const (
	// downloadPatience is how long a client may take over each part of a journal.
	downloadPatience = 30 * time.Second
	downloadPart     = 256 << 10
)

type recordRequest struct {
	Name     string `path:"name"`
	LimitMiB int    `json:"limit_mib,omitempty" doc:"the most that the file may take; 256 by default"`
	For      string `json:"for,omitempty" doc:"how long it lasts, such as 5m or 2d; until it is stopped by default"`
}

type named struct {
	Name string `path:"name"`
}

func (api *API) record(r *http.Request, q recordRequest) (journal.Info, error) {
	sc, err := api.scene(q.Name)
	switch {
	case err != nil:
		return journal.Info{}, err
	case q.LimitMiB < 0 || q.LimitMiB > journal.MaxLimitMiB:
		return journal.Info{}, badRequest("the size limit is %d MiB; it must be from 1 to %d", q.LimitMiB, journal.MaxLimitMiB)
	}
	var lasts time.Duration
	if q.For != "" {
		if lasts, err = parseTerm("for", q.For); err != nil {
			return journal.Info{}, err
		}
	}
	info, err := api.Journals.Start(r.Context(), sc, cmp.Or(q.LimitMiB, journal.DefaultLimitMiB), lasts)
	admin.Note(r, "%s", info.Name)
	return info, journalError(err)
}

func (api *API) stopRecording(_ *http.Request, q named) (journal.Info, error) {
	info, err := api.Journals.Stop(q.Name)
	return info, journalError(err)
}

func (api *API) journals(*http.Request, admin.None) ([]journal.Info, error) {
	return api.Journals.List()
}

func (api *API) deleteJournal(_ *http.Request, q named) (admin.None, error) {
	return admin.None{}, journalError(api.Journals.Delete(q.Name))
}

func journalError(err error) error {
	switch {
	case errors.Is(err, journal.ErrNotFound), errors.Is(err, scene.ErrClosed):
		return admin.Errorf(http.StatusNotFound, "%v", err)
	case errors.Is(err, journal.ErrBusy):
		return admin.Errorf(http.StatusConflict, "%v", err)
	case errors.Is(err, scene.ErrSwapped):
		return admin.Errorf(http.StatusConflict, "%v; try again", err)
	case errors.Is(err, journal.ErrTooSmall):
		return badRequest("%v; raise it", err)
	}
	return err
}

func (api *API) download(w http.ResponseWriter, r *http.Request) {
	file, err := api.Journals.Open(r.PathValue("name"))
	if err != nil {
		admin.WriteError(w, journalError(err))
		return
	}
	defer file.Close()
	stat, err := file.Stat()
	if err != nil {
		admin.WriteError(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.FormatInt(stat.Size(), 10))
	for left := stat.Size(); left > 0 && err == nil; left -= downloadPart {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(downloadPatience))
		_, err = io.CopyN(w, file, min(left, downloadPart))
	}
}
