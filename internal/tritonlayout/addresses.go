package tritonlayout

import "slices"

// FromAddresses makes a shared layout of each element's byte address, which may follow any rule so long as no two overlap.
// Where Triton can express the addresses, it is that layout. Unlike Triton, it never makes a vector that would be misaligned.
func FromAddresses(t Tile, addresses []int64) *Shared {
	count := log2(t.elements())
	// If the layout is linear, an element's position is the number of elements before it.
	ranks := make(bases, count)
	for bit := range ranks {
		limit, before := addresses[1<<bit], int64(0)
		for _, address := range addresses {
			before -= (address - limit) >> 63
		}
		ranks[bit] = uint32(before)
	}
	byColumn := slices.Concat(identity(count)[log2(t.Rows):], identity(log2(t.Rows)))

	var best *Shared
	for _, positions := range []bases{ranks, identity(count), byColumn} {
		if len(positions.independent()) < count {
			continue
		}
		s := &Shared{Tile: t, positions: positions, addresses: make([]uint32, len(addresses))}
		for element, position := range positions.images() {
			s.addresses[position] = uint32(addresses[element])
		}
		if s.findAlignedRun(); s.findPads() {
			return s
		}
		if best == nil || s.alignedRun > best.alignedRun {
			best = s
		}
	}
	return best
}

func (s *Shared) findAlignedRun() {
	s.alignedRun = MaxVectorBytes / s.ElementBytes
	for position, address := range s.addresses {
		for s.alignedRun > 1 {
			first := s.addresses[position&^(s.alignedRun-1)]
			if int(first)&(s.alignedRun*s.ElementBytes-1) == 0 && int(address-first) == position&(s.alignedRun-1)*s.ElementBytes {
				break
			}
			s.alignedRun /= 2
		}
	}
}

// findPads replaces the addresses with pads, if there are any that give them all.
func (s *Shared) findPads() bool {
	padded := *s
	padded.addresses = nil
	for interval := 1; interval < len(s.addresses); interval *= 2 {
		if extra := int(s.addresses[interval]) - padded.address(uint32(interval)); extra > 0 {
			padded.pads = append(padded.pads, Pad{interval, extra / s.ElementBytes})
		}
	}
	for position, address := range s.addresses {
		if padded.address(uint32(position)) != int(address) {
			return false
		}
	}
	*s = padded
	return true
}
