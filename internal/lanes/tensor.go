package lanes

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// A tensor copy moves one tile between memory and a run of LDS bytes. Its operands are groups of
// SGPRs that together are its descriptor. The layout is the one that Triton's AMD backend writes.

// descriptorField is some bits of one word of one group.
type descriptorField struct {
	group, word  int
	first, count uint32
}

var (
	tensorCount      = descriptorField{0, 0, 0, 2} // 0 turns the copy off
	tensorGathers    = descriptorField{0, 0, 31, 1}
	tensorElement    = descriptorField{1, 0, 16, 2} // log2 of an element's bytes
	tensorSignals    = descriptorField{1, 0, 18, 1} // it arrives at a barrier in the LDS when it is done
	tensorIterates   = descriptorField{1, 0, 19, 1}
	tensorPads       = descriptorField{1, 0, 20, 1}
	tensorPadPeriod  = descriptorField{1, 0, 22, 3} // log2 of the dwords between pads, less 1
	tensorPadDwords  = descriptorField{1, 0, 25, 7} // less 1
	tensorTileExtent = []descriptorField{{1, 3, 16, 16}, {1, 4, 0, 16}, {1, 4, 16, 16}, {2, 3, 16, 16}, {3, 2, 16, 16}}
)

const tensorLDSAddressWord = 1 // of the first group

// tensorDescriptor reads the fields of the copy that a wave is at, and notes whether any was uncertain.
type tensorDescriptor struct {
	wave      *wave
	uncertain bool
}

// value returns a field, which is 0 in a group that the instruction leaves out.
func (d *tensorDescriptor) value(f descriptorField) value {
	group := d.wave.in.Register(f.group)
	if f.word >= int(group.Count) {
		return constant(0)
	}
	return field(d.wave.get(int(group.First)+f.word), f.first, f.count, false)
}

func (d *tensorDescriptor) read(f descriptorField) int {
	word, known := d.value(f).fixed()
	d.uncertain = d.uncertain || !known
	return int(word)
}

// bytes is the length of the run, with any padding inside it. It fails for a copy that tensorcnt and one run do not describe.
func (d *tensorDescriptor) bytes() (bytes int, known bool) {
	most := d.wave.gpu.LDSBytes()
	bytes = 1 << d.read(tensorElement)
	for _, f := range tensorTileExtent {
		bytes = min(bytes*max(d.read(f), 1), most+1) // an axis that is not used has the extent 0
	}
	padded := d.read(tensorPads) != 0
	if padded {
		bytes += (bytes - 1) / (8 << d.read(tensorPadPeriod)) * 4 * (d.read(tensorPadDwords) + 1)
	}
	unusual := d.read(tensorGathers)|d.read(tensorSignals)|d.read(tensorIterates) != 0 || d.read(tensorTileExtent[0]) == 0 ||
		padded && d.wave.in.Has(isa.FromLDS)
	return bytes, !d.uncertain && !unusual && bytes <= most
}

// newTensorCopy shares a copy's bytes out among the lanes, as if each moved one piece. The last pieces may overlap.
func newTensorCopy(in *asm.Instruction) *Site {
	s := &Site{Kind: kindOf(in)}
	s.form = func(w *wave) value {
		descriptor := tensorDescriptor{wave: w}
		bytes, known := descriptor.bytes()
		lanes := w.gpu.WaveSize
		piece := (bytes + lanes - 1) / lanes
		if !known || s.bytes != 0 && s.bytes != piece {
			return unknown(w.here(unmodelled))
		}
		s.bytes = piece
		start := w.get(int(in.Register(0).First) + tensorLDSAddressWord)
		return add(start, perLane(func(lane int) uint32 { return uint32(min(lane%lanes*piece, bytes-piece)) }))
	}
	return s
}

// takingPart returns the lanes that access the LDS in the instruction that the wave is at. A tensor copy ignores EXEC.
func (w *wave) takingPart() condition {
	if w.in.Has(isa.Tensor) {
		return nonzero((&tensorDescriptor{wave: w}).value(tensorCount))
	}
	return w.maskAt(isa.EXEC)
}
