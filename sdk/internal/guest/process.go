//go:build !wasip1

package guest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// maxStackBytes ends an endless recursion early, and with a trace.
const maxStackBytes = 8 << 20

const usage = `This is a Hotbay module, built as a process. A server starts it:

  hotbay module load %[1]s

To run it under a debugger, let it listen on loopback and attach the server to it:

  %[1]s --debug [127.0.0.1:PORT]
`

var handshake = plugin.HandshakeConfig{ProtocolVersion: abi.Version, MagicCookieKey: "HOTBAY_MODULE", MagicCookieValue: "process"}

// Main serves the engine that started this process, and returns when that has
// no more use for it. Run by hand, it waits for an engine to attach, or explains itself.
func Main() {
	debug.SetMaxStack(maxStackBytes)
	switch args := os.Args[1:]; {
	case os.Getenv(handshake.MagicCookieKey) == handshake.MagicCookieValue:
		watch(os.Stderr)
		plugin.Serve(&plugin.ServeConfig{
			HandshakeConfig: handshake,
			Plugins:         plugin.PluginSet{"module": &socketPlugin{stdout: os.Stdout, stderr: os.Stderr}},
			GRPCServer:      plugin.DefaultGRPCServer,
			Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: os.Stderr}),
		})
	case len(args) > 0 && len(args) <= 2 && args[0] == "--debug":
		fmt.Fprintln(os.Stderr, awaitEngine(append(args, "127.0.0.1:0")[1]))
		os.Exit(1)
	default:
		fmt.Fprintf(os.Stderr, usage, os.Args[0])
		os.Exit(2)
	}
}

func awaitEngine(address string) error {
	at, err := net.ResolveTCPAddr("tcp", address)
	if err != nil || !at.IP.IsLoopback() {
		return fmt.Errorf("--debug %s: not a loopback address; use one such as 127.0.0.1:7100", address)
	}
	listener, err := net.ListenTCP("tcp", at)
	if err != nil {
		return err
	}
	fmt.Printf("Waiting for a server. Attach it with:\n\n  hotbay module attach %s\n", listener.Addr())
	return accept(listener)
}

// socketPlugin has one method, which opens a socket and gives its
// address. Calls travel there as bare frames, at a fraction of gRPC's cost.
type socketPlugin struct {
	plugin.NetRPCUnsupportedPlugin
	stdout, stderr *os.File
}

func (p *socketPlugin) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	listen := func(_ any, _ context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		if err := decode(new(emptypb.Empty)); err != nil {
			return nil, err
		}
		// go-plugin has diverted these through gRPC, which loses a dying process's last words.
		os.Stdout, os.Stderr = p.stdout, p.stderr
		listener, err := listenPrivately()
		if err != nil {
			return nil, err
		}
		go func() { fmt.Fprintln(p.stderr, accept(listener)) }()
		return wrapperspb.String(listener.Addr().Network() + ":" + listener.Addr().String()), nil
	}
	server.RegisterService(&grpc.ServiceDesc{
		ServiceName: "hotbay.Module",
		Methods:     []grpc.MethodDesc{{MethodName: "Listen", Handler: listen}},
	}, nil)
	return nil
}

// listenPrivately listens as go-plugin's broker does. The broker itself would
// leave a goroutine in the engine, waiting for a gRPC dial that never comes.
func listenPrivately() (net.Listener, error) {
	if runtime.GOOS == "windows" {
		return net.Listen("tcp", "127.0.0.1:0")
	}
	return net.Listen("unix", filepath.Join(os.Getenv(plugin.EnvUnixSocketDir), "calls"))
}

func (*socketPlugin) GRPCClient(context.Context, *plugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, errors.New("a module is not a go-plugin host")
}
