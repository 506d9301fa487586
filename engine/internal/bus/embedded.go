package bus

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// embed starts a NATS server in this process.
func embed(ctx context.Context, o Options) (*server.Server, error) {
	opts := &server.Options{DontListen: o.Listen == "", NoSigs: true, Authorization: o.token(), MaxPayload: MaxBytes}
	if o.Listen != "" {
		host, port, _ := net.SplitHostPort(o.Listen) // Check has passed it
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil {
			return nil, fmt.Errorf("nats.listen: the port %q is no number from 0 to 65535", port)
		}
		if opts.Host, opts.Port = host, int(number); number == 0 {
			opts.Port = server.RANDOM_PORT
		}
		if o.CertFile != "" {
			if opts.TLSConfig, err = o.tlsConfig(); err != nil {
				return nil, err
			}
			opts.TLSVerify = o.CAFile != ""
		}
	}
	s, err := server.NewServer(opts)
	if err != nil {
		return nil, fmt.Errorf("the embedded NATS: %w", err)
	}
	log := serverLog{o.Logger, make(chan string, 1)}
	s.SetLogger(log, false, false)
	for s.Start(); !s.ReadyForConnections(25 * time.Millisecond); {
		select {
		case reason := <-log.fatal:
			s.Shutdown()
			return nil, fmt.Errorf("the embedded NATS cannot start: %s; choose another address with nats.listen", reason)
		case <-ctx.Done():
			s.Shutdown()
			return nil, ctx.Err()
		default:
		}
	}
	return s, nil
}

// serverLog passes on what an operator should hear from the embedded server.
type serverLog struct {
	log   *slog.Logger
	fatal chan string
}

func (l serverLog) Noticef(string, ...any)        {}
func (l serverLog) Debugf(string, ...any)         {}
func (l serverLog) Tracef(string, ...any)         {}
func (l serverLog) Warnf(format string, v ...any) { l.log.Debug("NATS: " + fmt.Sprintf(format, v...)) }
func (l serverLog) Errorf(format string, v ...any) {
	l.log.Warn("NATS: " + fmt.Sprintf(format, v...))
}

func (l serverLog) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Sprintf(format, v...):
	default:
	}
}
