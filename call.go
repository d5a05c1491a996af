package ldsperf

import "context"

// call does what every function of the package does around its own work: it
// applies the request's validate tags first, and makes any error public afterwards.
func call[Request, Reply any](ctx context.Context, request *Request, run func(context.Context, *Request) (Reply, error)) (Reply, error) {
	var none Reply
	if err := checkTags(request); err != nil {
		return none, publicError(ctx, err)
	}
	if err := ctx.Err(); err != nil {
		return none, err
	}
	reply, err := run(ctx, request)
	if err != nil {
		return none, publicError(ctx, err)
	}
	return reply, nil
}

// convertAll converts each item of a list. It never returns nil, which encoding/json would write as null.
func convertAll[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i := range items {
		converted[i] = convert(items[i])
	}
	return converted
}

// orEmpty replaces a nil list, which encoding/json would write as null.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func valueOr[T any](given *T, fallback T) T {
	if given != nil {
		return *given
	}
	return fallback
}
