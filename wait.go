package ldsperf

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/enum"
	"ldsperf/internal/target"
	"ldsperf/internal/waitcount"
)

// Wait is a wait in a request. It has either Text, which is a string in JSON, or any of the other fields.
type Wait struct {
	Text string `json:"-"` // "zero", "max", or wait instructions such as "s_waitcnt vmcnt(2)"

	// Each count is how many operations may still be pending on that counter.
	Load    *int      `json:"load,omitzero"`
	Store   *int      `json:"store,omitzero"`
	VS      *int      `json:"vs,omitzero"`
	DS      *int      `json:"ds,omitzero"`
	KM      *int      `json:"km,omitzero"`
	Exp     *int      `json:"exp,omitzero"`
	Tensor  *int      `json:"tensor,omitzero"`
	Drain   []Counter `json:"drain,omitzero"` // counters to wait to zero on, if anything is pending
	Comment string    `json:"comment,omitzero"`

	emptyText bool // its JSON was "", which is refused, and not {}, which waits for nothing
}

// waitObject is a Wait without its JSON methods.
type waitObject Wait

var (
	drainLimit   = listLimit{64, "counters in a drain"}
	drainList    = limitedList[Counter](drainLimit)
	waitDecoding = decoding(drainList)

	errMixedWait = diag.Invalidf("unexpected_field", "a wait is either a text or counts, not both")
)

// counts are in the order of the counters.
func (w *Wait) counts() [waitcount.Settable]*int {
	return [...]*int{w.Load, w.Store, w.VS, w.DS, w.KM, w.Exp, w.Tensor}
}

func (w *Wait) isMixed() bool {
	return w.Text != "" && (w.counts() != [waitcount.Settable]*int{} || w.Drain != nil || w.Comment != "")
}

// MarshalJSON writes a string or an object.
func (w Wait) MarshalJSON() ([]byte, error) {
	switch {
	case w.isMixed():
		return nil, errMixedWait
	case w.Text != "" || w.emptyText:
		return json.Marshal(w.Text)
	}
	return json.Marshal(waitObject(w))
}

// UnmarshalJSON reads a string or an object.
func (w *Wait) UnmarshalJSON(text []byte) error { return decode(text, w, waitDecoding) }

// UnmarshalJSONFrom is UnmarshalJSON for a streaming decoder.
func (w *Wait) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*w = Wait{}
	switch dec.PeekKind() {
	case '"':
		err := json.UnmarshalDecode(dec, &w.Text)
		w.emptyText = w.Text == ""
		return err
	case '{':
		return json.UnmarshalDecode(dec, (*waitObject)(w))
	}
	return wrongType(dec, `"zero", "max", a wait instruction, or an object of counts such as {"ds": 0}`)
}

func (w *Wait) parse(gpu target.Target, model target.Model) (waitcount.Wait, error) {
	switch {
	case w.isMixed():
		return waitcount.Wait{}, errMixedWait
	case w.Text == "" && !w.emptyText:
		return w.parseCounts(gpu.ID)
	case enum.Same(w.Text, "zero"):
		return waitcount.Wait{Counts: waitcount.Zero(gpu.ID)}, nil
	case enum.Same(w.Text, "max"):
		return waitcount.Wait{Counts: waitcount.Max(gpu.ID, model)}, nil
	}
	return waitcount.Parse(gpu, w.Text)
}

func (w *Wait) parseCounts(gpu target.ID) (wait waitcount.Wait, err error) {
	for i, count := range w.counts() {
		if count == nil {
			continue
		}
		counter := asm.Counter(i)
		if err := waitcount.CheckCounter(gpu, counter); err != nil {
			return wait, diag.At(err, counter)
		}
		if *count < 0 {
			return wait, diag.At(diag.Invalidf("out_of_range", "%s must be at least 0; leave it out for no wait", counter), counter)
		}
		wait.Counts.Tighten(counter, *count)
	}
	if err := drainLimit.check("drain", len(w.Drain)); err != nil {
		return wait, err
	}
	for i, name := range w.Drain {
		counter, err := enum.Parse[asm.Counter]("counter", string(name), asm.CounterNames[:waitcount.Settable])
		if err == nil {
			err = waitcount.CheckCounter(gpu, counter)
		}
		if err != nil {
			return wait, diag.At(err, "drain", i)
		}
		wait.Drain |= 1 << counter
	}
	if w.Comment != "" {
		wait.Comments = []string{w.Comment}
	}
	return wait, nil
}
