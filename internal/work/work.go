// Package work measures the work of one request, so that long work can be bounded,
// can be given its place among other requests, and stops when the caller leaves.
//
// Work is counted in units of a few nanoseconds: about one operator of a formula
// for one work-item. It is a count and not a time, so a request that is refused
// for being too long is refused on every machine.
package work

import "context"

// Meter is told of a request's work. The service admits requests through one; the library needs none.
// An error from either method ends the request.
type Meter interface {
	// Spend records work that has been done, or is about to be.
	Spend(units int) error
	// Reserve announces long work that will need so many bytes beyond what its input suggests.
	Reserve(bytes int64) error
}

type meterKey struct{}

// WithMeter returns a context whose work is reported to the meter.
func WithMeter(ctx context.Context, m Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

// Spend reports work to the context's meter, if it has one. It fails once the context has ended.
func Spend(ctx context.Context, units int) error {
	if m, metered := ctx.Value(meterKey{}).(Meter); metered {
		if err := m.Spend(units); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Reserve announces long work to the context's meter, if it has one.
func Reserve(ctx context.Context, bytes int64) error {
	if m, metered := ctx.Value(meterKey{}).(Meter); metered {
		return m.Reserve(bytes)
	}
	return nil
}
