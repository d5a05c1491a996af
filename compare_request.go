package ldsperf

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ldsperf/internal/diag"
)

// MaxVariants is the most files that one CompareRequest may have.
const MaxVariants = 64

// CompareRequest is some variants of a kernel, each a file with its own launch.
type CompareRequest struct {
	Variants []VariantFile `json:"variants,omitzero"`
	Objdump  string        `json:"-"` // as in an AuditRequest
}

// VariantFile is one variant. Its audit must find one kernel, so a file that has several needs Kernel.
type VariantFile struct {
	Name  string       `json:"name,omitzero"` // its place in the list by default
	Audit AuditRequest `json:"audit"`
	// Options add to Audit's, and are written as SetOption takes them.
	Options map[string]string `json:"options,omitzero"`
}

var (
	variantLimit    = listLimit{MaxVariants, "variants"}
	compareDecoding = decoding(limitedList[VariantFile](variantLimit))
)

// UnmarshalJSON reads the body of POST /assembly/compare.
func (r *CompareRequest) UnmarshalJSON(text []byte) error {
	type fields CompareRequest
	return decodeRequest(text, (*fields)(r), compareDecoding)
}

// CompareFiles audits each variant, and ranks them as Compare does.
func CompareFiles(ctx context.Context, request CompareRequest) (Comparison, error) {
	return call(ctx, &request, compareFiles)
}

func compareFiles(ctx context.Context, r *CompareRequest) (Comparison, error) {
	if len(r.Variants) == 0 {
		return Comparison{}, required("variants", "give a list of files, each as an audit's request")
	}
	if err := variantLimit.check("variants", len(r.Variants)); err != nil {
		return Comparison{}, err
	}
	variants := make([]Variant, len(r.Variants))
	err := eachItem("variants", r.Variants, func(i int, v *VariantFile) error {
		request := v.Audit
		// Some options add to a map, which is still the caller's.
		request.Kernargs, request.KernargsByName, request.Trips = maps.Clone(request.Kernargs), maps.Clone(request.KernargsByName), maps.Clone(request.Trips)
		for _, name := range slices.Sorted(maps.Keys(v.Options)) {
			if err := request.setOption(name, strings.TrimSpace(v.Options[name])); err != nil {
				return diag.At(err, "options", name[:min(len(name), longestOption)])
			}
		}
		k, err := onlyKernel(ctx, request, r.Objdump)
		variants[i] = Variant{Name: cmp.Or(v.Name, strconv.Itoa(i)), Kernel: k}
		return diag.At(err, "audit")
	})
	if err != nil {
		return Comparison{}, err
	}
	return Compare(variants), nil
}

func onlyKernel(ctx context.Context, request AuditRequest, objdump string) (only *Kernel, err error) {
	request.Objdump = cmp.Or(request.Objdump, objdump)
	request.Detail, request.Layouts, request.Activity = false, false, false
	if err := checkTags(&request); err != nil {
		return nil, firstFault(err)
	}
	reply, err := audit(ctx, &request)
	if err != nil {
		return nil, err
	}
	for i := range reply.Kernels {
		switch k := &reply.Kernels[i]; {
		case k.Function && len(reply.Kernels) > 1:
		case only != nil:
			return nil, diag.At(diag.Invalidf("several_kernels", "a variant is one kernel, and this file has more; %s", diag.PickLess), "kernel")
		default:
			only = k.ForComparison()
		}
	}
	if only == nil {
		return nil, diag.Invalidf("no_code", "the file has no kernel")
	}
	return only, nil
}

func firstFault(err error) error {
	if list, isList := errors.AsType[faults](err); isList {
		return list[0]
	}
	return err
}
