// Package oracle drives rocRoller's own LDS model, built from ../shared/oracle,
// and makes the random accesses on which ours is compared with it.
package oracle

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

// Targets are the GPUs on which the two are compared.
var Targets = []target.ID{target.GFX90A, target.GFX942, target.GFX950}

// Ask sends commands, one a line, to a fresh oracle and returns all that it prints.
func Ask(tb testing.TB, commands string) string {
	tb.Helper()
	testenv.Tool(tb, "g++")
	if exec.CommandContext(tb.Context(), "g++", "-E", "-xc++", "-include", "fmt/core.h", os.DevNull).Run() != nil {
		testenv.Missing(tb, "the fmt library's headers")
	}
	program := strings.TrimSpace(testenv.Run(tb, "", "bash", testenv.Shared(tb, "oracle/build")))
	return testenv.Run(tb, commands, program)
}

// Command is the line that applies a verb, such as "analyze", to an access.
func Command(verb string, a ldsmodel.Access) string {
	return fmt.Sprintln(verb, a.Opcode.Name, strings.Trim(fmt.Sprint(a.Addresses), "[]"))
}

// Scoring is a benchmark side: the time that the oracle, by its own clock, takes
// to price the accesses so many times over.
func Scoring(tb testing.TB, gpu target.ID, accesses []ldsmodel.Access, passes int) testenv.Side {
	var commands strings.Builder
	fmt.Fprintln(&commands, "target", gpu, 1)
	for _, a := range accesses {
		commands.WriteString(Command("analyze", a))
	}
	fmt.Fprintln(&commands, "bench", passes)
	return func() time.Duration {
		lines := strings.Split(strings.TrimSpace(Ask(tb, commands.String())), "\n")
		var nanoseconds, checksum int
		if _, err := fmt.Sscan(lines[len(lines)-1], &nanoseconds, &checksum); err != nil || slices.ContainsFunc(lines, refused) {
			tb.Fatalf("the oracle did not price every access; its last line is %q", lines[len(lines)-1])
		}
		return time.Duration(nanoseconds * len(accesses) * passes)
	}
}

func refused(line string) bool { return strings.HasPrefix(line, "error") }

// Accesses returns the seeded accesses of the equality test for a GPU. Half have one wave; the rest up to 16.
func Accesses(gpu target.ID, count int) []ldsmodel.Access {
	random := rand.New(rand.NewPCG(1, uint64(gpu)))
	accesses := make([]ldsmodel.Access, count)
	for i := range accesses {
		waves := 1
		if i%2 == 1 {
			waves += random.IntN(16)
		}
		accesses[i] = RandomAccess(random, gpu, waves)
	}
	return accesses
}

// RandomAccess draws an opcode that rocRoller covers and a strided, tiled, swizzled or scattered pattern.
func RandomAccess(random *rand.Rand, gpu target.ID, waves int) ldsmodel.Access {
	names := ldsmodel.OpcodeNames(gpu, target.RocRoller)
	op, _ := ldsmodel.FindOpcode(gpu, names[random.IntN(len(names))])
	unit := op.Alignment()
	if random.IntN(5) == 0 {
		unit = 4
	}
	var (
		base, pitch = random.IntN(64), random.IntN(34)
		stride      = 1 << random.IntN(6)
		rows        = 4 << random.IntN(4)
		patterns    = []func(tid int) int{
			func(tid int) int { return tid * stride },
			func(tid int) int { return tid * pitch },
			func(tid int) int { return tid%rows*pitch + tid/rows },
			func(tid int) int { return tid%rows*stride + (tid/rows ^ tid%stride) },
			func(int) int { return random.IntN(2048) },
		}
		pattern = patterns[random.IntN(len(patterns))]
	)
	addresses := make([]int64, 64*waves)
	for tid := range addresses {
		addresses[tid] = int64((base + pattern(tid)) * unit)
	}
	return ldsmodel.Access{Opcode: op, Addresses: addresses}
}
