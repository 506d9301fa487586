package plugins

import (
	"fmt"
	"reflect"
	"time"
)

// Limits bound what a module may use. A field that is 0 takes its default, or
// in StartOptions the host's value.
type Limits struct {
	// Fuel is what one call into a WASM copy may burn. A unit is a loop turn or
	// a function call, a few nanoseconds. The call may also use 10 ns of
	// processor time for each unit, the engine's work for it included.
	Fuel uint64 `toml:"fuel"`
	// SetupFuel is the same for starting a copy.
	SetupFuel uint64 `toml:"setup_fuel"`
	// MemoryMiB is the most linear memory of a WASM copy.
	MemoryMiB int `toml:"memory_mib"`
	// ProcessMemoryMiB is the most live heap of a process.
	ProcessMemoryMiB int `toml:"process_memory_mib"`
	// CallTimeoutMS is how long one call into a process may take.
	CallTimeoutMS int `toml:"call_timeout_ms"`
	// SetupTimeoutMS is how long a process may take to start, and again to set up.
	SetupTimeoutMS int `toml:"setup_timeout_ms"`
	// RecordsMiB is how much one call may hand to the engine.
	RecordsMiB int `toml:"records_mib"`
	// OutputKiB is how much one call may write to standard output and error.
	OutputKiB int `toml:"output_kib"`
	// LogLinesPerSecond is the rate of a module's output, and of its set-up's
	// and services' log lines. Lines beyond it are counted and dropped.
	LogLinesPerSecond int `toml:"log_lines_per_second"`
	// CodeMiB and FilesMiB are the sizes of a module's code and of its data files together.
	CodeMiB  int `toml:"code_mib"`
	FilesMiB int `toml:"files_mib"`
	// CacheMiB is the size of the compile cache on disk.
	CacheMiB int `toml:"cache_mib"`
	// ServiceCalls is how many requests a module serves at once, and ServiceQueue how many more may wait.
	ServiceCalls int `toml:"service_calls"`
	ServiceQueue int `toml:"service_queue"`
}

// DefaultLimits stop a runaway call within 250 ms.
func DefaultLimits() Limits {
	return Limits{
		Fuel:              20_000_000,
		SetupFuel:         500_000_000,
		MemoryMiB:         128,
		ProcessMemoryMiB:  1024,
		CallTimeoutMS:     200,
		SetupTimeoutMS:    10_000,
		RecordsMiB:        16,
		OutputKiB:         256,
		LogLinesPerSecond: 100,
		CodeMiB:           128,
		FilesMiB:          16,
		CacheMiB:          1024,
		ServiceCalls:      64,
		ServiceQueue:      1024,
	}
}

// These keep every product of a limit and its unit within 63 bits, and linear memory below 4 GiB.
const (
	maxFuel      = 1 << 50
	maxSetting   = 1<<31 - 1
	maxMemoryMiB = 4095
)

// over fills the fields that are 0 from base, and checks the rest.
func (l Limits) over(base Limits) (Limits, error) {
	fields, fallback := reflect.ValueOf(&l).Elem(), reflect.ValueOf(base)
	for i := range fields.NumField() {
		field, name := fields.Field(i), fields.Type().Field(i).Tag.Get("toml")
		switch {
		case field.IsZero():
			field.Set(fallback.Field(i))
		case field.CanUint():
			field.SetUint(min(field.Uint(), maxFuel))
		case field.Int() < 0 || field.Int() > maxSetting:
			return l, fmt.Errorf("%s is %d; it must be from 1 to %d", name, field.Int(), maxSetting)
		}
	}
	if l.MemoryMiB > maxMemoryMiB {
		return l, fmt.Errorf("memory_mib is %d; WASM can address at most %d", l.MemoryMiB, maxMemoryMiB)
	}
	return l, nil
}

func mib(n int) uint64 { return uint64(n) << 20 }

func ms(n int) time.Duration { return time.Duration(n) * time.Millisecond }

// Check names the first limit that is out of range, by its key.
func (l Limits) Check() error {
	_, err := l.over(DefaultLimits())
	return err
}
