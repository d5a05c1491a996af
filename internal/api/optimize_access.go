package api

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
	"ldsperf/internal/layout"
)

// maxWeight keeps the weighted sums well inside 64 bits.
const maxWeight = 1_000_000_000

// tileAccessFields are an access to a tile's elements, as requests spell it.
type tileAccessFields struct {
	opcodeFields
	Row    coordinate `json:"row"`
	Col    coordinate `json:"col"`
	Weight *int       `json:"weight"`
}

type tileAccesses []tileAccessFields

func (l *tileAccesses) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	*l, err = decodeItems[tileAccessFields](dec, maxTileAccesses, "accesses to a tile")
	return err
}

// coordinate is each work-item's row or column, by formula or by list.
type coordinate struct {
	formula *string
	list    laneValues
}

func (c *coordinate) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case '"':
		return json.UnmarshalDecode(dec, &c.formula)
	case '[', 'n':
		return c.list.UnmarshalJSONFrom(dec)
	}
	return wrongType(dec, `a formula in quotes, such as "lane%16" or "0", or a list with an entry for each work-item`)
}

func (c *call) coordinates(w workgroup, field string, given coordinate) (laneValues, error) {
	if given.formula == nil && given.list == nil {
		return nil, required(field, `give a formula such as "lane%16", or a list`)
	}
	values, err := c.resolve(w, given.formula, given.list)
	return values, diag.At(err, field)
}

func (c *call) tileAccesses(w workgroup, tile *layout.Tile, list tileAccesses) ([]layout.Access, error) {
	if len(list) == 0 {
		return nil, required("accesses", "give a list of accesses, each with an opcode, a row and a col")
	}
	accesses := make([]layout.Access, len(list))
	return accesses, eachItem("accesses", list, func(i int, fields *tileAccessFields) error {
		weight := valueOr(fields.Weight, 1)
		if weight < 0 || weight > maxWeight {
			return diag.At(diag.Invalidf("out_of_range", "weight must be at least 0 and at most %d", maxWeight), "weight")
		}
		instruction, err := fields.instruction(w.gpu.ID)
		if err != nil {
			return err
		}
		a := &accesses[i]
		*a = layout.Access{Opcode: instruction.Opcode, Offsets: instruction.Offsets, Weight: weight}
		if a.Rows, err = c.coordinates(w, "row", fields.Row); err != nil {
			return err
		}
		if a.Cols, err = c.coordinates(w, "col", fields.Col); err != nil {
			return err
		}
		const effortPerWorkItem = 16
		if err := c.exert(effortPerWorkItem * w.size); err != nil {
			return err
		}
		return tile.CheckAccess(*a)
	})
}
