package cu_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// This file writes the timing part of docs/accuracy.md.

func tables(traced, micro []*measurement) string {
	var b strings.Builder
	onGFX942 := slices.DeleteFunc(slices.Clone(traced), func(m *measurement) bool { return m.Arch != "gfx942" })
	onGFX950 := slices.DeleteFunc(slices.Clone(traced), func(m *measurement) bool { return m.Arch != "gfx950" })
	variants := slices.DeleteFunc(slices.Clone(traced), func(m *measurement) bool { return m.Family == "" })
	b.WriteString("| mean error in cycles an iteration | what the figure is | `ldsperf` | `llvm-mca` × 4 |\n|---|---|--:|--:|\n")
	for _, row := range []struct {
		name, basis string
		predict     predictor
		loops       []*measurement
	}{
		{"microbenchmarks", "fitted: the issue rules come from them", byDefault, micro},
		{"traced loops, with defaults", "both of the next two rows", byDefault, traced},
		{"of them on gfx942", "predicted, from published memory figures and the traced issue rules", byDefault, onGFX942},
		{"of them on gfx950", "fitted: the default bandwidths, and the share that a unit recovers, were chosen on them", byDefault, onGFX950},
		{"variants, calibrated on the trace of one other variant", "predicted, as the mean over each choice of the other; but the fit's weights were chosen on them", calibrated, variants},
		{"variants, calibrated on their own trace", "fitted", ownFit, variants},
	} {
		fmt.Fprintf(&b, "| %d %s | %s | %.1f%% | %.1f%% |\n", len(row.loops), row.name, row.basis, meanError(row.predict, row.loops...), meanError(byMCA, row.loops...))
	}

	b.WriteString("\n| pairs of variants measured over 5% apart | in the right order | predicted over 5% apart, rightly | and wrongly |\n|---|--:|--:|--:|\n")
	for i, predict := range []predictor{byDefault, byMCA} {
		r := rank(predict, traced)
		fmt.Fprintf(&b, "| %s | %d of %d | %d | %d |\n", []string{"`ldsperf`, with defaults", "`llvm-mca`"}[i], r.right, r.pairs, r.calledRight, r.calledWrong)
	}

	b.WriteString("\n<details><summary>Every loop</summary>\n\n| loop | GPU | measured | with defaults | error | calibrated on another | `llvm-mca` × 4 |\n|---|---|--:|--:|--:|--:|--:|\n")
	for _, m := range slices.Concat(traced, micro) {
		others := ""
		if len(m.calibrated) > 0 {
			others = fmt.Sprintf("%.0f–%.0f", slices.Min(m.calibrated), slices.Max(m.calibrated))
		}
		fmt.Fprintf(&b, "| %s | %s | %.5g | %.5g | %+.1f%% | %s | %.5g |\n", m.ID, m.Arch, m.Value, m.byDefault, 100*(m.byDefault/m.Value-1), others, m.byMCA)
	}
	return b.String() + "\n</details>\n"
}

// plot draws predicted against measured cycles, on logarithmic axes.
func plot(loops []*measurement) string {
	const margin, side, least, most = 60.0, 400.0, 500.0, 16000.0
	x := func(cycles float64) float64 { return margin + side*math.Log(cycles/least)/math.Log(most/least) }
	y := func(cycles float64) float64 { return margin + side + 20 - x(cycles) }
	var b strings.Builder
	b.WriteString(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 490 470" width="490" font-family="sans-serif" font-size="12">` + "\n")
	b.WriteString(`<title>Predicted against measured cycles an iteration</title><rect width="490" height="470" fill="#fff"/>` + "\n")
	for tick := least; tick <= most; tick *= 2 {
		fmt.Fprintf(&b, `<path d="M%.0f %.0fv%.0fM%.0f %.0fh%.0f" stroke="#ddd"/>`, x(tick), y(most), side, margin, y(tick), side)
		fmt.Fprintf(&b, `<text x="%.0f" y="436" text-anchor="middle">%.0f</text><text x="55" y="%.0f" text-anchor="end">%.0f</text>`+"\n", x(tick), tick, y(tick)+4, tick)
	}
	fmt.Fprintf(&b, `<path d="M%.0f %.0fL%.0f %.0f" stroke="#555"/>`+"\n", x(least), y(least), x(most), y(most))
	b.WriteString(`<text x="260" y="458" text-anchor="middle">measured cycles an iteration</text>` +
		`<text transform="translate(13 220) rotate(-90)" text-anchor="middle">predicted</text>` + "\n")
	const (
		ours   = `<circle cx="%.0f" cy="%.0f" r="4" fill="#0072b2" fill-opacity=".75"/>`
		theirs = `<path d="M%.0f %.0fm-4 -4l8 8m0 -8l-8 8" stroke="#d55e00" stroke-width="1.5"/>`
	)
	for _, m := range loops {
		fmt.Fprintf(&b, ours+theirs+"\n", x(m.Value), y(m.byDefault), x(m.Value), y(m.byMCA))
	}
	fmt.Fprintf(&b, ours+`<text x="90" y="44">ldsperf, with defaults</text>`+theirs+`<text x="90" y="64">llvm-mca × 4</text>`+"\n</svg>\n", 78.0, 40.0, 78.0, 60.0)
	return b.String()
}
