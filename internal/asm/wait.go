package asm

import (
	"slices"
	"strings"

	"ldsperf/internal/diag"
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
	Counters
)

// CounterNames are in the order of the counters.
var CounterNames = []string{"load", "store", "vs", "ds", "km", "exp", "tensor", "sample", "bvh", "x", "async"}

func (c Counter) String() string { return CounterNames[c] }

// WaitFields hold, for each counter, one more than the value waited for, or 0 for no wait.
type WaitFields [Counters]uint8

var counterMaxima = [...][Counters]int{
	target.GFX9:   {LoadCounter: 63, StoreCounter: 63, DSCounter: 15, KMCounter: 15, ExpCounter: 7},
	target.GFX10:  {LoadCounter: 63, StoreCounter: 63, VSCounter: 63, DSCounter: 63, KMCounter: 63, ExpCounter: 7},
	target.GFX11:  {LoadCounter: 63, StoreCounter: 63, VSCounter: 63, DSCounter: 63, KMCounter: 63, ExpCounter: 7},
	target.GFX12:  {LoadCounter: 63, StoreCounter: 63, DSCounter: 63, KMCounter: 31, ExpCounter: 7, SampleCounter: 63, BVHCounter: 7},
	target.GFX125: {LoadCounter: 63, StoreCounter: 63, DSCounter: 63, KMCounter: 31, TensorCounter: 63, XCounter: 63, AsyncCounter: 63},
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
		if most == 0 { // gfx12 still reads lgkmcnt and the like, in widths that do not matter
			continue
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

func (d *Decoder) waitFields(in *Instruction) {
	fields := strings.Split(in.Name, "_")[2:]
	switch {
	case in.Name == "s_waitcnt" && d.gpu.Generation() < target.GFX12:
		d.combinedWait(in)
	case in.Name == "s_waitcnt" || in.Name == "s_wait_idle":
		// gfx12 ignores the old instruction's operand.
		d.pos = len(d.text)
		for counter := range Counters {
			in.Wait[counter] = uint8(min(counter.Maximum(d.gpu.ID), 1))
		}
	case len(fields) == 2:
		packed := d.constant()
		d.setPackedField(in, fields[0], bitField{8, 6}.of(packed))
		d.setPackedField(in, fields[1], bitField{0, 6}.of(packed))
	default:
		if strings.HasPrefix(in.Name, "s_waitcnt_") {
			if d.operand().Kind != Off {
				d.fail("%s takes null and a count: a count in a register is not known before the kernel runs", in.Name)
			}
			d.accept(',')
		}
		d.setField(in, fields[0], d.constant(), true)
	}
	if d.peek() != 0 {
		d.failExpecting("the end of the wait")
	}
}

func (d *Decoder) combinedWait(in *Instruction) {
	for named := false; !named || d.peek() != 0; named = true {
		start := d.pos
		field, saturate := strings.CutSuffix(strings.ToLower(d.word()), "_sat")
		if field == "vmcnt" || field == "lgkmcnt" || field == "expcnt" {
			d.expect('(')
			d.setField(in, field, d.constant(), saturate)
			d.expect(')')
			_ = d.accept('&') || d.accept(',')
			continue
		}
		isCall := d.peek() == '(' && field != ""
		if d.pos = start; named || isCall {
			d.failExpecting("vmcnt, lgkmcnt or expcnt")
			return
		}
		packed, layout := d.constant(), packedFields[d.gpu.Generation()]
		d.setPackedField(in, "vmcnt", layout.vmLow.of(packed)|layout.vmHigh.of(packed)<<layout.vmLow.width)
		d.setPackedField(in, "expcnt", layout.exp.of(packed))
		d.setPackedField(in, "lgkmcnt", layout.lgkm.of(packed))
		return
	}
}
