package operator

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/cluster"
	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/internal/schema"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	maxFollowers = 16
	// traceBacklog is how many lines may wait for one follower, who then misses the next and is told so.
	traceBacklog    = 1024
	maxTracePayload = 1024
)

// A tracer hands scenes' traces to followers. A scene is traced only while there is one.
type tracer struct {
	mu     sync.Mutex
	scenes map[*scene.Scene]struct{}
	// followers is replaced and never changed, so scenes read it without a lock.
	followers atomic.Pointer[[]*follower]
}

type follower struct {
	// player and id are 0 for any.
	player  uint64
	id      uint16
	backlog chan traced
	missed  atomic.Uint64
}

// traced is a trace whose payload is a copy, and may have been cut.
type traced struct {
	inspect.Trace
	at    time.Time
	bytes int
}

func (t *tracer) current() []*follower {
	if list := t.followers.Load(); list != nil {
		return *list
	}
	return nil
}

func (t *tracer) add(sc *scene.Scene) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.scenes == nil {
		t.scenes = map[*scene.Scene]struct{}{}
	}
	if t.scenes[sc] = struct{}{}; len(t.current()) > 0 {
		sc.SetTrace(t.offer)
	}
}

func (t *tracer) remove(sc *scene.Scene) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.scenes, sc)
}

// follow returns nil if there are too many followers. The trace covers every tick that starts later.
func (t *tracer) follow(player uint64, id uint16) *follower {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.current()) == maxFollowers {
		return nil
	}
	f := &follower{player: player, id: id, backlog: make(chan traced, traceBacklog)}
	t.replace(append(slices.Clone(t.current()), f))
	return f
}

func (t *tracer) unfollow(f *follower) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.replace(slices.DeleteFunc(slices.Clone(t.current()), func(other *follower) bool { return other == f }))
}

func (t *tracer) replace(followers []*follower) {
	was := len(t.current()) > 0
	if t.followers.Store(&followers); was == (len(followers) > 0) {
		return
	}
	for sc := range t.scenes {
		if was {
			sc.SetTrace(nil)
		} else {
			sc.SetTrace(t.offer)
		}
	}
}

// offer runs on scenes' goroutines, and never waits.
func (t *tracer) offer(trace inspect.Trace) {
	for _, f := range t.current() {
		if f.player != 0 && f.player != trace.Player || f.id != 0 && f.id != trace.ID {
			continue
		}
		if len(f.backlog) < traceBacklog {
			kept := traced{trace, time.Now(), len(trace.Payload)}
			kept.Payload = bytes.Clone(trace.Payload[:min(kept.bytes, maxTracePayload)])
			select {
			case f.backlog <- kept:
				continue
			default:
			}
		}
		f.missed.Add(1)
	}
}

type traceQuery struct {
	Player string `query:"player" doc:"a name or an ID; the player need not be online yet"`
	ID     string `query:"id" doc:"a message's or an event's, or a message's name in the schema"`
}

type traceLine struct {
	Time    time.Time       `json:"time"`
	Scene   string          `json:"scene"`
	Mirror  string          `json:"mirror,omitempty" doc:"the server of that scene, while the player is away on it"`
	Tick    uint64          `json:"tick"`
	Kind    string          `json:"kind" doc:"client, event, module (a notice or a post), call (within another's transaction) or sent (to a client)"`
	ID      uint16          `json:"id"`
	Event   string          `json:"event,omitempty"`
	Message string          `json:"message,omitempty" doc:"its name in the schema"`
	Player  uint64          `json:"player,omitempty"`
	Name    string          `json:"name,omitempty" doc:"of the player, while they are online"`
	Bytes   int             `json:"bytes" doc:"of the whole payload, of which the first 1,024 are shown"`
	Text    string          `json:"text,omitempty"`
	Base64  []byte          `json:"base64,omitempty" doc:"in place of text, for a payload that is none"`
	JSON    json.RawMessage `json:"json,omitempty" doc:"the payload by the schema, if it decodes, or the fields of an event"`
	Took    time.Duration   `json:"time_ns" doc:"in modules"`
	Refusal string          `json:"refusal,omitempty" doc:"why it had no effect"`
	Missed  uint64          `json:"missed,omitempty" doc:"how many lines were dropped about here, because the reader fell behind"`
}

