package plugins

import "time"

// A Copy is one module running for one scene or worker. One goroutine uses it at
// a time; Close and Usage may come from any.
type Copy interface {
	// Call hands the records in input to the module and returns when it has
	// finished. What the module sends goes to x. A WASM module's clock stands at
	// now. Every error is a *Fault, after which the copy only returns faults and
	// must be closed and replaced.
	Call(now time.Time, input []byte, x Exchanger) error
	// Usage is what the copy has used so far.
	Usage() Usage
	// Close frees the copy. It may wait for a process, so keep it off the tick.
	Close()
}

// An Exchanger answers a module during a call.
type Exchanger interface {
	// Exchange obeys the module's records, which are valid only until it returns.
	// The reply must stay valid until the next Exchange or the end of the call.
	// An error stops the module at once, as a fault.
	Exchange(records []byte) (reply []byte, err error)
}

// Usage is what a copy has used.
type Usage struct {
	Fuel        uint64 // in all calls; 0 for a process
	MemoryBytes uint64
}

// A Fault is a call that ended abnormally.
type Fault struct {
	// Kind is one word: panic, trap, fuel, memory, pointer, flood, exit, timeout or closed.
	Kind    string `json:"kind"`
	Message string `json:"message"`
	// Stack is the guest's stack trace, with files and lines where the guest has them.
	Stack string `json:"stack,omitempty"`
}

func (f *Fault) Error() string { return f.Kind + ": " + f.Message }
