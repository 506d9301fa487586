//go:build linux

package plugins

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func pidOf(t *testing.T, c Copy) int { return must(strconv.Atoi(do(t, c, "pid", ""))) }

// state is a process's letter in /proc, or "" if there is none.
func state(pid int) string {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, rest, _ := strings.Cut(string(stat), ") ")
	letter, _, _ := strings.Cut(rest, " ")
	return letter
}

func signal(t *testing.T, pid int, s syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(pid, s); err != nil {
		t.Fatal(err)
	}
	if s == syscall.SIGSTOP {
		eventually(t, "the process stops", func() bool { return state(pid) == "T" })
	}
}

func TestAKilledOrStoppedProcessLosesOnlyItsOwnCopy(t *testing.T) {
	m := newBench(t, Limits{}).open(source(Process))
	healthy := start(t, m, StartOptions{})
	for s, kind := range map[syscall.Signal]string{syscall.SIGKILL: "exit", syscall.SIGSTOP: "timeout"} {
		c := start(t, m, StartOptions{})
		pid := pidOf(t, c)
		if signal(t, pid, s); s == syscall.SIGSTOP {
			c.(*socketCopy).limits.CallTimeoutMS = 50
		}
		// This is more than a socket holds, so even the write must give up.
		if _, err := try(c, "echo", strings.Repeat("x", 4<<20)); kindOf(err) != kind || state(pid) != "" {
			t.Errorf("%v gave %v, and left the process %q", s, err, state(pid))
		}
		do(t, healthy, "count", "")
	}
	if used := healthy.Usage(); used.MemoryBytes < 1<<20 {
		t.Errorf("a process uses %+v", used)
	}
	pid := pidOf(t, healthy)
	signal(t, pid, syscall.SIGSTOP)
	if healthy.Close(); state(pid) != "" {
		t.Error("a stopped process outlived Close")
	}
}

func TestCopiesLeaveNoDescriptorsOrMappings(t *testing.T) {
	eachRuntime(t, func(t *testing.T, runtime string) {
		m := newBench(t, Limits{}).open(source(runtime))
		held := func() int {
			return len(must(os.ReadDir("/proc/self/fd"))) + strings.Count(string(must(os.ReadFile("/proc/self/maps"))), "hotbay-module")
		}
		start(t, m, StartOptions{}).Close() // the first leaves its snapshot with the module
		before := held()
		for _, deed := range []string{"count", "panic", "exit", "count", "count"} {
			c := start(t, m, StartOptions{})
			_, _ = try(c, deed, "")
			c.Close()
		}
		eventually(t, "all is given back", func() bool { return held() <= before })
	})
}

func TestAKilledServerLeavesNoOrphan(t *testing.T) {
	if os.Getenv("HOTBAY_TEST_SCRATCH") != "" {
		fmt.Println(pidOf(t, start(t, newBench(t, Limits{}).open(source(Process)), StartOptions{})))
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	source(Process)
	server := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	server.Env = append(os.Environ(), "HOTBAY_TEST_SCRATCH="+scratch, "TMPDIR="+scratch)
	must(server.StdinPipe())
	output := must(server.StdoutPipe())
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	var pid int
	if _, err := fmt.Fscan(output, &pid); err != nil {
		t.Fatal(err)
	}
	signal(t, pid, syscall.SIGSTOP) // so it cannot notice by itself
	_ = server.Process.Kill()
	_ = server.Wait()
	eventually(t, "the module dies", func() bool { return state(pid) == "" || state(pid) == "Z" })

	left := filepath.Join(scratch, fmt.Sprintf("%s%d-*", executablePrefix, server.Process.Pid))
	before := len(must(filepath.Glob(left)))
	if newBench(t, Limits{}); before != 1 || len(must(filepath.Glob(left))) != 0 {
		t.Errorf("the next server did not remove the %d executables that were left", before)
	}
}

func TestAChangedExecutableIsNotRun(t *testing.T) {
	m := newBench(t, Limits{}).open(source(Process))
	path := m.code.program.(*executable).path
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, append([]byte(string(m.Source().Code)), 0), 0o700); err != nil {
		t.Fatal(err)
	}
	_, err := m.Start(t.Context(), StartOptions{})
	wantError(t, err, "fails its checksum")
}

