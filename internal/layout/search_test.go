package layout_test

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"ldsperf/internal/diag"
	"ldsperf/internal/formula"
	"ldsperf/internal/layout"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv/tiles"
	"ldsperf/internal/work"
)

func newCase(gpu target.ID, rows, cols, elementBytes int) tiles.Case {
	return tiles.Case{Tile: &layout.Tile{GPU: target.Of(gpu), Rows: rows, Cols: cols, ElementBytes: elementBytes, MaxExtraBytes: math.MaxInt}}
}

// with adds one wave's accesses, each an opcode and formulas for row and col.
func with(c tiles.Case, accesses ...[3]string) tiles.Case {
	for _, text := range accesses {
		op := must(ldsmodel.ParseOpcode(c.GPU.ID, text[0]))
		a := layout.Access{Opcode: op, Offsets: [2]int64{0, int64(op.OffsetUnit)}, Weight: 1, Rows: make([]int64, c.GPU.WaveSize), Cols: make([]int64, c.GPU.WaveSize)}
		err := errors.Join(must(formula.ParseLanes(text[1])).EvalLanes(a.Rows, c.GPU.WaveSize), must(formula.ParseLanes(text[2])).EvalLanes(a.Cols, c.GPU.WaveSize))
		c.Accesses = append(c.Accesses, must(a, errors.Join(err, c.CheckAccess(a))))
	}
	return c
}

// seededReports searches seeded tiles, leaving out those that no allowed layout can align.
func seededReports(t *testing.T, count int, options layout.Options, visit func(seed int, c tiles.Case, r *layout.Report)) {
	t.Helper()
	answered := 0
	for seed := range count {
		c := tiles.Seeded(seed)
		report, err := layout.Optimize(t.Context(), c.Tile, c.Accesses, options)
		if fault, ok := errors.AsType[*diag.Error](err); ok && fault.Code == "misaligned" {
			if keepsAccesses(c, tabulate(c, func(offset int) int { return offset })) || options.Padding && bestPadding(c).ExtraBytes != math.MaxInt {
				t.Errorf("seed %d has a legal layout: %v", seed, err)
			}
			continue
		}
		visit(seed, c, must(report, err))
		answered++
	}
	if answered < count*3/4 {
		t.Errorf("only %d of %d tiles were answered", answered, count)
	}
}

func rank(a, b layout.Figures) int {
	return cmp.Or(cmp.Compare(a.ConflictCycles, b.ConflictCycles), cmp.Compare(a.ExtraBytes, b.ExtraBytes))
}

func TestPublishedTilesLoseEveryConflictForNoBytes(t *testing.T) {
	for _, p := range tiles.Published(t) {
		report := optimize(t, p.Case, bothKinds)
		if best := report.Layouts[0]; best.ConflictCycles != 0 || best.ExtraBytes != 0 || report.Baseline.ConflictCycles != p.RowMajorConflicts {
			t.Errorf("%s: got %+v from %+v", p.Name, best.Figures, report.Baseline.Figures)
		}
		for _, l := range report.Layouts {
			if err := checkLayout(p.Case, l); err != nil {
				t.Errorf("%s: %s: %v", p.Name, l.Address, err)
			}
		}
	}
}

func TestEveryLayoutIsWhatItClaims(t *testing.T) {
	kinds := map[string]int{}
	options := bothKinds
	options.Top = 8
	seededReports(t, 30, options, func(seed int, c tiles.Case, r *layout.Report) {
		seen := map[string]bool{}
		for _, l := range r.Layouts {
			if err := checkLayout(c, l); err != nil || seen[l.Address] {
				t.Errorf("seed %d: %s: %v, or is listed twice", seed, l.Address, err)
			}
			seen[l.Address] = true
			kinds[l.Kind]++
		}
		if len(r.Layouts) > options.Top || !slices.IsSortedFunc(r.Layouts, func(a, b layout.Described) int { return rank(a.Figures, b.Figures) }) {
			t.Errorf("seed %d: the layouts are too many or out of order", seed)
		}
	})
	if len(kinds) != 5 {
		t.Errorf("the tiles do not bring out every kind: %v", kinds)
	}
}

