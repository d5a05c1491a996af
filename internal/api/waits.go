package api

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/enum"
	"ldsperf/internal/target"
	"ldsperf/internal/waitcount"
)

// waitValue is a wait as requests spell it: a word, instructions, or an object.
type waitValue struct {
	text   string
	fields *waitFields
}

type waitFields struct {
	Load    *int        `json:"load"`
	Store   *int        `json:"store"`
	VS      *int        `json:"vs"`
	DS      *int        `json:"ds"`
	KM      *int        `json:"km"`
	Exp     *int        `json:"exp"`
	Tensor  *int        `json:"tensor"`
	Drain   counterList `json:"drain"`
	Comment string      `json:"comment"`
}

func (w *waitValue) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case '"':
		return json.UnmarshalDecode(dec, &w.text)
	case '{':
		return json.UnmarshalDecode(dec, &w.fields)
	}
	return wrongType(dec, `"zero", "max", a wait instruction, or an object of counts such as {"ds": 0}`)
}

type counterList []string

func (l *counterList) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	const longest = 64
	*l, err = decodeItems[string](dec, longest, "counters in a drain")
	return err
}

func (w waitValue) wait(gpu target.Target, model target.Model) (waitcount.Wait, error) {
	switch {
	case w.fields != nil:
		return w.fields.wait(gpu.ID)
	case enum.Same(w.text, "zero"):
		return waitcount.Wait{Counts: waitcount.Zero(gpu.ID)}, nil
	case enum.Same(w.text, "max"):
		return waitcount.Wait{Counts: waitcount.Max(gpu.ID, model)}, nil
	}
	return waitcount.Parse(gpu, w.text)
}

func (f *waitFields) wait(gpu target.ID) (wait waitcount.Wait, err error) {
	for i, count := range [waitcount.Settable]*int{f.Load, f.Store, f.VS, f.DS, f.KM, f.Exp, f.Tensor} {
		if count == nil {
			continue
		}
		counter := asm.Counter(i)
		if err = waitcount.CheckCounter(gpu, counter); err == nil && *count < 0 {
			err = diag.Invalidf("out_of_range", "%s must be at least 0; leave it out for no wait", counter)
		}
		if err != nil {
			return wait, diag.At(err, counter)
		}
		wait.Counts.Tighten(counter, *count)
	}
	for i, name := range f.Drain {
		counter, err := enum.Parse[asm.Counter]("counter", name, asm.CounterNames[:waitcount.Settable])
		if err == nil {
			err = waitcount.CheckCounter(gpu, counter)
		}
		if err != nil {
			return wait, diag.At(err, "drain", i)
		}
		wait.Drain |= 1 << counter
	}
	if f.Comment != "" {
		wait.Comments = []string{f.Comment}
	}
	return wait, nil
}
