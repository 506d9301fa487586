// Package simulation holds only tests. From a seed, they drive the real realm, scenes,
// catalog, WASM host and SQLite store with random logins, moves, trades, posts, timers,
// scene changes, steps between ticks, swaps, faults, store errors and crashes, and check
// the promises of docs/promises.md as they go. An even seed runs three nodes, which also
// move scenes, drain, lag behind swaps, lose their bus and are cut off past their lease.
//
//	go test ./engine/internal/simulation -timeout 0 -args -seeds 500
//	go test ./engine/internal/simulation -v -args -seed 17 -trace
//
// A run takes place in a testing/synctest bubble. Its clock is the only one that the engine
// reads, and only one goroutine works at a time, so a seed always gives the same run.
package simulation