// bestPadding tries every pad of up to 256 bytes after every interval of whole rows, blocks or a power of two.
func bestPadding(c tiles.Case) layout.Figures {
	best := layout.Figures{ConflictCycles: math.MaxInt, ExtraBytes: math.MaxInt}
	rowBytes, step := c.Cols*c.ElementBytes, max(c.ElementBytes, c.DirectLoadBytes)
	block := c.DirectLoadBytes * c.GPU.WaveSize
	addresses := make([]int64, c.Rows*c.Cols)
	var touched []int
	for _, a := range c.Accesses {
		for item, row := range a.Rows {
			touched = append(touched, max(int(row), 0)*c.Cols+int(a.Cols[item]))
		}
	}
	for interval := c.ElementBytes; interval <= tileBytes(c); interval += c.ElementBytes {
		if block != 0 && interval%block != 0 || block == 0 && interval&(interval-1) != 0 && rowBytes%interval != 0 && (interval%rowBytes != 0 || interval > 64*rowBytes) {
			continue
		}
		for pad := 0; pad <= 256; pad += step {
			found := layout.Figures{ExtraBytes: tileBytes(c) / interval * pad}
			if found.ExtraBytes > min(c.MaxExtraBytes, c.GPU.LDSBytes()-tileBytes(c)) || rank(found, best) >= 0 {
				break
			}
			for _, i := range touched {
				addresses[i] = int64(i*c.ElementBytes + i*c.ElementBytes/interval*pad)
			}
			if found.ConflictCycles, _ = price(c, addresses); rank(found, best) < 0 &&
				keepsAccesses(c, tabulate(c, func(offset int) int { return offset + offset/interval*pad })) {
				best = found
			}
		}
	}
	if best.ExtraBytes == math.MaxInt && keepsAccesses(c, tabulate(c, func(offset int) int { return offset })) {
		best.ConflictCycles, _ = price(c, tabulate(c, func(offset int) int { return offset }))
		best.ExtraBytes = 0
	}
	return best
}

func TestNoPaddingBeatsTheOneFound(t *testing.T) {
	check := func(name any, c tiles.Case, r *layout.Report) {
		best := r.Layouts[0]
		if want := bestPadding(c); rank(best.Figures, want) > 0 {
			t.Errorf("%v: got %+v, and exhaustive search %+v", name, best.Figures, want)
		}
		if err := checkLayout(c, best); err != nil || !slices.IsSorted(addressesOf(c, best.Address)) {
			t.Errorf("%v: %s: %v, or is no padding", name, best.Address, err)
		}
	}
	seededReports(t, 12, paddingOnly, func(seed int, c tiles.Case, r *layout.Report) { check(seed, c, r) })
	for _, p := range tiles.Published(t) {
		check(p.Name, p.Case, optimize(t, p.Case, paddingOnly))
	}
}

func TestNoSingleTermBeatsTheSwizzleFound(t *testing.T) {
	seededReports(t, 30, swizzleOnly, func(seed int, c tiles.Case, r *layout.Report) {
		best, rowBytes := r.Layouts[0], c.Cols*c.ElementBytes
		if best.ExtraBytes != 0 {
			t.Errorf("seed %d: %s pads", seed, best.Address)
		}
		for low := 2; low < 8 && best.ConflictCycles > 0; low++ {
			for mask := 1 << low; mask < 256; mask = mask<<1 | 1<<low {
				for shift := range 8 {
					for _, place := range []func(int) int{
						func(offset int) int { return offset ^ offset>>(shift+1)&mask },
						func(offset int) int {
							return offset/rowBytes*rowBytes + (offset%rowBytes ^ offset/rowBytes>>shift<<low&mask)
						},
					} {
						addresses := tabulate(c, place)
						if conflicts, _ := price(c, addresses); conflicts < best.ConflictCycles && checkLegal(c, addresses, 0) == nil {
							t.Fatalf("seed %d: mask %d and shift %d give %d, and %s %d", seed, mask, shift, conflicts, best.Address, best.ConflictCycles)
						}
					}
				}
			}
		}
	})
}

// A tile of 16 rows of 8 chunks has only 4,096 linear swizzles, so all can be tried.
func TestNoLinearSwizzleBeatsTheOneFound(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		c := with(newCase(target.GFX942, 16, 8, 16), slices.Repeat([][3]string{{"ds_read_b128", "0", "0"}, {"ds_write_b128", "0", "0"}}, 2)...)
		for i, a := range c.Accesses {
			var directions [6]int64
			for bit := range directions {
				directions[bit] = random.Int64N(128)
			}
			for lane := range a.Rows {
				element := int64(0)
				for bit, direction := range directions {
					element ^= direction * int64(lane>>bit&1)
				}
				if seed%2 == 1 && i == 0 {
					element = random.Int64N(128)
				}
				a.Rows[lane], a.Cols[lane] = element/8, element%8
			}
		}
		want := math.MaxInt
		for matrix := range 1 << 12 {
			conflicts, _ := price(c, tabulate(c, func(offset int) int {
				for bit := range 4 {
					offset ^= (offset >> (7 + bit) & 1) * (matrix >> (3 * bit) & 7) << 4
				}
				return offset
			}))
			want = min(want, conflicts)
		}
		if best := optimize(t, c, swizzleOnly).Layouts[0]; best.ConflictCycles != want || checkLayout(c, best) != nil {
			t.Errorf("seed %d: %s gives %d, and exhaustive search %d", seed, best.Address, best.ConflictCycles, want)
		}
	}
}

