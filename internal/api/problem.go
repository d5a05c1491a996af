package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"ldsperf/internal/diag"
)

// problem is an RFC 9457 reply.
type problem struct {
	Type   string        `json:"type"`
	Title  string        `json:"title"`
	Status int           `json:"status"`
	Detail string        `json:"detail"`
	Errors []*diag.Error `json:"errors"`
}

// refusal is an error about the exchange rather than about an element of the input.
type refusal struct {
	status       int
	code, detail string
}

func (r refusal) Error() string { return r.detail }

// statusCallerLeft is nginx's, and is seen only in metrics and logs.
const statusCallerLeft = 499

var (
	errOverloaded = refusal{http.StatusTooManyRequests, "overloaded", "the service is at capacity; retry after the time in Retry-After"}
	errOutOfTime  = refusal{http.StatusServiceUnavailable, "out_of_time", "the request ran past the time limit that /targets lists; send less at once"}
	errCallerLeft = refusal{statusCallerLeft, "caller_left", "the connection was closed before the reply"}
	errInternal   = refusal{http.StatusInternalServerError, "internal", "a fault in ldsperf; please report it with the X-Request-Id header"}
)

const maxFaults = 20

// faults are the first few errors of a list's items.
type faults []*diag.Error

func (f faults) Error() string {
	if len(f) > 1 {
		return fmt.Sprintf("%v (and %d more in errors)", f[0], len(f)-1)
	}
	return f[0].Error()
}

// classify gives an error its status and its list of faults.
func classify(err error) (status int, list faults) {
	if fault, ok := errors.AsType[*diag.Error](err); ok {
		err = faults{fault}
	}
	if list, ok := errors.AsType[faults](err); ok {
		return [...]int{
			diag.Invalid:   http.StatusUnprocessableEntity,
			diag.Malformed: http.StatusBadRequest,
			diag.TooLarge:  http.StatusRequestEntityTooLarge,
		}[list[0].Kind], list[:min(len(list), maxFaults)]
	}
	refused, ok := errors.AsType[refusal](err)
	switch {
	case ok:
	case errors.Is(err, context.DeadlineExceeded):
		refused = errOutOfTime
	case errors.Is(err, context.Canceled):
		refused = errCallerLeft
	default:
		refused = errInternal
	}
	return refused.status, faults{{Code: refused.code, Detail: refused.detail}}
}

func writeProblem(w http.ResponseWriter, err error) (status int) {
	status, list := classify(err)
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	// Strings and integers always marshal.
	body, _ := json.Marshal(problem{"about:blank", http.StatusText(status), status, list.Error(), list}, replyOptions)
	send(w, status, "application/problem+json", append(body, '\n'))
	return status
}
