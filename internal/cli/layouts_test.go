package cli

import "testing"

func TestLayoutsFlag(t *testing.T) {
	run(t, "audit", "--layouts", example).is(1, "cleared by layout 1 of the buffer at 0", "offset ^ ((offset >> 5) & 124)", "Each iteration of next_round has 124 fewer")
	run(t, "audit", "--layouts", "--format", "json", example).holds(`{"files": [{"kernels": [{"buffers": [{"start": 0, "pitch_bytes": 128}]}]}]}`)
}
