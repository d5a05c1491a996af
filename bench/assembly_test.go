package bench

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"ldsperf/internal/testenv"
)

var targetDirective = regexp.MustCompile(`\.amdgcn_target "amdgcn-amd-amdhsa--(gfx[0-9a-f]+)`)

// compiledFile is a real compiler's output that names its target.
type compiledFile struct{ path, text, arch string }

func compiledFiles(b *testing.B) (files []compiledFile) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(b, "cases/real"), "*.gfx*"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		if stated := targetDirective.FindSubmatch(text); stated != nil {
			files = append(files, compiledFile{path, string(text), string(stated[1])})
		}
	}
	return files
}

var localLabel = regexp.MustCompile(`\.LBB\w+`)

// lengthened gives a kernel so many copies of its body, one after the other. It is empty if the kernel's labels are not LLVM's.
func lengthened(text string, copies int) string {
	start, end := strings.Index(text, "\n\ts_"), strings.Index(text, "\n.Lfunc_end")
	if start < 0 || end < start {
		return ""
	}
	var bodies strings.Builder
	for i := range copies {
		next := ".Lcopy" + strconv.Itoa(i)
		body := localLabel.ReplaceAllString(text[start:end], "${0}_"+strconv.Itoa(i))
		// Each copy starts from the work-item ids again, so that its addresses are as much work as the first's.
		bodies.WriteString("\nv_mbcnt_lo_u32_b32 v0, -1, 0\nv_mbcnt_hi_u32_b32 v0, -1, v0" + strings.ReplaceAll(body, "s_endpgm", "s_branch "+next) + "\n" + next + ":")
	}
	// What follows the last LDS instruction is not traced, which would favour the shorter kernel.
	return text[:start] + bodies.String() + "\nds_write_b32 v0, v0\ns_endpgm" + text[end:]
}

func BenchmarkAssembly(b *testing.B) {
	url, files := serve(b)+"/assembly/analyze", compiledFiles(b)
	ours := func(b *testing.B, text string) testenv.Side {
		body := []byte(text)
		return testenv.Timed(func() { post(b, url, body) })
	}
	// geometricMean runs a comparison on each file to which it applies.
	geometricMean := func(b *testing.B, sides func(compiledFile) (first, second testenv.Side)) float64 {
		var sum, count float64
		for _, f := range files {
			if first, second := sides(f); first != nil {
				ratio := testenv.Compare(b, 7, first, second)
				b.Logf("%s: %.2f", filepath.Base(f.path), ratio)
				sum, count = sum+math.Log(ratio), count+1
			}
		}
		b.ReportMetric(count, "files")
		return math.Exp(sum / count)
	}

	b.Run("against-llvm-mca", func(b *testing.B) {
		b.ReportMetric(geometricMean(b, func(f compiledFile) (_, _ testenv.Side) {
			mca := func() error {
				return exec.Command(testenv.Tool(b, "llvm-mca-22"), "-mtriple=amdgcn-amd-amdhsa", "-mcpu="+f.arch, "-iterations=1", "-o", os.DevNull, f.path).Run()
			}
			if mca() != nil {
				return nil, nil
			}
			return testenv.Timed(func() { _ = mca() }), ours(b, f.text)
		}), "x-faster-than-llvm-mca")
	})
	b.Run("ten-times-the-input", func(b *testing.B) {
		b.ReportMetric(geometricMean(b, func(f compiledFile) (_, _ testenv.Side) {
			if lengthened(f.text, 1) == "" {
				return nil, nil
			}
			return ours(b, lengthened(f.text, 10)), ours(b, lengthened(f.text, 1))
		}), "x-time")
	})
}
