package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"ldsperf"
)

// problem is an RFC 9457 reply.
type problem struct {
	Type   string         `json:"type"`
	Title  string         `json:"title"`
	Status int            `json:"status"`
	Detail string         `json:"detail"`
	Errors ldsperf.Errors `json:"errors"`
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

func malformed(format string, args ...any) error {
	return refusal{http.StatusBadRequest, "malformed", fmt.Sprintf(format, args...)}
}

func tooLarge(format string, args ...any) error {
	return refusal{http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf(format, args...)}
}

var statusByKind = [...]int{
	ldsperf.Invalid:   http.StatusUnprocessableEntity,
	ldsperf.Malformed: http.StatusBadRequest,
	ldsperf.TooLarge:  http.StatusRequestEntityTooLarge,
}

// classify gives an error its status and its list of faults.
func classify(err error) (status int, list ldsperf.Errors) {
	if list, ok := errors.AsType[ldsperf.Errors](err); ok {
		return statusByKind[list[0].Kind], list
	}
	if fault, ok := errors.AsType[*ldsperf.Error](err); ok {
		return statusByKind[fault.Kind], ldsperf.Errors{fault}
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
	return refused.status, ldsperf.Errors{{Code: refused.code, Detail: refused.detail}}
}

// reword puts the faults of decoding, which is done with no context, in the caller's words too.
func reword(ctx context.Context, err error) {
	_, list := classify(err)
	for _, fault := range list {
		fault.Detail = fault.DetailFor(ctx)
	}
}

func writeProblem(w http.ResponseWriter, err error) (status int) {
	status, list := classify(err)
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	// Strings and integers always marshal.
	body, _ := json.Marshal(problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: list.Error(), Errors: list}, replyOptions)
	send(w, status, "application/problem+json", append(body, '\n'))
	return status
}
