// Command gen prints the opcode table of package isa.
//
// It takes one valid line for each encoding of each opcode, which it calls a seed. LLVM's
// tables say what the seed reads and writes. Then it changes one operand or modifier of the
// seed at a time, and records which changes the assembler takes. That is some ten million
// lines, and a few minutes. Names of GPUs as arguments limit it to their instruction sets.
package main

import (
	"log"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"ldsperf/internal/isa/llvm"
	"ldsperf/internal/target"
)

// column is all that is known of one instruction set at one wave size.
type column struct {
	gpu      target.Target
	forms    []*form
	aliases  []alias
	keywords []keyword
}

func main() {
	var (
		columns  []*column
		families [target.Families][]*column
	)
	for _, gpu := range target.All() {
		if gpu.InstructionSet() != gpu.String() || len(os.Args) > 1 && !slices.Contains(os.Args, gpu.String()) {
			continue
		}
		for _, gpu.WaveSize = range gpu.WaveSizes() {
			c := &column{gpu: gpu}
			columns, families[gpu.Family()] = append(columns, c), append(families[gpu.Family()], c)
		}
	}
	var group errgroup.Group
	group.SetLimit(2)
	for _, family := range families {
		group.Go(func() error {
			// Within a family, a seed that is the same line and the same opcode takes the same changes.
			known := map[string]*form{}
			for _, c := range family {
				c.fill(known)
				log.Printf("%s, wave%d: %d forms, %d aliases", c.gpu, c.gpu.WaveSize, len(c.forms), len(c.aliases))
			}
			return nil
		})
	}
	_ = group.Wait() // a failure has ended the program
	printTable(os.Stdout, columns)
}

func (c *column) fill(known map[string]*form) {
	plain := llvm.Assembler{GPU: c.gpu}
	samples := must(plain.Samples())
	assemblers := []llvm.Assembler{plain}
	if c.gpu.Generation() >= target.GFX12 {
		assemblers = append(assemblers, llvm.Assembler{GPU: c.gpu, True16: true})
	}
	seen := map[string]bool{}
	for _, assembler := range assemblers {
		var fresh []*form
		for _, f := range findSeeds(assembler, samples) {
			if seen[f.identity()] {
				continue
			}
			seen[f.identity()] = true
			key := f.identity() + f.seed.String()
			if known[key] == nil {
				known[key], fresh = f, append(fresh, f)
			}
			c.forms = append(c.forms, known[key])
		}
		for batch := range slices.Chunk(fresh, 500) {
			probeForms(assembler, batch)
		}
	}
	c.forms = append(c.forms, imageForms(plain, samples)...)
	nameOperations(c.forms)
	c.aliases = findAliases(assemblers[len(assemblers)-1], samples, c.forms)
	c.keywords = findKeywords(plain)
}

// probeForms learns all that the forms take. Each stage builds on the answers to the one before.
func probeForms(assembler llvm.Assembler, forms []*form) {
	for _, stage := range []func(*form, *questions){
		(*form).askSuffixes, (*form).askRequiredModifiers, (*form).askOperands, (*form).askModifiers, (*form).askValues, (*form).askOrder,
	} {
		var q questions
		for _, f := range forms {
			stage(f, &q)
		}
		q.settle(assembler)
	}
}

// questions are lines for the assembler, each with what to do with its answer. They are sent together.
type questions struct {
	lines    []string
	handlers []func(llvm.Answer)
}

func (q *questions) ask(line string, handle func(llvm.Answer)) {
	q.lines, q.handlers = append(q.lines, line), append(q.handlers, handle)
}

func (q *questions) settle(assembler llvm.Assembler) {
	for i, answer := range must(assembler.Assemble(q.lines)) {
		q.handlers[i](answer)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
