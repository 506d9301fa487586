//go:build !linux

package main

import (
	"os"
	"os/exec"
	"time"
)

// adopt gives a server time to obey the terminal's own Ctrl-C, since a second signal would cut its saving short.
func adopt(cmd *exec.Cmd) {
	cmd.Cancel = func() error {
		time.AfterFunc(3*time.Second, func() {
			if cmd.Process.Signal(os.Interrupt) != nil {
				_ = cmd.Process.Kill() // Windows has no signals, or it has ended already
			}
		})
		return nil
	}
}
