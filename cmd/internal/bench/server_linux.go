package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// dieWithParent keeps a benchmark that is killed from leaving a server behind.
func dieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// The fields of /proc/PID/stat, by their numbers in proc(5), and the unit of its times.
const (
	statParent     = 4
	statUserTime   = 14
	statSystemTime = 15
	statRSS        = 24
	statTimeUnit   = 10 * time.Millisecond
)

func readStat(dir string) (field func(number int) int64, err error) {
	text, err := os.ReadFile(filepath.Join(dir, "stat"))
	if err != nil {
		return nil, err
	}
	// The second field is the program's name in brackets, and may hold anything.
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if len(fields) < statRSS-2 {
		return nil, fmt.Errorf("%s/stat is cut short", dir)
	}
	return func(number int) int64 {
		n, _ := strconv.ParseInt(fields[number-3], 10, 64) // the kernel writes numbers there
		return n
	}, nil
}

func footprintOf(pid int) (footprint, error) {
	dir := fmt.Sprint("/proc/", pid)
	stat, err := readStat(dir)
	if err != nil {
		return footprint{}, err
	}
	process, err := procfs.NewProc(pid)
	if err != nil {
		return footprint{}, err
	}
	descriptors, err := process.FileDescriptorTargets()
	if err != nil {
		return footprint{}, err
	}
	f := footprint{
		cpu:      time.Duration(stat(statUserTime)+stat(statSystemTime)) * statTimeUnit,
		rssBytes: stat(statRSS) * int64(os.Getpagesize()), descriptors: descriptors,
	}
	// Not every kernel lists a process's children, so each process is asked for its parent.
	others, err := filepath.Glob("/proc/[0-9]*")
	for _, other := range others {
		if stat, err := readStat(other); err == nil && stat(statParent) == int64(pid) {
			child, _ := strconv.Atoi(filepath.Base(other))
			f.children = append(f.children, child)
		}
	}
	return f, err
}

func pssOf(pid int) (size uint64, err error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	rollup, err := process.ProcSMapsRollup()
	return rollup.Pss, err
}
