package tracefile

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
)

// readCSV finds its columns by the header's names.
func (b *builder) readCSV(text string) error {
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = -1, true, true
	var columns []int
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return diag.Invalidf("bad_trace", "the trace is not valid CSV: %s", diag.Quote(err.Error()))
		}
		line, _ := reader.FieldPos(0)
		switch {
		case len(record) == 1 && strings.TrimSpace(record[0]) == "":
		case columns == nil:
			columns, err = findColumns(record, line)
		default:
			err = b.addRecord(line, record, columns)
		}
		if err != nil {
			return err
		}
	}
}

// columnNames are in the order in which addRecord takes them. Older traces have no Idle.
var columnNames = []string{"Instruction", "Vaddr", "Hitcount", "Latency", "Idle"}

func findColumns(header []string, line int) (columns []int, err error) {
	for i, name := range columnNames {
		column := slices.IndexFunc(header, func(field string) bool { return strings.EqualFold(strings.TrimSpace(field), name) })
		if column >= 0 {
			columns = append(columns, column)
		} else if i < len(columnNames)-1 {
			return nil, badRow(line, "the header has no column %s", name)
		}
	}
	return columns, nil
}

func (b *builder) addRecord(line int, record []string, columns []int) (err error) {
	if needed := slices.Max(columns) + 1; len(record) < needed {
		return badRow(line, "it has %d columns, and needs %d", len(record), needed)
	}
	r := row{text: record[columns[0]]}
	for i, figure := range []*int64{&r.address, &r.hits, &r.latency, &r.idle}[:len(columns)-1] {
		field := strings.TrimSpace(record[columns[i+1]])
		*figure, err = strconv.ParseInt(field, 0, 64)
		if err != nil {
			return badRow(line, "its %s is %s, and not a whole number", columnNames[i+1], diag.Quote(field))
		}
	}
	return b.add(line, r)
}

// The columns of a row of code.json. Some traces end at the latency.
const (
	textColumn    = 0
	addressColumn = 5
	hitsColumn    = 6
	latencyColumn = 7
	idleColumn    = 9
)

func (b *builder) readJSON(text string) error {
	var file struct{ Code []jsontext.Value }
	if err := json.Unmarshal([]byte(text), &file, json.MatchCaseInsensitiveNames(true)); err != nil {
		return diag.Invalidf("bad_trace", "the trace is not JSON with a list of rows as its code: %s", diag.Quote(err.Error()))
	}
	for i, value := range file.Code {
		var (
			fields []jsontext.Value
			r      row
		)
		if json.Unmarshal(value, &fields) != nil || len(fields) <= latencyColumn {
			return badRow(i+1, "it must be a list of at least %d columns", latencyColumn+1)
		}
		into := [...]any{textColumn: &r.text, addressColumn: &r.address, hitsColumn: &r.hits, latencyColumn: &r.latency, idleColumn: &r.idle}
		for column, field := range fields[:min(len(fields), len(into))] {
			if into[column] != nil && json.Unmarshal(field, into[column]) != nil {
				return badRow(i+1, "its column %d cannot be %s", column+1, diag.Quote(string(field)))
			}
		}
		if err := b.add(i+1, r); err != nil {
			return err
		}
	}
	return nil
}
