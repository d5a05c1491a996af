package api

import (
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
	"ldsperf/internal/enum"
	"ldsperf/internal/formula"
	"ldsperf/internal/layout"
)

var optimizeRoute = route{cost{fixed: 4 * mebibyte, perByte: 32, most: 192 * mebibyte}, jsonOrText, optimize}

// Limits on one tile.
const (
	maxTileAccesses = 256
	maxCandidates   = 10_000
	maxIDBytes      = 2 << 10 // enough for a formula to be its own id
)

type optimizeRequest struct {
	workgroupFields
	Rows            *int          `json:"rows" validate:"required,min=1"`
	Cols            *int          `json:"cols" validate:"required,min=1"`
	ElementBytes    *int          `json:"element_bytes" validate:"required"`
	Accesses        tileAccesses  `json:"accesses"`
	Kinds           []layoutKind  `json:"kinds"`
	MaxExtraBytes   *int          `json:"max_extra_bytes" validate:"omitnil,min=0"`
	Top             *int          `json:"top" validate:"omitnil,min=1,max=100"`
	DirectLoadBytes *int          `json:"direct_load_bytes"`
	Detail          bool          `json:"detail"`
	Candidates      candidateList `json:"candidates"`
}

// layoutKind is 0 where the JSON has null.
type layoutKind uint8

const (
	padding layoutKind = iota + 1
	swizzle
)

func (k *layoutKind) UnmarshalText(text []byte) error {
	index, err := enum.Parse[layoutKind]("kind", string(text), []string{"padding", "swizzle"})
	*k = padding + index
	return err
}

type candidateFields struct {
	ID      jsontext.Value `json:"id"`
	Address string         `json:"address"`
}

type candidateList []candidateFields

func (l *candidateList) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	*l, err = decodeItems[candidateFields](dec, maxCandidates, "candidates")
	return err
}

func optimize(c *call) error {
	var request optimizeRequest
	if err := c.decode(&request); err != nil {
		return err
	}
	w, err := request.workgroup()
	if err != nil {
		return err
	}
	tile, err := request.tile(w)
	if err != nil {
		return err
	}
	options, err := request.options()
	if err != nil {
		return err
	}
	accesses, err := c.tileAccesses(w, tile, request.Accesses)
	if err != nil {
		return err
	}
	c.items = len(accesses) + len(request.Candidates)

	var result *layout.Report
	if request.Candidates == nil {
		result, err = layout.Optimize(tile, accesses, options, c.exert)
	} else {
		result, err = c.scoreCandidates(tile, accesses, request.Candidates, options.Detail)
	}
	if err != nil {
		return err
	}
	return c.writeReport(result)
}

func (r *optimizeRequest) tile(w workgroup) (*layout.Tile, error) {
	if !slices.Contains([]int{1, 2, 4, 8, 16}, *r.ElementBytes) {
		return nil, diag.At(diag.Invalidf("out_of_range", "element_bytes must be 1, 2, 4, 8 or 16; describe packed 4-bit and 6-bit types as bytes"), "element_bytes")
	}
	if direct := r.DirectLoadBytes; direct != nil && *direct != 4 && *direct != 16 {
		return nil, diag.At(diag.Invalidf("out_of_range", "direct_load_bytes must be 4 or 16"), "direct_load_bytes")
	}
	tile := &layout.Tile{
		GPU: w.gpu, Rows: *r.Rows, Cols: *r.Cols, ElementBytes: *r.ElementBytes,
		MaxExtraBytes: valueOr(r.MaxExtraBytes, math.MaxInt), DirectLoadBytes: valueOr(r.DirectLoadBytes, 0),
	}
	return tile, tile.Check()
}

func (r *optimizeRequest) options() (layout.Options, error) {
	const defaultTop = 5
	kinds := r.Kinds
	if kinds == nil {
		kinds = []layoutKind{padding, swizzle}
	}
	if len(kinds) == 0 || slices.Contains(kinds, 0) {
		return layout.Options{}, diag.At(diag.Invalidf("unknown_kind", "kinds must name padding, swizzle or both; leave it out for both"), "kinds")
	}
	return layout.Options{
		Padding: slices.Contains(kinds, padding), Swizzle: slices.Contains(kinds, swizzle),
		Top: valueOr(r.Top, defaultTop), Detail: r.Detail,
	}, nil
}

// scoreCandidates refuses a formula that cannot be read, or too much work, before it scores any.
func (c *call) scoreCandidates(tile *layout.Tile, accesses []layout.Access, list candidateList, detail bool) (*layout.Report, error) {
	grid := formula.Grid{Rows: tile.Rows, Cols: tile.Cols}
	candidates := make([]layout.Candidate, len(list))
	err := eachItem("candidates", list, func(i int, fields *candidateFields) error {
		if fields.ID.Kind() == 'n' {
			fields.ID = nil
		}
		if kind := fields.ID.Kind(); fields.ID != nil && kind != '"' && kind != '0' || len(fields.ID) > maxIDBytes {
			return diag.At(diag.Invalidf("wrong_type", "want a string or a number, of at most %d bytes as JSON", maxIDBytes), "id")
		}
		if fields.Address == "" {
			return required("address", `give a formula such as "row*144 + col*2"`)
		}
		f, err := formula.ParseGrid(fields.Address)
		if err == nil {
			err = c.formulas.SpendOnGrid(f, &grid)
		}
		if err != nil {
			return diag.At(err, "address")
		}
		candidates[i] = layout.Candidate(*fields)
		return c.ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return layout.Score(tile, accesses, candidates, detail, c.exert)
}
