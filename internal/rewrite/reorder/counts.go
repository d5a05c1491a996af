package reorder

import (
	"regexp"
	"strconv"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/rewrite"
	"ldsperf/internal/scheduler"
)

// The fields that count vector registers.
const (
	allocatedField = ".amdhsa_next_free_vgpr"
	firstAGPRField = ".amdhsa_accum_offset" // where AGPRs share the file, they start here
	usedField      = ".vgpr_count"
)

// firstAGPRUnit is what the first AGPR's place in the file is a multiple of.
const firstAGPRUnit = 4

// named returns how many VGPRs and AGPRs some ops reach.
func named(ops []*scheduler.Op) (vgprs, agprs int) {
	for _, op := range ops {
		for _, list := range [...][]isa.Registers{op.Reads, op.Writes} {
			for _, r := range list {
				if r.First < isa.FirstAGPR {
					vgprs = max(vgprs, int(r.End()))
				} else if r.IsVector() {
					agprs = max(agprs, int(r.End())-isa.FirstAGPR)
				}
			}
		}
	}
	return vgprs, agprs
}

// findVGPRLimit returns how many VGPRs renaming may use. That is no more than the code names, unless the counts can be rewritten.
func (r *reorderer) findVGPRLimit() int {
	vgprs, agprs := named(r.asWritten.ops)
	_, isAllocated := r.Descriptor["next_free_vgpr"]
	_, sharesFile := r.Descriptor["accum_offset"]
	_, isCounted := r.Counts(ir.VGPRs)
	_, isUnsettled := r.DescriptorExpressions["accum_offset"]
	isKnown := func(field string) bool { return r.withCount(field, 0) != "" }
	limit := r.options.MostVGPRs
	switch {
	case !isAllocated || isUnsettled || !isKnown(allocatedField) || sharesFile && !isKnown(firstAGPRField) || isCounted && !isKnown(usedField):
		limit = 0
	case sharesFile:
		limit = (limit - agprs) / firstAGPRUnit * firstAGPRUnit
	}
	return min(max(limit, vgprs), renamable)
}

// newCounts raises the descriptor's and the metadata's counts to those of the best layout.
func (r *reorderer) newCounts() (splices []rewrite.Splice) {
	vgprs, agprs := named(r.best.ops)
	if before, _ := named(r.asWritten.ops); vgprs <= before {
		return nil
	}
	raise := func(field string, from, to int) {
		if to > from {
			splices = append(splices, rewrite.Splice{First: r.FieldLines[field], Count: 1, Lines: []string{r.withCount(field, to)}})
		}
	}
	all := max(vgprs, agprs)
	if offset, sharesFile := r.Descriptor["accum_offset"]; sharesFile {
		firstAGPR := max(int(offset), (vgprs+firstAGPRUnit-1)/firstAGPRUnit*firstAGPRUnit)
		if raise(firstAGPRField, int(offset), firstAGPR); agprs > 0 {
			all = firstAGPR + agprs
		}
	}
	raise(allocatedField, int(r.Descriptor["next_free_vgpr"]), all)
	if count, isCounted := r.Counts(ir.VGPRs); isCounted {
		raise(usedField, count, all)
	}
	return splices
}

var usedCount = regexp.MustCompile(`(?i)(\.vgpr_count\s*:\s*)\w+`)

// withCount returns a field's line with another value, or "" if that cannot be written.
func (r *reorderer) withCount(field string, count int) string {
	if r.FieldLines[field] == 0 {
		return ""
	}
	line, digits := r.File.Line(r.FieldLines[field]), strconv.Itoa(count)
	if field == usedField {
		if len(usedCount.FindAllString(line, 2)) != 1 {
			return ""
		}
		return usedCount.ReplaceAllString(line, "${1}"+digits)
	}
	indent := rewrite.Indent(line)
	code, _ := asm.StripComments(line, false)
	if len(code) <= len(field) || line[len(indent):min(len(line), len(indent)+len(code))] != code {
		return ""
	}
	return indent + code[:len(field)+1] + digits + line[len(indent)+len(code):]
}
