package ldsperf

import (
	"context"
	"errors"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/work"
)

// Limits on the accesses or steps of one request.
const (
	MaxAccesses         = 100_000
	MaxDetailedAccesses = 1_000
)

// instruction is the fields by which an access, a step and a tile's access name their LDS instruction.
type instruction struct {
	opcode           string
	offset0, offset1 *uint8
}

// parse returns an access that still lacks its addresses.
func (in instruction) parse(gpu target.ID) (ldsmodel.Access, error) {
	if in.opcode == "" {
		return ldsmodel.Access{}, required("opcode", "name an LDS instruction, such as ds_read_b128")
	}
	op, err := ldsmodel.ParseOpcode(gpu, in.opcode)
	if err != nil {
		return ldsmodel.Access{}, diag.At(err, "opcode")
	}
	if op.Addresses() == 1 && (in.offset0 != nil || in.offset1 != nil) {
		field := "offset0"
		if in.offset0 == nil {
			field = "offset1"
		}
		return ldsmodel.Access{}, diag.At(diag.Invalidf("unexpected_field", "only two-address opcodes take %s; for %s add the offset to the address", field, op.Name), field)
	}
	return ldsmodel.Access{Opcode: op, Offsets: op.ByteOffsets(int64(valueOr(in.offset0, 0)), int64(valueOr(in.offset1, 1)))}, nil
}

// addressing is the two fields that can give each work-item's address.
type addressing struct {
	formula Formula
	list    LaneValues
}

func (a addressing) given() bool { return a.formula != "" || a.list != nil }

func (a addressing) resolve(ctx context.Context, w *workgroup) (LaneValues, error) {
	switch {
	case !a.given():
		return nil, required("address", `give a formula such as "16*lane", or a list as addresses`)
	case a.formula != "" && a.list != nil:
		return nil, diag.At(diag.Invalidf("unexpected_field", "give address or addresses, not both"), "address")
	}
	values, err := w.values(ctx, a.formula, a.list)
	if err != nil {
		return nil, a.blame(diag.At(err, "addresses"))
	}
	return values, nil
}

// blame points a complaint about the addresses at the formula, if they came from one.
func (a addressing) blame(err error) error {
	fault, ok := errors.AsType[*diag.Error](err)
	if !ok || a.formula == "" || !strings.HasPrefix(fault.Pointer, "/addresses") {
		return err
	}
	moved := *fault
	moved.Pointer = "/address"
	return &moved
}

// access is an instruction with each work-item's address.
func (w *workgroup) access(ctx context.Context, in instruction, addresses addressing) (ldsmodel.Access, error) {
	access, err := in.parse(w.gpu.ID)
	if err != nil {
		return access, err
	}
	if access.Addresses, err = addresses.resolve(ctx, w); err != nil {
		return access, err
	}
	const workPerAddress = 4
	return access, work.Spend(ctx, workPerAddress*len(access.Addresses))
}
