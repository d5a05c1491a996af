package check

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/diag"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv/compiled"
	"ldsperf/internal/testenv/triton"
)

var (
	barrierLine = regexp.MustCompile(`^\s*s_barrier(_signal -1)?\s*(;|$)`)
	ldsWaitLine = regexp.MustCompile(`^\s*(s_waitcnt .*lgkmcnt|s_wait_\w*dscnt)`)
	// What may stand between a barrier and the wait that belongs to it.
	passedLine = regexp.MustCompile(`^\s*(;|\.loc|\.Ltmp|$|s_wait|s_nop|s_delay|s_setprio|v_)`)
)

// catches counts the deletions that were tried, and those that gave an error or only a new warning.
type catches struct{ tried, errors, warnings int }

func (c *catches) add(before, after [3]int) {
	c.tried++
	switch {
	case after[diag.SeverityError] > 0:
		c.errors++
	case after[diag.SeverityWarning] > before[diag.SeverityWarning]:
		c.warnings++
	}
}

// deleteEach deletes each barrier in turn, and each wait for the LDS that comes just before one.
func deleteEach(t *testing.T, text string, options Options, barriers, waits *catches) {
	faults := func(lines []string) (bySeverity [3]int) {
		report, err := Run(t.Context(), strings.Join(lines, "\n"), options, []*Analyzer{Races, Bounds, Waits})
		if err != nil {
			t.Fatal(err)
		}
		for _, k := range report.Kernels {
			for _, f := range k.Findings {
				if f.Rule == diag.Race || f.Rule == diag.MissingWait || f.Rule == diag.OutOfBounds {
					bySeverity[f.Severity]++
				}
			}
		}
		return bySeverity
	}
	lines := strings.Split(text, "\n")
	before := faults(lines)
	if before[diag.SeverityError] > 0 {
		t.Fatalf("the compiler's own code has %d errors", before[diag.SeverityError])
	}
	for i, line := range lines {
		if !barrierLine.MatchString(line) {
			continue
		}
		changed := slices.Clone(lines)
		changed[i] = ""
		if strings.Contains(line, "signal") {
			changed[i+slices.IndexFunc(lines[i:], func(l string) bool { return strings.Contains(l, "s_barrier_wait") })] = ""
		}
		after := faults(changed)
		barriers.add(before, after)
		if after[diag.SeverityError] == 0 {
			t.Logf("no error without the barrier on line %d: %v", i+1, after)
		}
		for j := i - 1; passedLine.MatchString(lines[j]); j-- {
			if ldsWaitLine.MatchString(lines[j]) {
				changed = slices.Clone(lines)
				changed[j] = ""
				after := faults(changed)
				waits.add(before, after)
				if after[diag.SeverityError] == 0 {
					t.Logf("no error without the wait on line %d: %v", j+1, after)
				}
				break
			}
		}
	}
}

// Compilers also emit barriers and waits that nothing needs, so not every deletion is a fault.
func checkShare(t *testing.T, barriers, waits catches, leastPercent int) {
	t.Logf("barriers %+v, waits %+v", barriers, waits)
	if barriers.tried == 0 || barriers.errors*100 < barriers.tried*leastPercent || waits.errors*100 < waits.tried*leastPercent {
		t.Errorf("under %d%% were caught", leastPercent)
	}
}

func TestDeletionsFromClangsKernels(t *testing.T) {
	var barriers, waits catches
	for _, gpu := range []target.ID{target.GFX942, target.GFX1100, target.GFX1201} {
		deleteEach(t, compiled.Assembly(t, target.Of(gpu)), Options{}, &barriers, &waits)
	}
	checkShare(t, barriers, waits, 40)
}

func TestDeletionsFromAHIPGEMM(t *testing.T) {
	var barriers, waits catches
	for _, gpu := range []string{"gfx90a", "gfx942", "gfx950"} {
		deleteEach(t, compiled.GEMM(t, gpu), Options{}, &barriers, &waits)
	}
	checkShare(t, barriers, waits, 50)
}

func TestDeletionsFromTritonsKernels(t *testing.T) {
	var barriers, waits catches
	for _, gpu := range []target.ID{target.GFX942, target.GFX950, target.GFX1201} {
		for _, kernel := range []triton.Kernel{triton.Matmul, triton.Attention} {
			c := triton.Compile(t, kernel, target.Of(gpu), triton.Config{})
			t.Log(gpu, kernel)
			deleteEach(t, c.Assembly, Options{DynamicLDSBytes: &c.SharedBytes}, &barriers, &waits)
		}
	}
	checkShare(t, barriers, waits, 50)
}
