package bench

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// joinAsGuest logs in over KCP and reads events up to Joined. The client has its own events only.
func (s *server) joinAsGuest(ctx context.Context, name string) (*client.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c, err := client.Dial(ctx, client.Options{ComebackWait: -1, URL: s.url, Login: protocol.LoginRequest{Guest: name}, OwnEventsOnly: true})
	if err != nil {
		return nil, fmt.Errorf("%s cannot log in: %w", name, err)
	}
	for {
		select {
		case event, open := <-c.Events():
			if event.Kind == client.Joined {
				return c, nil
			} else if open {
				continue
			}
		case <-ctx.Done():
		}
		abandon(c)
		return nil, fmt.Errorf("%s did not join: %w", name, errors.Join(c.Err(), ctx.Err()))
	}
}

// abandon ends a client at once, without waiting for a server that may be dead.
func abandon(c *client.Client) {
	ctx, cancel := context.WithDeadline(context.Background(), time.Time{})
	defer cancel()
	_ = c.Close(ctx) // it reports having given up
}

// inParallel calls f for 0 to n-1, up to width at once, and returns the first error, after which no more calls begin.
func inParallel(n, width int, f func(i int) error) error {
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	var running sync.WaitGroup
	slots := make(chan struct{}, width)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		slots <- struct{}{}
		running.Go(func() {
			if err := f(i); err != nil {
				fail(err)
			}
			<-slots
		})
	}
	running.Wait()
	return context.Cause(ctx)
}
