package equiv

import (
	"context"
	"encoding/binary"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// matchSegments pairs off the instructions of each segment.
func (p *proof) matchSegments(ctx context.Context) error {
	var changed []int
	for s, before := range p.before.segments {
		after := p.after.segments[s]
		if !slices.EqualFunc(before.body, after.body, func(a, b int) bool { return isSame(p.before.code[a], p.after.code[b]) }) {
			changed = append(changed, s)
			continue
		}
		for i, index := range after.body {
			p.origin[index] = before.body[i]
		}
	}
	if changed == nil {
		return nil
	}
	for _, program := range []*program{p.before, p.after} {
		if err := program.findLiveness(ctx, p.WholeWaves); err != nil {
			return err
		}
	}
	for _, s := range changed {
		if err := p.matchValues(p.before.segments[s], p.after.segments[s]); err != nil {
			return err
		}
		if err := p.checkOrder(p.after.segments[s]); err != nil {
			return err
		}
	}
	return p.compareLiveness()
}

// registerValues has a number for the value in each register. Equal numbers mean equal values.
type registerValues [isa.RegisterCount]int32

// onEntry gives each register a value of its own.
func onEntry() (values registerValues) {
	for r := range values {
		values[r] = int32(r)
	}
	return values
}

// execution is an instruction of the original, and the number of its first result. The others follow.
type execution struct {
	index  int
	result int32
}

// matchValues runs a segment of each kernel on symbols. A value is named by the instruction
// that makes it and the values that went in, so neither order nor registers come into the name.
func (p *proof) matchValues(before, after segment) error {
	valuesBefore, valuesAfter := onEntry(), onEntry()
	unmatched := p.runOriginal(before, &valuesBefore)
	var key []byte
	for _, index := range after.body {
		in := p.after.code[index]
		key = p.after.appendKey(key[:0], index, &valuesAfter)
		alike := unmatched[string(key)]
		if len(alike) == 0 {
			return differ(Value, "%q gets values that no such instruction of the original gets", in.Text)
		}
		if overlapsAnew(p.before.code[alike[0].index], in) {
			return differ(Value, "%q writes registers that it also reads, and the original does not", in.Text)
		}
		p.origin[index], unmatched[string(key)] = alike[0].index, alike[1:]
		valuesAfter.write(in, alike[0].result)
	}
	if lost := len(before.body) - len(after.body); lost > 0 {
		return differ(Value, "%d of the instructions from %q on are lost", lost, p.before.code[before.body[0]].Text)
	}
	live := p.before.liveAt[before.end]
	for r := range uint16(isa.RegisterCount) {
		if valuesBefore[r] != valuesAfter[r] && live.HasAny(isa.Register(r)) {
			return differ(Live, "%s is left with another value after %q", isa.Register(r), p.before.code[before.body[len(before.body)-1]].Text)
		}
	}
	const stepsPerInstruction = 200
	return p.budget.Spend(isa.RegisterCount + stepsPerInstruction*len(before.body))
}

// runOriginal lists a segment's instructions by their keys. Those with one key have the same results, unless memory may have changed between them.
func (p *proof) runOriginal(s segment, values *registerValues) map[string][]execution {
	executions, fresh := map[string][]execution{}, int32(isa.RegisterCount)
	var (
		key     []byte
		changes []int // the accesses so far that may change memory
	)
	for _, index := range s.body {
		in := p.before.code[index]
		if p.before.roles[index] == access && p.before.effects[index]&(writes|synchronizes) != 0 {
			changes = append(changes, index)
		}
		key = p.before.appendKey(key[:0], index, values)
		alike, result := executions[string(key)], fresh
		if last := len(alike) - 1; last >= 0 && (p.before.roles[index] == arithmetic || !p.mayChangeBetween(changes, alike[last].index, index)) {
			result = alike[last].result
		}
		executions[string(key)] = append(alike, execution{index: index, result: result})
		fresh = max(fresh, values.write(in, result))
	}
	return executions
}

// mayChangeBetween reports whether two like accesses may see different memory.
func (p *proof) mayChangeBetween(changes []int, first, second int) bool {
	for _, change := range slices.Backward(changes) {
		if change < first {
			break
		}
		if p.budget.Spend(1) != nil || p.dependOnEachOther(change, first) || p.dependOnEachOther(change, second) {
			return true
		}
	}
	return false
}

// write numbers an instruction's results from the given one, and returns the number after the last.
func (v *registerValues) write(in *asm.Instruction, number int32) int32 {
	for _, written := range in.Writes {
		for r := written.First; r < written.End(); r++ {
			v[r] = number
			number++
		}
	}
	return number
}

// appendKey adds all that decides what an instruction does. That includes what it leaves of a destination.
func (p *program) appendKey(key []byte, index int, values *registerValues) []byte {
	in := p.code[index]
	key = appendShape(key, in)
	add := func(r isa.Registers) {
		for _, value := range values[r.First:r.End()] {
			key = binary.LittleEndian.AppendUint32(key, uint32(value))
		}
	}
	for _, r := range in.Reads {
		add(r)
	}
	for _, r := range in.Writes {
		if !p.replaces(index, r) {
			add(r)
		}
	}
	return key
}

// appendShape adds an instruction without the numbers of its registers.
func appendShape(key []byte, in *asm.Instruction) []byte {
	word := func(text string) { key = append(append(key, text...), 0) }
	number := func(value int64) { key = binary.AppendVarint(key, value) }
	if in.Kind != asm.Operation || in.Has(isa.Unknown) {
		word(in.Text)
	}
	word(string(in.Op()))
	word(in.Label)
	number(int64(in.Form.Encoding))
	number(int64(len(in.Operands)))
	for i := range in.Operands {
		o := &in.Operands[i]
		number(int64(o.Kind))
		number(int64(o.Needs &^ (isa.OddStart | isa.Above127)))
		number(int64(o.Registers.Count))
		if number(o.Value); o.Kind == asm.Symbol {
			word(o.Text)
		}
	}
	number(int64(len(in.Modifiers)))
	for _, m := range in.Modifiers {
		if _, isOn := in.Modifier(m.Name); isOn {
			word(m.Name)
		}
		word(m.Text)
		number(m.Value)
	}
	if in.Second != nil {
		return appendShape(key, in.Second)
	}
	return key
}

// overlapsAnew reports whether a destination lies over a source in a way that it did not.
// Some instructions start to write before they have read everything.
func overlapsAnew(before, after *asm.Instruction) bool {
	for w, written := range after.Writes {
		for r, read := range after.Reads {
			if written.IsVector() && written.Overlaps(read) && written.First-read.First != before.Writes[w].First-before.Reads[r].First {
				return true
			}
		}
	}
	return false
}
