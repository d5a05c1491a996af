package waitcount

import (
	"context"
	"fmt"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Kind is what is wrong with a wait.
type Kind string

// The kinds of finding.
const (
	Missing   Kind = "missing"    // a value is used too early
	TooStrict Kind = "too_strict" // a looser wait would do
	Redundant Kind = "redundant"  // the wait completes nothing on any path
	Suspect   Kind = "suspect"    // LDS traffic is pending where it may matter
)

// Finding is a fault at one instruction.
//
// As far as the counters go, any choice of fixes is safe, and each cures its own finding without the others.
// Deleting a wait also takes away a wait state, which the caller must check against the hazards.
type Finding struct {
	Index   int // in the code
	Kind    Kind
	Message string
	// Fix is the wait to put before the instruction or, if that is a wait, in its place. An empty one deletes it.
	Fix Counts
	// Producer is the index of the youngest operation that a missing or suspect wait is for.
	Producer int
	// IsGiven says that it is one of the options' Given.
	IsGiven bool
	// OverwritesOperand says that a load overwrites what a vector instruction has yet to read.
	OverwritesOperand bool
}

// NoProducer stands for an operation outside the code.
const NoProducer = -1

// Overlap says whether two instructions touch the same bytes of LDS.
type Overlap uint8

// The answers.
const (
	Maybe Overlap = iota
	Never
	Surely
)

// AuditOptions are what the audit cannot see in the code.
type AuditOptions struct {
	// AreApart reports whether a copy and a later LDS access, by their indexes, surely share no byte. It may be nil, as may the next two.
	AreApart func(transfer, access int) bool
	// IsJudged reports whether the caller judges the LDS traffic that is pending at an instruction, so that none is suspect there.
	IsJudged func(index int) bool
	// IsRelied reports whether a wait must stay as it is, for the sake of an execution that is not its instruction's youngest.
	IsRelied func(wait int) bool
	// Given are missing waits that the caller has found. They are returned with fixes that cover their instructions' registers too.
	Given []Finding
	// Function says that the code is no kernel, so that its first waits are for its caller's operations.
	Function bool
	// IsWholeKernel says that nothing runs before the code, so that a mode which it does not set is off.
	IsWholeKernel bool
}

// Audit checks the waits of finished code along every path, and returns its findings in the code's order.
//
// It first goes on after each missing wait as if that were there, so that one slip gives one finding. But
// no fix may count on another being applied, so if any wait is missing, all fixes come from the code as it stands.
func Audit(ctx context.Context, gpu target.ID, flow *ir.Flow, options AuditOptions) ([]Finding, error) {
	a := newAuditor(gpu, flow, options)
	pass := a.newPass()
	pass.assumesFixes = true
	if err := pass.run(ctx); err != nil {
		return nil, err
	}
	findings := slices.Concat(pass.findings, options.Given)
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Kind == Missing }) {
		pass = a.newPass()
		pass.toFix = map[int][]*Finding{}
		for i, f := range findings {
			pass.toFix[f.Index] = append(pass.toFix[f.Index], &findings[i])
		}
		if err := pass.run(ctx); err != nil {
			return nil, err
		}
	}
	findings = append(findings, a.checkEntry()...)
	advice, err := pass.advise(ctx, findings)
	if err != nil {
		return nil, err
	}
	findings = append(findings, advice...)
	slices.SortStableFunc(findings, func(x, y Finding) int { return x.Index - y.Index })
	return findings, nil
}

// auditor is the code under audit, prepared once for all the passes over it.
type auditor struct {
	*Rules
	options AuditOptions
	flow    *ir.Flow
	ops     []Op
	fences  []bool // by index: the wait may order memory for others, which registers do not show

	drained       CounterSet // by any instruction but a return
	usesExpert    bool       // some instruction may turn expert scheduling mode on
	replaysSingly bool       // the code leaves off the kind of replay that xcnt is for
}

func newAuditor(gpu target.ID, flow *ir.Flow, options AuditOptions) *auditor {
	a := &auditor{Rules: For(gpu, target.Hardware), options: options, flow: flow, ops: make([]Op, len(flow.Code))}
	a.lenient = true
	for i, in := range flow.Code {
		op := &a.ops[i]
		*op = a.Prepare(in)
		if op.traffic == ldsFill || op.traffic == ldsSource {
			op.Buffers = []int32{int32(i)} // each is a buffer of its own, for AreApart to judge
		}
		if op.isShuffle || in.Op() == isa.LDSNop || in.Has(isa.Flat) {
			op.traffic = nothing
		}
		if IsReturn(in) && !options.Function {
			op.drains = 0
		}
		sets, known, on := expertSwitch(in)
		if !in.Has(isa.Jump) { // at a return only loads are judged, since a store that is left pending changes no register
			a.drained |= op.drains
		}
		a.usesExpert = a.usesExpert || sets && (on || !known)
	}
	a.replaysSingly = replaysSingly(flow, options.IsWholeKernel)
	a.markFences()
	return a
}

