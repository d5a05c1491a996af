package cu_test

import (
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"ldsperf"
	"ldsperf/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the timing tables and the plot of docs/accuracy.md")

// measurement is a loop that somebody timed on a GPU, with what is predicted for it.
type measurement struct {
	ID, Family, Arch, Label string
	Workgroup               int
	WorkgroupsPerCU         int     `json:"workgroups_per_cu"`
	Value                   float64 // cycles of an iteration, or of one of its groups
	Groups                  int
	WaveFlops               int `json:"mfma_flop_per_iteration_per_wave"`

	annotated string // the listing, whose comments have the measurements

	byDefault, byMCA float64
	calibrated       []float64 // with the memory of each other variant's trace
	ownFit           float64
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var comments = regexp.MustCompile(`;.*`)

func (m *measurement) request(text string) ldsperf.AuditRequest {
	return ldsperf.AuditRequest{Assembly: text, Arch: m.Arch, Workgroup: ldsperf.Shape{m.Workgroup}, WorkgroupsPerCU: &m.WorkgroupsPerCU}
}

// predict sees only the instructions. The calibration may be nil.
func (m *measurement) predict(t *testing.T, c *ldsperf.Calibration) float64 {
	request := m.request(comments.ReplaceAllString(m.annotated, ""))
	if c != nil {
		request.MemoryLatencyCycles, request.MemoryBytesPerCycle = &c.MemoryLatencyCycles, &c.MemoryBytesPerCycle
	}
	k := must(ldsperf.Audit(t.Context(), request)).Kernels[0]
	for _, loop := range k.Loops {
		if loop.Label != m.Label {
			continue
		}
		if want := m.WaveFlops * k.Assumptions.Waves; m.WaveFlops > 0 && loop.MatrixFlops != want {
			t.Errorf("%s: %d flops an iteration, want %d", m.ID, loop.MatrixFlops, want)
		}
		return float64(loop.CyclesPerIteration) / float64(max(m.Groups, 1))
	}
	t.Fatalf("%s has no loop %s", m.ID, m.Label)
	return 0
}

// asTrace turns the listing back into rocprofv3's CSV, with an address of its own for each instruction.
func (m *measurement) asTrace() string {
	var rows [][]string
	labels := map[string]int{}
	for line := range strings.Lines(m.annotated) {
		code, comment, _ := strings.Cut(line, ";")
		code = strings.TrimSpace(code)
		if label, isLabel := strings.CutSuffix(code, ":"); isLabel {
			labels[label] = len(rows)
		} else if code != "" && code[0] != '.' {
			var hits, cycles float64
			fmt.Sscanf(comment, "%g | %g", &hits, &cycles) //nolint:errcheck // A line that never ran has no figures.
			rows = append(rows, []string{"1", strconv.Itoa(4 * len(rows)), code, fmt.Sprintf("%.0f", hits), fmt.Sprintf("%.0f", hits*cycles)})
		}
	}
	for i, row := range rows {
		mnemonic, operand, _ := strings.Cut(row[2], " ")
		if place, isBranch := labels[operand]; isBranch {
			row[2] = fmt.Sprint(mnemonic, " ", uint16(place-i-1))
		}
	}
	var text strings.Builder
	text.WriteString("CodeObj,Vaddr,Instruction,Hitcount,Latency\n")
	csv.NewWriter(&text).WriteAll(rows) //nolint:errcheck // A builder takes anything.
	return text.String()
}

// mca is llvm-mca's figure for the loop, whose cycles are CDNA's issue slots of 4.
func (m *measurement) mca(t *testing.T) float64 {
	const iterations = 10
	text := comments.ReplaceAllString(m.annotated, "")
	start := strings.Index(text, m.Label+":")
	body := text[start : strings.LastIndex(text, m.Label)+len(m.Label)]
	report := testenv.Run(t, body+"\n", "llvm-mca-22", "-mtriple=amdgcn", "-mcpu="+m.Arch, fmt.Sprint("-iterations=", iterations),
		"-skip-unsupported-instructions=any", "-all-views=false", "-summary-view")
	cycles := must(strconv.Atoi(regexp.MustCompile(`Total Cycles: +(\d+)`).FindStringSubmatch(report)[1]))
	return 4 * float64(cycles) / iterations / float64(max(m.Groups, 1))
}

func readMeasurements(t *testing.T) (traced, micro []*measurement) {
	folder := testenv.Shared(t, "cases/timing")
	var all []*measurement
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(folder, "measured.json"))), &all); err != nil {
		t.Fatal(err)
	}
	for _, m := range all {
		m.annotated = string(must(os.ReadFile(filepath.Join(folder, m.ID+".s"))))
		m.byDefault = m.predict(t, nil)
		if m.Groups > 0 {
			micro = append(micro, m)
		} else {
			traced = append(traced, m)
		}
	}
	for _, m := range traced {
		if m.Family == "" {
			continue
		}
		calibration := must(ldsperf.Audit(t.Context(), m.request(m.asTrace()))).Calibration
		m.ownFit = m.predict(t, calibration)
		for _, other := range traced {
			if other != m && other.Family == m.Family {
				other.calibrated = append(other.calibrated, other.predict(t, calibration))
			}
		}
	}
	return traced, micro
}

