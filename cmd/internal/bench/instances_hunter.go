package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

// The messages of testdata/instances.
const (
	enterHunt = 5000
	leaveHunt = 5001
)

// The wolves' den in the sample forest, and a player's arm.
const (
	denX, denY = 19.5, 21.5
	huntReach  = 2.3
	huntPause  = 550 * time.Millisecond
)

// A hunter is a client that fights the nearest monster whenever it is in an instance.
type hunter struct {
	*client.Client
	blows, loot atomic.Int64
}

func (h *hunter) inside() bool { return strings.Contains(h.World().Place().Scene, "#") }

// enter returns once the hunter is in the instance of that number.
func (h *hunter) enter(ctx context.Context, instance int) error {
	_, err := h.Send(enterHunt, []byte(strconv.Itoa(instance)))
	for deadline := time.Now().Add(patience); err == nil && !h.inside(); time.Sleep(20 * time.Millisecond) {
		if err = errors.Join(h.Err(), ctx.Err()); time.Now().After(deadline) {
			return fmt.Errorf("instance %d did not open in %v", instance, patience)
		}
	}
	return err
}

func (h *hunter) run(ctx context.Context) {
	defer abandon(h.Client)
	turn := time.NewTicker(huntPause)
	defer turn.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-turn.C:
			if h.inside() {
				h.act()
			}
		case event, open := <-h.Events():
			if !open {
				return
			}
			if _, is := client.As[messages.Looted](event); is {
				h.loot.Add(1)
			} else if hit, is := client.As[messages.Struck](event); is {
				if me, _ := h.World().Self(); hit.Attacker == me.ID {
					h.blows.Add(1)
				}
			}
		}
	}
}

// act leaves a failed send to the run, which watches for sessions that end.
func (h *hunter) act() {
	me, _ := h.World().Self()
	prey, distance := client.Entity{X: denX, Y: denY}, math.Inf(1)
	for _, e := range h.World().Entities() {
		if d := math.Hypot(e.X-me.X, e.Y-me.Y); e.Kind == abi.NPC && messages.FighterOf(e).Health() > 0 && d < distance {
			prey, distance = e, d
		}
	}
	if messages.FighterOf(me).Health() < messages.FighterOf(me).MaxHealth()/2 && messages.PlayerOf(me).Bag()["potion"] > 0 {
		_, _ = client.Send(h.Client, &messages.UsePotion{})
	}
	if distance <= huntReach {
		_, _ = client.Send(h.Client, &messages.Attack{Target: prey.ID})
	}
	if distance > 1 {
		_, _ = h.Move(prey.X, prey.Y)
	}
}
