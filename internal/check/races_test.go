package check

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/diag"
)

// A seeded program exists twice: as assembly, and as closures that run one wave of it.
// The interpreter shares no code with the audit. It compares every access with every other, byte by byte.

type touch struct {
	line, wave int
	verb       string // "read", "write" or "add"
	bytes      map[int]bool
	// How many barriers the wave had passed, had arrived at, and had arrived at when a wait finished the access.
	passed, arrived, finished int
}

type interpretedWave struct {
	number, size, buffer int
	passed, arrived      int
	touches              []*touch
	pending              map[bool][]*touch // by whether they are loads into LDS
}

type piece func(*interpretedWave)

type raceProgram struct {
	*rand.Rand
	isSplit bool // it is for gfx12, whose barriers have two halves
	lines   []string
}

const (
	programWaves = 4
	bufferBytes  = 8192
	stillPending = 1 << 30
)

func (p *raceProgram) emit(format string, args ...any) int {
	p.lines = append(p.lines, strings.Split(fmt.Sprintf(format, args...), " | ")...)
	return len(p.lines)
}

func (p *raceProgram) waveSize() int { return map[bool]int{false: 64, true: 32}[p.isSplit] }

func (w *interpretedWave) issue(line int, verb string, isLoad bool, bytes int, address func(lane int) int) {
	t := &touch{line: line, wave: w.number, verb: verb, bytes: map[int]bool{}, passed: w.passed, arrived: w.arrived, finished: stillPending}
	for lane := range w.size {
		for i := range bytes {
			t.bytes[address(lane)+i] = true
		}
	}
	w.touches, w.pending[isLoad] = append(w.touches, t), append(w.pending[isLoad], t)
	if w.size == 64 { // on CDNA a full counter blocks issue
		w.finish(isLoad, map[bool]int{false: 15, true: 63}[isLoad])
	}
}

func (w *interpretedWave) finish(isLoad bool, leave int) {
	for len(w.pending[isLoad]) > leave {
		w.pending[isLoad][0].finished, w.pending[isLoad] = w.arrived, w.pending[isLoad][1:]
	}
}

func (p *raceProgram) access() piece {
	flip, offset, turns := p.IntN(2)*p.IntN(programWaves)*p.waveSize(), p.IntN(3)*2048, p.IntN(2)
	kind := p.IntN(8)
	if kind == 7 && !p.isSplit {
		p.emit("s_lshl_b32 s3, s1, 8 | s_mul_i32 s4, s2, %d | s_add_u32 s3, s3, s4 | s_add_u32 m0, s3, %d | s_nop 0", turns, offset)
		line := p.emit("buffer_load_dword v0, s[20:23], 0 offen lds")
		return func(w *interpretedWave) {
			w.issue(line, "write", true, 4, func(lane int) int { return offset + turns*w.buffer + (w.number*w.size+lane)*4 })
		}
	}
	form := []struct {
		verb, text string
		bytes      int
	}{
		{"read", "ds_read_b32 v9, v1", 4}, {"read", "ds_read_u8 v9, v1", 1}, {"read", "ds_read_b32 v9, v1", 4},
		{"write", "ds_write_b32 v1, v0", 4}, {"write", "ds_write_b16 v1, v0", 2}, {"add", "ds_add_u32 v1, v0", 4},
	}[kind%6]
	offset += p.IntN(4/form.bytes) * form.bytes
	p.emit("v_xor_b32 v1, %d, v0 | s_mul_i32 s4, s2, %d | v_lshl_add_u32 v1, v1, 2, s4", flip, turns)
	line := p.emit("%s offset:%d", form.text, offset)
	return func(w *interpretedWave) {
		w.issue(line, form.verb, false, form.bytes, func(lane int) int { return offset + turns*w.buffer + (w.number*w.size+lane^flip)*4 })
	}
}

func (p *raceProgram) barrier() piece {
	count := p.IntN(2) * p.IntN(3)
	waits := p.IntN(6) > 0
	switch {
	case waits && p.isSplit:
		p.emit("s_wait_dscnt %d", count)
	case waits:
		p.emit("s_waitcnt vmcnt(%d) lgkmcnt(%[1]d)", count)
	}
	between := func(*interpretedWave) {}
	if p.isSplit {
		p.emit("s_barrier_signal -1")
		if p.IntN(4) == 0 {
			between = p.access()
		}
		p.emit("s_barrier_wait -1")
	} else {
		p.emit("s_barrier")
	}
	return func(w *interpretedWave) {
		if waits {
			w.finish(false, count)
			w.finish(true, count)
		}
		w.arrived++
		between(w)
		w.passed++
	}
}

func (p *raceProgram) block(depth, length int) piece {
	var pieces []piece
	for range length {
		pieces = append(pieces, p.statement(depth))
	}
	return func(w *interpretedWave) {
		for _, run := range pieces {
			run(w)
		}
	}
}