func (api *API) trace(r *http.Request, q traceQuery, send func(...traceLine) error) error {
	var who seat.Identity
	id, err := api.Catalog.Schemas().ID(cmp.Or(q.ID, "0"))
	if err != nil {
		return badRequest("id: %v", err)
	}
	if q.Player == "" && id == 0 {
		return badRequest("give a player, an ID or both")
	} else if q.Player != "" {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		found, err := api.find(ctx, q.Player)
		if cancel(); err != nil {
			return classify(err)
		}
		who = found.identity()
	}
	f := api.tracer.follow(who.Player, id)
	if f == nil {
		return admin.Errorf(http.StatusTooManyRequests, "%d traces are running, which is the limit; end one", maxFollowers)
	}
	defer api.tracer.unfollow(f)
	var poll <-chan time.Time
	var lent <-chan struct{}
	away := &cluster.TraceQuery{Follower: rand.Text(), Player: who.Player, ID: id}
	askMirror := func() []traceLine {
		lent = api.Cluster.NextLoan()
		if api.Cluster.MatchOf(who.Player) != nil {
			lent = nil // others' loans are no reason to ask again
		}
		return api.traceAway(r.Context(), away)
	}
	var lines []traceLine
	if _, first := admin.Echo(r); first && who.Player != 0 { // the realm's other nodes must not ask too
		poll, lines = time.Tick(awayPoll), askMirror()
	}
	// The first, empty send gives the caller the headers, which say that the trace has begun.
	err = send(lines...)
	for err == nil {
		select {
		case <-r.Context().Done():
			return nil
		case first := <-f.backlog:
			lines = api.waitingLines([]traceLine{api.describeTrace(first, who, api.Catalog.Schemas())}, f, who, traceBacklog)
		case <-poll:
			lines = askMirror()
		case <-lent:
			lines = askMirror()
		}
		if len(lines) > 0 {
			err = send(lines...)
		}
	}
	return err
}

// waitingLines appends what waits for a follower, up to a limit.
func (api *API) waitingLines(lines []traceLine, f *follower, who seat.Identity, limit int) []traceLine {
	for range min(len(f.backlog), limit) {
		lines = append(lines, api.describeTrace(<-f.backlog, who, api.Catalog.Schemas()))
	}
	if len(lines) > 0 {
		lines[len(lines)-1].Missed = f.missed.Swap(0)
	}
	return lines
}

func (api *API) describeTrace(t traced, who seat.Identity, schemas schema.Set) traceLine {
	line := traceLine{
		Time: t.at.UTC(), Scene: t.Scene, Tick: t.Tick, Kind: t.Kind, ID: t.ID, Event: eventName(t.ID),
		Player: t.Player, Name: who.Name, Bytes: t.bytes, Took: t.Time, Refusal: t.Refusal, JSON: eventJSON(t.ID, t.Payload),
	}
	if p := api.Realm.Session(t.Player); p != nil {
		line.Name = p.Name
	}
	if m, typed := schemas.ByID(t.ID); typed {
		line.Message = m.Name
		if len(t.Payload) == t.bytes {
			line.JSON = m.JSON(t.Payload)
		}
	}
	text := t.Payload
	// The cut may have split a character.
	for n := 1; n < utf8.UTFMax && len(t.Payload) < t.bytes && !utf8.Valid(text); n++ {
		text = text[:len(text)-1]
	}
	if shown, isText := textOf(text); isText && t.ID >= abi.FirstMessage {
		line.Text = shown
	} else {
		line.Base64 = t.Payload
	}
	return line
}

func textOf(data []byte) (text string, isText bool) {
	binary := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
	return string(data), utf8.Valid(data) && !bytes.ContainsFunc(data, binary)
}
