package tritonlayout

// Elements lists the elements that a work-item holds.
func (r *Registers) Elements(workItem int) []uint32 {
	first := r.lane.apply(uint32(workItem%r.WaveSize())) ^ r.warp.apply(uint32(workItem/r.WaveSize()))
	elements := r.register.independent().images()
	for i := range elements {
		elements[i] ^= first
	}
	return elements
}

// Bases leaves out which GPUs the layout is for.
func (r *Registers) Bases() any { return [...]bases{r.register, r.lane, r.warp} }
