package memory

import (
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/prometheus/procfs"
)

// container gives the figures under the limit of this process's cgroup, if that is below the machine's total.
func container(machine uint64) (f Figures, limited bool) {
	limit, err := memlimit.FromCgroup()
	if err != nil || limit >= machine {
		return Figures{}, false
	}
	return Figures{limit, limit - min(ownBytes(), limit)}, true
}

// ownBytes is the memory that this process and its process modules have to themselves. The pages
// of files are left out: the kernel can take them back, and every copy of a module shares them.
func ownBytes() (sum uint64) {
	all, _ := procfs.AllProcs() // what cannot be read counts as nothing
	for _, p := range all {
		stat, err := p.Stat()
		if err != nil || stat.PID != os.Getpid() && stat.PPID != os.Getpid() {
			continue
		}
		status, _ := p.NewStatus()
		sum += status.RssAnon
	}
	return sum
}
