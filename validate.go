package ldsperf

import (
	"errors"

	"github.com/go-playground/validator/v10"

	"ldsperf/internal/diag"
)

// maxFaults is the most faults that one error lists.
const maxFaults = 20

// faults are the first few errors of a request, before they are made public.
type faults []*diag.Error

func (f faults) Error() string { return f[0].Error() }

var tagValidator = func() *validator.Validate {
	validate := validator.New()
	validate.RegisterTagNameFunc(jsonName)
	return validate
}()

// checkTags applies the validate tags of a request's own fields. The items of its
// lists are checked by loops, since the validator costs as much as decoding them.
func checkTags(request any) error {
	err := tagValidator.Struct(request)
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

// listLimit bounds the length of a list. It is applied while JSON is read, since a
// short text can hold very many items, and again to requests that were built in Go.
type listLimit struct {
	most  int
	items string // what they are called in the refusal
}

func (l listLimit) exceeded() error {
	return diag.TooLargef("a request may have %d %s; split it", l.most, l.items)
}

func (l listLimit) check(field string, length int) error {
	if length > l.most {
		return diag.At(l.exceeded(), field)
	}
	return nil
}

// eachItem visits the items of a list in a request, and reports the first few that are bad.
// It stops at once for a limit, and for an error that is not about the request.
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
