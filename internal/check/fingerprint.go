package check

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
)

// addFingerprints names each finding by its kernel, its rule and the form of its instruction, and by how
// many findings that are alike in those come before it. No line number, comment or register number goes in.
func (p *Pass) addFingerprints() {
	const bytesShown = 8
	kernel := sha256.Sum256([]byte(strings.ToLower(p.Kernel.Name)))
	alike := map[string]uint64{}
	var key []byte
	for i := range p.Findings {
		f := &p.Findings[i]
		key = append(key[:0], kernel[:bytesShown]...)
		key = appendWord(key, string(f.Rule))
		if f.Rule != diag.Stall { // a stall's greatest cause can change with any change of timing
			key = appendWord(key, f.Kind)
		}
		if f.Line > 0 {
			key = appendForm(key, p.Kernel.Code[f.Index])
		}
		alike[string(key)]++
		sum := sha256.Sum256(binary.AppendUvarint(key, alike[string(key)]))
		f.Fingerprint = hex.EncodeToString(sum[:bytesShown])
	}
}

func appendWord(key []byte, word string) []byte { return append(append(key, word...), 0) }

// appendForm adds an instruction's mnemonic, the kinds and widths of its operands, and its modifiers.
func appendForm(key []byte, in *asm.Instruction) []byte {
	key = appendWord(key, cmp.Or(string(in.Op()), in.Name))
	for _, operand := range in.Operands {
		key = append(key, byte(operand.Kind), byte(operand.Registers.Count))
	}
	for _, m := range in.Modifiers {
		key = binary.AppendVarint(appendWord(key, m.Name), m.Value)
	}
	return key
}
