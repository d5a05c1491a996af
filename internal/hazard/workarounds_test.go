package hazard

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

func TestWorkaroundPairsAgainstLLC(t *testing.T) {
	forEachLaterFamily(t, func(t *testing.T, gpu target.Target) {
		all := workaroundForms(t, gpu)
		// Where a hazard needs an earlier read of an SGPR, each pair follows one.
		var prelude []string
		if gfx120x.Has(gpu.ID) || gfx11.Has(gpu.ID) && gpu.WaveSize == 64 {
			for _, mask := range []string{"%m", map[int]string{32: "$vcc_lo", 64: "$vcc"}[gpu.WaveSize]} {
				read := parseForm(forWaveSize(gpu, "$vgpr255 = V_CNDMASK_B32_e64 0, 0, 0, 0, "+mask+", implicit $exec"))
				prelude = append(prelude, placed(read, 0, 0, 0))
			}
		}
		pairs := slices.DeleteFunc(pairsOf(all, all), func(pair []string) bool {
			return strings.HasPrefix(pair[0], "V_NOP") && strings.HasPrefix(pair[1], modeWrite)
		})
		var kernels [][]string
		for chunk := range slices.Chunk(pairs, 100) {
			var lines []string
			for i, pair := range chunk {
				lines = append(slices.Concat(lines, prelude, pair), "S_ENDPGM 0", fmt.Sprintf("bb.%d:", i+1))
			}
			kernels = append(kernels, lines)
		}
		before, after := beforeAndAfter(t, gpu, kernels)
		rules, wrong, padded := For(gpu, target.Hardware), 0, 0
		for i := range kernels {
			mended := splitAtEnds(after[i])
			for j, pair := range splitAtEnds(before[i]) {
				padded += oneIf(len(mended[j]) > len(pair))
				if fixes := fixesOf(t, rules, pair); !padsAlike(pair, fixes, mended[j]) || audit(t, rules, mended[j]) != nil {
					if wrong++; wrong <= 12 {
						t.Errorf("\n got %s\nwant %s", joined(gpu, pair, fixes), listing(mended[j]))
					}
				}
			}
		}
		t.Logf("%s: %d forms, %d pairs, of which llc mends %d", t.Name(), len(all), len(pairs), padded)
	})
}

// splitAtEnds divides code after each s_endpgm.
func splitAtEnds(code []*asm.Instruction) (parts [][]*asm.Instruction) {
	start := 0
	for i, in := range code {
		if in.Has(isa.EndProgram) {
			parts, start = append(parts, code[start:i+1]), i+1
		}
	}
	return parts
}

// randomKernel draws lines of machine IR over few registers, in so many blocks.
func randomKernel(random *rand.Rand, all []form, blocks int) (lines []string) {
	// A few forms at a time meet each other more often than all of them would.
	var chosen []form
	for range 3 + random.IntN(8) {
		chosen = append(chosen, all[random.IntN(len(all))])
	}
	registers := 3 << random.IntN(3)
	for block := range blocks {
		if block > 0 {
			lines = append(lines, fmt.Sprintf("bb.%d:", block))
		}
		for range random.IntN(40/blocks) + 1 {
			lines = append(lines, chosen[random.IntN(len(chosen))].fill(func(int, slot) int { return random.IntN(registers) }))
		}
		if block < blocks-1 && random.IntN(4) > 0 {
			branch := [...]string{"S_CBRANCH_SCC1 %%bb.%d, implicit $scc", "S_CBRANCH_VCCZ %%bb.%d, implicit $vcc", "S_CBRANCH_EXECZ %%bb.%d, implicit $exec"}
			lines = append(lines, fmt.Sprintf(branch[random.IntN(len(branch))], 1+random.IntN(blocks-1)))
		}
	}
	return lines
}

// withFixes adds fixes to a kernel's machine IR.
func withFixes(lines []string, code []*asm.Instruction, fixes []Fix) (mended []string) {
	for i, line := range lines {
		fix := fixes[i]
		add := func(times int, format string, arguments ...any) {
			mended = append(mended, slices.Repeat([]string{fmt.Sprintf(format, arguments...)}, times)...)
		}
		add(int(fix.Nops), "S_NOP 0")
		add(int(fix.VectorNops), "V_NOP_e32 implicit $exec")
		add(oneIf(fix.DrainStores), "S_WAITCNT_VSCNT undef $sgpr_null, 0")
		add(oneIf(fix.ScalarMove), "$sgpr_null = S_MOV_B32 0")
		add(oneIf(fix.Drain != 0), "S_WAITCNT_DEPCTR %d", ^fix.Drain)
		add(oneIf(fix.VectorMove), "$vgpr%d = V_MOV_B32_e32 $vgpr%[1]d, implicit $exec", code[i].Register(1).First)
		add(1, "%s", line)
		add(oneIf(fix.DrainAfter != 0), "S_WAITCNT_DEPCTR %d", ^fix.DrainAfter)
	}
	return mended
}

// modeWrite starts the instruction before which llc adds two v_nops, whatever is there already.
const modeWrite = "S_SETREG_B32"

