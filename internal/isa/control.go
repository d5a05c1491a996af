package isa

var branchConditions = map[Operation]struct {
	register int
	ifZero   bool
}{
	"s_cbranch_scc0": {SCC, true}, "s_cbranch_scc1": {SCC, false},
	"s_cbranch_vccz": {VCC, true}, "s_cbranch_vccnz": {VCC, false},
	"s_cbranch_execz": {EXEC, true}, "s_cbranch_execnz": {EXEC, false},
}

// BranchCondition says which register a conditional branch tests, and whether it is taken if that is zero or if it is not.
func (f *Form) BranchCondition() (register int, ifZero, found bool) {
	condition, found := branchConditions[f.Operation]
	return condition.register, condition.ifZero, found
}
