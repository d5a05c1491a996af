// Package wave makes random loops for gfx942, and runs them lane by lane. It has its own
// parser and its own idea of each instruction, so it is a judge of rewritten code that shares nothing with the product.
package wave

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	lanes = 64
	// Registers are numbered in one list: the VGPRs, the SGPRs and then these.
	firstSGPR = 256
	vcc       = firstSGPR + 106
	exec      = vcc + 2
	m0        = exec + 2
	scc       = m0 + 1
)

// Outcome is what other waves and the host can see of a run.
type Outcome struct {
	Memory map[uint32]uint32
	// Seen is a digest of the LDS and of memory at each barrier, and Unfinished is how many accesses that others depend on were pending there.
	Seen       []uint32
	Unfinished []int
	IsEarly    bool // something was used before a wait had shown it to be ready
}

// Differs says how a run is not as good as an original's, or returns "".
func (o Outcome) Differs(original Outcome) string {
	switch {
	case o.IsEarly && !original.IsEarly:
		return "a result is used early"
	case !maps.Equal(o.Memory, original.Memory):
		return "memory ends up different"
	case !slices.Equal(o.Seen, original.Seen):
		return "other waves see something else at a barrier"
	}
	for i, count := range o.Unfinished {
		if count > original.Unfinished[i] {
			return "more is unfinished at a barrier"
		}
	}
	return ""
}

type pending struct {
	registers []int
	filled    []uint32 // addresses of the LDS
	isShared  bool
	isScalar  bool
}

type machine struct {
	Outcome

	registers [scc + 1][lanes]uint32 // a scalar has only its first lane
	lds       map[uint32]uint32
	epoch     uint32 // other waves change all memory at each barrier
	queues    map[string][]pending
}

var (
	register = regexp.MustCompile(`\b([vs])(?:(\d+)|\[(\d+):(\d+)\])|\b(vcc|exec|m0)\b`)
	offset   = regexp.MustCompile(`offset:(\d+)`)
	counter  = regexp.MustCompile(`(vmcnt|lgkmcnt)\((\d+)\)`)
)

func number(text string) int {
	value, _ := strconv.Atoi(text)
	return value
}

func operandsOf(line string) (operands [][]int) {
	named := map[string][]int{"vcc": {vcc, vcc + 1}, "exec": {exec, exec + 1}, "m0": {m0}}
	for _, m := range register.FindAllStringSubmatch(line, -1) {
		list := named[m[5]]
		for r := number(m[2] + m[3]); m[5] == "" && r <= number(m[2]+m[4]); r++ {
			list = append(list, r+map[string]int{"s": firstSGPR}[m[1]])
		}
		operands = append(operands, list)
	}
	return operands
}

func mix(values ...uint32) (hash uint32) {
	for _, value := range values {
		hash = (hash^value)*0x9e3779b1 + 0x7f4a7c15
		hash ^= hash >> 15
	}
	return hash
}

// Run runs a kernel that Kernel made, or a rewriting of one. Its loop goes round three times.
func Run(assembly string) Outcome {
	m := &machine{Outcome: Outcome{Memory: map[uint32]uint32{}}, lds: map[uint32]uint32{}, queues: map[string][]pending{}}
	for r := range m.registers {
		for lane := range lanes {
			m.registers[r][lane] = mix(uint32(r), uint32(lane))
		}
	}
	m.registers[exec][0], m.registers[exec+1][0] = ^uint32(0), ^uint32(0)
	lines := strings.Split(assembly, "\n")
	top := slices.Index(lines, "top:")
	for at, trips := slices.Index(lines, "random:")+1, 1; lines[at] != "s_endpgm"; at++ {
		if !strings.HasPrefix(lines[at], "s_cbranch") {
			m.step(lines[at])
		} else if trips++; trips <= 3 {
			at = top
		}
	}
	return m.Outcome
}

func (m *machine) read(r, lane int) uint32 {
	if r >= firstSGPR {
		lane = 0
	}
	return m.registers[r][lane]
}

func (m *machine) digest(seed uint32, lane int, operands ...[]int) uint32 {
	for _, r := range slices.Concat(operands...) {
		seed = mix(seed, m.read(r, lane))
	}
	return seed
}

func (m *machine) isSet(mask, lane int) bool { return m.registers[mask+lane/32][0]>>(lane%32)&1 != 0 }

// write works out every lane's result before it changes any.
func (m *machine) write(destination []int, everyLane bool, result func(lane, part int) uint32) {
	results := make([][lanes]uint32, len(destination))
	for part, r := range destination {
		results[part] = m.registers[r]
		for lane := range lanes {
			if everyLane || m.isSet(exec, lane) {
				results[part][lane] = result(lane, part)
			}
		}
	}
	for part, r := range destination {
		m.registers[r] = results[part]
	}
}

func (m *machine) step(line string) {
	name, _, _ := strings.Cut(line, " ")
	o := operandsOf(line)
	m.checkReady(name, o)
	switch {
	case name == "s_waitcnt":
		for _, field := range counter.FindAllStringSubmatch(line, -1) {
			m.wait(field[1], number(field[2]))
		}
	case name == "s_barrier":
		m.barrier()
	case strings.HasPrefix(name, "ds_"), strings.HasPrefix(name, "global_"), name == "s_load_dword":
		m.access(name, line, o)
	case strings.HasPrefix(name, "v_"):
		m.vector(name, o)
	case name != "s_nop" && name != "s_setprio" && name != "top:":
		m.scalar(name, line, o)
	}
}

