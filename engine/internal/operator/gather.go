package operator

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// What is spread over the nodes is gathered by giving each of them the same request.

// echo gives take the values in another node's answer to the same request, as they come.
func echo[Out any](ctx context.Context, api *API, to saved.NodeID, request admin.Relayed, take func([]Out) error) error {
	var text []byte
	return api.relay.fetch(ctx, to, request, func(p piece) error {
		if p.Status != http.StatusOK {
			return errors.New(string(p.Bytes))
		}
		text = append(text, p.Bytes...)
		whole := bytes.LastIndexByte(text, '\n') + 1
		var values []Out
		for line := range bytes.Lines(text[:whole]) {
			var v Out
			if err := json.Unmarshal(line, &v); err != nil {
				return err
			}
			values = append(values, v)
		}
		text = text[whole:]
		return take(values)
	})
}

// askOthers gives the other nodes' answers to the same request. It leaves out a node that does not answer.
func askOthers[Out any](api *API, r *http.Request) []Out {
	request, spreads := admin.Echo(r)
	if !spreads {
		return nil
	}
	return askAll[Out](r.Context(), api, request)
}

func askAll[Out any](ctx context.Context, api *API, request admin.Relayed) (answers []Out) {
	ctx, cancel := context.WithTimeout(ctx, surveyPatience+time.Second)
	defer cancel()
	var mu sync.Mutex
	api.withPeers(func(to saved.NodeID) {
		_ = echo(ctx, api, to, request, func(more []Out) error {
			mu.Lock()
			defer mu.Unlock()
			answers = append(answers, more...)
			return nil
		})
	})
	return answers
}

// withPeers calls f for all other nodes at once, and waits.
func (api *API) withPeers(f func(saved.NodeID)) {
	var asking sync.WaitGroup
	for _, m := range api.Realm.Node.Peers() {
		asking.Go(func() { f(m.ID) })
	}
	asking.Wait()
}

// merged makes one stream of every node's. The first lines of each are sent together, as arrange leaves them.
func merged[In, Line any](api *API, own func(*http.Request, In, func(...Line) error) error, arrange func(In, []Line) []Line,
) func(*http.Request, In, func(...Line) error) error {
	return func(r *http.Request, in In, send func(...Line) error) error {
		request, spreads := admin.Echo(r)
		peers := api.Realm.Node.Peers()
		if !spreads || len(peers) == 0 {
			return own(r, in, send)
		}
		ctx, cancel := context.WithCancel(r.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		type news struct {
			lines       []Line
			first, last bool
			err         error
		}
		all := make(chan news)
		follow := func(stream func(take func([]Line) error) error) {
			first := true
			tell := func(n news) error {
				n.first, first = first, false
				select {
				case all <- n:
				case <-ctx.Done():
				}
				return ctx.Err()
			}
			running.Go(func() {
				_ = tell(news{last: true, err: stream(func(lines []Line) error { return tell(news{lines: slices.Clone(lines)}) })})
			})
		}
		follow(func(take func([]Line) error) error {
			return own(r.WithContext(ctx), in, func(lines ...Line) error { return take(lines) })
		})
		for _, m := range peers {
			follow(func(take func([]Line) error) error {
				_ = echo(ctx, api, m.ID, request, take) // the stream goes on without a node that has gone
				return nil
			})
		}
		var held []Line
		unheard, patience := len(peers)+1, time.After(surveyPatience)
		for open := unheard; open > 0; {
			waited := unheard > 0
			select {
			case <-ctx.Done():
				return nil
			case <-patience:
				unheard = 0
			case n := <-all:
				if n.err != nil {
					return n.err
				}
				held, unheard, open = append(held, n.lines...), unheard-countTrue(n.first), open-countTrue(n.last)
			}
			if unheard > 0 {
				continue
			} else if waited && arrange != nil {
				held = arrange(in, held)
			}
			if err := send(held...); err != nil {
				return err
			}
			held = nil
		}
		return nil
	}
}
