package api

// A call is the work.Meter of its request. The library reports work that the body's
// size did not show, and the call moves to the heavy pool once that is no longer small.

// smallWork is about a millisecond, in the units of package work.
const smallWork = 1 << 19

// Spend queues the call as a heavy one, with the most that its route can weigh, once its work is not small.
func (c *call) Spend(units int) error {
	c.units += units
	if c.units > smallWork && c.isSmall() {
		return c.becomeHeavy(c.route.cost.most)
	}
	return nil
}

// Reserve queues the call as a heavy one, with the memory that it is about to need.
func (c *call) Reserve(bytes int64) error {
	return c.becomeHeavy(min(c.weight+bytes, c.route.cost.most))
}

func (c *call) isSmall() bool { return c.work.pool == c.server.admission.small }

// becomeHeavy gives the call's place up for one in the heavy pool, unless it holds that much there already.
func (c *call) becomeHeavy(weight int64) (err error) {
	heavy := c.server.admission.heavy
	if c.work.pool != heavy || c.work.weight < heavy.fit(weight) {
		c.work.release()
		c.work, err = heavy.wait(c.ctx, weight)
	}
	return err
}
