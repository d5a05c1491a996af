package lanes

import (
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// compiler picks, once for all waves, the function that runs each instruction. Whatever
// it does not recognise in full, modifiers included, loses its destinations.
type compiler struct {
	floats  bool // are rounded to nearest throughout
	indexed bool // between s_set_gpr_idx_on and s_set_gpr_idx_off
}

func compile(k *ir.Kernel, uses []use) []func(*wave) {
	c := compiler{floats: k.Descriptor["float_round_mode_32"] == 0 && !slices.ContainsFunc(k.Code, changesRounding)}
	steps := make([]func(*wave), len(k.Code))
	for i, in := range k.Code {
		if in.Kind == asm.Operation && uses[i] != unused {
			steps[i] = c.step(in, uses[i])
		}
	}
	return steps
}

func changesRounding(in *asm.Instruction) bool {
	const roundingBits = 2 // of 32-bit floats; they are MODE's lowest
	return in.Op() == isa.RoundMode || in.Tagged(isa.SetsHardwareReg) && in.HardwareField().Overlaps(isa.MODE, 0, roundingBits)
}

func (c *compiler) step(in *asm.Instruction, u use) func(*wave) {
	if in.Op() == isa.SetIndexOn || in.Op() == isa.SetIndexOff {
		c.indexed = in.Op() == isa.SetIndexOn
	}
	switch {
	case in.WordEffects() != nil:
		return loseWritten
	case in.IsWords(), in.Has(isa.Call):
		return loseEverything
	case in.Has(isa.Unknown):
		return loseUnknown
	case c.indexed && in.Has(isa.Vector), in.Tagged(isa.WritesIndexed):
		return loseIndexed
	case in.Has(isa.SMEM | isa.VectorMemory):
		return memoryStep(in)
	case len(in.Writes) == 0:
		return nil
	case in.Second != nil:
		return dual(c.operation(in), c.operation(in.Second))
	}
	switch op := c.operation(in); {
	case op == nil:
	case op.isPlain(in) && op.scc != nil && u == usedButForSCC:
		return op.withoutSCC().runPlain
	case op.isPlain(in):
		return op.runPlain
	case !in.Has(isa.DPP):
		return op.run
	case withDPP(op, in) != nil:
		return withDPP(op, in)
	}
	if step := packedStep(in); step != nil {
		return step
	}
	if f, found := crossLaneForms[in.Op()]; found && len(in.Operands) == f.operands {
		return f.run
	}
	if f, found := forms[in.Op()]; found && len(in.Operands) == f.operands && f.accepts(in) {
		return f.run
	}
	if in.Has(isa.Compare) || in.Tagged(isa.ScalarCompare) {
		t, evaluate := comparisons[in.Op()].dataType, comparisons[in.Op()].evaluate
		if len(in.Sources()) != 2 || !understood(in, t) || isClamped(in) || in.Has(isa.DPP) {
			evaluate = nil
		}
		if !slices.ContainsFunc(in.Writes, isa.Registers.IsVector) {
			return compareInto(evaluate)
		}
	}
	return (*wave).lose
}

var conditionalMoves = map[isa.Operation]*operation{"v_cndmask_b32": conditionalMove(float), "v_cndmask_b16": conditionalMove(short)}

func (c *compiler) operation(in *asm.Instruction) *operation {
	op, sources := operations[in.Op()], len(in.Sources())
	if isClamped(in) {
		op = clampedOperations[in.Op()]
	}
	switch move := conditionalMoves[in.Op()]; {
	case move != nil:
		op, sources = move, min(sources, 2)
	case op == nil || op.dataType == float && !c.floats:
		return nil
	case in.Has(isa.Accumulates):
		sources++
	}
	if in.Dests != 1 || sources != op.sources || in.Register(0).Count > 1 || !understood(in, op.dataType) {
		return nil
	}
	return op
}

func isClamped(in *asm.Instruction) bool {
	_, found := in.Modifier("clamp")
	return found
}

// understood reports whether wave.source and wave.result know all that modifies an instruction's operands.
func understood(in *asm.Instruction, t dataType) bool {
	for _, m := range in.Modifiers {
		_, isSelection := selections[strings.ToUpper(m.Text)]
		switch m.Name {
		case "dst_sel", "src0_sel", "src1_sel":
			if !isSelection {
				return false
			}
		case "dst_unused":
			if m.Resolved {
				return false
			}
		case "bitop3", "op_sel":
			if !m.Resolved || m.Name == "op_sel" && m.Value != 0 && (!t.isShort() || conditionalMoves[in.Op()] != nil) {
				return false
			}
		case "clamp":
		default:
			if !in.Has(isa.DPP) { // withDPP judges its own
				return false
			}
		}
	}
	allowed := isa.SignExtended
	switch {
	case t == float:
		allowed |= isa.Negated | isa.Absolute
	case t.isShort():
		allowed |= isa.LowHalf | isa.HighHalf
	case in.Op() == isa.AlignBit: // its count
		allowed |= isa.LowHalf
	}
	return !slices.ContainsFunc(in.Operands, func(o asm.Operand) bool { return o.Needs.Has(asm.Alterations &^ allowed) })
}

func (f form) accepts(in *asm.Instruction) bool {
	switch {
	case in.Has(isa.SALU) && slices.ContainsFunc(in.Operands, func(o asm.Operand) bool { return o.Registers.IsVector() }):
		return false
	case in.Op() == isa.PackedMove:
		return len(in.Modifiers) == 0 || len(in.Modifiers) == 1 && in.Modifiers[0].Name == "op_sel"
	}
	return understood(in, integer) && !isClamped(in) && !in.Has(isa.DPP) && (f.selects || !in.Has(isa.SDWA))
}

func (op *operation) read(w *wave) (sources [3]value) {
	for i := range op.sources {
		if i+1 < len(w.in.Operands) {
			sources[i] = w.source(i, op.dataType)
		} else {
			sources[i] = w.word(&w.in.Operands[0], 0)
		}
	}
	return sources
}

// evaluate gives the word that the instruction writes.
func (op *operation) evaluate(w *wave) value {
	sources := op.read(w)
	result := op.apply(w, sources[0], sources[1], sources[2])
	if op.scc != nil {
		w.write(isa.Registers{First: isa.SCC, Count: 1}, 0, op.scc(sources[0], sources[1], result))
	}
	return w.result(result, op)
}

func (op *operation) run(w *wave) { w.write(w.in.Register(0), 0, op.evaluate(w)) }

// isPlain reports whether an instruction takes whole words as they stand, which nearly all that form addresses do.
func (op *operation) isPlain(in *asm.Instruction) bool {
	return op.dataType == integer && !in.Has(isa.SDWA|isa.DPP|isa.Accumulates)
}

// runPlain is run without the selections and modifiers, in half the time.
// It reads a register in place, since the copy that wave.word returns adds 1 to 2% to an audit.
func (op *operation) runPlain(w *wave) {
	var sources [3]value
	for i := range op.sources {
		if operand := &w.in.Operands[1+i]; operand.Kind == asm.RegisterOperand && operand.Registers.Count > 0 {
			sources[i] = *w.held(int(operand.Registers.First))
		} else {
			sources[i] = w.word(operand, 0)
		}
	}
	result := op.apply(w, sources[0], sources[1], sources[2])
	if op.scc != nil {
		w.set(isa.SCC, op.scc(sources[0], sources[1], result))
	}
	w.write(w.in.Register(0), 0, result)
}

// dual runs a pair, both of which read before either writes.
func dual(first, second *operation) func(*wave) {
	return func(w *wave) {
		pair, line := [2]*asm.Instruction{w.in, w.in.Second}, w.here(unmodelled)
		results := [2]value{unknown(line), unknown(line)}
		for i, op := range [2]*operation{first, second} {
			w.in = pair[i]
			if op != nil {
				results[i] = op.evaluate(w)
			}
		}
		w.in = pair[0]
		for i, in := range pair {
			for word := range int(in.Register(0).Count) {
				w.write(in.Register(0), word, results[i])
			}
		}
	}
}

// loseUnknown takes a new instruction to write, besides its first operand, whatever others with such a name do.
func loseUnknown(w *wave) {
	w.lose()
	guesses, why := w.in.Form.Guesses, w.here(unmodelled)
	for guess, registers := range map[isa.Guesses]isa.Registers{
		isa.MayWriteSecond: w.in.Register(1), isa.MayWriteEXEC: execRegisters,
		isa.MayWriteSCC: isa.Register(isa.SCC), isa.MayWriteVCC: {First: isa.VCC, Count: 2},
	} {
		if guesses.Has(guess) {
			w.forget(int(registers.First), int(registers.End()), why)
		}
	}
	if guesses.Has(isa.MayStore) {
		w.forgetSpills(why)
	}
}

// loseWritten passes undecoded words whose destinations can be told.
func loseWritten(w *wave) {
	for _, written := range w.in.WordEffects().Writes {
		w.forget(int(written.First), int(written.End()), w.here(unmodelled))
	}
}

// loseEverything passes code that cannot be seen. A function restores EXEC.
func loseEverything(w *wave) {
	why := w.here(unmodelled)
	w.forget(0, isa.EXEC, why)
	w.forget(isa.SCC, isa.SCC+1, why)
	w.forgetSpills(why)
	if !w.in.Has(isa.Call) {
		w.forget(isa.EXEC, isa.SCC, why)
	}
}

// loseIndexed passes a write to a register that m0 picks, from the named one up.
func loseIndexed(w *wave) {
	w.lose()
	for _, written := range w.in.Writes {
		switch first := int(written.First); {
		case first < isa.FirstAGPR:
			w.forget(first, isa.FirstAGPR, w.here(unmodelled))
		case first < isa.FirstSGPR:
			w.forget(first, isa.FirstSGPR, w.here(unmodelled))
		case w.in.Has(isa.SALU):
			w.forget(first, max(first, isa.VCC), w.here(unmodelled))
		}
	}
}
