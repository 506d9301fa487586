// Floor is the least that a UDP server can do: it reads datagrams in batches, and 20
// times a second sends its peers a set number of datagrams of a set size, in batches.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"sync"
	"time"

	"golang.org/x/net/ipv4"
)

const batch = 64

func main() {
	rate, size := flag.Float64("rate", 20, "datagrams a second to each peer"), flag.Int("size", 100, "their bytes")
	flag.Parse()
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		log.Fatal(err)
	}
	if err := socket.SetReadBuffer(4 << 20); err != nil {
		log.Fatal(err)
	}
	fmt.Println(socket.LocalAddr())
	conn := ipv4.NewPacketConn(socket)

	var mu sync.Mutex
	var peers []net.Addr
	go func() {
		in, known := make([]ipv4.Message, batch), map[int]bool{}
		for i := range in {
			in[i].Buffers = [][]byte{make([]byte, 1500)}
		}
		for {
			n, err := conn.ReadBatch(in, 0)
			if err != nil {
				log.Fatal(err)
			}
			for _, m := range in[:n] {
				if port := m.Addr.(*net.UDPAddr).Port; !known[port] {
					mu.Lock()
					known[port], peers = true, append(peers, m.Addr)
					mu.Unlock()
				}
			}
			// As the gateway does: waking for each datagram would cost more than reading it.
			if n < batch {
				time.Sleep(2 * time.Millisecond)
			}
		}
	}()

	payload, out, next, owed := [][]byte{make([]byte, *size)}, make([]ipv4.Message, 0, batch), 0, 0.0
	for range time.Tick(50 * time.Millisecond) {
		mu.Lock()
		all := peers
		mu.Unlock()
		for owed += *rate / 20 * float64(len(all)); owed >= 1; {
			for out = out[:0]; len(out) < batch && owed >= 1; owed-- {
				next = (next + 1) % len(all)
				out = append(out, ipv4.Message{Buffers: payload, Addr: all[next]})
			}
			for rest := out; len(rest) > 0; {
				n, err := conn.WriteBatch(rest, 0)
				if err != nil {
					log.Fatal(err)
				}
				rest = rest[n:]
			}
		}
	}
}
