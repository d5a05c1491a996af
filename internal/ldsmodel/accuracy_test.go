package ldsmodel_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

var update = flag.Bool("update", false, "rewrite the oracle's recorded answers and the tables in docs/accuracy.md")

// published is a figure that somebody measured on a GPU, or stated.
type published struct {
	Name, Source, Arch, Opcode, Basis string
	Addresses                         []*int64
	ConflictCycles                    int `json:"conflict_cycles"`
	DataCycles                        int `json:"idx_active_cycles"`
	OneWave                           int `json:"one_wave_cycles"`
	FourWaves                         int `json:"four_wave_cycles"`
	Misaligned, Disputed              bool
}

func (p published) analyze(model target.Model, waves int) (ldsmodel.Analysis, error) {
	gpu := must(target.Parse(p.Arch))
	a := accessOf(gpu, p.Opcode, "0", len(p.Addresses))
	for i, address := range p.Addresses {
		a.Addresses[i] = ldsmodel.Inactive
		if address != nil {
			a.Addresses[i] = *address
		}
	}
	a.Addresses = slices.Repeat(a.Addresses, waves)
	return ldsmodel.Analyze(gpu, model, a, false)
}

func TestHardwareGivesThePublishedFigures(t *testing.T) {
	for _, p := range readJSON[[]published](t, "testdata/measured.json") {
		one, four := must(p.analyze(target.Hardware, 1)), must(p.analyze(target.Hardware, 4))
		switch {
		case p.Disputed:
		case slices.Contains(codes(one.Warnings), "misaligned") != p.Misaligned,
			!p.Misaligned && one.ConflictCycles != p.ConflictCycles,
			p.DataCycles != 0 && one.DataCycles != p.DataCycles,
			p.OneWave != 0 && (one.Cycles != p.OneWave || four.Cycles != p.FourWaves):
			t.Errorf("%s: got %+v, and %d cycles for four waves", p.Name, one, four.Cycles)
		}
	}
}

func TestAccuracyTablesAreCurrent(t *testing.T) {
	const page, begin, end = "../../docs/accuracy.md", "<!-- generated: go test ./internal/ldsmodel -update -->\n", "<!-- end -->"
	text := string(must(os.ReadFile(page)))
	before, rest, _ := strings.Cut(text, begin)
	_, after, _ := strings.Cut(rest, end)
	want := before + begin + accuracyTables(readJSON[[]published](t, "testdata/measured.json")) + end + after
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if text != want {
		t.Errorf("%s is out of date; run go test ./internal/ldsmodel -update", page)
	}
}

func accuracyTables(cases []published) string {
	var sources []string
	bySource := map[string][]published{}
	for _, p := range cases {
		source, _, _ := strings.Cut(p.Name, "-")
		if bySource[source] == nil {
			sources = append(sources, source)
		}
		bySource[source] = append(bySource[source], p)
	}

	var summary, timings, figures strings.Builder
	summary.WriteString("| source | cases | `hardware` equal | `rocroller` covers | `rocroller` equal | `rocroller` agrees on whether there is a conflict |\n|---|--:|--:|--:|--:|--:|\n")
	timings.WriteString("| cycles per read, one wave / four | published | `hardware` | `rocroller` |\n|---|--:|--:|--:|\n")
	figures.WriteString("| conflict cycles | GPU | opcode | basis | published | `hardware` | `rocroller` |\n|---|---|---|---|--:|--:|--:|\n")
	for _, source := range sources {
		var total, hardwareEqual, covered, rocRollerEqual, verdicts int
		for _, p := range bySource[source] {
			hardware := must(p.analyze(target.Hardware, 1))
			rocRoller, refused := p.analyze(target.RocRoller, 1)
			shown, basis := fmt.Sprint(rocRoller.ConflictCycles), p.Basis
			if refused != nil {
				shown = "–"
			}
			switch {
			case p.Disputed:
				basis += ", disputed"
			case p.Misaligned:
				basis += ", misaligned"
			default:
				total++
				hardwareEqual += count(hardware.ConflictCycles == p.ConflictCycles)
				covered += count(refused == nil)
				rocRollerEqual += count(refused == nil && rocRoller.ConflictCycles == p.ConflictCycles)
				verdicts += count(refused == nil && (rocRoller.ConflictCycles > 0) == (p.ConflictCycles > 0))
			}
			fmt.Fprintf(&figures, "| %s | %s | `%s` | %s | %d | %d | %s |\n", p.Name, p.Arch, p.Opcode, basis, p.ConflictCycles, hardware.ConflictCycles, shown)
			if p.OneWave != 0 {
				fmt.Fprintf(&timings, "| %s | %d / %d | %d / %d | %d / %d |\n", p.Name, p.OneWave, p.FourWaves,
					hardware.Cycles, must(p.analyze(target.Hardware, 4)).Cycles, rocRoller.Cycles, must(p.analyze(target.RocRoller, 4)).Cycles)
			}
		}
		fmt.Fprintf(&summary, "| %s | %d | %d | %d | %d | %d |\n", source, total, hardwareEqual, covered, rocRollerEqual, verdicts)
	}
	return summary.String() + "\n" + timings.String() + "\n<details><summary>Every case</summary>\n\n" + figures.String() + "\n</details>\n"
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
