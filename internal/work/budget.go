package work

import "context"

// reportEvery is how many units a Budget gathers before it reports them, so that inner loops can afford to call it.
const reportEvery = 1 << 14

// Limit describes one kind of bounded work, such as the lines that macros expand to.
type Limit struct {
	Steps        int   // the most that are allowed
	UnitsPerStep int   // what a step costs the meter; 0 if the caller reports the work itself
	Exceeded     error // says what the limit is, and what to do about it
}

// Budget counts steps against a limit, and reports them to the context's meter.
// After its first failure it stays failed, so a caller may check once, at the end of a loop.
type Budget struct {
	ctx               context.Context
	limit             Limit
	spent, unreported int
	err               error
}

// NewBudget returns a budget that has spent nothing.
func NewBudget(ctx context.Context, limit Limit) *Budget { return &Budget{ctx: ctx, limit: limit} }

// Spend counts steps, and returns Err.
func (b *Budget) Spend(steps int) error {
	b.spent += steps
	b.unreported += steps
	switch {
	case b.err != nil:
	case b.spent > b.limit.Steps:
		b.err = b.limit.Exceeded
	case b.unreported*max(b.limit.UnitsPerStep, 1) >= reportEvery:
		b.err, b.unreported = Spend(b.ctx, b.unreported*b.limit.UnitsPerStep), 0
	}
	return b.err
}

// Flush reports the steps that have not been reported yet, and returns Err. It is for work that uses many short-lived budgets.
func (b *Budget) Flush() error {
	if b.err == nil {
		b.err, b.unreported = Spend(b.ctx, b.unreported*b.limit.UnitsPerStep), 0
	}
	return b.err
}

// Spent is the number of steps so far.
func (b *Budget) Spent() int { return b.spent }

// Err is nil until the limit is passed, the meter refuses or the context ends.
func (b *Budget) Err() error { return b.err }
