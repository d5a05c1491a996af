package equiv

import (
	"context"
	"maps"

	"ldsperf/internal/isa"
)

// checkResources lets only the counts of vector registers change, and only upwards. They must cover what the code names, if they did.
func (p *proof) checkResources(context.Context) error {
	before, after := p.before, p.after
	if before.Name != after.Name || before.GPU != after.GPU || before.Workgroup != after.Workgroup || !maps.Equal(before.DescriptorExpressions, after.DescriptorExpressions) ||
		!onlyGrow(before.Descriptor, after.Descriptor, "next_free_vgpr", "accum_offset") || !onlyGrow(before.Numbers, after.Numbers, "vgpr_count") {
		return differ(Resources, "the descriptor or the metadata has changed in more than its count of VGPRs")
	}
	was, is := before.shortfalls(), after.shortfalls()
	for i := range is {
		if is[i] > max(was[i], 0) {
			return differ(Resources, "the code names VGPRs that the descriptor or the metadata does not count")
		}
	}
	return nil
}

func onlyGrow[N int | int64](before, after map[string]N, mayGrow ...string) bool {
	after = maps.Clone(after)
	for _, field := range mayGrow {
		if value, isStated := before[field]; isStated && after[field] >= value {
			after[field] = value
		}
	}
	return maps.Equal(before, after)
}

// shortfalls says how many registers each count lacks. A count that is not stated is 0, so code that has none cannot name more than it did.
func (p *program) shortfalls() (lacking [3]int) {
	vgprs, agprs := 0, 0
	for _, in := range p.code {
		for _, list := range [...][]isa.Registers{in.Reads, in.Writes} {
			for _, r := range list {
				if r.First < isa.FirstAGPR {
					vgprs = max(vgprs, int(r.End()))
				} else if r.IsVector() {
					agprs = max(agprs, int(r.End())-isa.FirstAGPR)
				}
			}
		}
	}
	all := max(vgprs, agprs)
	if firstAGPR, shareAFile := p.Descriptor["accum_offset"]; shareAFile {
		if lacking[0] = vgprs - int(firstAGPR); agprs > 0 {
			all = int(firstAGPR) + agprs
		}
	}
	lacking[1] = all - int(p.Descriptor["next_free_vgpr"])
	if count, isStated := p.Numbers["vgpr_count"]; isStated {
		lacking[2] = all - count
	}
	return lacking
}
