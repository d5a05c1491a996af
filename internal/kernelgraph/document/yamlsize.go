package document

import (
	"bytes"

	"ldsperf/internal/diag"
)

// checkYAMLSize refuses a text that could take the YAML library more memory than
// MaxValues nodes do. The library has no limit of its own, and 32 MiB of "1," would take 13 GiB.
func checkYAMLSize(input []byte) error {
	// Each use of a %TAG handle copies its prefix, which may be of any length.
	for at := 0; ; at++ {
		found := bytes.Index(input[at:], []byte("%TAG"))
		if found < 0 {
			break
		}
		at += found
		if at == 0 || input[at-1] < ' ' || input[at-1] > '~' { // after any of YAML's line breaks
			return diag.OnLine(diag.Invalidf("yaml_tag", "YAML tags are not accepted; remove the %%TAG directive"), lineAt(input, at))
		}
	}
	const nodesPerHeldMark = 4 // a mark makes up to three tokens, in a queue that is copied as it grows
	if nodeBound(input)+nodesPerHeldMark*longestFlow(input) > MaxValues {
		return diag.TooLargef("this YAML could hold more than the %d values that a graph may have; "+
			"remove its orderTable, or send it as JSON, which is cheaper to read", MaxValues)
	}
	return nil
}

// nodeBound is an upper bound on the number of a text's nodes, comments and anchors. Each of those
// needs a punctuation mark, so it counts marks. Those inside strings only make the bound looser.
func nodeBound(input []byte) int {
	nodes, inEntry := 2, false
	for _, c := range input {
		switch c {
		case ',', '[', '{': // an entry: at most a key and its empty value
			nodes, inEntry = nodes+2, true
		case ':', '?': // a key and a value; or, if the entry has already counted those, the map around them
			nodes++
			if !inEntry {
				nodes++
			}
			inEntry = false
		case '#':
			nodes += 2
		case '-', '&', '!':
			nodes++
		case '\n', ']', '}':
			inEntry = false
		}
	}
	return nodes
}

// longestFlow is at least the number of marks in any line, where lines that are
// within one pair of brackets count as one. The library holds all of their tokens
// at once, until it sees whether a colon follows and makes them a key.
func longestFlow(input []byte) int {
	longest, marks, depth := 0, 0, 0
	depthUnknown := false // a bracket in a string, comment or tag closes nothing, so the depth is no longer known
	for _, c := range input {
		switch c {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(depth-1, 0)
		case '"', '\'', '#', '!', '%':
			depthUnknown = depthUnknown || depth > 0
		case ',', ':', '?', '-', '&', '*', '|', '>':
		case '\n':
			if depth == 0 && !depthUnknown {
				marks = 0
			}
			continue
		default:
			continue
		}
		marks++
		longest = max(longest, marks)
	}
	return longest
}
