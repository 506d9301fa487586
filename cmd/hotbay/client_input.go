package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// maxPlayLine holds the largest message and the words before it.
const maxPlayLine = protocol.MaxPayload + 64

// A playStep is one line of input: a wait, a frame to send, or nothing.
type playStep struct {
	wait time.Duration
	send func(*client.Client) (uint64, error)
}

func parsePlayLine(ctx context.Context, schema *playSchema, line string) (step playStep, err error) {
	word, rest := cutPlayWord(strings.TrimLeft(line, " \t"))
	args := strings.Fields(rest)
	numbers := make([]float64, 0, 3)
	for _, arg := range args[:min(len(args), 3)] {
		if n, err := strconv.ParseFloat(arg, 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
			numbers = append(numbers, n)
		}
	}
	switch {
	case word == "" || word[0] == '#':
	case word == "send":
		message, text := cutPlayWord(strings.TrimLeft(rest, " \t"))
		id, payload, err := schema.payload(ctx, message, text)
		if err != nil {
			return step, errors.New(plainText(err.Error()))
		}
		step.send = func(c *client.Client) (uint64, error) { return c.Send(id, payload) }
	case word == "move" && len(args) == 3 && len(numbers) == 3:
		step.send = func(c *client.Client) (uint64, error) { return c.MoveTo(numbers[0], numbers[1], numbers[2]) }
	case word == "move":
		if len(args) != 2 || len(numbers) != 2 {
			return step, errors.New("move takes two numbers; write move X Y, or on a mesh move X Y HEIGHT")
		}
		step.send = func(c *client.Client) (uint64, error) { return c.Move(numbers[0], numbers[1]) }
	case word == "steer":
		if len(args) != 1 || len(numbers) != 1 {
			return step, errors.New("steer takes one number; write steer DEGREES")
		}
		step.send = func(c *client.Client) (uint64, error) { return c.Steer(numbers[0] / 180 * math.Pi) }
	case word == "stop":
		if len(args) != 0 {
			return step, errors.New("stop takes nothing; write it alone")
		}
		step.send = (*client.Client).Stop
	case word == "wait":
		if step.wait, err = time.ParseDuration(strings.TrimSpace(rest)); err != nil || step.wait < 0 {
			return playStep{}, errors.New("wait takes a time with its unit; write wait 500ms or wait 2s")
		}
	default:
		return step, fmt.Errorf("%.40q is no command; use send, move, steer, stop or wait", word)
	}
	return step, nil
}

func cutPlayWord(text string) (word, rest string) {
	if i := strings.IndexAny(text, " \t"); i >= 0 {
		return text[:i], text[i+1:]
	}
	return text, ""
}

type playLine struct {
	text    string
	tooLong bool
	err     error
}

// readPlayLines runs aside, because a read of the terminal cannot be interrupted.
func readPlayLines(ctx context.Context, from io.Reader, lines chan<- playLine) {
	in := bufio.NewReaderSize(from, maxPlayLine)
	for {
		text, more, err := in.ReadLine()
		line := playLine{text: string(text), tooLong: more, err: err}
		for more {
			_, more, _ = in.ReadLine()
		}
		select {
		case lines <- line:
		case <-ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

// obeyInput names each line that it cannot obey and goes on; its error counts them.
func (p *terminalPlayer) obeyInput(ctx context.Context) (failure error) {
	lines := make(chan playLine)
	go readPlayLines(ctx, p.cmd.InOrStdin(), lines)
	for number, bad := 1, 0; ; number++ {
		var line playLine
		select {
		case <-ctx.Done():
		case line = <-lines:
		}
		if ctx.Err() != nil || errors.Is(line.err, io.EOF) {
			return failure
		}
		if line.err != nil {
			return fmt.Errorf("standard input: %w", line.err)
		}
		if err := p.obeyLine(ctx, line); errors.Is(err, client.ErrClosed) {
			return failure
		} else if err != nil {
			fmt.Fprintf(p.cmd.ErrOrStderr(), "hotbay: line %d: %v\n", number, err)
			bad++
			failure = fmt.Errorf("%d of the input's lines could not be obeyed", bad)
		}
	}
}

func (p *terminalPlayer) obeyLine(ctx context.Context, line playLine) error {
	if line.tooLong {
		return client.ErrTooLarge
	}
	step, err := parsePlayLine(ctx, p.schema, line.text)
	if step.send == nil {
		playPause(ctx, step.wait)
		return err
	}
	if _, err = step.send(p.client); errors.Is(err, client.ErrBacklog) && p.client.Flush(ctx) == nil {
		_, err = step.send(p.client)
	}
	p.activeAt.Store(time.Now().UnixNano())
	return err
}
