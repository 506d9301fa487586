package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// stubHost gives every exchange the same answer without reading it.
type stubHost []byte

func (h stubHost) Exchange([]byte) ([]byte, error) { return h, nil }

// runDispatch gives each of 500 players one message a tick, so that every message
// also pays for its own row in the batch, its wait at the gate and its own flush.
func runDispatch(ctx context.Context, e *env) (Result, error) {
	const players, ticks = 500, 20
	rounds := 101
	if e.Short {
		rounds = 3
	}
	modules, err := e.openModules(ctx)
	if err != nil {
		return nil, err
	}
	grid, err := maps.NewGrid(256, 256, func(int, int) bool { return false })
	if err != nil {
		return nil, err
	}
	st, err := newStage(ctx, modules, grid, world.DefaultSettings())
	if err != nil {
		return nil, err
	}
	defer st.copies.Close()
	direct, err := modules[0].Start(ctx, plugins.StartOptions{Role: abi.RoleScene})
	if err != nil {
		return nil, err
	}
	defer direct.Close()

	var seats []*scene.Player
	for range players {
		seats = append(seats, st.join())
	}
	st.step()
	var call, answer abi.Writer
	call.Begin(abi.OpEvent).U16(5000).U64(1).Bytes(nil).U8(uint8(abi.OriginClient)).U64(0).Text("").U64(1).I64(1).I32(0).U64(1)
	var stub plugins.Exchanger = stubHost(answer.Begin(abi.OpResult).Value(abi.IntValue(1000)).Done())
	input, body := call.Done(), binary.LittleEndian.AppendUint16(nil, 5000)

	var through, baseline []float64
	each := func(since time.Time) float64 { return float64(time.Since(since).Nanoseconds()) / (players * ticks) }
	for range rounds {
		started := time.Now()
		for range ticks {
			for _, p := range seats {
				p.Receive(seat.Input{Frame: protocol.FrameMessage, Number: 1, Payload: body})
			}
			st.step()
		}
		through = append(through, each(started))
		started = time.Now()
		for range players * ticks {
			if err := direct.Call(st.now, input, stub); err != nil {
				return nil, err
			}
		}
		baseline = append(baseline, each(started))
	}
	st.step()
	ns, baselineNS := percentile(through, 0.5), percentile(baseline, 0.5)
	result := Result{"ns_per_message": ns, "baseline_ns": baselineNS, "ratio": ns / baselineNS}
	if sent := rounds * players * ticks; st.sent().frames != sent || st.sent().refusals > 0 {
		err = fmt.Errorf("%d messages got %d answers, %d of them refusals", sent, st.sent().frames, st.sent().refusals)
	}
	return result, errors.Join(err, st.fault)
}
