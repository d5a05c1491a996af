package buffers

import (
	"cmp"
	"context"
	"math"
	"slices"

	"ldsperf/internal/lanes"
	"ldsperf/internal/layout"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/work"
)

// Buffer is one array in the LDS.
type Buffer struct {
	Start, Bytes int
	Instructions []int // their indexes in the code, in order
	// Tile is how its bytes are taken to be arranged. Its last row may end after the buffer does.
	Tile layout.Tile
	Cost Cost // as it is

	IsShared       bool // at other times, another buffer has some of its bytes
	HasTensorCopy  bool
	HasDirectLoads bool

	accesses []layout.Access // as the search takes them; nil if it cannot
	parts    []part          // one for each of those
}

// part is an execution of a use.
type part struct {
	*use
	*execution
}

// Buffers groups what has been recorded. The workgroup has so many bytes of LDS, or 0 if that is not known.
func (r *Recorder) Buffers(ctx context.Context, sites []*lanes.Site, ldsBytes int) ([]*Buffer, error) {
	// The memory is mostly that of the searches which follow.
	const unitsPerAddress, unitsPerReplay, bytesPerAddress, fewAddresses = 256, 16, 160, 1 << 14
	uses := r.uses(sites)
	addresses := min(r.executions*r.workItems, maxAddresses)
	if addresses > fewAddresses {
		if err := work.Reserve(ctx, bytesPerAddress*int64(addresses)); err != nil {
			return nil, err
		}
	}
	if err := work.Spend(ctx, unitsPerAddress*addresses+unitsPerReplay*min(r.steps*r.workItems, maxReplayedAddresses)); err != nil {
		return nil, err
	}
	groups := groupUses(uses, r.replays)
	buffers, matrixBytes := make([]*Buffer, len(groups)), r.matrixInputBytes()
	for i, g := range groups {
		limit, isShared := cmp.Or(ldsBytes, r.kernel.GPU.LDSBytes()), false
		for _, other := range groups {
			isShared = isShared || other != g && other.bytes.overlaps(g.bytes)
			if other.bytes.first >= g.bytes.end && other.during.overlaps(g.during) {
				limit = min(limit, other.bytes.first)
			}
		}
		buffers[i] = r.newBuffer(shapeOf(g), matrixBytes, max(limit, g.bytes.end))
		buffers[i].IsShared = isShared
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return buffers, nil
}

// matrixInputBytes is the size of the elements that most of the kernel's matrix instructions multiply, or 0 if it has none.
func (r *Recorder) matrixInputBytes() int {
	counts, commonest := map[int]int{}, 0
	for _, in := range r.kernel.Code {
		if in.Form == nil {
			continue
		}
		if bytes := in.Form.InputBytes(); bytes > 0 {
			if counts[bytes]++; counts[bytes] > counts[commonest] {
				commonest = bytes
			}
		}
	}
	return commonest
}

// newBuffer rounds a group up to whole rows, as far as a limit.
func (r *Recorder) newBuffer(s *shape, matrixBytes, limit int) *Buffer {
	b, elementBytes, gatheredBytes := &Buffer{Start: s.bytes.first}, cmp.Or(matrixBytes, dwordBytes), 0
	for u, x := range s.executions {
		b.parts, b.Instructions = append(b.parts, part{u, x}), append(b.Instructions, u.index)
		b.HasTensorCopy, b.HasDirectLoads = b.HasTensorCopy || u.opcode == nil, b.HasDirectLoads || u.isDirect
		if matrixBytes == 0 && u.bytes&(u.bytes-1) == 0 { // A matrix instruction's operands are vectors in the source too.
			gatheredBytes = max(gatheredBytes, u.bytes)
		}
		for _, address := range x.active {
			for (address|u.bytes|s.stageBytes|b.Start)%elementBytes != 0 {
				elementBytes /= 2
			}
		}
	}
	b.Instructions = slices.Compact(b.Instructions)

	// A row must hold each access whole. If no likely pitch does, the tile is a single row.
	for _, pitch := range []int{s.rowBytes, 128, 64, s.stageBytes} {
		if pitch == 0 || pitch%elementBytes != 0 || s.stageBytes%pitch != 0 && (s.stages > 1 || pitch > s.stageBytes) {
			continue
		}
		b.Tile = layout.Tile{
			GPU: r.kernel.GPU, Rows: (s.stageBytes + pitch - 1) / pitch, Cols: pitch / elementBytes, ElementBytes: elementBytes,
			Stages: s.stages, Swizzle: s.swizzle, GatheredBytes: gatheredBytes,
		}
		if b.HasTensorCopy || b.findAccesses(s) {
			break
		}
	}
	b.Bytes = min(b.tileBytes()*s.stages, limit-b.Start)
	b.Cost = b.price(b.asItIs())
	return b
}

// Pitch is the bytes from one row to the next.
func (b *Buffer) Pitch() int { return b.Tile.Cols * b.Tile.ElementBytes }

func (b *Buffer) tileBytes() int { return b.Tile.Rows * b.Pitch() }

// findAccesses states each part as an access to the tile, and reports whether the tile can serve them all.
func (b *Buffer) findAccesses(s *shape) bool {
	b.Tile.DirectLoadBytes = b.directLoadBytes(s)
	accesses, regions := make([]layout.Access, len(b.parts)), map[moment]int{}
	for i, p := range b.parts {
		if _, found := regions[p.moment]; !found {
			regions[p.moment] = len(regions)
		}
		a := layout.Access{
			Opcode: p.opcode, Offsets: p.offsets, Rows: slices.Clone(p.addresses), Cols: slices.Clone(p.addresses),
			Region: regions[p.moment], IsConsecutive: p.isDirect && b.Tile.DirectLoadBytes == 0,
		}
		if !p.isCopy { // The bank model does not price copies.
			a.Weight = int(min(math.Ceil(p.weight), layout.MaxWeight))
		}
		for item, address := range p.active {
			a.Rows[item], a.Cols[item] = int64(s.offset(address)/b.Pitch()), int64(s.offset(address)%b.Pitch()/b.Tile.ElementBytes)
		}
		if b.Tile.CheckAccess(a) != nil {
			return false
		}
		accesses[i] = a
	}
	b.accesses = accesses
	return b.Tile.Check() == nil
}

// directLoadBytes is the width of the direct loads if they fill the tile in whole, aligned blocks, and otherwise 0.
// Then any piece may go anywhere, since a lane can fetch whichever belongs at its address. If not, each wave's block must stay as it is.
func (b *Buffer) directLoadBytes(s *shape) (bytes int) {
	waveSize, isFilled := b.Tile.GPU.WaveSize, map[int]bool{}
	for _, p := range b.parts {
		if !p.isDirect {
			continue
		}
		if bytes = cmp.Or(bytes, p.bytes); p.bytes != bytes || bytes != 4 && bytes != 16 {
			return 0
		}
		for wave := range slices.Chunk(p.addresses, waveSize) {
			if slices.Max(wave) == ldsmodel.Inactive {
				continue
			}
			if len(wave) < waveSize || slices.Contains(wave, ldsmodel.Inactive) || s.offset(int(wave[0]))%(bytes*waveSize) != 0 {
				return 0
			}
			isFilled[s.offset(int(wave[0]))] = true
		}
	}
	if len(isFilled)*bytes*waveSize != b.tileBytes() {
		return 0
	}
	return bytes
}
