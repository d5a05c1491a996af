package cli

import (
	"context"
	"iter"
	"runtime"

	"golang.org/x/sync/errgroup"

	"ldsperf"
)

// result is what came of one part of an input. Each input ends with one that has no reply.
type result struct {
	input  *input
	reply  ldsperf.AuditReply
	err    error
	isLast bool
}

// auditAll audits the inputs' parts on every processor, and yields the results in order.
// Only a few parts are ahead of the caller at any time, which bounds the memory.
func auditAll(ctx context.Context, inputs []*input, request ldsperf.AuditRequest) iter.Seq[result] {
	return func(yield func(result) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		const mostWorkers = 8 // Each holds some tens of megabytes, and the one reader cannot feed more.
		workers := min(runtime.GOMAXPROCS(0), mostWorkers)
		p := &pipeline{inOrder: make(chan chan result, 2*workers)}
		p.workers.SetLimit(workers)
		go p.feed(ctx, inputs, request)
		for pending := range p.inOrder {
			// After the caller stops, the rest are still taken, so that the feeder and the workers end.
			if r := <-pending; ctx.Err() == nil && !yield(r) {
				cancel()
			}
		}
	}
}

type pipeline struct {
	workers errgroup.Group
	inOrder chan chan result
}

// reserve takes the next place in the order of the results.
func (p *pipeline) reserve() chan<- result {
	pending := make(chan result, 1)
	p.inOrder <- pending
	return pending
}

func (p *pipeline) feed(ctx context.Context, inputs []*input, request ldsperf.AuditRequest) {
	defer close(p.inOrder)
	for _, in := range inputs {
		if ctx.Err() != nil {
			return
		}
		err := p.split(ctx, in, request)
		p.reserve() <- result{input: in, err: err, isLast: true}
	}
}

func (p *pipeline) split(ctx context.Context, in *input, request ldsperf.AuditRequest) error {
	content, done, err := in.open()
	if err != nil {
		return err
	}
	defer done()
	request, overrides, err := withTritonLaunch(request, in.path)
	if err != nil {
		return err
	}
	head := make([]byte, 64)
	n, _ := content.ReadAt(head, 0) // A short file gives less.
	in.isBinary = ldsperf.IsBinary(head[:n])
	if !in.isBinary {
		if err := checkIsAssembly(in.path, head[:n], content); err != nil {
			return err
		}
	}
	return ldsperf.SplitAudit(ctx, request, ldsperf.AuditFile{Content: content, PickOnly: in.inFolder}, func(part ldsperf.AuditPart) error {
		pending := p.reserve()
		p.workers.Go(func() error {
			reply, err := part.Audit(ctx)
			for i := range reply.Kernels {
				reportOverrides(&reply.Kernels[i], overrides)
			}
			pending <- result{input: in, reply: reply, err: err}
			return nil
		})
		return ctx.Err()
	})
}
