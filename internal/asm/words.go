package asm

import (
	"slices"

	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// This file says what undecoded words may write. It reads only the bits that pick an encoding and its
// destination, which stay in place from one GPU to the next, and errs towards more registers.

// WordEffects is what a run of words may do.
type WordEffects struct {
	Writes []isa.Registers
	// OnlyComputes says that they touch no memory, and do not change the flow of control.
	OnlyComputes bool
}

// Bound records what the words may write, if each of them is in an encoding whose destination can be found.
func (in *Instruction) Bound(gpu target.Target, words []uint32) {
	e := &WordEffects{OnlyComputes: true}
	for len(words) > 0 {
		length := e.add(gpu, words)
		if length == 0 {
			return
		}
		words = words[min(length, len(words)):]
	}
	in.note().effects = e
}

// WordEffects returns nil unless the instruction is words whose effects are bounded.
func (in *Instruction) WordEffects() *WordEffects {
	if in.notes == nil {
		return nil
	}
	return in.notes.effects
}

func (e *WordEffects) addVector(gpu target.Target, field uint32, count int) {
	const bankSize = 256
	banks := []int{isa.FirstVGPR}
	if gpu.Has(target.VGPRBanks) {
		banks = append(banks, bankSize, 2*bankSize, 3*bankSize)
	} else if gpu.Has(target.AGPRs) {
		banks = append(banks, isa.FirstAGPR)
	}
	first := int(field % bankSize)
	for _, bank := range banks {
		e.Writes = append(e.Writes, isa.Registers{First: uint16(bank + first), Count: uint16(min(count, isa.FirstSGPR-bank-first))})
	}
}

// addVectorOrHalf takes a field of a 32-bit encoding. From gfx11 on, its top bit may pick a register's upper half.
func (e *WordEffects) addVectorOrHalf(gpu target.Target, field uint32) {
	const upperHalf = 0x80
	e.addVector(gpu, field, 2)
	if gpu.Generation() >= target.GFX11 && field&upperHalf != 0 {
		e.addVector(gpu, field&^upperHalf, 1)
	}
}

// These VOP1 opcodes write more than their destination.
var (
	indexedMoves = []uint32{0x42, 0x44, 0x48, 0x68}                                       // from gfx10 on
	swaps        = map[bool][]uint32{true: {0x51, 0x59, 0x5a}, false: {0x49, 0x65, 0x66}} // by whether the GPU is a gfx9
)

// addScalar takes a 7-bit field. Those from 124 on name m0, null and EXEC, in an order that varies.
func (e *WordEffects) addScalar(field uint32) {
	registers := isa.Registers{First: isa.FirstSGPR + uint16(field%128), Count: 2}
	if registers.First == isa.M0+1 {
		registers.First = isa.M0
	}
	e.Writes = append(e.Writes, registers)
}

// add takes the instruction that some words start with, and returns how many words it has; or 0, if it may do anything.
func (e *WordEffects) add(gpu target.Target, words []uint32) (length int) {
	const (
		vcc, exec                    = isa.VCC - isa.FirstSGPR, isa.EXEC - isa.FirstSGPR
		literal, move, readFirstLane = 255, 1, 2
		scalePrefix, tensor          = 0xcc35, 0b110100
		widestMatrix, widestVector   = 32, 4
	)
	word, generation := words[0], gpu.Generation()
	isGFX9 := generation == target.GFX9
	// An extra word that is not recognised as one is read as an instruction, which only adds to the writes.
	extra := func(isPresent bool) int {
		if isPresent {
			return 1
		}
		return 0
	}
	switch {
	case word>>31 == 0: // VOPC, VOP1 and VOP2
		switch encoding, opcode := word>>25, word>>9&0xff; {
		case encoding == 0x3e:
			e.addScalar(vcc)
			e.addScalar(exec)
		case encoding == 0x3f && opcode == readFirstLane:
			e.addScalar(word >> 17)
		case encoding == 0x3f && !isGFX9 && slices.Contains(indexedMoves, opcode):
			e.addVector(gpu, 0, 256)
		case encoding == 0x3f && opcode == move:
			e.addVector(gpu, word>>17, 1)
		case encoding == 0x3f:
			e.addVectorOrHalf(gpu, word>>17)
			if slices.Contains(swaps[isGFX9], opcode) {
				e.addVectorOrHalf(gpu, word)
			}
		default:
			e.addVectorOrHalf(gpu, word>>17)
			e.addScalar(vcc)
		}
		return 1 + extra(word&0x1ff == literal)
	case word>>30 == 0b10 && word>>28 != 0b1011: // SOP2
		e.addScalar(word >> 16)
		e.Writes = append(e.Writes, isa.Register(isa.SCC))
		return 1 + extra(word&0xff == literal || word>>8&0xff == literal)
	case word>>23 == 0b101111110: // SOPC
		e.Writes = append(e.Writes, isa.Register(isa.SCC))
		return 1 + extra(word&0xff == literal || word>>8&0xff == literal)
	case generation == target.GFX125 && word>>16 == scalePrefix: // it only passes operands to the next instruction
		return 2
	case isGFX9 && word>>23 == 0b110100111, !isGFX9 && word>>24 == 0xcc: // VOP3P, with the matrix instructions
		e.addVector(gpu, word, widestMatrix)
		return 2
	case isGFX9 && word>>26 == 0b110100, !isGFX9 && word>>26 == 0b110101: // VOP3
		e.addVector(gpu, word, widestVector)
		e.addScalar(word)
		e.addScalar(word >> 8)
		if isCompare := word>>16&0x3ff < 256; isCompare {
			e.addScalar(exec)
		}
		return 2
	case generation == target.GFX125 && word>>26 == tensor:
		e.OnlyComputes = false
		return 3
	}
	return 0
}
