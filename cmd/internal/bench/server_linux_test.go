package bench

import (
	"os"
	"os/exec"
	"slices"
	"testing"
)

func TestAFootprintHasMemoryDescriptorsAndChildren(t *testing.T) {
	child := exec.CommandContext(t.Context(), "go", "version")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	// Until it is waited for, it is a child even if it has ended.
	f, err := footprintOf(os.Getpid())
	if err := child.Wait(); err != nil {
		t.Fatal(err)
	}
	if err != nil || f.rssBytes < 1<<20 || len(f.descriptors) < 3 || !slices.Contains(f.children, child.Process.Pid) {
		t.Errorf("got %+v, %v", f, err)
	}
}
