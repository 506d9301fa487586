package main

//go:wasmimport hotbay exchange
func exchange(out, outLen, in, inCap uint32) uint32

func badExchange() { exchange(0xffff_fff0, 32, 0, 0) }
