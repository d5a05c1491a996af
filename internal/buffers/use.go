package buffers

import (
	"math"
	"slices"

	"ldsperf/internal/isa"
	"ldsperf/internal/lanes"
	"ldsperf/internal/ldsmodel"
)

// use is an instruction's access at one address. A two-address instruction has two uses, since it is only how a
// compiler packs two accesses, which may be to different buffers. If its addresses are neighbours it has one,
// since the source may well treat them as a single vector.
type use struct {
	index   int // of the instruction in the kernel's code
	kind    lanes.Kind
	opcode  *ldsmodel.Opcode // nil for a tensor copy. For another copy, it is a write of the same width.
	offsets [2]int64         // as in ldsmodel.Access
	bytes   int              // from an address to the end of what a lane touches

	isCopy, isDirect bool  // it moves data to or from memory; and a wave's addresses follow from one
	toOtherHalf      int64 // the distance to the instruction's other use, or 0
	register         int   // the first that holds its data

	executions []execution
	isUnplaced bool // no path ran it, so nothing shows when it runs or where its data goes
}

// execution stands for all those of a use that have the same addresses.
type execution struct {
	number    int     // among those of its instruction
	addresses []int64 // by work-item
	weight    float64 // how many it stands for on the path that costs are counted on
	moment            // of the first
}

// moment orders executions. Those of one moment run together, so a compiler may merge them.
type moment struct{ epoch, block, ordinal int }

// active yields each active work-item, with its address.
func (x *execution) active(yield func(item, address int) bool) {
	for item, address := range x.addresses {
		if address != ldsmodel.Inactive && !yield(item, int(address)) {
			return
		}
	}
}

func (u *use) extentOf(x *execution) span {
	s := span{first: math.MaxInt}
	for _, address := range x.active {
		s = s.union(span{address, address + u.bytes})
	}
	return s
}

// uses lists those of the sites whose addresses are known or assumed. One that no path ran has its first execution, once.
func (r *Recorder) uses(sites []*lanes.Site) (uses []*use) {
	for index, site := range sites {
		if site == nil {
			continue
		}
		record := r.sites[index]
		if status, _ := site.Status(); record == nil && (status == lanes.Known || status == lanes.Assumed) && r.hasRoom() {
			record = &siteRecord{executions: []execution{{addresses: site.Access(nil).Addresses, weight: 1}}}
		}
		if record != nil {
			uses = append(uses, r.usesOf(index, site, record)...)
		}
	}
	return slices.DeleteFunc(uses, func(u *use) bool { return u.executions == nil })
}

func (r *Recorder) usesOf(index int, site *lanes.Site, record *siteRecord) []*use {
	gpu, in := r.kernel.GPU, r.kernel.Code[index]
	u := use{index: index, kind: site.Kind, opcode: site.Opcode, bytes: site.Bytes(), isUnplaced: r.sites[index] == nil, register: int(in.Register(0).First)}
	distance := max(site.Offsets()[0], site.Offsets()[1])
	switch {
	case in.Has(isa.Tensor):
		u.isCopy = true
	case site.Opcode == nil:
		u.isCopy, u.isDirect = true, in.Form.LDS.FromM0
		u.opcode, _ = ldsmodel.PlainOpcode(gpu.ID, ldsmodel.Write, u.bytes)
	case distance > int64(u.bytes) && u.kind != lanes.Atomic:
		u.opcode, _ = ldsmodel.PlainOpcode(gpu.ID, u.kind, u.bytes)
		upper := u
		u.toOtherHalf, upper.toOtherHalf = distance, -distance
		u.executions, upper.executions = r.moved(record, &u, 0), r.moved(record, &u, distance)
		return []*use{&u, &upper}
	default:
		u.offsets, u.bytes = [2]int64{0, distance}, u.bytes+int(distance)
	}
	u.executions = r.moved(record, &u, 0)
	return []*use{&u}
}

// moved adds a distance to a site's addresses. It drops the lanes that lie beyond the LDS, as the hardware does.
func (r *Recorder) moved(record *siteRecord, u *use, distance int64) (executions []execution) {
	last := r.kernel.GPU.LDSBytes() - u.bytes - int(distance)
	for _, x := range record.executions {
		addresses, isActive := slices.Repeat([]int64{ldsmodel.Inactive}, r.workItems), false
		for item, address := range x.active {
			if address <= last {
				addresses[item], isActive = int64(address)+distance, true
			}
		}
		if x.addresses = addresses; isActive {
			executions = append(executions, x)
		}
	}
	return executions
}

// first returns the first active work-item, with its address.
func (x *execution) first() (item, address int) {
	item = slices.IndexFunc(x.addresses, func(address int64) bool { return address != ldsmodel.Inactive })
	return item, int(x.addresses[item])
}
