package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"time"
)

const (
	// maxBody is a request's limit unless its route sets another.
	maxBody = 1 << 20
	// writeTimeout is how long a client may take to read an answer, or a line of a stream.
	writeTimeout = 30 * time.Second
)

// A Route is one row of the API. Every method but GET is a change: it needs more than View, and is audited.
type Route struct {
	// Method and Path are as in an http.ServeMux pattern, such as "/api/modules/{name}".
	Method, Path string
	Summary      string
	Scope        Scope
	// MaxBody is the most bytes that a request may carry; 0 means 1 MiB.
	MaxBody int64
	// Consumes and Produces are the media types of a route that does not take or give JSON.
	// Handle leaves a body that it Consumes for the handler to read.
	Consumes, Produces string
}

// Gives returns the route with the media type that it produces.
func (r Route) Gives(mediaType string) Route {
	r.Produces = mediaType
	return r
}

// Changes reports whether the route changes something.
func (r Route) Changes() bool { return r.Method != http.MethodGet }

type route struct {
	Route
	in, out reflect.Type // nil for a mounted handler
}

// Routes returns the table.
func (s *Server) Routes() (routes []Route) {
	for _, r := range s.routes {
		routes = append(routes, r.Route)
	}
	return routes
}

// None is the input of a route that takes nothing, and the output of one that gives nothing.
type None struct{}

// An Error is an answer other than success. Any other error of a handler is answered with status 500.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an *Error.
func Errorf(status int, format string, args ...any) error {
	return &Error{status, fmt.Sprintf(format, args...)}
}

// An Action is one attempt to change something.
type Action struct {
	Time     time.Time `json:"time"`
	Operator string    `json:"operator"`
	Remote   string    `json:"remote"`
	Method   string    `json:"method"`
	Path     string    `json:"path"`
	// Detail is what the handler has said with Note.
	Detail string `json:"detail,omitempty"`
	Status int    `json:"status"`
	Error  string `json:"error,omitempty"`
}

// Note says, for the audit, what a request has asked for beyond its path.
func Note(r *http.Request, format string, args ...any) {
	if action, ok := r.Context().Value(actionKey{}).(*Action); ok {
		action.Detail = fmt.Sprintf(format, args...)
	}
}

// NotePath has the audit record another path for a request.
func NotePath(r *http.Request, path string) {
	if action, ok := r.Context().Value(actionKey{}).(*Action); ok {
		action.Path = path
	}
}

// Caller is whose token a handler's request came with.
func Caller(r *http.Request) Member {
	if h, ok := r.Context().Value(callerKey{}).(*holder); ok {
		return h.Member
	}
	return Member{}
}

type (
	actionKey struct{}
	callerKey struct{}
)

// Handle adds a JSON route. In is a struct: a field tagged `path:"name"` or `query:"name"` is filled
// from the URL, and may be a string, a boolean or a number; the others come from the body.
// A `doc` tag describes a field in the OpenAPI document.
func Handle[In, Out any](s *Server, r Route, f func(*http.Request, In) (Out, error)) {
	s.add(route{r, reflect.TypeFor[In](), reflect.TypeFor[Out]()}, func(w http.ResponseWriter, req *http.Request) {
		var out Out
		in, err := bind[In](r, req)
		if err == nil {
			out, err = f(req, in)
		}
		if err != nil {
			s.Fail(w, req, err)
			return
		}
		writeJSON(w, http.StatusOK, out)
	})
}

// Stream adds a route that answers with a line of JSON for each call of send, until f returns.
// The request's context ends when the client leaves or the server closes. An *Error after the first line breaks the connection.
func Stream[In, Line any](s *Server, r Route, f func(r *http.Request, in In, send func(...Line) error) error) {
	r.Produces = "application/x-ndjson"
	s.add(route{r, reflect.TypeFor[In](), reflect.TypeFor[Line]()}, func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", r.Produces)
		control, out, begun := http.NewResponseController(w), json.NewEncoder(w), false
		in, err := bind[In](r, req)
		if err == nil {
			err = f(req, in, func(lines ...Line) error {
				begun = true
				_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
				for _, line := range lines {
					if err := out.Encode(line); err != nil {
						return err
					}
				}
				return control.Flush()
			})
		}
		// The stream's own end must be written too, however long it was quiet.
		_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
		if _, failed := errors.AsType[*Error](err); failed && begun {
			panic(http.ErrAbortHandler) // so that the client cannot take what it has for the whole answer
		} else if err != nil && !begun {
			s.Fail(w, req, err)
		}
	})
}

// Write adds a route whose handler writes the answer itself. It may return an error until it has begun to.
func Write[In any](s *Server, r Route, f func(http.ResponseWriter, *http.Request, In) error) {
	s.add(route{Route: r}, func(w http.ResponseWriter, req *http.Request) {
		in, err := bind[In](r, req)
		if err == nil {
			err = f(w, req, in)
		}
		if err != nil {
			s.Fail(w, req, err)
		}
	})
}

// Mount adds a plain handler behind the route's checks, such as static files for the Public.
func (s *Server) Mount(r Route, h http.Handler) { s.add(route{Route: r}, h.ServeHTTP) }

