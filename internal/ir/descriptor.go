package ir

// Descriptor holds a kernel's .amdhsa_ directives, without that prefix.
type Descriptor map[string]int64

// WaveSize is the width of the kernel's waves, or 0 if the descriptor leaves it to the GPU.
func (d Descriptor) WaveSize() int {
	narrow, given := d["wavefront_size32"]
	if !given {
		return 0
	}
	return 64 >> (narrow & 1)
}

// Metadata is what .amdgpu_metadata says of a kernel. What it leaves out is zero.
type Metadata struct {
	Workgroup [3]int // the shape that the kernel requires
	Arguments []Argument
	// Numbers has every field whose value is a whole number, such as "vgpr_count", without its leading dot.
	Numbers map[string]int
}

// Argument is a kernel argument.
type Argument struct {
	Name         string // empty unless the compiler recorded it
	Offset, Size int
	Kind         string // such as by_value or hidden_group_size_x
}

// MaxWorkItems is the largest workgroup that the kernel was compiled for, or 0 if the file does not say.
func (m *Metadata) MaxWorkItems() int { return m.Numbers["max_flat_workgroup_size"] }

// Resource is something that a kernel uses a fixed amount of.
type Resource uint8

// The resources.
const (
	LDSBytes     Resource = iota // for a workgroup, without what the launch adds
	ScratchBytes                 // for a work-item
	VGPRs                        // with the AGPRs, where the two share a register file
	AGPRs
	SGPRs
	SpilledVGPRs
	SpilledSGPRs
)

var resourceFields = [...]struct{ descriptor, metadata string }{
	LDSBytes:     {"group_segment_fixed_size", "group_segment_fixed_size"},
	ScratchBytes: {"private_segment_fixed_size", "private_segment_fixed_size"},
	VGPRs:        {"next_free_vgpr", "vgpr_count"},
	AGPRs:        {"", "agpr_count"},
	SGPRs:        {"next_free_sgpr", "sgpr_count"},
	SpilledVGPRs: {"", "vgpr_spill_count"},
	SpilledSGPRs: {"", "sgpr_spill_count"},
}

// Counts returns how much of a resource the metadata says that the code uses.
func (k *Kernel) Counts(resource Resource) (amount int, stated bool) {
	if resource == LDSBytes || resource == ScratchBytes {
		return k.Reserves(resource)
	}
	amount, stated = k.Numbers[resourceFields[resource].metadata]
	return amount, stated
}

// Reserves returns how much of a resource the file says that the kernel takes.
// The descriptor comes before the metadata, since it is what the hardware allocates by.
func (k *Kernel) Reserves(resource Resource) (amount int, stated bool) {
	fields := resourceFields[resource]
	if value, found := k.Descriptor[fields.descriptor]; found {
		return int(value), true
	}
	amount, stated = k.Numbers[fields.metadata]
	return amount, stated
}
