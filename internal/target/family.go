package target

// Family is GPUs that differ only in small ways. The models keep their tables of
// facts by family, so a new GPU of a known family needs nothing but its row.
type Family uint8

// The families, and Families, the length of a table with a row for each.
const (
	Vega Family = iota
	CDNA1
	CDNA2
	CDNA3
	CDNA4
	RDNA1
	RDNA2
	RDNA3
	RDNA35
	RDNA4
	CDNA5
	Families
)

// Generation is families that share encodings and wait counters. Later ones compare greater.
type Generation uint8

// The generations.
const (
	GFX9 Generation = iota
	GFX10
	GFX11
	GFX12
	GFX125
)

// Feature is something that only some GPUs have.
type Feature uint8

// The features.
const (
	AGPRs              Feature = 1 << iota // accumulation registers, for the matrix unit
	PackedWorkItemIDs                      // a wave starts with x, y and z all in v0
	VGPRBanks                              // s_set_vgpr_msb reaches 1,024 VGPRs
	ModeWriteSetsBanks                     // an immediate written to any field of MODE sets the VGPR banks from its bits 12 to 19
)

var (
	wave64   = []int{64}
	wave32   = []int{32}
	anyWidth = []int{32, 64}
)

var families = [Families]struct {
	generation Generation
	waveSizes  []int // the default comes first
	ldsKiB     int
	features   Feature
}{
	Vega:   {GFX9, wave64, 64, 0},
	CDNA1:  {GFX9, wave64, 64, AGPRs},
	CDNA2:  {GFX9, wave64, 64, AGPRs | PackedWorkItemIDs},
	CDNA3:  {GFX9, wave64, 64, AGPRs | PackedWorkItemIDs},
	CDNA4:  {GFX9, wave64, 160, AGPRs | PackedWorkItemIDs},
	RDNA1:  {GFX10, anyWidth, 64, 0},
	RDNA2:  {GFX10, anyWidth, 64, 0},
	RDNA3:  {GFX11, anyWidth, 64, PackedWorkItemIDs},
	RDNA35: {GFX11, anyWidth, 64, PackedWorkItemIDs},
	RDNA4:  {GFX12, anyWidth, 64, PackedWorkItemIDs},
	CDNA5:  {GFX125, wave32, 320, PackedWorkItemIDs | VGPRBanks},
}

// FamilySet has a bit for each family.
type FamilySet uint32

// Has reports whether the GPU's family is in the set.
func (s FamilySet) Has(gpu ID) bool { return s>>gpu.Family()&1 != 0 }
