package ldsperf

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/number"
)

// AuditRequest is an assembly file or a binary, and what the file does not say of its launch.
type AuditRequest struct {
	Assembly string `json:"assembly"` // as a compiler, a person or llvm-objdump wrote it
	// Binary stands in place of Assembly: a code object, an offload bundle, or a host's object, library or executable.
	Binary []byte `json:"binary,omitzero"`
	// Arch, WaveSize and Workgroup are the file's own by default. Of several targets, Arch picks one.
	Arch           string        `json:"arch,omitzero"`
	WaveSize       int           `json:"wave_size,omitzero" validate:"omitempty,min=32"`
	Workgroup      Shape         `json:"workgroup,omitzero"`
	Kernel         string        `json:"kernel,omitzero"` // the name of those to report on, mangled or not, or a pattern such as gemm*
	Kernargs       Kernargs      `json:"kernargs,omitzero"`
	KernargsByName NamedKernargs `json:"kernargs_by_name,omitzero"` // where the file records the names
	// DynamicLDSBytes is the LDS that the launch adds to the descriptor's: Triton's "shared".
	DynamicLDSBytes *int  `json:"dynamic_lds_bytes,omitzero" validate:"omitnil,min=0,max=1048576"`
	Trips           Trips `json:"trips,omitzero"`
	// MemoryLatencyCycles is how long a vector memory access takes once its bytes have their turn. It is 500 by default.
	MemoryLatencyCycles *int `json:"memory_latency_cycles,omitzero" validate:"omitnil,min=0,max=1000000"`
	// MemoryBytesPerCycle is a compute unit's share of bandwidth. The default depends on the GPU, and is lower for non-temporal accesses.
	MemoryBytesPerCycle *float64 `json:"memory_bytes_per_cycle,omitzero" validate:"omitnil,min=0.01,max=1000000"`
	// WorkgroupsPerCU overrides the occupancy. Code with no descriptor has 1.
	WorkgroupsPerCU *int `json:"workgroups_per_cu,omitzero" validate:"omitnil,min=1,max=80"`
	// Grid is how many workgroups are launched. With a product as Arch, it gives the prediction its Seconds.
	Grid     *int `json:"grid,omitzero" validate:"omitnil,min=1,max=1000000000000"`
	Detail   bool `json:"detail,omitzero"`   // adds each LDS instruction's Opcode and Addresses
	Layouts  bool `json:"layouts,omitzero"`  // adds each kernel's Buffers
	Activity bool `json:"activity,omitzero"` // adds each kernel's Activity

	// FindingsOnly saves the simulation, which is a third of a typical audit, wherever no finding's message needs it.
	// A kernel may then lack its Prediction, its Loops and its findings' savings. Only Go can set it.
	FindingsOnly bool `json:"-"`
	// Objdump is the path of llvm-objdump, which decodes machine code. By default it is the newest on PATH or under ROCm.
	// It names a program to run, so neither JSON nor SetOption can set it.
	Objdump string `json:"-"`
}

// UnmarshalJSON reads the JSON body of POST /assembly/analyze.
func (r *AuditRequest) UnmarshalJSON(text []byte) error {
	type fields AuditRequest
	return decodeRequest(text, (*fields)(r), plainDecoding)
}

// longestOption is how much of an unknown option's name goes in an error's pointer.
const longestOption = 80

var auditOptions = []string{
	"activity", "arch", "detail", "dynamic_lds_bytes", "grid", "kernargs", "kernargs_by_name", "kernel", "layouts", "memory_bytes_per_cycle", "memory_latency_cycles",
	"trips", "wave_size", "workgroup", "workgroups_per_cu",
}

// SetOption sets a field by its JSON name, from text as a query or a flag has it:
// "128x2" for workgroup, or "16:32,24:0x100" for kernargs. Empty text is as good
// as none, which suits forms.
func (r *AuditRequest) SetOption(name, text string) error {
	err := r.setOption(name, strings.TrimSpace(text))
	return publicError(context.Background(), diag.At(err, name[:min(len(name), longestOption)]))
}

func (r *AuditRequest) setOption(name, text string) (err error) {
	switch {
	case !slices.Contains(auditOptions, name):
		return diag.Invalidf("unknown_field", "unknown option %s; the options are %s", diag.Quote(name), strings.Join(auditOptions, ", "))
	case name == "detail":
		r.Detail, err = parseOptionBoolean(text)
		return err
	case text == "":
	case name == "activity":
		r.Activity, err = parseOptionBoolean(text)
		return err
	case name == "layouts":
		r.Layouts, err = parseOptionBoolean(text)
		return err
	case name == "arch":
		r.Arch = text
	case name == "kernel":
		r.Kernel = text
	case name == "wave_size":
		size, err := parseOptionInteger(text)
		r.WaveSize = cmp.Or(size, writtenZero)
		return err
	case name == "memory_latency_cycles":
		cycles, err := parseOptionInteger(text)
		r.MemoryLatencyCycles = &cycles
		return err
	case name == "dynamic_lds_bytes":
		bytes, err := parseOptionInteger(text)
		r.DynamicLDSBytes = &bytes
		return err
	case name == "trips":
		return r.Trips.set(text)
	case name == "memory_bytes_per_cycle":
		bytes, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(bytes) {
			return diag.Invalidf("wrong_type", "want a number")
		}
		r.MemoryBytesPerCycle = &bytes
	case name == "workgroups_per_cu":
		workgroups, err := parseOptionInteger(text)
		r.WorkgroupsPerCU = &workgroups
		return err
	case name == "grid":
		workgroups, err := parseOptionInteger(text)
		r.Grid = &workgroups
		return err
	case name == "workgroup":
		return r.Workgroup.set(strings.Split(strings.ReplaceAll(strings.ToLower(text), ",", "x"), "x"))
	case name == "kernargs_by_name":
		for pair := range strings.SplitSeq(text, ",") {
			argument, value, _ := strings.Cut(pair, ":")
			if err := r.KernargsByName.set(strings.TrimSpace(argument), value); err != nil {
				return err
			}
		}
	case name == "kernargs":
		for pair := range strings.SplitSeq(text, ",") {
			offset, value, _ := strings.Cut(pair, ":")
			if err := r.Kernargs.set(offset, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func parseOptionBoolean(text string) (bool, error) {
	value, err := strconv.ParseBool(text)
	if err != nil {
		return false, diag.Invalidf("wrong_type", "want true or false")
	}
	return value, nil
}

func parseOptionInteger(text string) (int, error) {
	value, err := strconv.Atoi(number.Plain(text))
	if err != nil {
		return 0, diag.Invalidf("wrong_type", "want an integer")
	}
	return value, nil
}
