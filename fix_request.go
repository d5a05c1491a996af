package ldsperf

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/fix"
)

// FixRequest is an assembly file and the changes to make to it. The fields that an AuditRequest has too mean the same here.
type FixRequest struct {
	Assembly string `json:"assembly"`

	Fixes []FixKind `json:"fixes,omitzero"` // FixSafety by default
	// Rename lets FixSchedule give values other registers, where those cost no occupancy.
	Rename bool `json:"rename,omitzero"`
	Effort int  `json:"effort,omitzero" validate:"omitempty,min=1,max=10"` // of FixSchedule's search

	Arch                string        `json:"arch,omitzero"`
	WaveSize            int           `json:"wave_size,omitzero"`
	Workgroup           Shape         `json:"workgroup,omitzero"`
	Kernel              string        `json:"kernel,omitzero"` // the others stay as they are
	Kernargs            Kernargs      `json:"kernargs,omitzero"`
	KernargsByName      NamedKernargs `json:"kernargs_by_name,omitzero"`
	DynamicLDSBytes     *int          `json:"dynamic_lds_bytes,omitzero"`
	Trips               Trips         `json:"trips,omitzero"`
	MemoryLatencyCycles *int          `json:"memory_latency_cycles,omitzero"`
	MemoryBytesPerCycle *float64      `json:"memory_bytes_per_cycle,omitzero"`
	WorkgroupsPerCU     *int          `json:"workgroups_per_cu,omitzero"`
	Grid                *int          `json:"grid,omitzero"`
	// These three change nothing. They are taken so that an audit's request can be sent as it is.
	Detail   bool `json:"detail,omitzero"`
	Layouts  bool `json:"layouts,omitzero"`
	Activity bool `json:"activity,omitzero"`

	Objdump string `json:"-"`
	// FileName is what the diff calls the file. It is kernel.s by default.
	FileName string `json:"-"`
}

// FixKind is a kind of change.
type FixKind string

// The kinds of change. They are made in this order.
const (
	FixSafety   FixKind = "safety"   // add the waits and nops that are missing
	FixWaits    FixKind = "waits"    // loosen the waits that are too strict, and delete those that do nothing
	FixSchedule FixKind = "schedule" // reorder the blocks of loops
)

var fixKinds = newChoices("fix", fix.Safety, []choice[FixKind, fix.Kind]{{FixSafety, fix.Safety}, {FixWaits, fix.Waits}, {FixSchedule, fix.Schedule}})

// UnmarshalText reads the name of a kind, in any letter case.
func (k *FixKind) UnmarshalText(text []byte) error { return fixKinds.unmarshal(k, text) }

var (
	fixKindLimit = listLimit{16, "fixes"}
	fixDecoding  = decoding(limitedList[FixKind](fixKindLimit))
)

// UnmarshalJSON reads the JSON body of POST /assembly/fix.
func (r *FixRequest) UnmarshalJSON(text []byte) error {
	type fields FixRequest
	return decodeRequest(text, (*fields)(r), fixDecoding)
}

var fixOptions = []string{"effort", "fixes", "rename"}

// SetOption sets a field by its JSON name, as AuditRequest's does. The text for fixes is a list such as "safety,waits".
func (r *FixRequest) SetOption(name, text string) error {
	err := r.setOption(name, strings.TrimSpace(text))
	return publicError(context.Background(), diag.At(err, name[:min(len(name), longestOption)]))
}

func (r *FixRequest) setOption(name, text string) (err error) {
	switch {
	case slices.Contains(auditOptions, name):
		launch := r.AuditRequest()
		err = launch.setOption(name, text)
		r.SetAuditRequest(launch)
	case !slices.Contains(fixOptions, name):
		options := slices.Sorted(slices.Values(slices.Concat(auditOptions, fixOptions)))
		return diag.Invalidf("unknown_field", "unknown option %s; the options are %s", diag.Quote(name), strings.Join(options, ", "))
	case text == "":
	case name == "rename":
		r.Rename, err = parseOptionBoolean(text)
	case name == "effort":
		if r.Effort, err = parseOptionInteger(text); r.Effort == 0 {
			r.Effort = writtenZero
		}
	default:
		return r.setFixes(text)
	}
	return err
}

func (r *FixRequest) setFixes(list string) error {
	r.Fixes = nil
	for name := range strings.SplitSeq(list, ",") {
		var kind FixKind
		if err := kind.UnmarshalText([]byte(strings.TrimSpace(name))); err != nil {
			return err
		}
		if !slices.Contains(r.Fixes, kind) {
			r.Fixes = append(r.Fixes, kind)
		}
	}
	return nil
}

// AuditRequest returns the request that audits the same file under the same launch.
func (r *FixRequest) AuditRequest() (audit AuditRequest) {
	copySharedFields(&audit, r)
	return audit
}

// SetAuditRequest takes the file and the launch from an audit's request.
func (r *FixRequest) SetAuditRequest(audit AuditRequest) { copySharedFields(r, &audit) }

// copySharedFields copies the fields that two structures both have, by name.
func copySharedFields(to, from any) {
	target := reflect.ValueOf(to).Elem()
	for field, value := range reflect.ValueOf(from).Elem().Fields() {
		if place := target.FieldByName(field.Name); place.IsValid() {
			place.Set(value)
		}
	}
}
