package asmfile

import (
	"cmp"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/target"
)

// Options are what the caller says about a file.
type Options struct {
	// GPU picks among the targets of a file that has several. It overrides that of a text that has one.
	GPU *target.Target
	// NoXNACK says that the caller's target id had "xnack-", so it does not pick code that has "xnack+".
	NoXNACK bool
	// PickOnly refuses a text that states another target than GPU, where it would be overridden.
	PickOnly bool
	WaveSize int    // instead of the file's
	Kernel   string // the name of those to read, or a pattern
	// AnyLength raises the limits by the file's own length, so that they bound only what it expands to.
	AnyLength bool
	// Disassembler decodes binaries, and data words among the code of a text. Without one, such words stay unknown.
	Disassembler Disassembler
}

// GPUFor notes the wave size that a kernel states, and returns the GPU in the mode that the kernel runs in.
// A function, which states nothing, takes its callers' wave size, or if that is 0 the GPU's own.
func (o *Options) GPUFor(k *ir.Kernel, gpu target.Target, callers int) (target.Target, error) {
	k.StatedWaveSize = cmp.Or(k.Descriptor.WaveSize(), k.Numbers["wavefront_size"])
	if o.WaveSize != 0 {
		gpu, err := gpu.WithWaveSize(o.WaveSize)
		return gpu, diag.At(err, "wave_size")
	}
	if k.Descriptor != nil || k.Numbers != nil {
		callers = 0
	}
	return gpu.WithWaveSize(cmp.Or(k.StatedWaveSize, callers, gpu.WaveSize))
}
