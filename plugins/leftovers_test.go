package plugins

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestExecutablesOfAnEarlierServerWithThisProcessIDAreRemoved(t *testing.T) {
	dir := t.TempDir()
	path := func(n int) string {
		return filepath.Join(dir, fmt.Sprintf("%s%d-%d", executablePrefix, os.Getpid(), n))
	}
	earlier, ours, then := path(1), path(2), beforeStart.Add(-time.Minute)
	if err := errors.Join(os.WriteFile(earlier, nil, 0o600), os.WriteFile(ours, nil, 0o600), os.Chtimes(earlier, then, then)); err != nil {
		t.Fatal(err)
	}
	h, err := NewHost(HostOptions{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	h.Close()
	if left, _ := filepath.Glob(filepath.Join(dir, executablePrefix+"*")); len(left) != 1 || left[0] != ours {
		t.Errorf("it leaves %v", left)
	}
}
