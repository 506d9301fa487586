package gateway

import (
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/client"
)

// All of 127.0.0.0/8 is this machine, and the system's own choice of a source is 127.0.0.1.

func TestAClientPlaysOnAnyAddressOfTheHost(t *testing.T) {
	t.Parallel()
	r := newRigAt(t, ":0")
	for _, host := range []string{"127.0.0.2", "127.0.0.3"} {
		c, _ := r.join(host, client.Options{Via: func(addr string) string { return strings.Replace(addr, "127.0.0.1", host, 1) }})
		sendSeries(t, c, 0, 20)
		expectSeries(t, c, 0, 20)
	}
}

func TestAHostWithoutIPv6AnswersFromTheAddressThatWasAsked(t *testing.T) {
	t.Parallel()
	server, err := net.ListenUDP("udp4", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	asked := netip.AddrPortFrom(netip.MustParseAddr("127.0.0.2"), server.LocalAddr().(*net.UDPAddr).AddrPort().Port())
	peer, err := net.DialUDP("udp4", nil, net.UDPAddrFromAddrPort(asked))
	if err != nil {
		t.Fatal(err)
	}
	defer peer.Close()
	if err := reportDestinations(server); err != nil {
		t.Fatal(err)
	}
	_, _ = peer.Write([]byte("hello"))
	in, out := newBatch(server), newBatch(server)
	if _, err := in.read(); err != nil {
		t.Fatal(err)
	}
	out.packets[0] = in.packets[0]
	out.write(1)
	_ = peer.SetReadDeadline(time.Now().Add(patience))
	if _, err := peer.Read(make([]byte, 10)); err != nil {
		t.Error(err)
	}
}