// A predictor gives any number of figures for a loop.
type predictor func(*measurement) []float64

func byDefault(m *measurement) []float64  { return []float64{m.byDefault} }
func byMCA(m *measurement) []float64      { return []float64{m.byMCA} }
func calibrated(m *measurement) []float64 { return m.calibrated }

func ownFit(m *measurement) []float64 {
	if m.Family == "" {
		return nil
	}
	return []float64{m.ownFit}
}

// meanError is in percent, over the loops that have figures.
func meanError(predict predictor, loops ...*measurement) float64 {
	var sum, count float64
	for _, m := range loops {
		figures := predict(m)
		for _, figure := range figures {
			sum += math.Abs(figure/m.Value-1) / float64(len(figures))
		}
		count += float64(min(len(figures), 1))
	}
	return 100 * sum / count
}

// ranking counts the pairs of variants that were measured over 5% apart. A predicted tie is not right.
type ranking struct {
	pairs, right int
	// These were predicted too far apart to be called close.
	calledRight, calledWrong int
}

func rank(predict predictor, loops []*measurement) (r ranking) {
	for _, fast := range loops {
		for _, slow := range loops {
			if fast.Family == "" || fast.Family != slow.Family || slow.Value <= 1.05*fast.Value {
				continue
			}
			r.pairs++
			ratio := predict(slow)[0] / predict(fast)[0]
			if ratio > 1 {
				r.right++
			}
			if ratio > 1+ldsperf.TooClose {
				r.calledRight++
			} else if 1/ratio > 1+ldsperf.TooClose {
				r.calledWrong++
			}
		}
	}
	return r
}

func TestAgainstHardware(t *testing.T) {
	traced, micro := readMeasurements(t)
	for _, m := range micro {
		if got := meanError(byDefault, m); got > 2 {
			t.Errorf("%s is off by %.1f%%", m.ID, got)
		}
	}
	if got := meanError(byDefault, traced...); got > 10 {
		t.Errorf("with the defaults, the traced loops are off by %.1f%%", got)
	}
	if got := meanError(calibrated, traced...); got > 10 {
		t.Errorf("with the memory of other variants, they are off by %.1f%%", got)
	}
	if r := rank(byDefault, traced); 100*r.right < 65*r.pairs {
		t.Errorf("%d of %d pairs are ranked right", r.right, r.pairs)
	}

	t.Run("the manual is current", func(t *testing.T) {
		for _, m := range append(micro, traced...) {
			m.byMCA = m.mca(t)
		}
		const page, begin, end = "../../../docs/accuracy.md", "<!-- generated: go test ./internal/timeline/cu -update -->\n", "<!-- end -->"
		before, rest, _ := strings.Cut(string(must(os.ReadFile(page))), begin)
		_, after, _ := strings.Cut(rest, end)
		keepCurrent(t, page, before+begin+tables(traced, micro)+end+after)
		keepCurrent(t, "../../../docs/timing.svg", plot(traced))
	})
}

func keepCurrent(t *testing.T, path, want string) {
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(must(os.ReadFile(path))) != want {
		t.Errorf("%s is out of date; run go test ./internal/timeline/cu -update", path)
	}
}
