package asm

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ldsperf/internal/isa"
	"ldsperf/internal/isa/llvm"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

var llvmRegister = regexp.MustCompile(`(VGPR|AGPR|SGPR|TTMP)(\d+)`)

// registersOf turns LLVM's names into a set. Those that stand for no register that a program can change are left out.
func registersOf(gpu target.Target, names []string) (set isa.RegisterSet) {
	mask := uint16(gpu.WaveSize / 32)
	for _, name := range names {
		name, isImplicit := strings.CutPrefix(name, "+")
		for _, part := range llvmRegister.FindAllStringSubmatch(name, -1) {
			number, _ := strconv.Atoi(part[2])
			set.Add(isa.Register(map[string]uint16{"VGPR": isa.FirstVGPR, "AGPR": isa.FirstAGPR, "SGPR": isa.FirstSGPR, "TTMP": isa.FirstTTMP}[part[1]] + uint16(number)))
		}
		name = regexp.MustCompile(`_(vi|gfx\w+)$`).ReplaceAllString(strings.ToLower(name), "")
		switch operand := namedOperands[strings.Replace(name, "flat_scr", "flat_scratch", 1)]; {
		case name == "mode":
			set.Add(isa.Register(isa.MODE))
		case name == "flat_scr" && gpu.Generation() > target.GFX9:
			set.Add(isa.Registers{First: isa.FirstHardware + 20, Count: 2})
		case isImplicit && operand.Needs.Has(isa.IsVCC|isa.IsEXEC), operand.Needs.Has(isa.ZeroFlag):
			set.Add(isa.Registers{First: max(operand.Registers.First, uint16(operand.Value)), Count: mask})
		case operand.Needs.Has(isa.LDSDirect):
			set.Add(isa.Register(isa.M0))
		default:
			set.Add(operand.Registers)
		}
	}
	return set
}

// The lines here are not the generator's seeds: they have other registers, constants and modifiers.
func TestReadsAndWritesAgainstLLVM(t *testing.T) {
	if err := llvm.Available(); err != nil {
		testenv.Missing(t, "g++ and llvm-22-dev")
	}
	eachInstructionSet(t, func(t *testing.T, gpu target.Target) {
		lines := slices.Concat(samples(t, gpu), compilerOutput(t, gpu))
		answers, err := llvm.Assembler{GPU: gpu}.Describe(lines)
		if err != nil {
			t.Fatal(err)
		}
		compared := 0
		for i, line := range lines {
			in, _ := decodeAndVerify(gpu, line)
			// The overlay says more than LLVM does of these: which hardware register, which register m0 starts from, and what an image atomic returns.
			if in.HardwareField().Registers.Count > 0 || in.Tagged(isa.WritesIndexed) || in.Op() == isa.SetVSkip || in.Has(isa.Image) && !in.Has(isa.Store) && in.Has(isa.Atomic) {
				continue
			}
			if misread.MatchString(line) {
				continue
			}
			if _, compressed := in.Modifier("compr"); compressed { // LLVM drops the second register of each pair
				continue
			}
			var writes, reads, kept isa.RegisterSet
			writes.Add(in.Writes...)
			reads.Add(in.Reads...)
			wantWrites, wantReads := registersOf(gpu, answers[i].Writes), registersOf(gpu, answers[i].Reads)
			// LLVM calls a destination that is written in part a source, though not always; a conditional move's is one in truth.
			if in.Has(isa.Merges|isa.Accumulates|isa.SDWA|isa.Image) && in.Dests > 0 || in.Second != nil {
				kept.Add(in.Register(0))
				wantReads.Join(&kept)
				reads.Join(&kept)
			}
			if _, global := in.Modifier("gds"); global {
				wantReads.Add(isa.Register(isa.M0))
			}
			if compared++; writes != wantWrites || reads != wantReads {
				t.Errorf("%s writes %v and reads %v; LLVM says %v and %v", line, in.Writes, in.Reads, answers[i].Writes, answers[i].Reads)
			}
		}
		t.Log(compared, "instructions")
	})
}

// llvm-objdump prints, in a comment, each register that s_set_vgpr_msb has moved.
func TestVGPRBanksAgainstLLVM(t *testing.T) {
	gpu, random := target.Of(target.GFX1250), rand.New(rand.NewPCG(1, 2))
	var lines []string
	for _, line := range samples(t, gpu) {
		if in, _ := decodeAndVerify(gpu, line); !in.Has(isa.Control | isa.Image | isa.Tensor | isa.SALU) {
			lines = append(lines, fmt.Sprint("s_set_vgpr_msb ", random.IntN(256)), line)
		}
	}
	object := filepath.Join(t.TempDir(), "banks.o")
	testenv.Run(t, strings.Join(lines, "\n"), "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1250", "-filetype=obj", "-o", object)
	_, listing, _ := strings.Cut(testenv.Run(t, "", "llvm-objdump-22", "-d", object), ">:\n")
	moved := regexp.MustCompile(`v[\d\[\]:]+(?:\.[lh])? /\*(v[^*]+)\*/`)
	d := NewDecoder(gpu, nil)
	d.InOrder = true
	for line := range strings.Lines(listing) {
		code, _ := StripComments(line, false)
		got, _ := d.Decode(code)
		want, _ := NewDecoder(gpu, nil).Decode(strings.TrimSpace(strings.Split(moved.ReplaceAllString(line, "$1"), "//")[0]))
		if !slices.Equal(got.Writes, want.Writes) || !slices.Equal(got.Reads, want.Reads) {
			t.Errorf("%s: got %v and %v", line, got.Writes, got.Reads)
		}
	}
}
