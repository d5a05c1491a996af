package ldsperf

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ldsperf/internal/diag"
)

// ErrorKind is the way in which a request is wrong.
type ErrorKind uint8

// The kinds of error.
const (
	Invalid   = ErrorKind(diag.Invalid)   // well formed, but not acceptable
	Malformed = ErrorKind(diag.Malformed) // not in the format at all
	TooLarge  = ErrorKind(diag.TooLarge)  // over a limit
)

// Error is a fault in a request.
type Error struct {
	Kind    ErrorKind `json:"-"`
	Code    string    `json:"code"`          // stable, such as "unknown_arch"
	Pointer string    `json:"pointer"`       // the field at fault, as a JSON pointer such as "/accesses/0/opcode"
	Line    int       `json:"line,omitzero"` // counted from 1, where the field is text
	Detail  string    `json:"detail"`

	hinted string // the detail before it was worded, if it has hints
}

// DetailFor returns the detail in the words of the front end that made the context. The
// service and the command line need it for errors of decoding, which is done with no context.
func (e *Error) DetailFor(ctx context.Context) string { return word(ctx, cmp.Or(e.hinted, e.Detail)) }

func (e *Error) Error() string {
	return (&diag.Error{Pointer: e.Pointer, Line: e.Line, Detail: e.Detail}).Error()
}

// Errors is the first few faults of a request that has several. It is never empty.
type Errors []*Error

func (e Errors) Error() string {
	if len(e) > 1 {
		return fmt.Sprintf("%v (and %d more in errors)", e[0], len(e)-1)
	}
	return e[0].Error()
}

// Unwrap lets errors.As find the first fault.
func (e Errors) Unwrap() []error {
	return convertAll(e, func(fault *Error) error { return fault })
}

// Warning qualifies a result that was still given.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Line    int    `json:"line,omitzero"` // of an assembly file, if it is about one line
}

// fieldWording spells the models' hints as the fields of a request.
var fieldWording = diag.Wording{
	diag.HardwareModel:        `"model": "hardware"`,
	diag.KernelArguments:      "kernargs",
	diag.DynamicLDSBytes:      "dynamic_lds_bytes",
	diag.StrictLocks:          "strict_locks",
	diag.AllowSharedRegisters: `"allow_shared_registers": true`,
	diag.SyncEntry:            `{"sync": NAME}`,
	diag.ElementBytes:         "element_bytes",
	diag.MaxExtraBytes:        "max_extra_bytes",
	diag.DirectLoadBytes:      "direct_load_bytes",
	diag.LayoutKinds:          "kinds",
	diag.Workgroup:            "workgroup",
	diag.ArchExample:          `"arch": "gfx942"`,
	diag.OpcodeList:           "ldsperf.Targets",
	diag.TargetList:           "ldsperf.Targets",
	diag.ShapeExample:         "[128, 2, 1]",
	diag.ArgumentExample:      `{"16": 32}`,
	diag.PickLess:             "pick some with arch or kernel",
	diag.ObjdumpOption:        "AuditRequest.Objdump",
	// This one is part of a reply, and the library's replies are the service's.
	diag.WorkgroupExample: "?workgroup=64x4",
}

// word finishes a model's message. Every message that leaves the package passes through it.
func word(ctx context.Context, message string) string { return diag.Word(ctx, message, fieldWording) }

// publicError turns the models' account of bad input into an *Error or Errors. Any other error is unchanged.
func publicError(ctx context.Context, err error) error {
	if list, ok := errors.AsType[faults](err); ok {
		if len(list) == 1 {
			return newError(ctx, list[0])
		}
		return Errors(convertAll(list, func(fault *diag.Error) *Error { return newError(ctx, fault) }))
	}
	if fault, ok := errors.AsType[*diag.Error](err); ok {
		return newError(ctx, fault)
	}
	return err
}

func newError(ctx context.Context, fault *diag.Error) *Error {
	e := &Error{Kind: ErrorKind(fault.Kind), Code: fault.Code, Pointer: fault.Pointer, Line: fault.Line, Detail: word(ctx, fault.Detail)}
	if e.Detail != fault.Detail {
		e.hinted = fault.Detail
	}
	return e
}

func newWarnings(ctx context.Context, warnings []diag.Warning) []Warning {
	var converted []Warning
	for _, warning := range warnings {
		converted = append(converted, Warning{Code: warning.Code, Message: word(ctx, warning.Message)})
	}
	return converted
}
