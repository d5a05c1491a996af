// Package kernelgraph reads rocRoller's kernel graphs, removes their duplicate
// loads and stores as rocRoller's RemoveDuplicates does, and writes them back.
//
// Two operations are duplicates when all of these hold:
//   - they are of one kind: LoadTiled, StoreLDSTile or LoadLDSTile;
//   - the same K loop contains both;
//   - they have one target, a tensor or an LDS buffer;
//   - they have one colour: they belong to the same copy of every unrolled loop
//     that they depend on.
//
// The earliest is kept. Finding duplicates only reads the graph; deleting them,
// their tiles and the edges that this makes redundant are later steps.
package kernelgraph

// The limits on a graph.
const (
	MaxElements     = 200_000 // nodes and edges of both graphs
	MaxControlNodes = 20_000
	MaxUnrolls      = 64        // Unroll coordinates that are given a value
	MaxValues       = 3_000_000 // maps, lists and scalars of a document
	MaxNesting      = 200
)

// Graph is a kernel: its operations, its data, and the connections between the two.
type Graph struct {
	control     *hypergraph
	coordinates *hypergraph
	mapper      *mapper
	root        *element // the Kernel node
	source      *value   // the document as read, for the fields that are only carried through
}

// Elements counts the nodes and edges that were read, control and coordinates together.
func (g *Graph) Elements() int { return len(g.control.byTag) + len(g.coordinates.byTag) }