func TestKnownAnswers(t *testing.T) {
	mfma := [3]string{"ds_read_b128", "lane%16", "lane/16*8"}
	for name, test := range map[string]struct {
		tiles.Case
		options layout.Options
		want    string
	}{
		"a transpose, padded":       {with(newCase(target.GFX942, 64, 64, 4), [3]string{"ds_read_b32", "lane", "0"}), paddingOnly, "row*260 + col*4"},
		"a transpose, swizzled":     {with(newCase(target.GFX942, 64, 64, 4), [3]string{"ds_read_b32", "lane", "0"}), bothKinds, "row*256 + ((col*4) ^ ((row & 31) << 2))"},
		"wide rows are left alone":  {with(newCase(target.GFX942, 32, 32, 4), [3]string{"ds_write_b128", "0", "lane%8*4"}, [3]string{"ds_read_b32", "lane%32", "0"}), swizzleOnly, "row*128 + ((col*4) ^ ((row & 31) << 2))"},
		"nothing to gain":           {with(newCase(target.GFX942, 64, 65, 4), [3]string{"ds_read_b32", "lane", "0"}), bothKinds, "row*260 + col*4"},
		"a full LDS cannot pad":     {with(newCase(target.GFX942, 512, 64, 2), mfma), paddingOnly, "row*128 + col*2"},
		"padding aligns the rows":   {with(newCase(target.GFX942, 16, 36, 2), mfma), paddingOnly, "row*96 + col*2"},
		"rows far apart need terms": {with(newCase(target.GFX1201, 64, 64, 2), [3]string{"ds_read_b128", "lane%8", "0"}, [3]string{"ds_read_b128", "lane%8*8", "0"}), bothKinds, "row*128 + ((col*2) ^ ((row & 7) << 4) ^ ((row & 56) << 1))"},
	} {
		if best := optimize(t, test.Case, test.options).Layouts[0]; best.Address != test.want {
			t.Errorf("%s: got %s, want %s", name, best.Address, test.want)
		}
	}
}

func TestWeightsDecideWhoGivesWay(t *testing.T) {
	c := with(newCase(target.GFX1201, 64, 64, 2), [3]string{"ds_read_b128", "lane%8", "0"}, [3]string{"ds_read_b128", "lane%8*8", "0"})
	c.MaxExtraBytes = 1024
	for heavy := range c.Accesses {
		c.Accesses[heavy].Weight, c.Accesses[1-heavy].Weight = 100, 1
		if best := optimize(t, c, paddingOnly).Layouts[0]; best.Accesses[heavy].ConflictCycles != 0 || best.Accesses[1-heavy].ConflictCycles == 0 {
			t.Errorf("with access %d heavy: %s gives %+v", heavy, best.Address, best.Accesses)
		}
	}
}

func TestTopOnlyShortensTheList(t *testing.T) {
	seededReports(t, 5, layout.Options{Padding: true, Swizzle: true, Top: 100}, func(seed int, c tiles.Case, long *layout.Report) {
		short := optimize(t, c, layout.Options{Padding: true, Swizzle: true, Top: 2})
		if !reflect.DeepEqual(short.Layouts, long.Layouts[:min(2, len(long.Layouts))]) {
			t.Errorf("seed %d: the first two of 100 are not the top 2", seed)
		}
	})
}

// spendFunc is a work.Meter that grants every reservation.
type spendFunc func(units int) error

func (f spendFunc) Spend(units int) error { return f(units) }
func (spendFunc) Reserve(int64) error     { return nil }

func TestASearchStopsWhenToldTo(t *testing.T) {
	c := with(newCase(target.GFX942, 64, 256, 1), [3]string{"ds_read_u8", "lane*lane%61", "lane*lane*lane%251"}, [3]string{"ds_read_b128", "lane", "0"})
	const patience = 4
	calls, stop := 0, errors.New("stop")
	meter := spendFunc(func(int) error {
		if calls++; calls >= patience {
			return stop
		}
		return nil
	})
	_, err := layout.Optimize(work.WithMeter(t.Context(), meter), c.Tile, c.Accesses, bothKinds)
	if !errors.Is(err, stop) || calls != patience {
		t.Errorf("got %v after %d calls", err, calls)
	}
}
