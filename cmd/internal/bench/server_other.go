//go:build !linux

package bench

import (
	"errors"
	"fmt"
	"os/exec"
)

func dieWithParent(*exec.Cmd) {}

func footprintOf(int) (footprint, error) {
	return footprint{}, fmt.Errorf("measuring a process needs Linux: %w", errors.ErrUnsupported)
}

func pssOf(int) (uint64, error) { return 0, errors.ErrUnsupported }
