package api

import (
	"errors"

	"github.com/go-playground/validator/v10"

	"ldsperf/internal/diag"
)

func newValidator() *validator.Validate {
	validate := validator.New()
	validate.RegisterTagNameFunc(jsonName)
	return validate
}

// check applies the validate tags of a struct's own and embedded fields. Lists
// are checked by loops, since diving into one costs as much as decoding it.
func (c *call) check(fields any) error {
	err := c.server.validate.Struct(fields)
	failures, ok := errors.AsType[validator.ValidationErrors](err)
	if !ok {
		return err
	}
	var list faults
	for _, failure := range failures {
		fault := &diag.Error{Code: "out_of_range", Pointer: "/" + failure.Field()}
		switch failure.Tag() {
		case "min":
			fault.Detail = failure.Field() + " must be at least " + failure.Param()
		case "max":
			fault.Detail = failure.Field() + " must be at most " + failure.Param()
		default:
			fault.Code, fault.Detail = "required", failure.Field()+" is required"
		}
		list = append(list, fault)
	}
	return list
}

// required reports a field that is absent or empty.
func required(field, advice string) error {
	return diag.At(diag.Invalidf("required", "%s is required: %s", field, advice), field)
}

// eachItem visits the items of a list in a request, and reports the first few that are bad.
func eachItem[T any](field string, items []T, visit func(index int, item *T) error) error {
	var list faults
	for i := 0; i < len(items) && len(list) < maxFaults; i++ {
		err := visit(i, &items[i])
		if err == nil {
			continue
		}
		found, nested := errors.AsType[faults](err)
		if !nested {
			fault, ok := errors.AsType[*diag.Error](err)
			if !ok || fault.Kind == diag.TooLarge {
				return diag.At(err, field, i)
			}
			found = faults{fault}
		}
		for _, fault := range found[:min(len(found), maxFaults-len(list))] {
			fault, _ = errors.AsType[*diag.Error](diag.At(fault, field, i))
			list = append(list, fault)
		}
	}
	if list != nil {
		return list
	}
	return nil
}
