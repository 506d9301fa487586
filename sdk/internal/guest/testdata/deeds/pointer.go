//go:build !wasm

package main

func badExchange() { peek(0xfff0_0000) }