// Straight code must get exactly llc's fixes. Where there are branches llc adds some that a later one makes needless, and
// misses a few after WMMAs. It must then find nothing to add to the fixes that the program has been given.
func TestWorkaroundProgramsAgainstLLC(t *testing.T) {
	forEachLaterFamily(t, func(t *testing.T, gpu target.Target) {
		random := rand.New(rand.NewPCG(uint64(gpu.ID), uint64(gpu.WaveSize)))
		all := slices.DeleteFunc(workaroundForms(t, gpu), func(f form) bool { return strings.HasPrefix(f.text, modeWrite) })
		isStraight := func(program int) bool { return program%2 == 0 }
		kernels := make([][]string, 1000)
		for i := range kernels {
			kernels[i] = randomKernel(random, all, 1+oneIf(!isStraight(i))*(1+i%5))
		}
		before, after := beforeAndAfter(t, gpu, kernels)
		rules, missed := For(gpu, target.Hardware), 0
		var disputed [][]string
		for i, code := range before {
			fixes := fixesOf(t, rules, code)
			checkMended(t, gpu, code, isStraight(i))
			found := audit(t, rules, after[i])
			if padsAlike(code, fixes, after[i]) && found == nil {
				continue
			}
			if isStraight(i) || slices.ContainsFunc(found, func(f Finding) bool { return f.Name != WMMAThenWMMA && f.Name != WMMAThenVALU }) {
				t.Errorf("found %v after llc\n got %s\nwant %s", found, joined(gpu, code, fixes), listing(after[i]))
			}
			disputed, missed = append(disputed, withFixes(kernels[i], code, fixes)), missed+oneIf(found != nil)
		}
		t.Logf("%s: %d of %d programs differ, and in %d llc leaves a hazard", t.Name(), len(disputed), len(kernels), missed)
		if len(disputed) > len(kernels)/20 || missed > len(kernels)/50 {
			t.Error("that is too many")
		}
		if disputed == nil {
			return
		}
		before, after = beforeAndAfter(t, gpu, disputed)
		for i, code := range before {
			if !padsAlike(code, nil, after[i]) {
				t.Errorf("llc adds to\n%s\nand makes it\n%s", listing(code), listing(after[i]))
			}
		}
	})
}

// checkMended holds both models to what they promise: their code is clean, and a window sees what Pad does.
func checkMended(t *testing.T, gpu target.Target, code []*asm.Instruction, straight bool) {
	t.Helper()
	hardware := For(gpu, target.Hardware)
	for _, rules := range []*Rules{hardware, For(gpu, target.RocRoller)} {
		fixes := fixesOf(t, rules, code)
		if found := audit(t, hardware, decode(t, gpu, spelled(gpu.ID, code, fixes)...)); found != nil {
			t.Fatalf("%v remain in %s", found, joined(gpu, code, fixes))
		}
	}
	if !straight {
		return
	}
	fixes, byWindow := fixesOf(t, hardware, code), fixesByWindow(hardware, code, printedWaits(code))
	for i := range fixes {
		// A window cannot look ahead, to see that the wait is there or can be shared.
		fixes[i].DrainAfter, byWindow[i].DrainAfter = 0, 0
		if !fixes[i].Covers(byWindow[i]) || !byWindow[i].Covers(fixes[i]) && code[i].Op() != isa.AsyncArrive {
			t.Fatalf("a window gives %v, and Pad %v, for line %d of %s", byWindow[i], fixes[i], i, listing(code))
		}
	}
}

// With XNACK, llc breaks clauses of scalar loads on two later families too.
func TestScalarClausesAgainstLLC(t *testing.T) {
	for _, id := range []target.ID{target.GFX1012, target.GFX1250} {
		gpu, random := target.Of(id), rand.New(rand.NewPCG(uint64(id), 3))
		gpu.XNACK = true
		all := slices.DeleteFunc(workaroundForms(t, gpu), func(f form) bool {
			return !strings.Contains(f.text, "S_LOAD") && !strings.Contains(f.text, "GLOBAL_LOAD_DWORD") && f.text != filler
		})
		kernels := make([][]string, 200)
		for i := range kernels {
			kernels[i] = randomKernel(random, all, 1)
			kernels[i] = kernels[i][:min(len(kernels[i]), 5)] // llc sees no further back
		}
		before, after := beforeAndAfter(t, gpu, kernels)
		padded := 0
		for i, code := range before {
			padded += oneIf(len(after[i]) > len(code))
			if fixes := fixesOf(t, For(gpu, target.Hardware), code); !padsAlike(code, fixes, after[i]) {
				t.Errorf("%s:\n got %s\nwant %s", gpu, joined(gpu, code, fixes), listing(after[i]))
			}
		}
		if padded == 0 {
			t.Errorf("%s: llc broke no clause", gpu)
		}
	}
}

// llc rewrites exactly the shifts that RiskyShifts lists.
func TestShiftsAgainstLLC(t *testing.T) {
	for _, id := range []target.ID{target.GFX908, target.GFX90A, target.GFX942} {
		gpu := target.Of(id)
		var kernels [][]string
		for _, opcode := range []string{"LSHLREV_B64", "LSHRREV_B64", "ASHRREV_I64"} {
			for _, amount := range []int{6, 7, 8, 15, 255} {
				for _, other := range []int{8, 9, 16} {
					kernels = append(kernels, []string{
						fmt.Sprintf("$vgpr%d = V_MOV_B32_e32 0, implicit $exec", other),
						fmt.Sprintf("$vgpr0_vgpr1 = V_%s_e64 $vgpr%d, $vgpr2_vgpr3, implicit $exec", opcode, amount),
					})
				}
			}
		}
		before, after := beforeAndAfter(t, gpu, kernels)
		for i, code := range before {
			if risky := For(gpu, target.Hardware).RiskyShifts(code); (len(risky) > 0) != (len(after[i]) > len(code)) {
				t.Errorf("%s: got %v for %s, of which llc makes %s", gpu, risky, listing(code), listing(after[i]))
			}
		}
	}
}
