package ldsperf

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/scheduler/streams"
)

// Stream is instructions that stay in order. It has either Instructions or Assembly.
type Stream struct {
	Instructions []Entry `json:"instructions,omitzero"`
	Assembly     string  `json:"assembly,omitzero"` // an entry on each line
}

// Entry is one item of a stream. Any part may be absent. In JSON, one that has only Text may be a string.
type Entry struct {
	Text string `json:"text,omitzero"` // one line of assembly
	// Addresses or Address gives an LDS instruction's addresses, without its offsets.
	Addresses LaneValues `json:"addresses,omitzero"`
	Address   Formula    `json:"address,omitzero"`
	Wait      *Wait      `json:"wait,omitzero"`
	Lock      Lock       `json:"lock,omitzero"`
	Unlock    Unlock     `json:"unlock,omitzero"`
	Sync      SyncName   `json:"sync,omitzero"`
	LDS       BufferTags `json:"lds,omitzero"`
}

// entryObject is an Entry without its JSON methods.
type entryObject Entry

var (
	streamLimit = listLimit{streams.MaxStreams, "streams"}
	entryLimit  = listLimit{ir.MaxInstructions, "instructions"}
	tagLimit    = listLimit{256, "tags on a barrier"}
	entryList   = limitedList[Entry](entryLimit)
)

// decodeStreams holds the entries of all the streams together to their limit.
func decodeStreams(dec *jsontext.Decoder, list *[]Stream) error {
	entries := 0
	return decodeList(dec, list, streamLimit, func(stream *Stream) error {
		var given struct {
			Instructions []Entry `json:"instructions"`
			Assembly     *string `json:"assembly"`
		}
		err := json.UnmarshalDecode(dec, &given)
		*stream = Stream{Instructions: given.Instructions, Assembly: valueOr(given.Assembly, "")}
		if given.Assembly != nil && *given.Assembly == "" {
			stream.Assembly = "\n" // An empty text is still a text.
		}
		entries += len(stream.Instructions)
		if entries > entryLimit.most {
			return placed(dec.StackPointer(), entryLimit.exceeded())
		}
		return err
	})
}

// UnmarshalJSON reads a string or an object.
func (e *Entry) UnmarshalJSON(text []byte) error { return decode(text, e, waitDecoding) }

// UnmarshalJSONFrom is UnmarshalJSON for a streaming decoder.
func (e *Entry) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case '"':
		token, err := dec.ReadToken()
		*e = Entry{Text: token.String()}
		return err
	case '{':
		return json.UnmarshalDecode(dec, (*entryObject)(e))
	}
	return wrongType(dec, "a line of assembly, or an object with text, wait, lock, unlock or sync")
}

// Lock is one of rocRoller's locks, which keep other streams from a resource.
type Lock string

// The locks, in the order in which a stream may take them.
const (
	LockBranch Lock = "branch"
	LockM0     Lock = "m0"
	LockVCC    Lock = "vcc"
	LockSCC    Lock = "scc"
)

var locks = newChoices("lock", streams.NoLock, []choice[Lock, streams.Lock]{
	{LockBranch, streams.BranchLock}, {LockM0, streams.M0Lock}, {LockVCC, streams.VCCLock}, {LockSCC, streams.SCCLock},
})

// UnmarshalText reads a lock's name, in any letter case.
func (l *Lock) UnmarshalText(text []byte) error { return locks.unmarshal(l, text) }

// Unlock is the lock that an entry releases: UnlockTop, or a lock by name, as in Unlock(LockM0).
type Unlock string

// UnlockTop releases the lock that the stream took last. In JSON it is true.
const UnlockTop Unlock = "top"

func (u Unlock) parse() (streams.Lock, error) {
	if u == UnlockTop {
		return streams.TopLock, nil
	}
	lock, err := locks.lookup(Lock(u))
	return lock, diag.At(err, "unlock")
}

// MarshalJSON writes a lock's name, or true.
func (u Unlock) MarshalJSON() ([]byte, error) {
	if u == UnlockTop {
		return []byte("true"), nil
	}
	return json.Marshal(string(u))
}

// UnmarshalJSON reads a lock's name, or true.
func (u *Unlock) UnmarshalJSON(text []byte) error { return decode(text, u, plainDecoding) }

// UnmarshalJSONFrom is UnmarshalJSON for a streaming decoder.
func (u *Unlock) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case 't':
		*u = UnlockTop
		return dec.SkipValue()
	case 'f', 'n':
		*u = ""
		return dec.SkipValue()
	case '"':
		return json.UnmarshalDecode(dec, (*Lock)(u))
	}
	return wrongType(dec, "a lock's name, or true for the top lock")
}

// SyncName names a point at which streams meet.
type SyncName string

// UnmarshalText refuses an empty name, which would otherwise be taken for no sync.
func (s *SyncName) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return diag.Invalidf("required", "sync is required: give the sync a name")
	}
	*s = SyncName(text)
	return nil
}

// BufferTags are the LDS buffer that an instruction touches, or those that a barrier orders.
// In JSON a single tag needs no list.
type BufferTags []int

// UnmarshalJSON reads a tag or a list of them.
func (t *BufferTags) UnmarshalJSON(text []byte) error { return decode(text, t, plainDecoding) }

// UnmarshalJSONFrom is UnmarshalJSON for a streaming decoder.
func (t *BufferTags) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case '0':
		*t = BufferTags{0}
		return decodeInteger(dec, &(*t)[0])
	case '[', 'n':
		return decodeList(dec, (*[]int)(t), tagLimit, func(tag *int) error {
			if dec.PeekKind() == 'n' {
				return wrongType(dec, "an integer")
			}
			return decodeInteger(dec, tag)
		})
	}
	return wrongType(dec, "an integer tag or, on a barrier, a list of them")
}
