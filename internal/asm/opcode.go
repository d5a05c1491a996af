package asm

import (
	_ "embed" // for the tables
	"encoding/json"
	"strconv"
	"strings"
	"sync"

	"ldsperf/internal/target"
)

//go:generate sh -c "go run ./gen >opcodes.txt"

// Opcode is a mnemonic without its encoding suffix. Aliases are opcodes of their own.
type Opcode struct {
	Name string

	traits       Traits
	targets      [len(encodingSuffixes)]uint16
	counted      bool // the disassembler prints this name, so its operands are known
	fewest, most int
	widths       []uint16
	passes       [target.Count]uint8
}

var noOpcode = &Opcode{}

var (
	//go:embed opcodes.txt
	opcodeTable string
	// rocRoller's matrix latencies, in passes, by target and spelling.
	//go:embed passes.json
	passesTable []byte
)

type spelling struct {
	*Opcode
	encoding Encoding
}

var spellings = sync.OnceValue(func() map[string]spelling {
	var passes map[string]map[string]uint8
	if err := json.Unmarshal(passesTable, &passes); err != nil {
		panic(err) // the table is part of the program
	}
	all, classify := map[string]spelling{}, classifier()
	for line := range strings.Lines(opcodeTable) {
		if line[0] == '#' {
			continue
		}
		op := parseOpcodeRow(strings.Fields(line))
		op.traits = classify(op.Name)
		for id := range target.Count {
			op.passes[id] = passes[columnOf(id).String()][op.Name]
		}
		for encoding, suffix := range encodingSuffixes {
			if op.targets[encoding] != 0 {
				all[op.Name+suffix] = spelling{op, Encoding(encoding)}
			}
		}
	}
	return all
})

func parseOpcodeRow(fields []string) *Opcode {
	number := func(text string, base int) uint16 {
		value, _ := strconv.ParseUint(text, base, 16)
		return uint16(value)
	}
	op := &Opcode{Name: fields[0]}
	for i := range op.targets {
		op.targets[i] = number(fields[1+i], 16)
	}
	if rest := fields[1+len(op.targets):]; len(rest) > 0 {
		op.counted, op.fewest, op.most = true, int(number(rest[0], 10)), int(number(rest[1], 10))
		for _, width := range rest[2:] {
			op.widths = append(op.widths, number(width, 10))
		}
	}
	return op
}

// columnOf is the GPU whose facts the tables hold for the given one's family.
func columnOf(gpu target.ID) target.ID {
	return [target.Families]target.ID{0, 0, 1, 2, 3, 4, 5, 6, 6, 7, 9}[gpu.Family()]
}

func findOpcode(gpu target.ID, mnemonic string) (spelling, bool) {
	found, ok := spellings()[mnemonic]
	return found, ok && found.targets[found.encoding]&(1<<columnOf(gpu)) != 0
}
