package lanes

import (
	"fmt"

	"ldsperf/internal/diag"
)

// cause is why a value is uncertain: a kind, and a line or an offset. Where there are two, the greater is reported.
type cause uint32

type kind uint8

const (
	// Reasons why a value is a guess, the mildest first:
	pointer kind = iota + 1 // into a segment whose contents are known, at a made-up address
	workgroupID
	maskedWrite
	pathsDiffer
	workgroupShape
	strayJump
	approximation
	cutLoop

	// Reasons why a value is lost:
	scratchDescriptor // its last word, by which spills are recognised
	neverSet
	kernelArgument
	unmodelled
	loadedData
)

// isFollowed reports whether a path trusts a guess of this kind where a branch depends on it.
func (k kind) isFollowed() bool { return k == workgroupShape || k == approximation }

const placeBits = 27

func because(k kind, place int) cause { return cause(k)<<placeBits | cause(place)&(1<<placeBits-1) }

func (c cause) kind() kind { return kind(c >> placeBits) }

const pointerReason = "depends on the address of something in memory"

var reasons = map[kind]string{
	pointer:           pointerReason,
	scratchDescriptor: pointerReason,
	workgroupID:       "depends on the workgroup id, which is taken to be 0",
	maskedWrite:       "depends on line %d, which runs under an EXEC mask that is not known and is taken to write every lane that it may",
	pathsDiffer:       "depends on which path leads to line %d, or on how often a loop has run; the first path is taken",
	workgroupShape:    "depends on the workgroup's size or shape, which the file does not state; give it as " + string(diag.Workgroup),
	strayJump:         "may be changed by the jump on line %d, whose target is not known",
	approximation:     "depends on how the reciprocal on line %d is rounded",
	neverSet:          "depends on a register that nothing here sets",
	kernelArgument:    "depends on the kernel argument at offset %d; give it in " + string(diag.KernelArguments),
	unmodelled:        "depends on the result of line %d, which is not evaluated",
	loadedData:        "depends on the data loaded on line %d",
	cutLoop:           "depends on the loop that ends on line %d, which is too long to run to its end",
}

// explain finishes a sentence about what is uncertain.
func (c cause) explain() string {
	switch c.kind() {
	case maskedWrite, pathsDiffer, strayJump, approximation, cutLoop, kernelArgument, unmodelled, loadedData:
		return fmt.Sprintf(reasons[c.kind()], uint32(c&(1<<placeBits-1)))
	}
	return reasons[c.kind()]
}
