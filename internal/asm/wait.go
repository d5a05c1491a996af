package asm

import (
	"slices"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Counter counts one kind of unfinished memory operation. Older GPUs share a register between some.
type Counter uint8

// The counters: rocRoller's seven, then those that only assembly can name.
const (
	LoadCounter Counter = iota
	StoreCounter
	VSCounter
	DSCounter
	KMCounter
	ExpCounter
	TensorCounter
	SampleCounter
	BVHCounter
	XCounter
	AsyncCounter
	// These two are fields of s_wait_alu, which gfx12's expert scheduling mode leaves to the program.
	VALUResultCounter
	MemorySourceCounter
	Counters
)

// CounterNames are in the order of the counters.
var CounterNames = []string{"load", "store", "vs", "ds", "km", "exp", "tensor", "sample", "bvh", "x", "async", "va_vdst", "vm_vsrc"}

func (c Counter) String() string { return CounterNames[c] }

// WaitFields hold, for each counter, one more than the value waited for, or 0 for no wait.
// There are a few more fields than counters, since whole words are much quicker to copy and compare.
type WaitFields [16]uint8

var counterMaxima = [...][Counters]int{
	target.GFX9:   {LoadCounter: 63, StoreCounter: 63, DSCounter: 15, KMCounter: 15, ExpCounter: 7},
	target.GFX10:  {LoadCounter: 63, StoreCounter: 63, VSCounter: 63, DSCounter: 63, KMCounter: 63, ExpCounter: 7},
	target.GFX11:  {LoadCounter: 63, StoreCounter: 63, VSCounter: 63, DSCounter: 63, KMCounter: 63, ExpCounter: 7},
	target.GFX12:  {LoadCounter: 63, StoreCounter: 63, DSCounter: 63, KMCounter: 31, ExpCounter: 7, SampleCounter: 63, BVHCounter: 7, VALUResultCounter: 15, MemorySourceCounter: 7},
	target.GFX125: {LoadCounter: 63, StoreCounter: 63, DSCounter: 63, KMCounter: 31, TensorCounter: 63, XCounter: 63, AsyncCounter: 63, VALUResultCounter: 15, MemorySourceCounter: 7},
}

// Maximum is the largest value of the counter on a GPU, or 0 if the GPU has no such counter.
func (c Counter) Maximum(gpu target.ID) int { return counterMaxima[gpu.Generation()][c] }

// Where s_waitcnt's number keeps its fields.
var packedFields = [...]struct{ vmLow, vmHigh, exp, lgkm bitField }{
	target.GFX9:  {bitField{0, 4}, bitField{14, 2}, bitField{4, 3}, bitField{8, 4}},
	target.GFX10: {bitField{0, 4}, bitField{14, 2}, bitField{4, 3}, bitField{8, 6}},
	target.GFX11: {bitField{10, 6}, bitField{}, bitField{0, 3}, bitField{4, 6}},
}

type bitField struct{ shift, width int }

func (f bitField) of(value int64) int64 { return value >> f.shift & (1<<f.width - 1) }

// countersOf returns the counters that a field such as "lgkmcnt" waits on.
func (d *Decoder) countersOf(field string) []Counter {
	switch name := strings.TrimSuffix(field, "cnt"); {
	case name == "vm" && d.gpu.Generation() == target.GFX9:
		return []Counter{LoadCounter, StoreCounter}
	case name == "vm":
		return []Counter{LoadCounter}
	case name == "lgkm":
		return []Counter{DSCounter, KMCounter}
	default:
		return []Counter{Counter(slices.Index(CounterNames, name))}
	}
}

func (d *Decoder) setField(in *Instruction, field string, value int64, saturate bool) {
	for _, counter := range d.countersOf(field) {
		most := int64(counter.Maximum(d.gpu.ID))
		if in.Op() == isa.WaitCounters && d.gpu.Generation() >= target.GFX12 { // its fields are gfx11's
			most = int64(counterMaxima[target.GFX11][counter])
		}
		if value < 0 || value > most && !saturate {
			d.fail("%s is %d; use 0 to %d on %s", field, value, most, d.gpu)
		}
		in.Wait[counter] = uint8(min(max(value, 0), most) + 1)
	}
}

// setPackedField takes a field of a number, in which all ones mean no wait.
func (d *Decoder) setPackedField(in *Instruction, field string, value int64) {
	if value < int64(d.countersOf(field)[0].Maximum(d.gpu.ID)) {
		d.setField(in, field, value, false)
	}
}

func (d *Decoder) constant() int64 {
	value := d.expression()
	if d.unresolved != "" {
		d.fail("%s has no value", diag.Quote(d.unresolved))
	}
	return value
}

// waitedFields has the fields of each wait but s_waitcnt and s_wait_idle.
var waitedFields = map[isa.Operation][]string{
	"s_waitcnt_vmcnt": {"vmcnt"}, "s_waitcnt_vscnt": {"vscnt"}, "s_waitcnt_lgkmcnt": {"lgkmcnt"}, "s_waitcnt_expcnt": {"expcnt"},
	"s_wait_loadcnt": {"loadcnt"}, "s_wait_storecnt": {"storecnt"}, "s_wait_dscnt": {"dscnt"}, "s_wait_kmcnt": {"kmcnt"},
	"s_wait_expcnt": {"expcnt"}, "s_wait_samplecnt": {"samplecnt"}, "s_wait_bvhcnt": {"bvhcnt"},
	"s_wait_xcnt": {"xcnt"}, "s_wait_asynccnt": {"asynccnt"}, "s_wait_tensorcnt": {"tensorcnt"},
	"s_wait_loadcnt_dscnt": {"loadcnt", "dscnt"}, "s_wait_storecnt_dscnt": {"storecnt", "dscnt"},
}

func (d *Decoder) waitFields(in *Instruction) {
	switch fields := waitedFields[in.Op()]; {
	case in.Op() == isa.WaitCounters && d.gpu.Generation() < target.GFX12:
		d.combinedWait(in)
	case fields == nil:
		if in.Op() == isa.WaitCounters { // gfx12 reads the old instruction's operand, and then ignores it
			d.combinedWait(in)
		}
		for counter := range AsyncCounter + 1 {
			in.Wait[counter] = uint8(min(counter.Maximum(d.gpu.ID), 1))
		}
	case len(fields) == 2:
		packed := d.waitOperand(in)
		d.setPackedField(in, fields[0], bitField{8, 6}.of(packed))
		d.setPackedField(in, fields[1], bitField{0, 6}.of(packed))
	default:
		if len(in.Form.Operands) == 2 {
			if d.operand(in).Needs != isa.Null {
				d.fail("%s takes null and a count: a count in a register is not known before the kernel runs", in.Name)
			}
			d.accept(',')
		}
		d.setField(in, fields[0], d.waitOperand(in), true)
	}
	if d.peek() != 0 {
		d.failExpecting("the end of the wait")
	}
}

// waitOperand reads the number that is a wait's last operand.
func (d *Decoder) waitOperand(in *Instruction) int64 {
	value, ranges := d.constant(), in.Form.Operands[len(in.Form.Operands)-1].Ranges
	if !isa.InRanges(ranges, value) {
		d.refuse("the operand of %s is %d; use %s", in.Name, value, spellRanges(ranges))
	}
	return value
}

func (d *Decoder) combinedWait(in *Instruction) {
	for named := false; !named || d.peek() != 0; named = true {
		start := d.pos
		word := strings.ToLower(d.word())
		field, saturate := strings.CutSuffix(word, "_sat")
		if field == "vmcnt" || field == "lgkmcnt" || field == "expcnt" {
			d.respell(word)
			d.expect('(')
			d.setField(in, field, d.constant(), saturate)
			d.expect(')')
			if (d.accept('&') || d.accept(',')) && d.peek() == 0 {
				d.refuse("%s ends in a separator", in.Name)
			}
			continue
		}
		isCall := d.peek() == '(' && field != ""
		if d.pos = start; named || isCall {
			d.failExpecting("vmcnt, lgkmcnt or expcnt")
			return
		}
		packed, layout := d.constant(), packedFields[min(d.gpu.Generation(), target.GFX11)]
		d.setPackedField(in, "vmcnt", layout.vmLow.of(packed)|layout.vmHigh.of(packed)<<layout.vmLow.width)
		d.setPackedField(in, "expcnt", layout.exp.of(packed))
		d.setPackedField(in, "lgkmcnt", layout.lgkm.of(packed))
		return
	}
}
