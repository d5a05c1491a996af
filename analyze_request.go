package ldsperf

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
)

// AnalyzeRequest is a batch of accesses to price.
type AnalyzeRequest struct {
	Arch     string `json:"arch" validate:"required"` // a gfx name, a product or a target id
	WaveSize int    `json:"wave_size,omitzero"`       // the target's usual one by default
	// WorkgroupSize is one wave by default, except that a list of addresses then stands for a workgroup of its own length.
	WorkgroupSize int        `json:"workgroup_size,omitzero" validate:"omitempty,min=1,max=1024"`
	Model         Model      `json:"model,omitzero"`
	Detail        bool       `json:"detail,omitzero"` // adds each result's Groups and Banks
	OnError       ErrorScope `json:"on_error,omitzero"`
	Accesses      []Access   `json:"accesses,omitzero"`
}

// Access is one LDS instruction as a workgroup executes it. It has either Address or Addresses, in bytes.
type Access struct {
	Opcode string `json:"opcode"` // such as "ds_read_b128", in any target's spelling
	// Offset0 and Offset1 are for two-address opcodes only, in the opcode's own units. They default to 0 and 1.
	Offset0   *uint8     `json:"offset0,omitzero"`
	Offset1   *uint8     `json:"offset1,omitzero"`
	Addresses LaneValues `json:"addresses,omitzero"`
	Address   Formula    `json:"address,omitzero"`
	// Operation and LDS tag the kernel's operation and the buffer. The reply totals the accesses that share tags.
	Operation *int `json:"operation,omitzero"`
	LDS       *int `json:"lds,omitzero"`

	lists      []LaneValues // in place of Addresses, if its JSON has them as an audit gives them
	unreadable *diag.Error  // why its JSON could not be read
}

// NoTag stands for a tag that an access was not given, as in rocRoller.
const NoTag = -1

// Tags returns the access's operation and buffer, with NoTag for either that it lacks.
func (a *Access) Tags() (operation, lds int) {
	return valueOr(a.Operation, NoTag), valueOr(a.LDS, NoTag)
}

// ErrorScope is what a bad access spoils.
type ErrorScope string

// The scopes.
const (
	FailRequest ErrorScope = "request" // the default
	FailItem    ErrorScope = "item"    // its result has an Error, and the others are answered
)

var errorScopes = newChoices("on_error", false, []choice[ErrorScope, bool]{{FailRequest, false}, {FailItem, true}})

// UnmarshalText reads a scope's name, in any letter case.
func (s *ErrorScope) UnmarshalText(text []byte) error { return errorScopes.unmarshal(s, text) }

var (
	accessLimit         = listLimit{MaxAccesses, "accesses"}
	detailedAccessLimit = listLimit{MaxDetailedAccesses, "accesses with detail or as text"}

	analyzeDecoding        = decoding(limitedList[Access](accessLimit))
	lenientAnalyzeDecoding = decoding(json.UnmarshalFromFunc(decodeAccessesSeparately))
)

// UnmarshalJSON reads the body of POST /lds/analyze. An access that cannot be read
// is kept, for Analyze to report, since OnError may ask for the others' results.
func (r *AnalyzeRequest) UnmarshalJSON(text []byte) error {
	type fields AnalyzeRequest
	before := *r
	err := decodeRequest(text, (*fields)(r), analyzeDecoding)
	if fault, ok := errors.AsType[*Error](err); ok && fault.Kind == Invalid && strings.HasPrefix(fault.Pointer, "/accesses/") {
		*r = before
		return decodeRequest(text, (*fields)(r), lenientAnalyzeDecoding)
	}
	return err
}

// decodeAccessesSeparately reads each access by itself, which is slower but gets past a bad one, and takes an audit's lists.
func decodeAccessesSeparately(dec *jsontext.Decoder, accesses *[]Access) error {
	return decodeList(dec, accesses, accessLimit, func(access *Access) error {
		text, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if err := access.decodeOne(text); err != nil {
			// Its tags are kept as far as they can be read, so that its operation's total fails too.
			var tags struct {
				Operation *int `json:"operation"`
				LDS       *int `json:"lds"`
			}
			_ = json.Unmarshal(text, &tags, plainDecoding, json.RejectUnknownMembers(false))
			*access = Access{Operation: tags.Operation, LDS: tags.LDS, unreadable: explainJSON(err, text)}
		}
		return nil
	})
}