func (p *raceProgram) statement(depth int) piece {
	label := len(p.lines)
	switch pick := p.IntN(14); {
	case pick < 2 && depth > 0:
		trips := 1 + p.IntN(3)
		p.emit("s_mov_b32 s1%d, %d | loop%d:", depth, trips, label)
		body := p.block(depth-1, 4)
		p.emit("s_sub_u32 s1%d, s1%[1]d, 1 | s_cmp_lg_u32 s1%[1]d, 0 | s_cbranch_scc1 loop%d", depth, label)
		return func(w *interpretedWave) {
			for range trips {
				body(w)
			}
		}
	case pick < 3 && depth > 0: // with a barrier in it, the waves go on one barrier apart
		first := 1 + p.IntN(programWaves-1)
		p.emit("s_cmp_lt_u32 s1, %d | s_cbranch_scc1 skip%d", first, label)
		body := p.block(depth-1, 1+p.IntN(2))
		p.emit("skip%d:", label)
		return func(w *interpretedWave) {
			if w.number >= first {
				body(w)
			}
		}
	case pick < 4:
		p.emit("s_xor_b32 s2, s2, %d", bufferBytes)
		return func(w *interpretedWave) { w.buffer ^= bufferBytes }
	case pick < 8:
		return p.barrier()
	}
	return p.access()
}

// verdict is what the interpreter finds.
type verdict struct {
	races       map[[2]int]bool // by the lines, in order
	lacksWait   bool
	mayBeFaulty bool // it has a fault of any grade
}

func interpret(p *raceProgram, run piece) verdict {
	var waves []*interpretedWave
	var all []*touch
	for number := range programWaves {
		w := &interpretedWave{number: number, size: p.waveSize(), pending: map[bool][]*touch{}}
		run(w)
		waves, all = append(waves, w), append(all, w.touches...)
	}
	v := verdict{races: map[[2]int]bool{}}
	for _, write := range all {
		for _, other := range all {
			if write.wave == other.wave || write.verb == "read" || write.verb == "add" && other.verb == "add" {
				continue
			}
			first, second := write, other
			if other.arrived < write.passed {
				first, second = other, write
			}
			isOrdered := first.arrived < second.passed
			if isOrdered && min(first.finished, waves[first.wave].arrived) < second.passed {
				continue
			}
			for address := range write.bytes {
				if !other.bytes[address] {
					continue
				}
				v.mayBeFaulty = true
				own := waves[other.wave].touches
				isOwn := other.verb == "read" && slices.ContainsFunc(own[:slices.Index(own, other)], func(t *touch) bool {
					return t.verb == "write" && t.arrived >= other.passed && t.bytes[address]
				})
				switch {
				case isOwn || write.verb == "write" && other.verb == "write":
				case isOrdered:
					v.lacksWait = true
				default:
					v.races[[2]int{min(write.line, other.line), max(write.line, other.line)}] = true
				}
			}
		}
	}
	return v
}

func TestRacesAgainstAnInterpreter(t *testing.T) {
	const programs = 400
	var racy, lacking, clean int
	for seed := range uint64(programs) {
		p := &raceProgram{Rand: rand.New(rand.NewPCG(seed, 14)), isSplit: seed%3 == 0}
		p.emit("v_readfirstlane_b32 s1, v0 | s_lshr_b32 s1, s1, %d | s_mov_b32 s2, 0", map[bool]int{false: 6, true: 5}[p.isSplit])
		run := p.block(2, 7)
		p.emit("s_endpgm")
		text, want := strings.Join(p.lines, "\n"), interpret(p, run)

		options := optionsFor(t, map[bool]string{false: "gfx942", true: "gfx1201"}[p.isSplit])
		options.Workgroup = [3]int{programWaves * p.waveSize(), 1, 1}
		report, err := Run(t.Context(), text, options, []*Analyzer{Races, Waits})
		if err != nil {
			t.Fatal(err)
		}
		var hasRace, lacksWait, lacksOwnWait bool
		for _, f := range report.Kernels[0].Findings {
			isAtBarrier := f.Rule == diag.MissingWait && strings.HasPrefix(p.lines[f.Line-1], "s_barrier")
			switch {
			case (f.Rule == diag.Race || isAtBarrier) && !want.mayBeFaulty:
				t.Fatalf("seed %d is sound, but got %s\n%s", seed, describe(&f), text)
			case f.Severity != diag.SeverityError:
			case f.Rule == diag.Race && !want.races[[2]int{f.Related[0].Line, f.Line}]:
				t.Fatalf("seed %d has races %v, but got %s\n%s", seed, slices.Collect(maps.Keys(want.races)), describe(&f), text)
			case f.Rule == diag.Race:
				hasRace = true
			case isAtBarrier:
				lacksWait = true
			case strings.Contains(f.Message, "these bytes"): // a wave's wait for its own load may cure the barrier's too
				lacksOwnWait = true
			}
		}
		if hasRace != (len(want.races) > 0) || lacksWait != want.lacksWait && (lacksWait || !lacksOwnWait) {
			t.Fatalf("seed %d: got race %t and missing wait %t, want %+v\n%s", seed, hasRace, lacksWait, want, text)
		}
		switch {
		case hasRace:
			racy++
		case lacksWait:
			lacking++
		default:
			clean++
		}
	}
	t.Logf("%d race, %d only lack a wait, and %d have no error", racy, lacking, clean)
	if min(racy, lacking, clean) < programs/40 {
		t.Error("the programs are not varied enough")
	}
}
