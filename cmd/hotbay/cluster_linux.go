package main

import (
	"os/exec"
	"syscall"
)

// adopt makes a server hear of the end from this process alone, and once: a second signal would cut its saving short.
func adopt(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
}
