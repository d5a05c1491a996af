package hazard

import (
	"fmt"
	"slices"
	"strconv"

	"ldsperf/internal/asm"
	"ldsperf/internal/target"
)

// Fix is the instructions that must be added around one instruction. The zero value adds none.
// They are printed in the order of the fields, after any wait for memory.
type Fix struct {
	Nops        uint8          // wait states, as s_nop
	VectorNops  uint8          // wait states, as v_nop
	DrainStores bool           // s_waitcnt_vscnt null, 0
	ScalarMove  bool           // s_mov_b32 null, 0
	Drain       asm.Dependency // the fields that one s_waitcnt_depctr or s_wait_alu brings to 0
	VectorMove  bool           // a move of the instruction's first source onto itself

	DrainAfter asm.Dependency // like Drain, but printed after the instruction
}

// Empty reports whether the fix adds nothing.
func (f Fix) Empty() bool { return f == Fix{} }

// WaitStates counts the nops of both kinds.
func (f Fix) WaitStates() int { return int(f.Nops) + int(f.VectorNops) }

// Slots is how many issue slots the whole fix takes.
func (f Fix) Slots() int {
	return f.WaitStates() + oneIf(f.DrainStores) + oneIf(f.ScalarMove) + oneIf(f.Drain != 0) + oneIf(f.VectorMove) + oneIf(f.DrainAfter != 0)
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Union returns the least fix that does all that either does.
func (f Fix) Union(other Fix) Fix {
	return Fix{
		Nops:        max(f.Nops, other.Nops),
		VectorNops:  max(f.VectorNops, other.VectorNops),
		DrainStores: f.DrainStores || other.DrainStores,
		ScalarMove:  f.ScalarMove || other.ScalarMove,
		Drain:       f.Drain | other.Drain,
		VectorMove:  f.VectorMove || other.VectorMove,
		DrainAfter:  f.DrainAfter | other.DrainAfter,
	}
}

// Covers reports whether the fix does all that another does.
func (f Fix) Covers(other Fix) bool { return f.Union(other) == f }

// plus returns one fix followed by another, which was worked out with the first in place.
func (f Fix) plus(more Fix) Fix {
	sum := f.Union(more)
	sum.Nops, sum.VectorNops = f.Nops+more.Nops, f.VectorNops+more.VectorNops
	return sum
}

// Before returns the lines that go before an instruction.
func (f Fix) Before(gpu target.ID, in *asm.Instruction) []string {
	lines := ScalarNops(int(f.Nops))
	for range f.VectorNops {
		lines = append(lines, "v_nop")
	}
	if f.DrainStores {
		lines = append(lines, "s_waitcnt_vscnt null, 0x0")
	}
	if f.ScalarMove {
		lines = append(lines, "s_mov_b32 null, 0")
	}
	if f.Drain != 0 {
		lines = append(lines, f.Drain.Drain(gpu))
	}
	if f.VectorMove {
		lines = append(lines, idleVALU(in))
	}
	return lines
}

// After returns the lines that go after the instruction.
func (f Fix) After(gpu target.ID) []string {
	if f.DrainAfter == 0 {
		return nil
	}
	return []string{f.DrainAfter.Drain(gpu)}
}

// ScalarNops returns the s_nop lines that pass so many wait states.
func ScalarNops(waitStates int) []string {
	const longestNop = 16
	if waitStates <= 0 {
		return nil
	}
	whole, rest := (waitStates-1)/longestNop, (waitStates-1)%longestNop
	return append(slices.Repeat([]string{"s_nop 0xf"}, whole), "s_nop "+strconv.Itoa(rest))
}

// bankSize is how many VGPRs an operand can name. s_set_vgpr_msb chooses a bank of them for each operand.
const bankSize = 256

// IdleCompare does the work of a fix's VectorMove without touching a register.
const IdleCompare = "v_cmp_eq_u32_e64 null, 0, 0"

// idleVALU spells a vector instruction that changes nothing but, unlike v_nop, is not discarded before it runs.
func idleVALU(permlane *asm.Instruction) string {
	source, movable := movedOperand(permlane)
	if !movable {
		return IdleCompare
	}
	return fmt.Sprintf("v_mov_b32_e32 v%d, v%[1]d", source.Registers.First%bankSize)
}

// movedOperand returns a permlane's first source, which is sure to be allocated. A move
// onto itself is impossible if a destination with the same number would be in another bank.
func movedOperand(permlane *asm.Instruction) (source asm.Operand, movable bool) {
	if !permlane.Register(1).IsVector() {
		return source, false
	}
	source = permlane.Operands[1]
	return source, source.Registers.First/bankSize == permlane.Register(0).First/bankSize
}

// Wait is the wait for memory that is printed before an instruction. The zero value is none.
type Wait struct {
	lines   uint8  // how many instructions spell it
	drained uint16 // a bit for each counter that it brings to 0
}

// WaitOf describes a wait for the given counts, which is printed as so many instructions.
func WaitOf(counts asm.WaitFields, lines int) Wait {
	if lines == 0 {
		return Wait{}
	}
	wait := Wait{lines: uint8(lines)}
	for counter, field := range counts {
		if field == 1 { // a field holds one more than the count
			wait.drained |= 1 << counter
		}
	}
	return wait
}

func (w Wait) drains(counter asm.Counter) bool { return w.drained>>counter&1 != 0 }

// drainsLGKM reports whether the wait has lgkmcnt(0), which either of two counters may stand for.
func (w Wait) drainsLGKM() bool { return w.drains(asm.DSCounter) || w.drains(asm.KMCounter) }
