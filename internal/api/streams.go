package api

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/ir"
	"ldsperf/internal/scheduler"
)

type streamList []streamFields

type streamFields struct {
	Instructions entryList `json:"instructions"`
	Assembly     *string   `json:"assembly"`
}

func (l *streamList) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	entries := 0
	*l, err = decodeList(dec, scheduler.MaxStreams, "streams", func(stream *streamFields) error {
		err := json.UnmarshalDecode(dec, stream)
		if entries += len(stream.Instructions); entries > ir.MaxInstructions {
			return placed(dec.StackPointer(), tooMany(ir.MaxInstructions, "instructions"))
		}
		return err
	})
	return err
}

type entryList []entryValue

func (l *entryList) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	*l, err = decodeItems[entryValue](dec, ir.MaxInstructions, "instructions")
	return err
}

// entryValue is a line of text, or an object.
type entryValue struct {
	text   string
	fields *entryFields
}

type entryFields struct {
	Text string `json:"text"`
	addressFields
	Wait   *waitValue     `json:"wait"`
	Lock   scheduler.Lock `json:"lock"`
	Unlock unlockValue    `json:"unlock"`
	Sync   *string        `json:"sync"`
	LDS    tagList        `json:"lds"`
}

func (v *entryValue) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case '"':
		token, err := dec.ReadToken()
		v.text = token.String()
		return err
	case '{':
		return json.UnmarshalDecode(dec, &v.fields)
	}
	return wrongType(dec, "a line of assembly, or an object with text, wait, lock, unlock or sync")
}

// unlockValue is a lock's name, or true for the top lock.
type unlockValue scheduler.Lock

func (v *unlockValue) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case 't':
		*v = unlockValue(scheduler.TopLock)
		return dec.SkipValue()
	case 'f', 'n':
		return dec.SkipValue()
	case '"':
		return json.UnmarshalDecode(dec, (*scheduler.Lock)(v))
	}
	return wrongType(dec, "a lock's name, or true for the top lock")
}

// tagList is one tag, or a list of them.
type tagList []int

func (l *tagList) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	const longest = 256
	switch dec.PeekKind() {
	case '0':
		*l = tagList{0}
		return json.UnmarshalDecode(dec, &(*l)[0])
	case '[', 'n':
		*l, err = decodeList(dec, longest, "tags on a barrier", func(tag *int) error {
			if dec.PeekKind() == 'n' {
				return wrongType(dec, "an integer")
			}
			return json.UnmarshalDecode(dec, tag)
		})
		return err
	}
	return wrongType(dec, "an integer tag or, on a barrier, a list of them")
}
