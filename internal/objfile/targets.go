package objfile

import (
	"debug/elf"
	"fmt"

	"ldsperf/internal/target"
)

// machines names the GPUs by their numbers in an ELF header's flags.
// It has those that ldsperf does not support too, so that they can be named.
var machines = map[uint32]string{
	0x20: "gfx600", 0x21: "gfx601", 0x22: "gfx700", 0x23: "gfx701", 0x24: "gfx702", 0x25: "gfx703",
	0x26: "gfx704", 0x28: "gfx801", 0x29: "gfx802", 0x2a: "gfx803", 0x2b: "gfx810", 0x2c: "gfx900",
	0x2d: "gfx902", 0x2e: "gfx904", 0x2f: "gfx906", 0x30: "gfx908", 0x31: "gfx909", 0x32: "gfx90c",
	0x33: "gfx1010", 0x34: "gfx1011", 0x35: "gfx1012", 0x36: "gfx1030", 0x37: "gfx1031", 0x38: "gfx1032",
	0x39: "gfx1033", 0x3a: "gfx602", 0x3b: "gfx705", 0x3c: "gfx805", 0x3d: "gfx1035", 0x3e: "gfx1034",
	0x3f: "gfx90a", 0x41: "gfx1100", 0x42: "gfx1013", 0x43: "gfx1150", 0x44: "gfx1103", 0x45: "gfx1036",
	0x46: "gfx1101", 0x47: "gfx1102", 0x48: "gfx1200", 0x49: "gfx1250", 0x4a: "gfx1151", 0x4c: "gfx942",
	0x4e: "gfx1201", 0x4f: "gfx950", 0x51: "gfx9-generic", 0x52: "gfx10-1-generic", 0x53: "gfx10-3-generic", 0x54: "gfx11-generic",
	0x55: "gfx1152", 0x58: "gfx1153", 0x59: "gfx12-generic", 0x5a: "gfx1251", 0x5f: "gfx9-4-generic",
}

// The ABI versions of an ELF header, for code objects of HSA.
const (
	hsaABI       = 64
	codeObjectV2 = 0
	codeObjectV3 = 1
)

func (f *elfFile) isVersion(version byte) bool {
	return f.header.Ident[elf.EI_OSABI] == hsaABI && f.header.Ident[elf.EI_ABIVERSION] == version
}

// targetID spells the GPU and the features of a code object's header, as in gfx90a:sramecc+:xnack-.
func (f *elfFile) targetID() string {
	flags := f.header.Flags
	id, known := machines[flags&0xff]
	if !known {
		return fmt.Sprintf("the GPU with the ELF number %#x", flags&0xff)
	}
	if f.isVersion(codeObjectV3) || f.header.Ident[elf.EI_OSABI] != hsaABI {
		return id // These have a bit for each feature, which the assembler also sets where it means "any".
	}
	// Each feature has two bits: unsupported, any, off or on.
	return id + [...]string{2: ":sramecc-", 3: ":sramecc+"}[flags>>10&3] + [...]string{2: ":xnack-", 3: ":xnack+"}[flags>>8&3]
}

func machineNumber(gpu target.ID) uint32 {
	for number, name := range machines {
		if name == gpu.String() {
			return number
		}
	}
	return 0
}
