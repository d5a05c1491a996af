package lanes

import (
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
)

// compiler picks, once for all waves, the function that runs each instruction. Whatever
// it does not recognise in full, modifiers included, loses its destinations.
type compiler struct {
	floats  bool // are rounded to nearest throughout
	indexed bool // between s_set_gpr_idx_on and s_set_gpr_idx_off
}

func compile(k *ir.Kernel) []func(*wave) {
	c := compiler{floats: k.Descriptor["float_round_mode_32"] == 0 && !slices.ContainsFunc(k.Code, changesRounding)}
	steps := make([]func(*wave), len(k.Code))
	for i, in := range k.Code {
		if in.Kind == asm.Operation {
			steps[i] = c.step(in)
		}
	}
	return steps
}

func changesRounding(in *asm.Instruction) bool {
	if !strings.HasPrefix(in.Name, "s_setreg") || len(in.Operands) == 0 {
		return in.Name == "s_round_mode"
	}
	register, rest, _ := strings.Cut(strings.ToUpper(in.Operands[0].Text), ",")
	first, _, _ := strings.Cut(rest, ",")
	bit, _, _ := asm.Evaluate(first, nil)
	return (strings.Contains(register, "MODE") || !strings.Contains(register, "HW_REG")) && bit < 2
}

func (c *compiler) step(in *asm.Instruction) func(*wave) {
	if strings.HasPrefix(in.Name, "s_set_gpr_idx_o") {
		c.indexed = in.Name == "s_set_gpr_idx_on"
	}
	switch {
	case ir.IsWords(in), in.Has(asm.Call):
		return loseEverything
	case in.Has(asm.Unknown):
		return loseUnknown
	case c.indexed && in.Has(asm.Vector), strings.Contains(in.Name, "movreld"), strings.Contains(in.Name, "movrelsd"), in.Name == "v_swaprel_b32":
		return loseIndexed
	case in.Has(asm.SMEM | asm.VectorMemory):
		return memoryStep(in)
	case len(in.Writes) == 0:
		return nil
	case in.Second != nil:
		return dual(c.operation(in), c.operation(in.Second))
	}
	if op := c.operation(in); op != nil {
		return op.run
	}
	if f, found := forms[in.Name]; found && len(in.Operands) == f.operands && f.accepts(in) {
		return f.run
	}
	if in.Has(asm.Compare) || strings.HasPrefix(in.Name, "s_cmp") {
		t, evaluate := comparison(in.Name)
		if len(in.Sources()) != 2 || !understood(in, t) {
			evaluate = nil
		}
		if !slices.ContainsFunc(in.Writes, asm.Registers.IsVector) {
			return compareInto(evaluate)
		}
	}
	return (*wave).lose
}

var conditionalMoves = map[string]*operation{"v_cndmask_b32": conditionalMove(float), "v_cndmask_b16": conditionalMove(short)}

func (c *compiler) operation(in *asm.Instruction) *operation {
	name, sources := strings.Replace(in.Name, "v_dual_", "v_", 1), len(in.Sources())
	op := operations[name]
	switch move := conditionalMoves[name]; {
	case move != nil:
		op, sources = move, min(sources, 2)
	case op == nil || op.dataType == float && !c.floats:
		return nil
	case in.Has(asm.Accumulates):
		sources++
	}
	if in.Dests != 1 || sources != op.sources || in.Register(0).Count > 1 || !understood(in, op.dataType) {
		return nil
	}
	return op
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
			if !m.Resolved || m.Name == "op_sel" && m.Value != 0 && (!t.isShort() || strings.Contains(in.Name, "cndmask")) {
				return false
			}
		default:
			return false
		}
	}
	allowed := asm.SignExtended
	switch {
	case t == float:
		allowed |= asm.Negated | asm.Absolute
	case t.isShort():
		allowed |= asm.LowHalf | asm.HighHalf
	case in.Name == "v_alignbit_b32": // its count
		allowed |= asm.LowHalf
	}
	return !in.Has(asm.DPP) && !slices.ContainsFunc(in.Operands, func(o asm.Operand) bool { return o.By&^allowed != 0 })
}

func (f form) accepts(in *asm.Instruction) bool {
	switch {
	case in.Has(asm.SALU) && slices.ContainsFunc(in.Operands, func(o asm.Operand) bool { return o.Registers.IsVector() }):
		return false
	case in.Name == "v_pk_mov_b32":
		return len(in.Modifiers) == 0 || len(in.Modifiers) == 1 && in.Modifiers[0].Name == "op_sel"
	}
	return understood(in, integer) && (f.selects || !in.Has(asm.SDWA))
}

// evaluate gives the word that the instruction writes.
func (op *operation) evaluate(w *wave) value {
	var sources [3]value
	for i := range op.sources {
		if i+1 < len(w.in.Operands) {
			sources[i] = w.source(i, op.dataType)
		} else {
			sources[i] = w.word(&w.in.Operands[0], 0)
		}
	}
	result := op.apply(w, sources[0], sources[1], sources[2])
	if op.scc != nil {
		w.write(asm.Registers{First: asm.SCC, Count: 1}, 0, op.scc(sources[0], sources[1], result))
	}
	return w.result(result, op)
}

func (op *operation) run(w *wave) { w.write(w.in.Register(0), 0, op.evaluate(w)) }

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
	name, why := w.in.Name, w.here(unmodelled)
	if second := w.in.Register(1); strings.Contains(name, "swap") || strings.Contains(name, "_co_") {
		w.forget(int(second.First), int(second.End()), why)
	}
	switch {
	case strings.Contains(name, "exec") || strings.Contains(name, "cmpx"):
		w.forget(asm.EXEC, asm.SCC+1, why)
	case strings.HasPrefix(name, "s_"):
		w.forget(asm.SCC, asm.SCC+1, why)
	case strings.Contains(name, "_cmp") || strings.Contains(name, "_co_"):
		w.forget(asm.VCC, asm.VCC+2, why)
	case strings.Contains(name, "store"):
		w.forgetSpills(why)
	}
}

// loseEverything passes code that cannot be seen. A function restores EXEC.
func loseEverything(w *wave) {
	why := w.here(unmodelled)
	w.forget(0, asm.EXEC, why)
	w.forget(asm.SCC, asm.SCC+1, why)
	w.forgetSpills(why)
	if !w.in.Has(asm.Call) {
		w.forget(asm.EXEC, asm.SCC, why)
	}
}

// loseIndexed passes a write to a register that m0 picks, from the named one up.
func loseIndexed(w *wave) {
	w.lose()
	for _, written := range w.in.Writes {
		switch first := int(written.First); {
		case first < asm.FirstAGPR:
			w.forget(first, asm.FirstAGPR, w.here(unmodelled))
		case first < asm.FirstSGPR:
			w.forget(first, asm.FirstSGPR, w.here(unmodelled))
		case w.in.Has(asm.SALU):
			w.forget(first, max(first, asm.VCC), w.here(unmodelled))
		}
	}
}