func TestAnExecutableThatIsNoModuleIsRefused(t *testing.T) {
	b := newBench(t, Limits{})
	for want, code := range map[string][]byte{
		"does not run on this server": []byte("\x7fELF, but no more"),
		"built for windows":           []byte("MZ"),
	} {
		_, err := b.Open(t.Context(), Source{Code: code}, nil)
		wantError(t, err, want)
	}
	t.Setenv("DEEDS_MAIN", "return")
	_, err := b.Open(t.Context(), source(Process), nil)
	wantError(t, err, "ended before its handshake", "sdk.Main")

	t.Setenv("DEEDS_MAIN", "future")
	_, err = b.Open(t.Context(), source(Process), nil)
	wantError(t, err, "built for ABI 2, this server has ABI 1")

	t.Setenv("DEEDS_MAIN", "hang")
	_, err = newBench(t, Limits{SetupTimeoutMS: 100}).Open(t.Context(), source(Process), nil)
	wantError(t, err, "timeout", "setup_timeout_ms")
}

func TestAModuleRunByHandExplainsItself(t *testing.T) {
	source(Process)
	for want, args := range map[string][]string{"hotbay module load": nil, "not a loopback address": {"--debug", ":0"}} {
		if output, err := exec.Command(guestPath(Process), args...).CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
			t.Errorf("%v: %v, %s", args, err, output)
		}
	}
}

func TestAnAttachedProcessIsNeverHurriedOrKilled(t *testing.T) {
	source(Process)
	debugged := exec.Command(guestPath(Process), "--debug")
	output := bufio.NewScanner(must(debugged.StdoutPipe()))
	if err := debugged.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = debugged.Process.Kill(); _ = debugged.Wait() }()
	var address string
	for found := false; !found && output.Scan(); {
		_, address, found = strings.Cut(output.Text(), "attach ")
	}

	b := newBench(t, Limits{CallTimeoutMS: 1, SetupTimeoutMS: 1})
	m := must(b.Attach(t.Context(), address, map[string][]byte{"a": []byte("1")}, nil))
	first, second := start(t, m, StartOptions{Scene: "town"}), start(t, m, StartOptions{})
	if got := do(t, first, "setup", "") + do(t, first, "nap", "") + do(t, first, "count", "") + do(t, second, "count", ""); got != "1 town {} a=111" {
		t.Errorf("got %s", got)
	}
	if _, err := try(first, "panic", ""); !strings.Contains(stackOf(err), lineOf("panic")) {
		t.Errorf("got %v\n%s", err, stackOf(err))
	}
	if reply := string(must(m.Serve(t.Context(), "deed", []byte("echo hello"), 0))); reply != "hello" || pidOf(t, second) != debugged.Process.Pid {
		t.Errorf("its service said %q, or it runs elsewhere", reply)
	}
	b.Close()
	if again := must(newBench(t, Limits{}).Attach(t.Context(), address, nil, nil)); again.Hash == m.Hash {
		t.Error("attaching again would count as no change")
	}
}

func TestAttachTakesOnlyAModuleOnLoopback(t *testing.T) {
	b := newBench(t, Limits{})
	for _, address := range []string{"0.0.0.0:0", ":0", "7100", ""} {
		_, err := b.Attach(t.Context(), address, nil, nil)
		wantError(t, err, "not a loopback address")
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	for greeting, want := range map[string]string{
		"HTTP/1.1 400 Bad Request":                              "not a Hotbay module",
		"\x07\x00\x00\x00Hhotbay" + string(rune(abi.Version+1)): "built for ABI 2",
	} {
		go func() {
			socket := must(listener.Accept())
			_, _ = socket.Write([]byte(greeting))
			_ = socket.Close()
		}()
		_, err := b.Attach(t.Context(), listener.Addr().String(), nil, nil)
		wantError(t, err, want)
	}
}
