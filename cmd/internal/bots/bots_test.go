package bots

import (
	"context"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/cmd/internal/bots/botstest"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

type behaviour struct {
	Walker
	event func(*Bot, client.Event)
}

func (w *behaviour) Event(b *Bot, e client.Event) {
	w.Walker.Event(b, e)
	w.event(b, e)
}

func TestWalkersSpreadAndTheirMovesAreTimed(t *testing.T) {
	const count = 20
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var far atomic.Int32
	report, err := Run(ctx, Options{
		Client: client.Options{URL: botstest.Start(t), WebSocket: true}, Count: count, Prefix: "bot",
		Behaviour: func(*Bot) Behaviour {
			arrived := false
			return &behaviour{Walker{Every: 5 * time.Millisecond}, func(b *Bot, e client.Event) {
				if e.Kind == client.Move && !arrived && b.run.measuring.Load() && math.Hypot(e.X-100, e.Y-100) > 5*farthest {
					if arrived = true; far.Add(1) == count {
						stop()
					}
				}
			}}
		},
	})
	if err != nil || far.Load() != count || report.Connected != count || report.Disconnects != 0 ||
		report.Answered == 0 || report.RTTP99MS < report.RTTP50MS || report.RTTP50MS <= 0 || report.BytesIn <= 0 {
		t.Errorf("%d went far: %+v, %v", far.Load(), report, err)
	}
}

func TestDisconnectsAreCountedAndARunEndsWithItsLastBot(t *testing.T) {
	report, err := Run(t.Context(), Options{
		Client: client.Options{URL: botstest.Start(t), WebSocket: true}, Count: 3, Prefix: "bot",
		Behaviour: func(*Bot) Behaviour {
			return &behaviour{event: func(b *Bot, _ client.Event) { _, _ = b.Client.Send(botstest.Kick, []byte("enough")) }}
		},
	})
	if err != nil || report.Connected != 3 || report.Disconnects != 3 || !strings.Contains(report.Error, "enough") {
		t.Errorf("%+v, %v", report, err)
	}
}

func TestAQuantileIsTheEdgeOfItsBucket(t *testing.T) {
	h := new(histogram)
	for ms := range 100 {
		h.add(time.Duration(ms) * time.Millisecond)
	}
	if p50, p99 := h.quantileMS(0.5), h.quantileMS(0.99); p50 != 49.1 || p99 != 98.1 {
		t.Errorf("got %v and %v", p50, p99)
	}
}
