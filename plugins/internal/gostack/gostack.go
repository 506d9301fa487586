// Package gostack reads the stack of a stopped Go WASM guest from outside, by
// the symbol table (pclntab) in its memory. It trusts none of that memory: what
// it cannot read gives a shorter trace.
package gostack

import (
	"bytes"
	"encoding/binary"
)

const (
	// InImport is the function for a guest that stands in an imported one.
	InImport = -1
	// UnknownPoint is the point for a guest that stands anywhere in a function.
	UnknownPoint = -1
)

const (
	// magic opens the table since Go 1.20: the format, 1-byte instructions, 8-byte pointers.
	magic = "\xf1\xff\xff\xff\x00\x00\x01\x08"
	// A program counter is firstFunction plus the function's index, and below that 16 bits of resume point.
	firstFunction = 0x1000
	maxFrames     = 48
	maxTextBytes  = 512
	maxSteps      = 1 << 16
)

// Offsets in a function's record.
const (
	nameField      = 4
	frameField     = 16
	fileField      = 20
	lineField      = 24
	tablesField    = 28 // how many tables follow the record
	unitField      = 32
	startLineField = 36
	dataField      = 40 // in its top byte, how many data offsets follow those
	recordBytes    = 44

	inlineTable = 2
	inlineData  = 3
	// dataBaseField is where the runtime's moduledata says what data offsets count from.
	dataBaseField = 320
)

// A Frame is one call on the stack.
type Frame struct {
	Function, File string
	Line           int
}

// A Table holds the addresses of a symbol table's parts. Its zero value has no functions.
type Table struct {
	functions                            uint64
	names, units, files, values, records uint64
	dataBase                             uint64
}

// memory reads as zero outside its bounds.
type memory []byte

func (m memory) from(at uint64) []byte { return m[min(at, uint64(len(m))):] }

func (m memory) u32(at uint64) uint64 {
	if rest := m.from(at); len(rest) >= 4 {
		return uint64(binary.LittleEndian.Uint32(rest))
	}
	return 0
}

func (m memory) text(at uint64) string {
	rest := m.from(at)
	text, _, _ := bytes.Cut(rest[:min(len(rest), maxTextBytes)], []byte{0})
	return string(text)
}

// Find looks for the table in the part of a guest's memory that holds its data.
func Find(data []byte) *Table {
	m := memory(data)
	for at := uint64(0); ; at++ {
		skip := bytes.Index(m.from(at), []byte(magic))
		if skip < 0 {
			return &Table{}
		}
		at += uint64(skip)
		word := func(i uint64) uint64 { return m.u32(at + 8*i) }
		t := &Table{word(1), at + word(4), at + word(5), at + word(6), at + word(7), at + word(8), 0}
		if t.functions > 0 && at < t.names && t.names < t.units && t.units < t.files && t.files < t.values && t.values < t.records {
			// moduledata starts with the addresses of the table and of its names.
			opening := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, at), t.names)
			if module := bytes.Index(m, opening); module >= 0 {
				t.dataBase = m.u32(uint64(module) + dataBaseField)
			}
			return t
		}
	}
}

// Walk lists the running goroutine's calls, innermost first. sp is the stack
// pointer, function an index among those that the module defines, and point the
// resume point in it.
func (t *Table) Walk(linear []byte, sp uint32, function, point int) []Frame {
	m := memory(linear)
	if function == InImport {
		return t.callers(m, uint64(sp), nil)
	}
	if function < 0 || uint64(function) >= t.functions {
		return nil
	}
	record := t.record(m, uint64(function))
	if point != UnknownPoint {
		at := uint64(point)
		return t.callers(m, uint64(sp)+uint64(t.value(m, record+frameField, at)), t.expand(m, record, at, nil))
	}
	// The function may or may not have made its frame yet.
	top := t.frame(m, record, 0)
	top.Line = int(m.u32(record + startLineField))
	inside := t.callers(m, uint64(sp)+uint64(t.value(m, record+frameField, maxSteps)), []Frame{top})
	if before := t.callers(m, uint64(sp), []Frame{top}); len(before) > len(inside) {
		return before
	}
	return inside
}

// callers appends frames, starting with the return address at sp.
func (t *Table) callers(m memory, sp uint64, frames []Frame) []Frame {
	for len(frames) < maxFrames {
		pc := m.u32(sp) | m.u32(sp+4)<<32
		function, point := pc>>16-firstFunction, pc&0xffff
		if function >= t.functions || point == 0 {
			break
		}
		record := t.record(m, function)
		if m.text(t.names+m.u32(record+nameField)) == "runtime.goexit" {
			break
		}
		frames = t.expand(m, record, point-1, frames)
		sp += 8 + uint64(t.value(m, record+frameField, point))
	}
	return frames
}

// expand appends a function's frame, after one for each call that is inlined at point.
func (t *Table) expand(m memory, record, point uint64, frames []Frame) []Frame {
	tables := m.u32(record + tablesField)
	if t.dataBase != 0 && tables > inlineTable && m.u32(record+dataField)>>24 > inlineData {
		tree := t.dataBase + m.u32(record+recordBytes+4*(tables+inlineData))
		for len(frames) < maxFrames {
			index := t.value(m, record+recordBytes+4*inlineTable, point)
			call := tree + 16*uint64(index)
			name := t.names + m.u32(call+4)
			// Another version of Go may keep its data elsewhere, so a name must at least start where one does.
			if index < 0 || name >= t.units || m.u32(name-1)&0xff != 0 {
				break
			}
			frame := t.frame(m, record, point)
			frame.Function = m.text(name)
			frames, point = append(frames, frame), m.u32(call+8)
		}
	}
	return append(frames, t.frame(m, record, point))
}

func (t *Table) record(m memory, function uint64) uint64 {
	return t.records + m.u32(t.records+8*function+4)
}

func (t *Table) frame(m memory, record, point uint64) Frame {
	file := m.u32(record+unitField) + uint64(t.value(m, record+fileField, point))
	return Frame{
		Function: m.text(t.names + m.u32(record+nameField)),
		File:     m.text(t.files + m.u32(t.units+4*file)),
		Line:     int(t.value(m, record+lineField, point)),
	}
}

// value looks point up in the table that field names: pairs of a change of value
// and the distance that it holds for. Past the end it gives the last value, and with no table -1.
func (t *Table) value(m memory, field, point uint64) int32 {
	if m.u32(field) == 0 {
		return -1
	}
	rest, value, end := m.from(t.values+m.u32(field)), int64(-1), uint64(0)
	for step := 0; step < maxSteps && end <= point; step++ {
		change, n := binary.Varint(rest)
		if n <= 0 || change == 0 && step > 0 {
			break
		}
		distance, k := binary.Uvarint(rest[n:])
		if k <= 0 {
			break
		}
		rest, value, end = rest[n+k:], value+change, end+distance
	}
	return int32(value)
}
