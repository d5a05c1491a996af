// Package replay is the tests' second opinion on waits. It shares no code with the product:
// it has its own crude parser, keeps real queues, and runs every path on its own.
package replay

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	register  = regexp.MustCompile(`\b([vsa])(?:(\d+)|\[(\d+):(\d+)\])`)
	waitField = regexp.MustCompile(`(vm|lgkm)cnt\((\d+)\)|s_wait(?:cnt)?_(vs|load|store|ds|km)cnt (?:null, )?(\w+)`)
	load      = regexp.MustCompile(`^(ds_(read|load)|(buffer|global|flat|scratch|s)_load)`)
	store     = regexp.MustCompile(`^(ds_(write|store)|(buffer|global|flat|scratch)_store)`)
)

type line struct {
	opcode, label string
	dests, others []string
	waits         map[string]int
	counters      []string
	unordered     bool
}

type machine struct {
	cdna, split bool
	lines       []line
}

// EarlyUses returns the lines, counted from 1, that on some path touch a register while a load to it may be pending.
func EarlyUses(arch, assembly string) []int {
	lines, _ := EarlyUsesWithin(arch, assembly, math.MaxInt)
	return lines
}

// EarlyUsesWithin follows at most so many paths, since a loop that seldom waits has a vast number. It reports whether those were all.
func EarlyUsesWithin(arch, assembly string, mostPaths int) (lines []int, complete bool) {
	m := machine{cdna: strings.HasPrefix(arch, "gfx9"), split: strings.HasPrefix(arch, "gfx12")}
	labels := map[string]int{}
	for text := range strings.Lines(assembly) {
		text, _, _ = strings.Cut(text, "//")
		text, _, _ = strings.Cut(text, ";")
		if name, isLabel := strings.CutSuffix(strings.TrimSpace(text), ":"); isLabel {
			labels[name], text = len(m.lines), ""
		}
		m.lines = append(m.lines, m.parse(text))
	}
	type path struct {
		at int
		state
	}
	early, seen, paths := map[int]bool{}, map[string]bool{}, []path{{0, state{}}}
	for len(paths) > 0 && len(seen) < mostPaths {
		p := paths[len(paths)-1]
		paths = paths[:len(paths)-1]
		for ; p.at < len(m.lines) && m.lines[p.at].opcode != "s_endpgm"; p.at++ {
			l := m.lines[p.at]
			if m.step(p.state, p.at) {
				early[p.at+1] = true
			}
			if to, found := labels[l.label]; found {
				if key := fmt.Sprint(to, p.state); !seen[key] {
					seen[key], paths = true, append(paths, path{to, p.clone()})
				}
			}
			if l.opcode == "s_branch" {
				break
			}
		}
	}
	return slices.Sorted(maps.Keys(early)), len(paths) == 0
}

func (m *machine) parse(text string) (l line) {
	fields := strings.Fields(text)
	if len(fields) == 0 || fields[0][0] == '.' {
		return l
	}
	l.opcode, l.waits = fields[0], map[string]int{}
	if strings.Contains(l.opcode, "branch") {
		l.label = fields[1]
		return l
	}
	for _, field := range waitField.FindAllStringSubmatch(text, -1) {
		count, _ := strconv.ParseInt(field[2]+field[4], 0, 0)
		l.waits[field[1]+field[3]] = int(count)
	}
	loads := load.MatchString(l.opcode)
	for i, r := range register.FindAllStringSubmatch(text, -1) {
		first, _ := strconv.Atoi(r[2] + r[3])
		last, _ := strconv.Atoi(r[2] + r[4])
		for n := first; n <= last; n++ {
			if i == 0 && loads && !slices.Contains(fields, "lds") && !strings.Contains(l.opcode, "_lds_") {
				l.dests = append(l.dests, fmt.Sprint(r[1], n))
			} else {
				l.others = append(l.others, fmt.Sprint(r[1], n))
			}
		}
	}
	if !loads && !store.MatchString(l.opcode) {
		return l
	}
	vector, lds, scalar := "vm", "lgkm", "lgkm"
	switch {
	case m.split:
		vector, lds, scalar = map[bool]string{true: "load", false: "store"}[loads], "ds", "km"
	case !m.cdna && !loads:
		vector = "vs"
	}
	switch prefix, _, _ := strings.Cut(l.opcode, "_"); prefix {
	case "ds":
		l.counters = []string{lds}
	case "s":
		l.counters, l.unordered = []string{scalar}, true
	case "flat":
		l.counters, l.unordered = []string{vector, lds}, m.cdna
	default:
		l.counters = []string{vector}
	}
	return l
}

// state has, for each counter, the lines that are pending in order, and after "?" those that only 0 retires.
type state map[string][]int

func (s state) clone() state {
	copied := state{}
	for name, queue := range s {
		copied[name] = slices.Clone(queue)
	}
	return copied
}

// step runs a line, and reports whether it uses a register too early.
func (m *machine) step(s state, at int) (early bool) {
	l := m.lines[at]
	for counter, count := range l.waits {
		if count < m.capacity(counter) {
			s[counter] = s[counter][max(len(s[counter])-count, 0):]
		}
		if count == 0 {
			delete(s, "?"+counter)
		}
	}
	for counter, queue := range s {
		overwritesInOrder := strings.HasSuffix(counter, "vm") && slices.Equal(l.counters, []string{"vm"})
		for _, pending := range queue {
			for _, r := range m.lines[pending].dests {
				early = early || slices.Contains(l.others, r) || slices.Contains(l.dests, r) && !overwritesInOrder
			}
		}
	}
	for _, counter := range l.counters {
		if l.unordered {
			s["?"+counter] = slices.Compact(slices.Sorted(slices.Values(append(s["?"+counter], at))))
			continue
		}
		queue := append(s[counter], at) //nolint:gocritic // stored back below
		if m.cdna {                     // a full counter holds issue until the oldest is done
			queue = queue[max(len(queue)-m.capacity(counter), 0):]
		}
		// What has no register, or is issued again, matters only for the count of what is older.
		for len(queue) > 0 && (m.lines[queue[0]].dests == nil || slices.Contains(queue[1:], queue[0])) {
			queue = queue[1:]
		}
		if excess := len(queue) - 2*m.capacity(counter); excess > 0 { // keeps a loop that never waits finite
			queue = slices.Delete(slices.Clone(queue), m.capacity(counter), m.capacity(counter)+excess)
		}
		s[counter] = queue
	}
	maps.DeleteFunc(s, func(_ string, queue []int) bool { return len(queue) == 0 })
	return early
}

func (m *machine) capacity(counter string) int {
	if m.cdna && counter == "lgkm" {
		return 15
	}
	return 63
}
