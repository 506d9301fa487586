//go:build !wasip1

// Webhook posts news of the game, as JSON, to the URL in its settings:
//
//	[module.webhook.settings]
//	url = "https://example.com/hook"
//
// WASM has no network and a handler must not wait, so this module is a process
// (the first line says so) and the HTTP call is a service: a handler asks for it
// with Request, the scene ticks on, and the outcome arrives at OnReply.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

const service = "webhook"

type settings struct {
	URL string `json:"url"`
}

// An event is what this module posts by itself: "new_player" or "feedback".
type event struct {
	Event  string       `json:"event"`
	Realm  string       `json:"realm"`
	Player sdk.PlayerID `json:"player"`
	Name   string       `json:"name"`
	Text   string       `json:"text,omitempty"`
}

func init() {
	sdk.Register("webhook", "1.0.0", func(m *sdk.Module) {
		s := typed.Settings(m, settings{})
		if s.URL == "" {
			return
		}
		if u, err := url.Parse(s.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			m.Refuse(errors.New("url in hotbay.toml must look like https://example.com/hook"))
		}
		m.Service(service, s.post)

		m.OnConnect(func(tx *sdk.Tx, player sdk.Entity, first bool) error {
			if first {
				tx.Request(sdk.Request{Service: service, Payload: about(tx, player, "new_player", "")})
			}
			return nil
		})
		sdk.Handle(m, func(tx *sdk.Tx, _ sdk.Message, news *messages.Publish) error {
			tx.Request(sdk.Request{Service: service, Payload: []byte(news.Body)})
			return nil
		})
		sdk.Handle(m, feedback)

		m.OnReply(service, func(_ *sdk.Tx, reply sdk.Reply) error {
			if reply.Err != nil {
				m.Warnf("the webhook failed: %v", reply.Err)
			}
			if reply.Owner.ID() != 0 {
				sdk.Send(reply.Owner, &messages.FeedbackSent{Ok: reply.Err == nil})
			}
			return nil
		})
	})
}

func feedback(tx *sdk.Tx, msg sdk.Message, note *messages.Feedback) error {
	if strings.TrimSpace(note.Text) == "" || utf8.RuneCountInString(note.Text) > game.MaxNote {
		return sdk.VetoAs(messages.RefusalBadText, fmt.Sprintf("feedback must have from 1 to %d characters", game.MaxNote))
	}
	player := messages.Player(msg.Sender)
	if tx.Now().UnixMilli() < player.FeedbackQuietUntil() {
		return sdk.VetoAs(messages.RefusalTooSoon, "you can send feedback once a minute")
	}
	player.SetFeedbackQuietUntil(tx.Now().Add(time.Minute).UnixMilli())
	// The reply finds its owner even in another scene.
	tx.Request(sdk.Request{Service: service, Owner: msg.Sender, Payload: about(tx, msg.Sender, "feedback", note.Text)})
	return nil
}

func about(tx *sdk.Tx, player sdk.Entity, kind, text string) []byte {
	return typed.Encode(event{kind, tx.Scene().Realm, player.Player(), player.Name(), text})
}

// post runs off the tick, so it may block until ctx ends.
func (s settings) post(ctx context.Context, _ sdk.PlayerID, payload []byte) ([]byte, error) {
	if !json.Valid(payload) {
		return nil, errors.New("a module has published something that is not JSON")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	// The news goes to the configured address and no other.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, which often holds a secret
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("the URL answered with status %d", response.StatusCode)
	}
	return nil, nil
}

func main() { sdk.Main() }
