package api

import (
	"errors"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/formula"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// Limits on the accesses or steps of one request.
const (
	maxAccesses         = 100_000
	maxDetailedAccesses = 1_000
)

// opcodeFields name an LDS instruction.
type opcodeFields struct {
	Opcode  string `json:"opcode"`
	Offset0 *uint8 `json:"offset0"`
	Offset1 *uint8 `json:"offset1"`
}

// instruction returns an access that still lacks its addresses.
func (f opcodeFields) instruction(gpu target.ID) (ldsmodel.Access, error) {
	if f.Opcode == "" {
		return ldsmodel.Access{}, required("opcode", "name an LDS instruction, such as ds_read_b128")
	}
	op, err := ldsmodel.ParseOpcode(gpu, f.Opcode)
	if err != nil {
		return ldsmodel.Access{}, diag.At(err, "opcode")
	}
	if op.Addresses() == 1 && (f.Offset0 != nil || f.Offset1 != nil) {
		field := "offset0"
		if f.Offset0 == nil {
			field = "offset1"
		}
		return ldsmodel.Access{}, diag.At(diag.Invalidf("unexpected_field", "only two-address opcodes take %s; for %s add the offset to the address", field, op.Name), field)
	}
	unit := int64(op.OffsetUnit)
	return ldsmodel.Access{Opcode: op, Offsets: [2]int64{int64(valueOr(f.Offset0, 0)) * unit, int64(valueOr(f.Offset1, 1)) * unit}}, nil
}

// addressFields give each work-item's address, by list or by formula.
type addressFields struct {
	Addresses laneValues `json:"addresses"`
	Address   *string    `json:"address"`
}

func (f addressFields) given() bool { return f.Address != nil || f.Addresses != nil }

// field names the one of the two that is in use.
func (f addressFields) field() string {
	if f.Address != nil {
		return "address"
	}
	return "addresses"
}

func (f addressFields) checkOneForm() error {
	if !f.given() {
		return required("address", `give a formula such as "16*lane", or a list as addresses`)
	}
	if f.Address != nil && f.Addresses != nil {
		return diag.At(diag.Invalidf("unexpected_field", "give address or addresses, not both"), "address")
	}
	return nil
}

// place points a model's complaint about the addresses at the formula, where they came from one.
func (f addressFields) place(err error) error {
	if fault, ok := errors.AsType[*diag.Error](err); ok && f.Address != nil && strings.HasPrefix(fault.Pointer, "/addresses") {
		fault.Pointer = "/address"
	}
	return err
}

// checkFormulaWork refuses a list whose formulas are plainly over the budget, before seconds go on those that fit.
func checkFormulaWork[T interface{ formulaText() string }](w workgroup, field string, items []T) error {
	var budget formula.Budget
	for i := range items {
		if err := budget.SpendAtLeast(items[i].formulaText(), w.size); err != nil {
			return diag.At(err, field, i, "address")
		}
	}
	return nil
}

func (f addressFields) formulaText() string { return valueOr(f.Address, "") }

// accessFields are an access as requests spell it.
type accessFields struct {
	opcodeFields
	addressFields
}

func (c *call) access(w workgroup, f accessFields) (ldsmodel.Access, error) {
	a, err := f.instruction(w.gpu.ID)
	if err != nil {
		return a, err
	}
	if err := f.checkOneForm(); err != nil {
		return a, err
	}
	if a.Addresses, err = c.resolve(w, f.Address, f.Addresses); err != nil {
		return a, diag.At(err, f.field())
	}
	const effortPerAddress = 4
	return a, c.exert(effortPerAddress * len(a.Addresses))
}
