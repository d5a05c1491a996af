package race

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/ir"
	"ldsperf/internal/lanes"
	"ldsperf/internal/target"
	"ldsperf/internal/work"
)

// Each of two waves has its own dwords at v1, and the other's at v2. s8 is where its own start. The code after this starts at index 0.
const setUp = "v_lshlrev_b32 v1, 2, v0|v_xor_b32 v2, %d, v1|v_readfirstlane_b32 s8, v1|s_mov_b32 m0, s8|"

var setUpLines = strings.Count(setUp, "|")

// detect runs the detector, which alone is given the context, on lines that are parted by bars.
func detect(ctx context.Context, t *testing.T, id target.ID, code string) (*Detector, error) {
	t.Helper()
	gpu := target.Of(id)
	file, err := asmfile.Read(t.Context(), strings.ReplaceAll(fmt.Sprintf(setUp, 4*gpu.WaveSize)+code+"|s_endpgm", "|", "\n"), asmfile.Options{GPU: &gpu})
	if err != nil {
		t.Fatal(err)
	}
	k := file.Kernels[0]
	flow, err := ir.NewFlow(k.Code)
	if err != nil {
		t.Fatal(err)
	}
	trace, err := new(lanes.Tracer).Trace(t.Context(), k, flow, lanes.Launch{Workgroup: [3]int{2 * gpu.WaveSize, 1, 1}})
	if err != nil {
		t.Fatal(err)
	}
	d := NewDetector(gpu, flow, trace.Sites)
	return d, trace.EachPath(t.Context(), func(path *lanes.Path) error { return d.Check(ctx, path) })
}

func describe(d *Detector) string {
	names := map[Doubt]string{OwnWrite: " own", UnusedRead: " unused", BothWrite: " writes", AssumedAddress: " assumed", UnknownAddress: " unknown"}
	var faults []string
	for _, r := range d.Races {
		faults = append(faults, fmt.Sprintf("race %d %d%s", r.Write.Index-setUpLines, r.Other.Index-setUpLines, names[r.Doubt]))
	}
	for _, w := range d.Waits {
		faults = append(faults, fmt.Sprintf("%s at %d%s", w.Fix.Lines(d.gpu.ID)[0], w.Index-setUpLines, names[w.Doubt]))
	}
	for _, h := range d.Hangs {
		faults = append(faults, fmt.Sprintf("hang %d%s", h.Index-setUpLines, names[h.Doubt]))
	}
	slices.Sort(faults)
	return strings.Join(faults, ", ")
}

const (
	write, read    = "ds_write_b32 v1, v0|", "ds_read_b32 v3, v2|"
	load           = "buffer_load_dword v1, s[0:3], 0 offen lds|"
	drain, barrier = "s_waitcnt lgkmcnt(0)|", "s_barrier|"
)

func TestFaults(t *testing.T) {
	const (
		cdna, rdna    = target.GFX942, target.GFX1201
		signal, await = "s_barrier_signal -1|", "s_barrier_wait -1|"
		stored        = write + "s_wait_dscnt 0|"
		ifFirstWave   = "s_cmp_eq_u32 s8, 0|s_cbranch_scc0 join|"
	)
	for _, c := range []struct {
		name       string
		gpu        target.ID
		code, want string
	}{
		{"no barrier", cdna, write + drain + read, "race 0 2"},
		{"a barrier", cdna, write + drain + barrier + read, ""},
		{"a write after a read", cdna, read + drain + write, "race 2 0"},
		{"other bytes of the dword", cdna, "ds_write_b16 v1, v0|ds_read_u16 v3, v2 offset:2", ""},
		{"one of its bytes", cdna, "ds_write_b16 v1, v0|ds_read_u8 v3, v2 offset:1", "race 0 1"},
		{"two atomics", cdna, "ds_add_u32 v1, v0|ds_max_u32 v2, v0", ""},
		{"an atomic and a read", cdna, "ds_add_u32 v1, v0|" + read, "race 0 1"},
		{"a replicated value", cdna, "v_mov_b32 v4, 0|ds_write_b32 v4, v4|ds_read_b32 v3, v4", "race 1 2 own"},
		{"two writes", cdna, "v_mov_b32 v4, 0|ds_write_b32 v4, v4", "race 1 1 writes"},
		{"the next trip", cdna, "top:|" + write + drain + barrier + read + drain + "s_cbranch_scc0 top", "race 1 4"},

		{"a pending write", cdna, write + barrier + read, "s_waitcnt lgkmcnt(0) at 1"},
		{"one that nobody reads", cdna, write + "ds_write_b32 v1, v0 offset:512|" + barrier + read, "s_waitcnt lgkmcnt(1) at 2"},
		{"the last barrier before the read", cdna, load + barrier + barrier + read, "s_waitcnt vmcnt(0) at 2"},
		{"the wave's own load", cdna, load + "ds_read_b32 v3, v1", "s_waitcnt vmcnt(0) at 1"},
		{"a read from nowhere known", cdna, write + barrier + "ds_read_b32 v3, v9", "s_waitcnt lgkmcnt(0) at 1 unknown"},

		{"a wave that is a barrier behind", cdna, ifFirstWave + barrier + "join:|" + write + drain + barrier + read, "race 4 7"},
		{"a wave that has ended", cdna, ifFirstWave + write + "s_endpgm|join:|" + barrier + read, ""},
		{"a read between the halves", rdna, stored + signal + read + await, "race 0 3"},
		{"a read after both", rdna, stored + signal + await + read, ""},
		{"a wait with no signal", rdna, signal + await + await, "hang 2"},
		{"a signal with no wait", rdna, signal + await + signal, ""},
	} {
		d, err := detect(t.Context(), t, c.gpu, strings.TrimSuffix(c.code, "|"))
		if got := describe(d); got != c.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", c.name, got, err, c.want)
		}
	}
}

// meter counts work, and refuses it past a limit.
type meter struct{ spent, limit int }

var errRefused = errors.New("refused")

func (m *meter) Reserve(int64) error { return nil }

func (m *meter) Spend(units int) error {
	if m.spent += units; m.spent > m.limit {
		return errRefused
	}
	return nil
}

func TestALongEpochCostsLinearWorkAndCanBeStopped(t *testing.T) {
	spend := func(pairs, limit int) (int, error) {
		m := &meter{limit: limit}
		_, err := detect(work.WithMeter(t.Context(), m), t, target.GFX942, strings.Repeat(load+read, pairs)+"s_nop 0")
		return m.spent, err
	}
	short, _ := spend(300, 1<<60)
	if long, err := spend(900, 1<<60); err != nil || short == 0 || long > 4*short {
		t.Errorf("three times the code takes %d units, against %d, with %v", long, short, err)
	}
	if spent, err := spend(900, short/10); !errors.Is(err, errRefused) || spent > short/5 {
		t.Errorf("with a limit of %d, it stops at %d, with %v", short/10, spent, err)
	}
}
