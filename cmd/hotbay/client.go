package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotbay-engine/hotbay/cmd/internal/remote"
	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	defaultPlayURL = "http://127.0.0.1:7700"
	// At the end of its input the client stays until no message has come for playQuiet, or
	// for playLinger at most, because an answer from another scene comes ticks later.
	playQuiet  = 250 * time.Millisecond
	playLinger = 2 * time.Second
	// playInterrupted is how long the goodbye may take after an interrupt.
	playInterrupted = 3 * time.Second
)

func init() { commands = append(commands, clientCommand) }

// playFlags are the flags by which client and bots find a server.
type playFlags struct {
	url, ca         string
	websocket, stay bool
	build           int
}

func (f *playFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.url, "server", "", "the server's --http `URL` (default $HOTBAY_SERVER, or "+defaultPlayURL+")")
	cmd.Flags().BoolVar(&f.websocket, "websocket", false, "play over WebSocket in place of KCP")
	cmd.Flags().BoolVar(&f.stay, "stay", false, "wait in a full realm's queue, and come back after a restart of the server")
	cmd.Flags().StringVar(&f.ca, "ca", "", "a PEM `file` of certificates to trust (default $HOTBAY_CA, or the system's)")
	cmd.Flags().IntVar(&f.build, "build", 1, "the client build number to log in with")
}

func (f *playFlags) options() (client.Options, error) {
	o := client.Options{
		URL: cmp.Or(f.url, os.Getenv("HOTBAY_SERVER"), defaultPlayURL), WebSocket: f.websocket,
		Login: protocol.LoginRequest{Build: f.build},
	}
	if f.stay {
		o.OnQueue = func(place int) { fmt.Fprintf(os.Stderr, "the realm is full; number %d in the queue\n", place) }
	} else {
		o.ComebackWait = -1
	}
	var err error
	o.TLS, err = remote.Trust(f.ca)
	return o, err
}

func explainLogin(err error) error {
	if refusal, ok := errors.AsType[*protocol.LoginError](err); ok {
		return fmt.Errorf("the login was refused (%s): %s", plainText(refusal.Code), plainText(refusal.Message))
	}
	if errors.Is(err, client.ErrUnreachable) {
		return fmt.Errorf("%s; check that it runs, and that HOTBAY_SERVER or --server is its --http URL", plainText(err.Error()))
	}
	return errors.New(plainText(err.Error()))
}

func clientCommand() *cobra.Command {
	var server playFlags
	var login protocol.LoginRequest
	cmd := &cobra.Command{
		Use:   "client --name NAME",
		Short: "Play from the terminal: obey standard input and print what happens",
		Long: `Logs in, as a guest unless a password is given, and obeys one line after another:

  send ID [TEXT]   send a message
  send NAME [JSON] send a message of the game's schema
  move X Y         walk to a point, in cells; on a mesh, a third number is its height
  steer DEGREES    keep walking one way: 0 is east (+x), 90 is south (+y)
  stop             stand still
  wait DURATION    let time pass, such as 500ms

At the end of the input it waits for the last answers and leaves.`,
		Example: "  printf 'send 5000\\nmove 12.5 30.5\\nwait 2s\\n' | hotbay client --name ada --json",
		Args:    needArgs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, err := server.options()
			if err != nil {
				return err
			}
			login.Build, login.Password = server.build, cmp.Or(login.Password, os.Getenv("HOTBAY_PASSWORD"))
			switch {
			case login.Name == "":
				return errors.New("no name to log in with; give --name")
			case login.Register && login.Password == "":
				return errors.New("--register needs a password; give --password or set HOTBAY_PASSWORD")
			case login.Password == "":
				login.Guest, login.Name = login.Name, ""
			}
			o.Login = login
			schema := &playSchema{server: o}
			c, err := client.Dial(cmd.Context(), o)
			if err != nil {
				return explainLogin(err)
			}
			schema.fetch(cmd.Context())
			return (&terminalPlayer{cmd: cmd, client: c, schema: schema}).play()
		},
	}
	server.add(cmd)
	cmd.Flags().StringVar(&login.Name, "name", "", "the guest's or account's `name`")
	cmd.Flags().StringVar(&login.Password, "password", "", "the account's `password` (default $HOTBAY_PASSWORD, which other users cannot see)")
	cmd.Flags().BoolVar(&login.Register, "register", false, "make the account")
	cmd.Flags().StringVar(&login.Player, "player", "", "the `name` of the account's player to play (default the one played last)")
	return cmd
}

// A terminalPlayer obeys lines on one goroutine and prints events on another.
type terminalPlayer struct {
	cmd    *cobra.Command
	client *client.Client
	schema *playSchema
	// activeAt is when a frame last went or a message came, in Unix nanoseconds.
	activeAt atomic.Int64
}

func (p *terminalPlayer) play() error {
	// ctx ends with an interrupt, the session, or a failure to print.
	ctx, stop := context.WithCancel(p.cmd.Context())
	defer stop()
	joined, printed := make(chan struct{}), make(chan error, 1)
	go func() { printed <- p.printEvents(joined, stop) }()

	var inputErr error
	select {
	case <-joined:
		inputErr = p.obeyInput(ctx)
		p.awaitAnswers(ctx)
	case <-ctx.Done():
	}
	goodbye, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(playInterrupted, giveUp) })()
	closeErr := p.client.Close(goodbye)
	printErr := <-printed
	if err := p.client.Err(); err != nil {
		return errors.New(plainText(err.Error()))
	}
	if errors.Is(closeErr, context.Canceled) {
		closeErr = errors.New("the server did not answer the goodbye; it will time the session out")
	}
	return cmp.Or(printErr, closeErr, inputErr)
}

func (p *terminalPlayer) printEvents(joined chan<- struct{}, stop func()) (err error) {
	defer stop()
	for e := range p.client.Events() {
		if e.Kind == client.Message || e.Kind == client.Refused {
			p.activeAt.Store(time.Now().UnixNano())
		}
		if err == nil {
			if err = printEvent(p.cmd, p.schema.current(), e); err != nil {
				stop()
			}
		}
		if e.Kind == client.Joined && joined != nil {
			close(joined)
			joined = nil
		}
	}
	return err
}

func (p *terminalPlayer) awaitAnswers(ctx context.Context) {
	if p.client.Flush(ctx) != nil {
		return
	}
	for end := time.Now().Add(playLinger); ctx.Err() == nil; {
		wait := min(time.Until(time.Unix(0, p.activeAt.Load()).Add(playQuiet)), time.Until(end))
		if wait <= 0 {
			return
		}
		playPause(ctx, wait)
	}
}

func playPause(ctx context.Context, wait time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
}
