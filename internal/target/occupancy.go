package target

// ComputeUnit is what the resident workgroups share. On RDNA that is a workgroup processor, unless the kernel runs in CU mode.
// The figures are those of LLVM's AMDGPUUsage and of its occupancy calculation.
type ComputeUnit struct {
	SIMDs        int
	WavesPerSIMD int
	VGPRs        int // for each lane of a SIMD
	VGPRGranule  int // a wave's registers are allocated in multiples of this
	LDSBytes     int
	LDSGranule   int
	Workgroups   int // the most that have barriers; those of one wave need none
}

var (
	gcnUnit  = ComputeUnit{SIMDs: 4, WavesPerSIMD: 10, VGPRs: 256, VGPRGranule: 4, LDSBytes: 64 << 10, LDSGranule: 512, Workgroups: 16}
	cdnaUnit = ComputeUnit{SIMDs: 4, WavesPerSIMD: 8, VGPRs: 512, VGPRGranule: 8, LDSBytes: 64 << 10, LDSGranule: 512, Workgroups: 16}
	rdnaUnit = ComputeUnit{SIMDs: 4, WavesPerSIMD: 16, VGPRs: 1024, VGPRGranule: 16, LDSBytes: 128 << 10, LDSGranule: 512, Workgroups: 32}
)

// computeUnits are for each family's default wave size.
var computeUnits = [Families]ComputeUnit{
	Vega:   gcnUnit,
	CDNA1:  gcnUnit,
	CDNA2:  cdnaUnit,
	CDNA3:  cdnaUnit,
	CDNA4:  {SIMDs: 4, WavesPerSIMD: 8, VGPRs: 512, VGPRGranule: 8, LDSBytes: 160 << 10, LDSGranule: 1280, Workgroups: 16},
	RDNA1:  {SIMDs: 4, WavesPerSIMD: 20, VGPRs: 1024, VGPRGranule: 8, LDSBytes: 128 << 10, LDSGranule: 512, Workgroups: 32},
	RDNA2:  rdnaUnit,
	RDNA3:  rdnaUnit,
	RDNA35: rdnaUnit,
	RDNA4:  rdnaUnit,
	CDNA5:  {SIMDs: 4, WavesPerSIMD: 16, VGPRs: 1024, VGPRGranule: 16, LDSBytes: 320 << 10, LDSGranule: 2048, Workgroups: 16},
}

// hasMoreVGPRs are the GPUs whose register file, and its granule, are half as large again as their family's.
var hasMoreVGPRs = map[string]bool{"gfx1100": true, "gfx1101": true, "gfx1151": true, "gfx1200": true, "gfx1201": true, "gfx12-generic": true}

// ComputeUnit returns the GPU's unit. CU mode, which only RDNA has, confines a workgroup to half of it.
func (t Target) ComputeUnit(cuMode bool) ComputeUnit {
	u := computeUnits[t.Family()]
	if hasMoreVGPRs[t.String()] {
		u.VGPRs, u.VGPRGranule = u.VGPRs*3/2, u.VGPRGranule*3/2
	}
	if t.WaveSize > t.WaveSizes()[0] {
		u.VGPRs, u.VGPRGranule = u.VGPRs/2, u.VGPRGranule/2
	}
	if cuMode && t.Generation() != GFX9 && t.Generation() != GFX125 {
		u.SIMDs, u.LDSBytes, u.Workgroups = u.SIMDs/2, u.LDSBytes/2, u.Workgroups/2
	}
	return u
}

// Usage is what one workgroup takes of a compute unit.
type Usage struct {
	Waves    int
	VGPRs    int // with the AGPRs where the two share a file, and otherwise the greater of the two
	SGPRs    int // with those that the hardware reserves
	LDSBytes int
	CUMode   bool
}

// Limit is what keeps another workgroup from fitting.
type Limit string

// The limits.
const (
	ByWaves      Limit = "waves"
	ByWorkgroups Limit = "workgroups"
	ByLDS        Limit = "lds"
	ByVGPRs      Limit = "vgprs"
	BySGPRs      Limit = "sgprs"
)

// Occupancy is how many of a kernel's waves and workgroups are resident at once.
type Occupancy struct {
	// WavesPerSIMD is the compiler's figure, which does not round down to whole workgroups.
	WavesPerSIMD int
	Workgroups   int // 0 if not even one fits
	LimitedBy    Limit
	// OneMore is the most that a workgroup may use for another to fit. It is nil if there is no slot for another.
	OneMore *Usage
}

// sgprsForWaves is the most SGPRs that each of so many waves on a SIMD may have, on GFX9. Seven always fit.
var sgprsForWaves = map[int]int{8: 100, 9: 88, 10: 80}

// Occupancy works out how many workgroups fit on a compute unit.
func (t Target) Occupancy(use Usage) Occupancy {
	u := t.ComputeUnit(use.CUMode)
	vgprWaves := min(u.VGPRs/roundUp(max(use.VGPRs, 1), u.VGPRGranule), u.WavesPerSIMD)
	sgprWaves := u.WavesPerSIMD
	for use.SGPRs > t.mostSGPRs(sgprWaves, use.SGPRs) {
		sgprWaves--
	}
	o := Occupancy{Workgroups: u.SIMDs * u.WavesPerSIMD / use.Waves, LimitedBy: ByWaves}
	limit := func(by Limit, workgroups int) {
		if workgroups < o.Workgroups {
			o.Workgroups, o.LimitedBy = workgroups, by
		}
	}
	if use.Waves > 1 {
		limit(ByWorkgroups, u.Workgroups)
	}
	slots := o.Workgroups
	if use.LDSBytes > 0 {
		limit(ByLDS, u.LDSBytes/roundUp(use.LDSBytes, u.LDSGranule))
	}
	o.WavesPerSIMD = max(min(u.wavesPerSIMD(o.Workgroups*use.Waves), vgprWaves, sgprWaves), 1)
	limit(ByVGPRs, vgprWaves*u.SIMDs/use.Waves)
	limit(BySGPRs, sgprWaves*u.SIMDs/use.Waves)

	if more := o.Workgroups + 1; more <= slots {
		waves, most := u.wavesPerSIMD(more*use.Waves), use
		most.VGPRs = min(use.VGPRs, u.VGPRs/waves/u.VGPRGranule*u.VGPRGranule)
		most.SGPRs = t.mostSGPRs(waves, use.SGPRs)
		most.LDSBytes = min(use.LDSBytes, u.LDSBytes/more/u.LDSGranule*u.LDSGranule)
		o.OneMore = &most
	}
	return o
}

// mostSGPRs is how many of the SGPRs that they want each of so many waves on a SIMD can have.
func (t Target) mostSGPRs(waves, wanted int) int {
	if most, isLimited := sgprsForWaves[waves]; isLimited && t.Generation() == GFX9 {
		return min(most, wanted)
	}
	return wanted
}

// wavesPerSIMD is how many of the unit's waves its fullest SIMD has.
func (u ComputeUnit) wavesPerSIMD(waves int) int { return roundUp(waves, u.SIMDs) / u.SIMDs }

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
