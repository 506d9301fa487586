package plugins

import (
	"os"
	"runtime"
	"testing"
	"time"
)

func TestACountdownChargesOnlyTheTimeThatAProcessHad(t *testing.T) {
	const timeout, step = 200 * time.Millisecond, 20 * time.Millisecond
	for name, c := range map[string]struct {
		pause, usedPerStep time.Duration
		ready              bool
		wantSteps          int
	}{
		"asleep":                  {wantSteps: 10},
		"asleep, after a pause":   {pause: time.Hour, wantSteps: 9},
		"running away":            {ready: true, usedPerStep: step, wantSteps: 10},
		"running on four cores":   {ready: true, usedPerStep: 4 * step, wantSteps: 10},
		"given a tenth of a core": {ready: true, usedPerStep: step / 10, wantSteps: 91},
		"never given a core":      {ready: true, wantSteps: 250},
	} {
		steps, now := 1, epoch.Add(step+c.pause)
		load := func() processLoad { return processLoad{time.Duration(steps) * c.usedPerStep, c.ready} }
		count := countdown{timeout: timeout, stepBegan: epoch, load: load}
		for !count.endStep(now) {
			steps++
			now = now.Add(step)
		}
		if steps != c.wantSteps {
			t.Errorf("%s: the time was up after %d steps, want %d", name, steps, c.wantSteps)
		}
	}
}

func TestAServerThatStandsStillDuringACallDoesNotFaultTheProcess(t *testing.T) {
	c := start(t, newBench(t, Limits{}).open(source(Process)), StartOptions{})
	timeout := DefaultLimits().CallTimeoutMS
	c.(*socketCopy).limits.CallTimeoutMS = timeout
	stalls := 0
	err := c.Call(epoch, order("ask", "x"), exchangeFunc(func([]byte) ([]byte, error) {
		if stalls == 0 {
			time.Sleep(2 * ms(timeout))
		}
		stalls++
		return nil, nil
	}))
	if err != nil || stalls < 2 {
		t.Fatalf("after %d exchanges: %v", stalls, err)
	}
}

func TestAPauseIsNotCountedAsAGuestsWork(t *testing.T) {
	var s stopwatch
	s.at(time.Millisecond)
	s.at(10 * time.Second)
	if used := s.at(10*time.Second + time.Millisecond); used != 2*time.Millisecond {
		t.Errorf("the guest is charged %v", used)
	}
}

func TestLinuxTellsThatAProcessIsAtWork(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux is asked")
	}
	eventually(t, "this process is seen at work", func() bool {
		load := loadOf(os.Getpid())
		return load.ready && load.used > 0
	})
}
