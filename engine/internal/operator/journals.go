package operator

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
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
	if holder, open := api.Realm.Holders()[q.Name]; open && errors.Is(err, journal.ErrNotFound) {
		err = cmp.Or(api.on(holder), err)
	}
	return info, journalError(err)
}

// A journalRow is a journal, with the node in whose data folder it is.
type journalRow struct {
	journal.Info
	Node string `json:"node,omitempty"`
}

func (api *API) journals(r *http.Request, _ admin.None) ([]journalRow, error) {
	own, err := api.Journals.List()
	rows := slices.Concat(askOthers[[]journalRow](api, r)...)
	for _, info := range own {
		rows = append(rows, journalRow{info, api.Realm.Node.Name})
	}
	slices.SortStableFunc(rows, func(a, b journalRow) int { return a.Started.Compare(b.Started) })
	return listOf(rows), err
}

// seekJournal passes on a request for a journal that this node lacks and another has.
func (api *API) seekJournal(r *http.Request, err error) error {
	list, spreads := admin.Echo(r)
	if list.Method, list.URI = http.MethodGet, "/api/journals"; spreads && errors.Is(err, journal.ErrNotFound) {
		for _, row := range slices.Concat(askAll[[]journalRow](r.Context(), api, list)...) {
			if row.Name == r.PathValue("name") {
				return admin.Elsewhere(row.Node)
			}
		}
	}
	return journalError(err)
}

func (api *API) deleteJournal(r *http.Request, q named) (admin.None, error) {
	return admin.None{}, api.seekJournal(r, api.Journals.Delete(q.Name))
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
		api.relay.server.Fail(w, r, api.seekJournal(r, err))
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
