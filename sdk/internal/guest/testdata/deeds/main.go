// The tests' module. A call's first record names a deed, good or bad, and the
// deed's report is the call's last records.
package main

import (
	"bytes"
	crand "crypto/rand"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/internal/guest"
)

func init() {
	fmt.Println("before the handshake")
	guest.Register(func(conn *guest.Conn) guest.Handler { return (&module{conn: conn}).call })
}

func main() {
	switch os.Getenv("DEEDS_MAIN") {
	case "":
		guest.Main()
	case "future":
		fmt.Println("1|2|unix|unused|grpc|")
		time.Sleep(time.Minute)
	case "hang":
		time.Sleep(time.Minute)
	}
}

type module struct {
	conn  *guest.Conn
	out   abi.Writer
	setup string
	calls int
}

func (m *module) call(input []byte) []byte {
	m.out.Reset()
	r := abi.Records(input)
	r.Next()
	switch r.Op() {
	case abi.OpIdentify:
		m.out.Begin(abi.OpModule).Text("guest").Text("1.0.0")
	case abi.OpSetup:
		m.start(&r)
	case abi.OpServe:
		r.Bytes()
		deed, argument, _ := bytes.Cut(r.Bytes(), []byte(" "))
		if string(deed) == "request" {
			argument = fmt.Append(nil, r.U32(), r.U64())
		}
		m.do(deed, argument)
	default:
		m.do(r.Bytes(), r.Bytes())
	}
	return m.out.Done()
}

// start does the deed that the settings name, if they are not an object.
func (m *module) start(r *abi.Reader) {
	role, scene, settings := abi.Role(r.U8()), r.Text(), r.Bytes()
	m.setup = fmt.Sprintf("%d %s %s", role, scene, settings)
	for r.Next() {
		m.setup += fmt.Sprintf(" %s=%s", r.Text(), r.Text())
	}
	if settings[0] != '{' {
		m.do(settings, nil)
	}
	manifest := abi.Manifest{Name: "guest", Version: "1.0.0", Schema: 2}
	for id := range map[uint16]bool{5000: true, 5001: true, 5002: true} {
		manifest.Subscriptions = append(manifest.Subscriptions, abi.Subscription{ID: id, Senders: abi.FromClients})
	}
	if runtime.GOOS != "wasip1" {
		manifest.Provides = []abi.Provision{{Role: abi.RoleService, Name: "deed"}}
	}
	if scene == "fickle" {
		manifest.Schema++
	}
	m.out.Begin(abi.OpLog).I32(4).Text("set up for " + scene)
	manifest.Write(&m.out)
}

var (
	hoard   [][]byte
	garbage []byte
	sink    int
)

func (m *module) report(values ...any) { m.out.Begin(abi.OpResult).Text(fmt.Sprint(values...)) }

func (m *module) do(deed, argument []byte) {
	switch string(deed) {
	case "nothing":
	case "echo", "request":
		m.out.Begin(abi.OpResult).Bytes(argument)
	case "ask":
		reply := m.conn.Exchange(m.out.Begin(abi.OpGet).Bytes(argument).Done())
		m.out.Reset()
		m.out.Begin(abi.OpResult).Text(string(argument) + string(reply))
	case "count":
		m.calls++
		m.report(m.calls)
	case "setup":
		m.report(m.setup)
	case "pid":
		m.report(os.Getpid())
	case "refuse":
		m.out.Begin(abi.OpFail).Text("no, thanks")
	case "print":
		fmt.Println("to standard output")
		fmt.Fprintln(os.Stderr, "to standard error")
	case "chatter":
		fmt.Print(strings.Repeat("chatter\n", 1000))
	case "clock":
		before := time.Now()
		time.Sleep(time.Hour)
		m.report(time.Now().UnixMilli(), " ", time.Since(before).Round(time.Minute))
	case "nap":
		time.Sleep(20 * time.Millisecond)
	case "chance":
		order := map[int]bool{}
		for i := range 20 {
			order[i] = true
		}
		var keys []int
		for key := range order {
			keys = append(keys, key)
		}
		m.report(rand.Uint64(), crand.Text(), keys)
	case "snoop":
		_, file := os.ReadFile(string(argument))
		_, folder := os.ReadDir("/")
		m.report(file != nil, folder != nil, len(os.Environ()), len(os.Args))
	case "litter":
		for range 4 {
			garbage = make([]byte, 250)
		}
	case "leftovers":
		go func() {}()
		time.AfterFunc(time.Hour, func() {}).Stop()
		runtime.AddCleanup(new([100]byte), func(int) {}, 0)
	case "keep":
		kib, _ := strconv.Atoi(string(argument))
		for range kib * 8 {
			hoard = append(hoard, make([]byte, 104))
		}
	case "wait":
		m.out.Begin(abi.OpLog).I32(0).Text("waiting")
		m.conn.Exchange(m.out.Done())
		m.out.Reset()
		for _, err := os.Stat(string(argument)); err != nil; _, err = os.Stat(string(argument)) {
			time.Sleep(time.Millisecond)
		}
		m.report("waited")
	default:
		m.misbehave(string(deed))
	}
}

//go:noinline
func (m *module) misbehave(deed string) {
	switch deed {
	case "panic":
		panic("on purpose") // panic
	case "nil":
		var nothing *module
		sink = nothing.calls // nil
	case "loop":
		for sink = 1; sink != 0; sink += 2 { // loop
		}
	case "spin":
		for {
		}
	case "busy":
		for seen := map[string]int{}; ; sink++ {
			seen[strconv.Itoa(sink%1000)]++
		}
	case "shrub":
		sink = tree(8)
	case "tree":
		sink = tree(100)
	case "recurse":
		sink = recurse(0)
	case "hog":
		for {
			hoard = append(hoard, make([]byte, 8<<20)) // hog
		}
	case "wild":
		sink = peek(0xfff0_0000) // wild
	case "pointer":
		badExchange()
	case "sends":
		for records := m.out.Begin(abi.OpSend).Bytes(make([]byte, 60_000)).Done(); ; {
			m.conn.Exchange(records) // sends
		}
	case "queries":
		for records := m.out.Begin(abi.OpNewID).Done(); ; {
			m.conn.Exchange(records)
		}
	case "prints":
		for line := strings.Repeat("flood", 200); ; {
			fmt.Println(line)
		}
	case "exit":
		os.Exit(3) // exit
	case "block":
		<-make(chan int) // block
	case "aside":
		go func() { panic("aside") }() // aside
		select {}
	}
}

//go:noinline
func peek(address uintptr) int { return *(*int)(unsafe.Add(nil, address)) }

func tree(depth int) int {
	if depth == 0 {
		return 1
	}
	return tree(depth-1) + tree(depth-1) // tree
}

func recurse(depth int) int {
	return recurse(depth+1) + 1 // recurse
}
