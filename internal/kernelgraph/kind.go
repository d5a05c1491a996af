package kernelgraph

// kind is an element's type, as far as the pass tells types apart.
type kind uint8

const (
	unknownKind kind = iota

	// Control edges.
	sequence
	body
	orElse
	initialize
	increment

	// Control nodes.
	kernel
	nop
	scope         // runs its body, and is otherwise of no interest
	writesNothing // is known to write no coordinate
	setCoordinate
	forLoop
	conditional
	unrollOp
	assign
	loadTiled
	loadLDSTile
	storeLDSTile
	loadDirectToLDS
	loadRegister
	loadLinear
	multiply
	exchange
	seedPRNG

	// Coordinate nodes.
	ldsBuffer
	unroll

	// Coordinate edges.
	split
	dataFlow
	duplicateOf
	view
	index
)

var controlKinds = map[string]kind{
	"Edge.Sequence":         sequence,
	"Edge.Body":             body,
	"Edge.Else":             orElse,
	"Edge.Initialize":       initialize,
	"Edge.ForLoopIncrement": increment,

	"Node.Kernel":             kernel,
	"Node.NOP":                nop,
	"Node.Block":              scope,
	"Node.Scope":              scope,
	"Node.DoWhileOp":          scope,
	"Node.SetCoordinate":      setCoordinate,
	"Node.ForLoopOp":          forLoop,
	"Node.ConditionalOp":      conditional,
	"Node.UnrollOp":           unrollOp,
	"Node.Assign":             assign,
	"Node.LoadTiled":          loadTiled,
	"Node.LoadLDSTile":        loadLDSTile,
	"Node.StoreLDSTile":       storeLDSTile,
	"Node.LoadTileDirect2LDS": loadDirectToLDS,
	"Node.LoadVGPR":           loadRegister,
	"Node.LoadSGPR":           loadRegister,
	"Node.LoadLinear":         loadLinear,
	"Node.Multiply":           multiply,
	"Node.Exchange":           exchange,
	"Node.SeedPRNG":           seedPRNG,
	"Node.AssertOp":           writesNothing,
	"Node.Barrier":            writesNothing,
	"Node.ComputeIndex":       writesNothing,
	"Node.Deallocate":         writesNothing,
	"Node.StoreLinear":        writesNothing,
	"Node.StoreSGPR":          writesNothing,
	"Node.StoreTiled":         writesNothing,
	"Node.StoreVGPR":          writesNothing,
	"Node.TensorContraction":  writesNothing,
	"Node.WaitZero":           writesNothing,
}

var coordinateKinds = map[string]kind{
	"Node.LDS":                ldsBuffer,
	"Node.Unroll":             unroll,
	"Edge.Transform.Split":    split,
	"Edge.DataFlow.DataFlow":  dataFlow,
	"Edge.DataFlow.Duplicate": duplicateOf,
	"Edge.DataFlow.View":      view,
	"Edge.DataFlow.Index":     index,
}