// auditPass is one dataflow analysis of the code, followed by a sweep that records what it found.
type auditPass struct {
	*auditor
	// assumesFixes makes the pass report early uses, and go on as if each missing wait were there.
	assumesFixes bool
	// toFix has an earlier pass's findings by index. This pass makes their fixes strict enough to work alone.
	toFix map[int][]*Finding
	// replaced has, by index, the waits to take instead of the written ones.
	replaced map[int32]Counts

	recording bool // the states are final
	reachable bool // the entry reaches the block being recorded
	findings  []Finding
	usage     map[int32]*waitUsage // by the wait's index
}

func (a *auditor) newPass() *auditPass { return &auditPass{auditor: a, usage: map[int32]*waitUsage{}} }

// auditState is what is pending, and what would be pending but for the waits so far.
type auditState struct {
	Pending
	completed []completed
}

func (a *auditPass) run(ctx context.Context) error {
	states, err := ir.Dataflow[auditState]{Through: a.through, Join: a.joinStates}.Forward(ctx, a.flow)
	if err != nil {
		return err
	}
	a.recording = true
	for rank, block := range a.flow.Order {
		a.reachable = rank < a.flow.Reachable
		a.through(block, states[block])
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (a *auditPass) joinStates(into *auditState, from auditState) bool {
	grew := into.Join(&from.Pending)
	for _, c := range from.completed {
		grew = a.follow(into, c) || grew
	}
	return grew
}

func (a *auditPass) through(block int, start auditState) (s auditState) {
	s.CopyFrom(&start.Pending)
	s.completed = slices.Clone(start.completed)
	b := &a.flow.Blocks[block]
	for i := b.First; i < b.End; i++ {
		switch op := &a.ops[i]; {
		case op.Kind != asm.Operation:
		case op.Has(isa.Wait):
			a.passWait(&s, int32(i))
		case op.Form.Guesses.Has(isa.MayBeArithmetic):
			a.useCompleted(&s, i, false)
		case op.Has(isa.Unknown):
			a.forget(&s)
		case op.Has(isa.Call):
			a.check(&s, i)
			a.forget(&s)
		default:
			a.check(&s, i)
			a.useCompleted(&s, i, op.Has(isa.Branch|isa.Jump) && b.Taken == ir.Nowhere)
			a.issue(&s.Pending, op, i)
			a.afterIssue(&s, i)
		}
	}
	return s
}

// forget passes code that may issue or wait for anything, so that no finding rests on a guess about it.
func (a *auditPass) forget(s *auditState) {
	for _, c := range s.completed {
		a.require(c)
	}
	s.operations, s.completed = nil, nil
	for queue := range a.counters {
		s.lengths[queue] = int32(a.counters[queue].maximum)
	}
}

// dependence says whether the instruction at an index must wait for a claim.
func (a *auditor) dependence(c claim, index int) Overlap {
	op := &a.ops[index]
	switch {
	case c.holds == queuePlace && op.drains.Has(c.counter) && !op.Has(isa.Jump):
		return Maybe // these are precautions, which hand-written kernels often leave out
	case op.drains != 0 && op.Has(isa.Jump) && (c.holds == result || c.holds == ldsFill) && op.drains.Has(c.counter):
		return Surely
	case c.holds == ldsFill && op.Has(isa.Flat) && c.counter == asm.LoadCounter:
		return Surely // a flat address is never followed, and LLVM always waits here
	case c.conflicts(op):
		if c.counter == asm.DSCounter && op.Has(isa.LDS) && op.Has(isa.Merges) && !c.registers.OverlapsAny(op.Reads) {
			return Never // it loads the other half of the register, and LDS results arrive in order
		}
		return Surely
	case !c.ordersLDS(op):
		return Never
	case !op.isBarrier && c.buffer != AnyBuffer && a.options.AreApart != nil && a.options.AreApart(int(c.buffer), index):
		return Never
	}
	return Maybe
}

// check looks for what the instruction at an index does too early.
func (a *auditPass) check(s *auditState, index int) {
	if !a.assumesFixes {
		if a.recording {
			a.strengthenFixes(s, index)
		}
		return
	}
	if need, youngest := a.unmet(s, index, Surely); !need.Empty() {
		a.report(index, Missing, need, youngest)
		a.wait(&s.Pending, need)
	}
	if a.recording {
		if need, youngest := a.unmet(s, index, Maybe); !need.Empty() {
			a.report(index, Suspect, need, youngest)
			// One warning is enough for each register.
			s.drop(func(it operation) bool { return registerCounters.Has(it.counter) && it.conflicts(&a.ops[index]) })
		}
	}
}

func (a *auditPass) strengthenFixes(s *auditState, index int) {
	for _, f := range a.toFix[index] {
		certainty := Maybe
		if f.Kind == Missing {
			certainty = Surely
		}
		need, _ := a.unmet(s, index, certainty)
		f.Fix = f.Fix.Combine(need)
	}
}

// unmet returns the wait for the operations that an instruction depends on with the given certainty, and the youngest of them.
func (a *auditor) unmet(s *auditState, index int, certainty Overlap) (need Counts, youngest operation) {
	hash := a.ops[index].waitsForHash
	for i := range s.operations {
		if it := &s.operations[i]; it.registerHash&hash != 0 && a.certainty(it, index) == certainty {
			isJudged := certainty == Maybe && it.ordersLDS(&a.ops[index]) && a.options.IsJudged != nil && a.options.IsJudged(index)
			if isJudged || a.isExcused(*it, index) {
				continue
			}
			if need.Empty() || it.precedesInReport(youngest) {
				youngest = *it
			}
			need.Tighten(it.counter, a.loosestCount(&s.Pending, it))
		}
	}
	if need.Empty() {
		return need, youngest
	}
	return a.withoutImplied(&s.Pending, &a.ops[index], need, Counts{}), youngest
}

// precedesInReport says which of two operations a finding names: a claim on data before one on a source or a counter, and then the younger.
func (it *operation) precedesInReport(other operation) bool {
	isMinor := func(c claim) bool { return c.holds == source || c.holds == queuePlace }
	if isMinor(it.claim) != isMinor(other.claim) {
		return isMinor(other.claim)
	}
	return it.age < other.age
}

// isExcused also follows LLVM in letting any wait for memory, just before an instruction, stand for one on vm_vsrc that is no stricter.
func (a *auditor) isExcused(it operation, index int) bool {
	if it.counter != asm.MemorySourceCounter {
		return it.excused
	}
	const longestPadding = 24 // lines
	for _, in := range slices.Backward(a.flow.Code[max(index-longestPadding, 0):index]) {
		if in.Kind == asm.Operation && !in.Has(isa.Wait|isa.Nop) && !in.Tagged(isa.Steers) && in.Op() != isa.VectorNop {
			break
		}
		for _, counter := range [...]asm.Counter{asm.LoadCounter, asm.StoreCounter, asm.DSCounter, asm.SampleCounter, asm.BVHCounter} {
			if count, set := Counts(in.Wait).Get(counter); set && count <= int(it.age) {
				return true
			}
		}
	}
	return false
}

func (a *auditPass) report(index int, kind Kind, fix Counts, pending operation) {
	if !a.recording {
		return
	}
	producer := a.flow.Code[pending.producer]
	subject := fmt.Sprintf("the %s on line %d", producer.Name, producer.Line)
	var message string
	switch {
	case a.ops[index].Has(isa.Jump) && a.ops[index].drains != 0:
		message = subject + " may be pending at this return, and the caller will not wait for it"
	case pending.holds == queuePlace && a.ops[index].isBarrier:
		message = fmt.Sprintf("%s may be pending at this barrier, where %s cannot recover from a memory fault", subject, a.gpu)
	case pending.holds == queuePlace:
		message = subject + " may be pending while the cache is invalidated"
	case pending.counter == asm.VALUResultCounter:
		message = fmt.Sprintf("%s is used while %s may be pending, which expert scheduling mode does not check", pending.registers, subject)
	case pending.holds == wholeWave:
		message = subject + " must finish before any other instruction"
	case pending.holds == source:
		message = fmt.Sprintf("%s is overwritten while %s may still need it", pending.registers, subject)
	case pending.holds == ldsFill && a.ops[index].Has(isa.Flat):
		message = subject + " may still be filling LDS that a flat address can reach"
	case kind == Missing:
		message = fmt.Sprintf("%s is used while %s may be pending", pending.registers, subject)
	case a.ops[index].isBarrier:
		message = subject + " may be pending at this barrier, which is wrong if other waves go on to touch its bytes"
	default:
		message = subject + " may be pending, and it is not known whether it touches the same bytes of LDS"
	}
	if caveat := a.caveat(&pending, index); kind == Suspect && caveat != "" {
		message += "; " + caveat
	}
	a.findings = append(a.findings, Finding{
		Index: index, Kind: kind, Message: message, Fix: fix, Producer: int(pending.producer),
		OverwritesOperand: pending.holds == source && pending.counter == asm.VALUResultCounter,
	})
}
