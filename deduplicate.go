package ldsperf

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/kernelgraph"
)

// DeduplicateRequest is a rocRoller kernel graph. In JSON it is the graph itself.
type DeduplicateRequest struct {
	Graph []byte // rocRoller's YAML, or the same structure in JSON
}

// MarshalJSON writes the graph as JSON. One that is in YAML must be a valid graph.
func (r DeduplicateRequest) MarshalJSON() ([]byte, error) {
	if len(r.Graph) == 0 {
		return []byte("null"), nil
	}
	if jsontext.Value(r.Graph).IsValid() {
		return r.Graph, nil
	}
	var graph Graph
	if err := graph.read(r.Graph); err != nil {
		return nil, err
	}
	return graph.MarshalJSON()
}

// UnmarshalJSON keeps the body of POST /graph/deduplicate, for Deduplicate to check.
func (r *DeduplicateRequest) UnmarshalJSON(text []byte) error {
	r.Graph = bytes.Clone(text)
	return nil
}

// DeduplicateReply is a graph without its duplicates, and what went.
type DeduplicateReply struct {
	Graph              Graph     `json:"graph"`
	RemovedOperations  []Removal `json:"removed_operations"`  // by ascending tag
	RemovedCoordinates []int     `json:"removed_coordinates"` // likewise
	Warnings           []Warning `json:"warnings,omitempty"`
	Elements           int       `json:"-"` // the nodes and edges of the request's graph

	result *kernelgraph.Result
}

// WriteDOT draws the request's control graph for Graphviz, with what was removed marked.
// The JSON does not have that graph, so the reply must be one that Deduplicate returned.
func (r DeduplicateReply) WriteDOT(w io.Writer) error {
	if r.result == nil {
		return errors.New("only a reply from Deduplicate can be drawn")
	}
	return r.result.WriteDOT(w)
}

// Removal is a load or store that repeated another.
type Removal struct {
	Tag         int       `json:"tag"`
	DuplicateOf int       `json:"duplicate_of"`
	Pass        GraphPass `json:"pass"`
}

// GraphPass is the pass that removed an operation, named for whose tile the operation moves.
type GraphPass string

// The passes, in their order.
const (
	PassWorkgroup GraphPass = "workgroup" // from memory into LDS
	PassWave      GraphPass = "wave"      // from LDS or memory into registers
)

// Graph is a kernel graph in a reply. It can be written as JSON or as rocRoller's YAML.
type Graph struct{ graph *kernelgraph.Graph }

// WriteYAML writes the graph as rocRoller does.
func (g Graph) WriteYAML(w io.Writer) error {
	if g.graph == nil {
		return errors.New("there is no graph to write")
	}
	return g.graph.Document().WriteYAML(w)
}

// MarshalJSON writes the structure of rocRoller's YAML as JSON.
func (g Graph) MarshalJSON() ([]byte, error) { return json.Marshal(&g) }

// MarshalJSONTo is MarshalJSON for a streaming encoder.
func (g Graph) MarshalJSONTo(enc *jsontext.Encoder) error {
	if g.graph == nil {
		return enc.WriteToken(jsontext.Null)
	}
	return g.graph.Document().WriteJSON(enc)
}

// UnmarshalJSON reads and checks a graph.
func (g *Graph) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	return g.read(bytes.Clone(text))
}

func (g *Graph) read(text []byte) (err error) {
	ctx := context.Background()
	g.graph, err = readGraph(ctx, text)
	return publicError(ctx, err)
}

func readGraph(ctx context.Context, text []byte) (*kernelgraph.Graph, error) {
	return kernelgraph.Read(ctx, bytes.TrimPrefix(text, []byte("\ufeff")))
}

// Deduplicate removes a kernel graph's repeated loads and stores, as rocRoller's RemoveDuplicates pass does.
func Deduplicate(ctx context.Context, request DeduplicateRequest) (DeduplicateReply, error) {
	return call(ctx, &request, deduplicate)
}

func deduplicate(ctx context.Context, r *DeduplicateRequest) (reply DeduplicateReply, err error) {
	graph, err := readGraph(ctx, r.Graph)
	if err != nil {
		return reply, err
	}
	r.Graph = nil // This is our copy of the request, and the text can be large.
	elements := graph.Elements()
	result, err := kernelgraph.Deduplicate(ctx, graph)
	if err != nil {
		return reply, err
	}
	return DeduplicateReply{
		Graph: Graph{result.Graph},
		RemovedOperations: convertAll(result.RemovedOperations, func(removal kernelgraph.Removal) Removal {
			return Removal{Tag: removal.Tag, DuplicateOf: removal.DuplicateOf, Pass: GraphPass(removal.Pass)}
		}),
		RemovedCoordinates: orEmpty(result.RemovedCoordinates),
		Warnings:           newWarnings(ctx, result.Warnings),
		Elements:           elements,
		result:             result,
	}, nil
}
