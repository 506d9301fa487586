package bench

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/hotbay-engine/hotbay/plugins"
)

// series makes a soak's samples, in which every gauge is about 100 but for one, which is shape(progress) times that.
func series(gauge string, shape func(progress float64) float64) []soakSample {
	random := rand.New(rand.NewPCG(1, 2))
	samples := make([]soakSample, soakSamples)
	for i := range samples {
		s := soakSample{levels: map[string]float64{}, tickNS: map[string][]int64{}, deeds: map[string]int{"trades": i, "swaps": i / 10}}
		for _, t := range tolerances {
			level := 99.8 + 0.4*random.Float64()
			if t.gauge == gauge {
				level *= shape(float64(i) / soakSamples)
			}
			if scene, ok := strings.CutSuffix(t.gauge, "_tick_ms"); ok {
				s.tickNS[scene] = []int64{int64(level * 1e6)}
			} else {
				s.levels[t.gauge] = level
			}
		}
		samples[i] = s
	}
	return samples
}

func wantProblem(t *testing.T, problems []error, want string) {
	t.Helper()
	if want == "" && len(problems) > 0 || want != "" && (len(problems) != 1 || !strings.Contains(problems[0].Error(), want)) {
		t.Errorf("got %v, want %q", problems, want)
	}
}

func TestASoakFailsIfMemoryIsFlatButAboveItsCeiling(t *testing.T) {
	wantProblem(t, judgeSoak(series("pss_mib", func(float64) float64 { return 7 }), Result{}), "may reach 600")
}

func TestASoakFailsForEachGaugeThatLeaksAndForNoOther(t *testing.T) {
	step := func(from, to, level float64) func(float64) float64 {
		return func(p float64) float64 {
			if p >= from && p < to {
				return level
			}
			return 1
		}
	}
	for _, tolerance := range tolerances {
		// The compared windows are two thirds of the soak apart.
		allowed := tolerance.share + tolerance.amount/100
		for name, c := range map[string]struct {
			shape func(float64) float64
			want  string
		}{
			"flat":            {step(0, 0, 1), ""},
			"warming up":      {step(0, 1.0/soakWindows, 0.1), ""},
			"a late spike":    {step(0.95, 1, 10), ""},
			"shrinking":       {func(p float64) float64 { return 2 - p }, ""},
			"within its room": {func(p float64) float64 { return 1 + allowed*p }, ""},
			"a steady leak":   {func(p float64) float64 { return 1 + 3*allowed*p }, " is not flat"},
			"a late leak":     {step(0.8, 1, 2), " is not flat"},
			"never measured":  {step(0, 1, 0), " was not measured"},
		} {
			t.Run(tolerance.gauge+"/"+name, func(t *testing.T) {
				if c.want != "" {
					c.want = tolerance.gauge + c.want
				}
				wantProblem(t, judgeSoak(series(tolerance.gauge, c.shape), Result{}), c.want)
			})
		}
	}
}

func TestFurtherInstancesExplainOnlyWhatTheyCost(t *testing.T) {
	for goroutines, want := range map[float64]string{50: "", 70: "goroutines is not flat"} {
		samples := series("", nil)
		for _, s := range samples[soakSamples/2:] {
			s.levels["instances"] += 2
			s.levels["goroutines"] += goroutines
		}
		wantProblem(t, judgeSoak(samples, Result{}), want)
	}
}

func TestASoakFailsIfAKindOfDeedPausesForAWindow(t *testing.T) {
	const size = soakSamples / soakWindows
	for window := 1; window < soakWindows; window++ {
		samples := series("", nil)
		for i := range size {
			samples[window*size+i].deeds["trades"] = samples[window*size-1].deeds["trades"]
		}
		wantProblem(t, judgeSoak(samples, Result{}), fmt.Sprintf("no trades in part %d", window+1))
	}
}

func TestAServerAtRestMustBeAsItWasBefore(t *testing.T) {
	with := func(gauge string, more float64) soakSample {
		s := soakSample{levels: map[string]float64{"goroutines": 80, "descriptors": 50, "children": 4}}
		s.levels[gauge] += more
		return s
	}
	before := with("", 0)
	wantProblem(t, judgeRest(before, with("goroutines", restSlack), Result{}), "")
	for gauge, more := range map[string]float64{
		"goroutines": restSlack + 1, "descriptors": restSlack + 1, "database_descriptors": maxDatabaseDescriptors + 1,
		"children": 1, "players": 1, "sessions": 1, "instances": 1,
	} {
		wantProblem(t, judgeRest(before, with(gauge, more), Result{}), gauge+" remain")
	}
}

func TestAnErrorOrATraceInTheServersLogFailsASoak(t *testing.T) {
	l := newSoakLedger(t.Logf)
	l.readLog(`{"level":"INFO","msg":"loaded"}` + "\n" + `{"level":"WARN","msg":"strained"}` + "\n")
	if l.err() != nil || l.noted()["warning: strained"] != 1 {
		t.Fatalf("%v, %v", l.err(), l.noted())
	}
	for _, line := range []string{`{"level":"ERROR","msg":"module faulted"}`, "panic: oh"} {
		l := newSoakLedger(t.Logf)
		l.readLog(line)
		wantProblem(t, l.problems, line)
	}
	for range maxProblems + 3 {
		l.fail(errors.New("a session ended"))
	}
	if !strings.HasSuffix(l.err().Error(), "and 3 more") {
		t.Error(l.err())
	}
}

func TestEachRebuildIsNewAndStillWASM(t *testing.T) {
	// It has a custom section, and then one type.
	m := soakModule{Source: plugins.Source{Code: []byte("\x00asm\x01\x00\x00\x00" + "\x00\x02\x01x" + "\x01\x04\x01\x60\x00\x00")}}
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer runtime.Close(t.Context())
	sw, seen := new(swapper), map[string]bool{m.Hash(): true}
	for i := range 6 {
		compile := i%2 == 0
		built := sw.rebuild(m, compile)
		if _, err := runtime.CompileModule(t.Context(), built.Code); err != nil || seen[built.Hash()] || bytes.HasPrefix(built.Code, m.Code) == compile {
			t.Fatalf("build %d is %q: %v", i, built.Code, err)
		}
		seen[built.Hash()] = true
	}
}
