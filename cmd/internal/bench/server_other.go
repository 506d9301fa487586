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
