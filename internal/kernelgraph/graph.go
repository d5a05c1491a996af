// Package kernelgraph removes the duplicate loads and stores from rocRoller's kernel graphs, as its RemoveDuplicates does.
//
// A kernel graph has three parts. The control graph has the operations, with edges that order them and
// nest them. The coordinate graph has the data: tensors, tiles, LDS buffers and indexes. The mapper
// connects each operation to the coordinates that it uses.
//
// Unrolling a loop copies its body, and wraps each copy in a SetCoordinate that gives the loop's Unroll
// coordinate a value. An operation's colour is the value that it has for each Unroll coordinate,
// whether from a SetCoordinate around it or from the data that it reads.
//
// Two operations are duplicates when all of these hold:
//   - they are of one kind: LoadTiled, StoreLDSTile or LoadLDSTile;
//   - they have the same innermost loop, and it is a K loop;
//   - they have the same target, a tensor or an LDS buffer;
//   - they have the same colour. For a workgroup's tile, the copies of an outer
//     loop that were jammed around one K loop all count as copy 0.
//
// The earliest in program order is kept. Finding duplicates only reads the graph. Deleting them,
// their tiles, and the edges and NOPs that then order nothing are later steps of [Deduplicate].
//
// Package document reads and writes the text that a graph comes in.
package kernelgraph

import "ldsperf/internal/kernelgraph/document"

// The limits on a graph.
const (
	MaxElements     = 200_000 // nodes and edges of both graphs
	MaxControlNodes = 20_000
	MaxUnrolls      = 64 // Unroll coordinates that are given a value
)

// Graph is a kernel: its operations, its data, and the connections between the two.
type Graph struct {
	control     *hypergraph
	coordinates *hypergraph
	mapper      *mapper
	root        *element        // the Kernel node
	source      *document.Value // the document as read, for the fields that are only carried through
}

// Elements counts the nodes and edges that were read, control and coordinates together.
func (g *Graph) Elements() int { return len(g.control.byTag) + len(g.coordinates.byTag) }