func (s *Server) add(r route, h http.HandlerFunc) {
	if r.Method == "" || r.Scope == 0 || r.Changes() && r.Scope.Role() != Operator.String() {
		panic(fmt.Sprintf("admin: route %q %q needs a method and a scope, and only GET may be public or open to viewers", r.Method, r.Path))
	}
	s.routes = append(s.routes, r)
	s.mux.HandleFunc(r.Method+" "+r.Path, func(w http.ResponseWriter, req *http.Request) {
		req.Body = http.MaxBytesReader(w, req.Body, cmp.Or(r.MaxBody, maxBody))
		if r.Scope == Public {
			h(w, req)
		} else if caller := s.callerOf(req); caller != nil {
			s.serveFor(caller, r.Route, h, w, req)
		} else {
			// Without this, a stranger could hold the connection with a body that never comes.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(headerTimeout))
			w.Header().Set("WWW-Authenticate", "Bearer")
			WriteError(w, errToken)
		}
	})
}

var errToken = Errorf(http.StatusUnauthorized, "the admin token is missing or wrong, or has been revoked; "+
	"run the command in the game's folder, or set HOTBAY_TOKEN to the server's (by default in data/%s)", tokenFile)

// serveFor audits a request, checks its scope, and ends it if the caller's token is revoked meanwhile.
func (s *Server) serveFor(caller *holder, r Route, h http.HandlerFunc, w http.ResponseWriter, req *http.Request) {
	req, node := embark(req, r, caller.Member)
	journey := journeyOf(req)
	ctx, cancel := context.WithCancel(context.WithValue(req.Context(), callerKey{}, caller))
	defer cancel()
	defer context.AfterFunc(caller.life, cancel)()
	if r.Changes() && s.opts.Audit != nil && !journey.Echo {
		action := &Action{Time: time.Now().UTC(), Operator: caller.Name, Remote: req.RemoteAddr, Method: req.Method, Path: req.URL.Path}
		defer func() {
			if !journey.passed {
				s.opts.Audit(*action)
			}
		}()
		w, ctx = audited{w, action}, context.WithValue(ctx, actionKey{}, action)
	}
	if !caller.Scopes.Has(r.Scope) {
		WriteError(w, Errorf(http.StatusForbidden, "%s may not do this; use a token with the scope %s", caller.Name, r.Scope))
		return
	}
	if node != "" && s.relay != nil {
		s.Fail(w, req.WithContext(ctx), Elsewhere(node))
		return
	}
	h(w, req.WithContext(ctx))
}

// audited notes an answer's status in its action.
type audited struct {
	http.ResponseWriter
	action *Action
}

func (a audited) Unwrap() http.ResponseWriter { return a.ResponseWriter }

func (a audited) WriteHeader(status int) {
	a.action.Status = status
	a.ResponseWriter.WriteHeader(status)
}

func (a audited) Write(p []byte) (int, error) {
	a.action.Status = cmp.Or(a.action.Status, http.StatusOK)
	return a.ResponseWriter.Write(p)
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	body, err := json.Marshal(v)
	if err != nil {
		WriteError(w, err)
		return
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n'))
}

// WriteError answers with an error, for a mounted handler.
func WriteError(w http.ResponseWriter, err error) {
	answer, ok := errors.AsType[*Error](err)
	if !ok {
		answer = &Error{http.StatusInternalServerError, err.Error()}
	}
	if a, ok := w.(audited); ok {
		a.action.Error = answer.Message
	}
	writeJSON(w, answer.Status, answer)
}

// BadBody is the answer to a request whose body cannot be read.
func BadBody(err error) error {
	if big, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return Errorf(http.StatusRequestEntityTooLarge, "the request is over its limit of %d bytes; send less at once", big.Limit)
	}
	return Errorf(http.StatusBadRequest, "the request's body: %v; see /openapi.json", err)
}

// parameter returns where in the URL a field comes from ("path", "query" or ""), and under what name.
func parameter(f reflect.StructField) (in, name string) {
	for _, in := range []string{"path", "query"} {
		if name := f.Tag.Get(in); name != "" {
			return in, name
		}
	}
	return "", ""
}

func bind[In any](route Route, r *http.Request) (in In, err error) {
	if route.Changes() && route.Consumes == "" {
		body := json.NewDecoder(r.Body)
		body.DisallowUnknownFields()
		if err = body.Decode(&in); err == nil {
			if _, err = body.Token(); err == nil {
				err = errors.New("more follows the JSON value")
			}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return in, BadBody(err)
		}
	}
	// A body can take minutes to come.
	if caller, ok := r.Context().Value(callerKey{}).(*holder); ok && caller.life.Err() != nil {
		return in, errToken
	}
	query := r.URL.Query()
	for _, field := range reflect.VisibleFields(reflect.TypeFor[In]()) {
		where, name := parameter(field)
		if where == "" {
			continue
		}
		value := reflect.ValueOf(&in).Elem().FieldByIndex(field.Index)
		value.SetZero()
		text := query.Get(name)
		if where == "path" {
			text = r.PathValue(name)
		}
		if text != "" && !setFromText(value, text) {
			return in, Errorf(http.StatusBadRequest, "%s: %q is not a valid %s", name, text, field.Type.Kind())
		}
	}
	return in, nil
}

func setFromText(v reflect.Value, text string) bool {
	if v.Kind() == reflect.String {
		v.SetString(text)
		return true
	}
	if v.Kind() == reflect.Bool {
		on, err := strconv.ParseBool(text)
		v.SetBool(on)
		return err == nil
	}
	return json.Unmarshal([]byte(text), v.Addr().Interface()) == nil
}
