//go:build !unix

package bench

import (
	"errors"
	"fmt"
	"os"
)

func suspend(*os.Process) (resume func() error, err error) {
	return nil, fmt.Errorf("pausing a process needs Unix: %w", errors.ErrUnsupported)
}