func (m *machine) vector(name string, o [][]int) {
	seed := uint32(len(name))
	switch name {
	case "v_lshlrev_b32":
		m.write(o[0], false, func(lane, _ int) uint32 { return uint32(4 * lane) })
	case "v_cmp_lt_u32":
		var mask [2]uint32
		for lane := range lanes {
			if m.isSet(exec, lane) {
				mask[lane/32] |= m.digest(seed, lane, o[1:]...) & 1 << (lane % 32)
			}
		}
		m.registers[vcc][0], m.registers[vcc+1][0] = mask[0], mask[1]
	case "v_readlane_b32":
		m.registers[o[0][0]][0] = m.read(o[1][0], 5)
	case "v_mov_b32_dpp": // The first lane of each row keeps what it had.
		m.write(o[0], false, func(lane, _ int) uint32 { return m.read(o[min(lane%16, 1)][0], lane-min(lane%16, 1)) })
	case "v_mov_b32_sdwa":
		m.write(o[0], false, func(lane, _ int) uint32 { return m.digest(seed, lane, o...) })
	case "v_mfma_f32_16x16x16_f16": // It ignores exec, and mixes lanes.
		m.write(o[0], true, func(lane, part int) uint32 { return m.digest(uint32(part), (lane+17)%lanes, o[1:]...) })
	default:
		m.write(o[0], false, func(lane, part int) uint32 { return m.digest(seed+uint32(part), lane, o[1:]...) })
	}
}

func (m *machine) scalar(name, line string, o [][]int) {
	set := func(r int, value uint32) { m.registers[r][0] = value }
	switch name {
	case "s_mov_b32":
		set(m0, uint32(number(line[strings.LastIndexByte(line, ' ')+1:])))
	case "s_and_saveexec_b64":
		for half := range 2 {
			set(o[0][half], m.read(exec+half, 0))
			set(exec+half, m.read(exec+half, 0)&m.read(vcc+half, 0))
		}
		set(scc, m.digest(1, 0, []int{exec, exec + 1}))
	case "s_or_b64":
		for half := range 2 {
			set(exec+half, m.read(exec+half, 0)|m.read(o[2][half], 0))
		}
		set(scc, m.digest(2, 0, o[0]))
	case "s_cselect_b32":
		set(o[0][0], m.digest(m.read(scc, 0), 0, o[1:]...))
	case "s_add_u32":
		set(scc, m.digest(3, 0, o[1:]...))
		set(o[0][0], m.digest(4, 0, o[1:]...))
	default:
		panic("wave cannot run " + line)
	}
}

func (m *machine) load(space map[uint32]uint32, address uint32) uint32 {
	return mix(space[address], address, m.epoch)
}

// access takes every address from v0, which holds four times the lane's number.
func (m *machine) access(name, line string, o [][]int) {
	base, queue, p := uint32(0), "vmcnt", pending{isShared: true}
	if found := offset.FindStringSubmatch(line); found != nil {
		base = uint32(number(found[1]))
	}
	space := m.Memory
	if strings.HasPrefix(name, "ds_") {
		space, queue = m.lds, "lgkmcnt"
	}
	for lane := range lanes {
		address := base + uint32(4*lane)
		isFilled := func(other pending) bool { return slices.Contains(other.filled, address) }
		if !m.isSet(exec, lane) {
			continue
		}
		m.IsEarly = m.IsEarly || queue == "lgkmcnt" && slices.ContainsFunc(m.queues["vmcnt"], isFilled)
		switch name {
		case "ds_write_b32", "global_store_dword":
			space[address] = m.read(o[1][0], lane)
		case "global_load_lds_dword":
			p.filled = append(p.filled, m.read(m0, 0)+address)
			m.lds[m.read(m0, 0)+address] = m.load(m.Memory, address)
		}
	}
	switch name {
	case "s_load_dword":
		m.registers[o[0][0]][0], queue, p = m.load(space, base), "lgkmcnt", pending{registers: o[0], isScalar: true}
	case "ds_read_b32", "global_load_dword", "global_load_dwordx2":
		m.write(o[0], false, func(lane, part int) uint32 { return m.load(space, base+uint32(4*(lane+part))) })
		p.registers, p.isShared = o[0], name == "ds_read_b32"
	}
	m.queues[queue] = append(m.queues[queue], p)
}

// checkReady lets a load overwrite the destination of an earlier one that returns the same way.
func (m *machine) checkReady(name string, operands [][]int) {
	for queue, list := range m.queues {
		for _, p := range list {
			own := operands
			if !p.isScalar && (queue == "vmcnt" && strings.HasPrefix(name, "global_load_dword") || queue == "lgkmcnt" && name == "ds_read_b32") {
				own = operands[1:]
			}
			m.IsEarly = m.IsEarly || slices.ContainsFunc(slices.Concat(own...), func(r int) bool { return slices.Contains(p.registers, r) })
		}
	}
}

// wait finishes no more than it must. Scalar loads return in any order, and a full counter holds the next operation back.
func (m *machine) wait(queue string, count int) {
	var left []pending
	younger := 0
	for _, p := range slices.Backward(m.queues[queue]) {
		if count > 0 && (p.isScalar || younger < count) {
			left = slices.Insert(left, 0, p)
		}
		if !p.isScalar {
			younger++
		}
	}
	m.queues[queue] = left
}

func (m *machine) barrier() {
	m.wait("lgkmcnt", 15)
	seen, unfinished := uint32(0), 0
	for i, space := range []map[uint32]uint32{m.lds, m.Memory} {
		for address, value := range space {
			seen += mix(uint32(i), address, value)
		}
	}
	for _, p := range slices.Concat(m.queues["vmcnt"], m.queues["lgkmcnt"]) {
		if p.isShared {
			unfinished++
		}
	}
	m.Seen, m.Unfinished, m.epoch = append(m.Seen, seen), append(m.Unfinished, unfinished), m.epoch+1
}
