package kernelgraph

import (
	"maps"
	"slices"
)

// mergeTiles connects every user of a duplicate's tile to the kept operation's tile, and deletes the tiles that this frees.
func (p *pass) mergeTiles(duplicates []duplicate) error {
	replacement := map[*element]*element{}
	var keptTile *element
	for i, d := range duplicates {
		if i == 0 || d.kept != duplicates[i-1].kept {
			keptTile = p.mapper.get(d.kept, tileRole)
		}
		tile := p.mapper.get(d.op, tileRole)
		if tile == nil || replacement[tile] != nil {
			continue
		}
		if keptTile == nil || keptTile.isEdge || tile.isEdge {
			return p.control.errorf(d.kept, "missing_connection", "%v repeats %v, so each needs a MacroTile connection to a node", d.op, d.kept)
		}
		replacement[tile] = keptTile
	}
	tiles := slices.SortedFunc(maps.Keys(replacement), byTag)
	for _, tile := range tiles {
		if err := p.collapseChain(replacement, tile); err != nil {
			return err
		}
	}
	for i := range p.mapper.connections {
		if c := &p.mapper.connections[i]; replacement[c.coordinate] != nil {
			c.coordinate = replacement[c.coordinate]
		}
	}
	for _, tile := range tiles {
		if replacement[tile] != tile {
			tile.remove()
			p.result.RemovedCoordinates = append(p.result.RemovedCoordinates, tile.tag)
		}
	}
	return nil
}

// collapseChain points a tile, and those that it leads through, at the end of its chain of replacements.
// A chain that comes back to its start ends there. One that runs into some other loop has no end.
func (p *pass) collapseChain(replacement map[*element]*element, start *element) error {
	chain, end := []*element{start}, replacement[start]
	for end != start && replacement[end] != nil && replacement[end] != end {
		if len(chain) > len(replacement) {
			return p.coordinates.errorf(start, "tile_cycle", "tile %d is replaced by a chain of tiles that loops: %s", start.tag, listTags(untilRepeat(chain), " -> "))
		}
		chain, end = append(chain, end), replacement[end]
	}
	for _, tile := range chain {
		replacement[tile] = end
	}
	return nil
}

func untilRepeat(chain []*element) []*element {
	seen := map[*element]bool{}
	for i, tile := range chain {
		if seen[tile] {
			return chain[:i+1]
		}
		seen[tile] = true
	}
	return chain
}
