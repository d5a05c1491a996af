package objfile

import (
	"bytes"
	"cmp"
	"math"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
)

// readMetadata returns what a code object's notes say of each kernel, by its symbol.
func (f *elfFile) readMetadata() (map[string]ir.Metadata, error) {
	const metadataNote = 32
	all := map[string]ir.Metadata{}
	err := f.notes("AMDGPU", metadataNote, func(content []byte) error {
		r := &metadataReader{decoder: msgpack.NewDecoder(bytes.NewReader(content)), itemsLeft: int(f.mostBytes / bytesPerItem)}
		r.eachField(func(key string) {
			if key != "amdhsa.kernels" {
				r.skip()
				return
			}
			r.eachItem(func() {
				name, metadata := r.kernel()
				all[name] = metadata
			})
		})
		if r.err != nil {
			return diag.Malformedf("the code object is damaged: its metadata cannot be read (%s)", diag.Quote(r.err.Error()))
		}
		return nil
	})
	return all, err
}

// bytesPerItem is about the most memory that one byte of MessagePack, such as an empty map, can come to.
const bytesPerItem = 128

// metadataReader reads MessagePack value by value, so that neither a
// claimed length nor deep nesting takes memory. It keeps its first error.
type metadataReader struct {
	decoder   *msgpack.Decoder
	itemsLeft int
	err       error
}

var errTooManyItems = diag.TooLargef("it has too many values")

// keep notes the error of a read, and passes its value on.
func keep[T any](r *metadataReader, read func() (T, error)) (value T) {
	if r.err == nil {
		value, r.err = read()
	}
	return value
}

func (r *metadataReader) repeat(count int, visit func()) {
	for ; count > 0 && r.err == nil; count-- {
		r.itemsLeft--
		if r.itemsLeft < 0 {
			r.err = errTooManyItems
		}
		visit()
	}
}

func (r *metadataReader) eachItem(visit func()) { r.repeat(keep(r, r.decoder.DecodeArrayLen), visit) }

// eachField visits a map's keys. The visitor must read or skip the value.
func (r *metadataReader) eachField(visit func(key string)) {
	r.repeat(keep(r, r.decoder.DecodeMapLen), func() { visit(r.text()) })
}

func (r *metadataReader) text() string { return keep(r, r.decoder.DecodeString) }

func (r *metadataReader) integer() int {
	return int(min(max(keep(r, r.decoder.DecodeInt64), math.MinInt32), math.MaxInt32))
}

func (r *metadataReader) atInteger() bool {
	code := keep(r, r.decoder.PeekCode)
	return msgpcode.IsFixedNum(code) || msgpcode.Uint8 <= code && code <= msgpcode.Int64
}

// skip passes over one value. The decoder's own Skip calls itself for each level of nesting.
func (r *metadataReader) skip() {
	for pending := 1; pending > 0 && r.err == nil; pending-- {
		switch code := keep(r, r.decoder.PeekCode); {
		case r.err != nil:
		case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
			pending += keep(r, r.decoder.DecodeArrayLen)
		case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
			pending += 2 * keep(r, r.decoder.DecodeMapLen)
		default:
			r.err = r.decoder.Skip()
		}
	}
}

func (r *metadataReader) kernel() (symbol string, m ir.Metadata) {
	var name string
	var required, plain [3]int
	m.Numbers = map[string]int{}
	r.eachField(func(key string) {
		switch {
		case key == ".name":
			name = r.text()
		case key == ".symbol":
			symbol = strings.TrimSuffix(r.text(), descriptorSuffix)
		case key == ".args":
			r.eachItem(func() { m.Arguments = append(m.Arguments, r.argument()) })
		case key == ".reqd_workgroup_size":
			required = r.shape()
		case key == ".workgroup_size":
			plain = r.shape()
		case r.atInteger():
			m.Numbers[strings.TrimPrefix(key, ".")] = r.integer()
		default:
			r.skip()
		}
	})
	m.Workgroup = cmp.Or(required, plain)
	return cmp.Or(symbol, name), m
}

func (r *metadataReader) shape() [3]int {
	var sizes []int
	r.eachItem(func() { sizes = append(sizes, r.integer()) })
	if len(sizes) != 3 {
		return [3]int{}
	}
	return [3]int(sizes)
}

func (r *metadataReader) argument() (a ir.Argument) {
	r.eachField(func(key string) {
		switch {
		case key == ".name" && msgpcode.IsString(keep(r, r.decoder.PeekCode)):
			a.Name = r.text()
		case key == ".offset":
			a.Offset = r.integer()
		case key == ".size":
			a.Size = r.integer()
		case key == ".value_kind":
			a.Kind = r.text()
		default:
			r.skip()
		}
	})
	return a
}
