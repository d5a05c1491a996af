// Package gemm makes /schedule requests that look like the inside of a GEMM: global
// loads, LDS writes and reads with and without conflicts, and MFMAs.
package gemm

import "fmt"

// Entry is an entry of a stream.
type Entry struct {
	Text    string `json:"text,omitempty"`
	Address string `json:"address,omitempty"`
	Sync    string `json:"sync,omitempty"`
	LDS     []int  `json:"lds,omitempty"`
}

// Stream is entries that keep their order.
type Stream struct {
	Instructions []Entry `json:"instructions"`
}

// Kernel is the part of a request that says what to schedule.
type Kernel struct {
	Name          string   `json:"-"`
	Arch          string   `json:"arch"`
	WorkgroupSize int      `json:"workgroup_size"`
	Streams       []Stream `json:"streams"`
}

// Tile is the work of one wave for one step along K.
type Tile struct {
	Arch         string
	Waves        int
	Large        bool // 32x32 MFMAs, and not 16x16
	Loads, Reads int  // of 16 bytes a lane
	MFMAs        int
	Conflicts    bool
}

// Set is the streams on which procedures are compared: each tile in each arrangement.
func Set() (kernels []Kernel) {
	for _, t := range []Tile{
		{Arch: "gfx90a", Waves: 1, Loads: 4, Reads: 8, MFMAs: 16},
		{Arch: "gfx90a", Waves: 4, Large: true, Loads: 4, Reads: 4, MFMAs: 8, Conflicts: true},
		{Arch: "gfx942", Waves: 4, Loads: 4, Reads: 8, MFMAs: 32},
		{Arch: "gfx942", Waves: 1, Large: true, Loads: 6, Reads: 8, MFMAs: 16, Conflicts: true},
		{Arch: "gfx950", Waves: 4, Loads: 8, Reads: 8, MFMAs: 32, Conflicts: true},
		{Arch: "gfx950", Waves: 1, Large: true, Loads: 4, Reads: 8, MFMAs: 16},
	} {
		kernels = append(kernels, t.Prefetching(), t.Fused(2), t.Pipelined(3))
	}
	return kernels
}

// Prefetching has a stream for each job, each on its own registers: the next tile's way into LDS, the next fragments, and this step's MFMAs.
func (t Tile) Prefetching() Kernel {
	return t.kernel("prefetching", append(t.loads(0, t.Loads), t.writes(0, t.Loads, 1)...), t.reads(0, t.Reads, 1, 0), t.mfmas(0, t.MFMAs, 0, t.Reads, 0))
}

// Fused has a stream for each operand's way into LDS, and two that read fragments and multiply them, all repeated.
func (t Tile) Fused(steps int) Kernel {
	streams := make([][]Entry, 4)
	for range steps {
		for half := range 2 {
			first, count := half*t.Loads/2, t.Loads/2
			streams[half] = append(append(streams[half], t.loads(first, count)...), t.writes(first, count, 1)...)
			first, count = half*t.Reads/2, t.Reads/2
			streams[2+half] = append(append(streams[2+half], t.reads(first, count, 0, 0)...), t.mfmas(half*4, t.MFMAs/2, first, count, 0)...)
		}
	}
	return t.kernel("fused", streams...)
}

// Pipelined is an unrolled, double-buffered loop, with a barrier after each step.
func (t Tile) Pipelined(steps int) Kernel {
	memory, lds, matrix := t.loads(0, t.Loads), []Entry(nil), []Entry(nil)
	for step := range steps {
		buffer, sync := step%2, Entry{Sync: fmt.Sprint("step", step)}
		barrier := Entry{Sync: sync.Sync, Text: "s_barrier"}
		memory = append(append(append(memory, t.writes(0, t.Loads, 1-buffer)...), t.loads(0, t.Loads)...), barrier)
		lds = append(append(lds, t.reads(0, t.Reads, 1-buffer, buffer)...), sync)
		matrix = append(append(matrix, t.mfmas(0, t.MFMAs, 0, t.Reads, buffer)...), sync)
	}
	return t.kernel("pipelined", memory, lds, matrix)
}

func (t Tile) kernel(arrangement string, streams ...[]Entry) Kernel {
	k := Kernel{Name: fmt.Sprint(arrangement, t), Arch: t.Arch, WorkgroupSize: 64 * t.Waves}
	for _, entries := range streams {
		k.Streams = append(k.Streams, Stream{entries})
	}
	return k
}

func registers(file string, first, count int) string {
	return fmt.Sprintf("%s[%d:%d]", file, first, first+count-1)
}

func staged(i int) string { return registers("v", 16+4*i, 4) }

func fragment(set, i, dwords int) string { return registers("v", 64+64*set+4*i, dwords) }

func (t Tile) loads(first, count int) (entries []Entry) {
	for i := first; i < first+count; i++ {
		entries = append(entries, Entry{Text: fmt.Sprintf("buffer_load_dwordx4 %s, v0, s[0:3], 0 offen offset:%d", staged(i), 256*i)})
	}
	return entries
}

func (t Tile) writes(first, count, buffer int) (entries []Entry) {
	for i := first; i < first+count; i++ {
		entries = append(entries, Entry{Text: fmt.Sprintf("ds_write_b128 v1, %s offset:%d", staged(i), 32768*buffer+4096*i), Address: "16*tid", LDS: []int{buffer}})
	}
	return entries
}

func (t Tile) reads(first, count, set, buffer int) (entries []Entry) {
	address := "16*tid"
	if t.Conflicts {
		address = "128*(lane%16) + 16*(lane/16) + 2048*wave"
	}
	for i := first; i < first+count; i++ {
		entries = append(entries, Entry{Text: fmt.Sprintf("ds_read_b128 %s, v2 offset:%d", fragment(set, i, 4), 32768*buffer+2048*i), Address: address, LDS: []int{buffer}})
	}
	return entries
}

// mfmas use some fragments in the order in which they are read, and four accumulators in turn.
func (t Tile) mfmas(firstAccumulator, count, firstFragment, fragments, set int) (entries []Entry) {
	opcode, width := "v_mfma_f32_16x16x16f16", 4
	if t.Large {
		opcode, width = "v_mfma_f32_32x32x8f16", 16
	}
	for i := range count {
		sum, a := registers("a", width*(firstAccumulator+i%4), width), firstFragment+i*(fragments/2)/count*2
		entries = append(entries, Entry{Text: fmt.Sprintf("%s %s, %s, %s, %s", opcode, sum, fragment(set, a, 2), fragment(set, a+1, 2), sum)})
	}
	return entries
}
