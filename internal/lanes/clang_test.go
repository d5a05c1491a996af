package lanes

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/ir"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/testenv"
)

var (
	programSeed  = flag.Uint64("seed", 1, "of the programs that clang compiles")
	programCount = flag.Int("programs", 8, "for each target")
)

// The last wave is not full.
var programShape = [3]int{24, 4, 1}

func TestAddressesOfClangsOutput(t *testing.T) {
	for i, flags := range [][]string{
		{"-mcpu=gfx908"}, {"-mcpu=gfx90a"}, {"-mcpu=gfx942"}, {"-mcpu=gfx950"}, {"-mcpu=gfx1030"}, {"-mcpu=gfx1100"},
		{"-mcpu=gfx1201"}, {"-mcpu=gfx1201", "-mwavefrontsize64"}, {"-mcpu=gfx1250"}, {"-mcpu=gfx942", "-O0"},
		{"-mcpu=gfx90a", "-O0"}, {"-mcpu=gfx1100", "-O0"}, {"-mcpu=gfx1250", "-O0"},
	} {
		t.Run(fmt.Sprint(flags), func(t *testing.T) {
			random := rand.New(rand.NewPCG(*programSeed, uint64(i)))
			source, generators, programs := programPrelude, []*generator{}, []statement{}
			for n := range *programCount {
				g := &generator{Rand: random, inputs: []string{"x", "x", "y", "p", "q"}}
				if n%4 == 3 {
					g.inputs = append(g.inputs, "group")
				}
				generators, programs = append(generators, g), append(programs, g.kernel(fmt.Sprint("k", n), n%4 == 1 && !slices.Contains(flags, "-O0")))
				source += programs[n].c
			}
			arguments := append([]string{"-x", "c", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-O2", "-w", "-S", "-o", "-", "-"}, flags...)
			file, err := asmfile.Read(t.Context(), testenv.Run(t, source, "clang-22", arguments...), asmfile.Options{})
			if err != nil {
				t.Fatal(err)
			}
			var known, reached int
			for n, k := range file.Kernels {
				c := comparer{t, k, programs[n], generators[n].looped}
				p, q := random.Uint32N(100), random.Uint32()>>random.IntN(32)
				given := c.check(map[int]int64{0: int64(p), 4: int64(q)}, [][3]uint32{{p, q, 0}, {p, q, 13}})
				c.check(nil, [][3]uint32{{p, q, 0}, {0, 0, 1}, {4, 7, 2}, {random.Uint32(), random.Uint32(), 77}})
				for _, s := range given {
					if s != nil && s.reached && !s.isFlat && !slices.Contains(generators[n].inputs, "group") {
						status, reason := s.Status()
						if reached++; status == Known {
							known++
						} else {
							t.Log(k.Name, reason, culprit(k, s))
						}
					}
				}
			}
			t.Logf("%d of %d known", known, reached)
			if known*100 < reached*99 {
				t.Error("with every argument given, nearly all should be known")
			}
		})
	}
}

type comparer struct {
	t       *testing.T
	kernel  *ir.Kernel
	program statement
	looped  []bool
}

// check holds every known address against runs with each of the inputs: p, q and the workgroup id.
func (c comparer) check(arguments map[int]int64, inputs [][3]uint32) []*Site {
	sites := trace(c.t, c.kernel, Launch{Workgroup: programShape, Arguments: arguments})
	markOf, copies := map[*Site]int{}, map[int]int{}
	for i, s := range sites {
		if s != nil && !s.isFlat {
			offset, _ := c.kernel.Code[i].Modifier("offset")
			markOf[s] = int(offset.Value)
			copies[markOf[s]]++
		}
	}
	for _, input := range inputs {
		items := make([]item, programShape[0]*programShape[1])
		for id := range items {
			x, y := uint32(id%programShape[0]), uint32(id/programShape[0])
			items[id] = item{map[string]uint32{"x": x, "y": y, "p": input[0], "q": input[1], "group": input[2]}, map[int][]uint32{}}
			c.program.run(&items[id])
		}
		for s, mark := range markOf {
			if status, _ := s.Status(); copies[mark] == 1 && (status == Known || !s.reached) {
				if err := c.compare(s, mark, items); err != nil {
					c.t.Fatalf("%s, mark %d, inputs %v, given %v: %v\n%s", c.kernel.Name, mark, input, arguments, err, c.program.c)
				}
			}
		}
	}
	return sites
}

func (c comparer) compare(s *Site, mark int, items []item) error {
	addresses, size := s.Access(nil).Addresses, c.kernel.GPU.WaveSize
	for id, it := range items {
		wave := items[id/size*size : min(id/size*size+size, len(items))]
		if !slices.ContainsFunc(wave, func(it item) bool { return it.marks[mark] != nil }) {
			continue // with these inputs the wave has no first execution
		}
		want := ldsmodel.Inactive
		if it.marks[mark] != nil {
			want = int64(it.marks[mark][0])
		}
		// In a loop, a lane may join in at a later iteration than its wave's first.
		if got := addresses[id]; got != want && (!c.looped[mark] || got != ldsmodel.Inactive || !s.reached) {
			return fmt.Errorf("work-item %d has address %d, want %d", id, got, want)
		}
	}
	return nil
}

// culprit is the instruction that a site's uncertainty comes from.
func culprit(k *ir.Kernel, s *Site) string {
	why := max(s.uncertainty.loss, s.maskUncertainty.loss)
	for _, in := range k.Code {
		if because(unmodelled, in.Line) == why {
			return in.Text
		}
	}
	return ""
}
