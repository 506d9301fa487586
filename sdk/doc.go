// Package sdk is what a Hotbay module imports. The same source builds as WASM
// and as a process.
//
// A module calls [Register] from init. Its set-up function is given a [Module],
// and subscribes to messages and events. Each handler is given a [Tx] and is a
// transaction: its writes and sends take effect together when it returns nil,
// and not at all otherwise. A module's own memory can vanish at any time, so all
// that must last goes into an [Entity]'s attributes, the [Store] or a [Timer].
//
// Off the tick run a [Behaviour], which drives an NPC, a match [Rule] and a [Service].
//
// # Failure
//
// The methods of Tx and Entity return no errors. One that cannot be obeyed fails
// the whole transaction with its cause, and the handler runs on to no effect.
// A panic or a runaway is a fault: it loses the transaction, and the copy is replaced.
//
// Structs gain fields from release to release, so name the fields in a literal.
package sdk
