package ldsperf

import (
	stdjson "encoding/json"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
)

// Limits on one tile.
const (
	MaxTileAccesses = 256
	MaxCandidates   = 10_000
)

// OptimizeRequest is a tile in the LDS, with the accesses that it should serve without conflicts.
type OptimizeRequest struct {
	Arch          string       `json:"arch" validate:"required"`                                    // a gfx name, a product or a target id
	WaveSize      int          `json:"wave_size,omitzero"`                                          // the target's usual one by default
	WorkgroupSize int          `json:"workgroup_size,omitzero" validate:"omitempty,min=1,max=1024"` // one wave by default
	Rows          int          `json:"rows,omitzero" validate:"required,min=1"`
	Cols          int          `json:"cols,omitzero" validate:"required,min=1"`
	ElementBytes  int          `json:"element_bytes,omitzero" validate:"required"` // 1, 2, 4, 8 or 16
	Accesses      []TileAccess `json:"accesses,omitzero"`
	Kinds         []SearchKind `json:"kinds,omitzero"`                                    // both by default
	MaxExtraBytes *int         `json:"max_extra_bytes,omitzero" validate:"omitnil,min=0"` // whatever the LDS has room for by default
	Top           int          `json:"top,omitzero" validate:"omitempty,min=1,max=100"`   // how many layouts to list; 5 by default
	// DirectLoadBytes is 4 or 16 if each lane loads so many bytes of the tile straight into the LDS.
	DirectLoadBytes int         `json:"direct_load_bytes,omitzero"`
	Detail          bool        `json:"detail,omitzero"`      // adds each element's bank
	Candidates      []Candidate `json:"candidates,omitzero"`  // layouts to score, in place of a search
	Definitions     Definitions `json:"definitions,omitzero"` // which the layouts may use
}

var (
	tileAccessLimit  = listLimit{MaxTileAccesses, "accesses to a tile"}
	candidateLimit   = listLimit{MaxCandidates, "candidates"}
	optimizeDecoding = decoding(limitedList[TileAccess](tileAccessLimit), limitedList[Candidate](candidateLimit))
)

// UnmarshalJSON reads the body of POST /lds/optimize.
func (r *OptimizeRequest) UnmarshalJSON(text []byte) error {
	type fields OptimizeRequest
	return decodeRequest(text, (*fields)(r), optimizeDecoding)
}

// TileAccess is one instruction's use of a tile or, with Store or Load, all the instructions that move the whole of it.
type TileAccess struct {
	Opcode  string `json:"opcode,omitzero"`
	Offset0 *uint8 `json:"offset0,omitzero"` // as in an Access, over the row-major tile
	Offset1 *uint8 `json:"offset1,omitzero"`
	// Row and Col are those of each work-item's first element.
	Row    Coordinate `json:"row,omitzero"`
	Col    Coordinate `json:"col,omitzero"`
	Weight *int       `json:"weight,omitzero"` // how often it runs; 1 by default
	// Store and Load are register layouts, as Triton's IR prints them. An access with one has no other field but Weight.
	Store string `json:"store,omitzero"`
	Load  string `json:"load,omitzero"`
}

// Coordinate is each work-item's row or column. It has either a Formula or Values, and in JSON is just that one.
type Coordinate struct {
	Formula Formula
	Values  LaneValues
}

var errMixedCoordinate = diag.Invalidf("unexpected_field", "give a formula or a list, not both")

// MarshalJSON writes a string or a list.
func (c Coordinate) MarshalJSON() ([]byte, error) {
	switch {
	case c.Formula == "":
		return c.Values.MarshalJSON()
	case c.Values != nil:
		return nil, errMixedCoordinate
	}
	return json.Marshal(c.Formula)
}

// UnmarshalJSON reads a string or a list.
func (c *Coordinate) UnmarshalJSON(text []byte) error { return decode(text, c, plainDecoding) }

// UnmarshalJSONFrom is UnmarshalJSON for a streaming decoder.
func (c *Coordinate) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*c = Coordinate{}
	switch dec.PeekKind() {
	case '"':
		return json.UnmarshalDecode(dec, &c.Formula)
	case '[', 'n':
		return c.Values.UnmarshalJSONFrom(dec)
	}
	return wrongType(dec, `a formula in quotes, such as "lane%16" or "0", or a list with an entry for each work-item`)
}

// Definitions are the lines "#name = …" of Triton's IR. Any other text is passed over. In JSON they may also be a list of lines.
type Definitions string

// UnmarshalJSON reads a string or a list of them.
func (d *Definitions) UnmarshalJSON(text []byte) error { return decode(text, d, plainDecoding) }

// UnmarshalJSONFrom is UnmarshalJSON for a streaming decoder.
func (d *Definitions) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case '"', 'n':
		return json.UnmarshalDecode(dec, (*string)(d))
	case '[':
		// The lines are joined as they come, since a list of millions of empty ones would take far more memory than its text.
		var text strings.Builder
		_, err := dec.ReadToken()
		for line := ""; err == nil && dec.PeekKind() != ']'; {
			err = json.UnmarshalDecode(dec, &line)
			text.WriteString(line + "\n")
		}
		if *d = Definitions(text.String()); err == nil {
			_, err = dec.ReadToken()
		}
		return err
	}
	return wrongType(dec, `the IR's lines "#name = …", as one string or a list of strings`)
}

// SearchKind is a kind of layout to look for.
type SearchKind string

// The kinds. Swizzles include rotations and permutations of the rows. With both, the search also combines them.
const (
	SearchPadding SearchKind = "padding"
	SearchSwizzle SearchKind = "swizzle"
)

var searchKinds = newChoices("kind", "", []choice[SearchKind, SearchKind]{{SearchPadding, SearchPadding}, {SearchSwizzle, SearchSwizzle}})

// UnmarshalText reads a kind's name, in any letter case.
func (k *SearchKind) UnmarshalText(text []byte) error { return searchKinds.unmarshal(k, text) }

// Candidate is a layout of the caller's.
type Candidate struct {
	ID      stdjson.RawMessage `json:"id,omitzero"`      // a JSON string or number, which its Verdict repeats
	Address string             `json:"address,omitzero"` // an element's byte address, as a formula of row and col
	Layout  string             `json:"layout,omitzero"`  // in place of Address: a shared layout of Triton's, or a swizzle of CuTe's
}
