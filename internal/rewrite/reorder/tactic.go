package reorder

// tactic is one way to put a region to the search. The search's clock follows one wave, and no
// tactic is best on every loop, so several are tried and the compute unit's simulation chooses.
type tactic struct {
	ranking ranking
	offers  offers
}

// offers says how many ready vertices of each class the search may choose from. Those of
// one class are much alike, and hundreds may be ready, so it gets those that rank first.
type offers [classCount]int

var (
	narrow = offers{matrixClass: 1, vectorClass: 1, scalarClass: 1, ldsReadClass: 1, ldsWriteClass: 1, memoryClass: 1, barrierClass: 1}
	wide   = offers{matrixClass: 5, vectorClass: 1, scalarClass: 1, ldsReadClass: 2, ldsWriteClass: 1, memoryClass: 1, barrierClass: 1}
)

// tactics are in the order of what they gain for their cost.
var tactics = []tactic{{byFirstUse, narrow}, {byCriticalPath, narrow}, {byFirstUse, wide}, {byCriticalPath, wide}}

// tacticsFor returns fewer tactics for longer code, so that the time stays within a few audits'. Each step of effort doubles the allowance.
func tacticsFor(nodes, effort int) []tactic {
	const nodesAtLeastEffort = 750
	return tactics[:min(max(nodesAtLeastEffort<<(effort-1)/nodes, 1), len(tactics))]
}
