package api

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
	"ldsperf/internal/enum"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

var analyzeRoute = route{cost{perByte: 128, most: 384 * mebibyte}, jsonOrText, analyze}

type analyzeRequest struct {
	workgroupFields
	Model    target.Model `json:"model"`
	Detail   bool         `json:"detail"`
	OnError  errorScope   `json:"on_error"`
	Accesses accessBatch  `json:"accesses"`
}

// errorScope is what a bad access spoils.
type errorScope uint8

const (
	wholeRequest errorScope = iota
	itemAlone
)

func (s *errorScope) UnmarshalText(text []byte) (err error) {
	*s, err = enum.Parse[errorScope]("on_error", string(text), []string{wholeRequest: "request", itemAlone: "item"})
	return err
}

type accessTags struct {
	Operation *int `json:"operation"`
	LDS       *int `json:"lds"`
}

type taggedAccess struct {
	accessFields
	accessTags
	undecodable error
}

type accessBatch struct {
	items []taggedAccess
	// separately reads each access by itself, which is slower but gets past a bad one.
	separately bool
}

func (b *accessBatch) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	b.items, err = decodeList(dec, maxAccesses, "accesses", func(item *taggedAccess) error {
		if !b.separately {
			return json.UnmarshalDecode(dec, item)
		}
		text, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if err := json.Unmarshal(text, item, strict); err != nil {
			*item = taggedAccess{undecodable: explainJSON(err, text)}
			_ = json.Unmarshal(text, &item.accessTags) // as far as they go, so that its operation fails too
		}
		return nil
	})
	return err
}

func analyze(c *call) error {
	var request analyzeRequest
	err := c.decode(&request)
	if fault, ok := errors.AsType[*diag.Error](err); ok && fault.Kind == diag.Invalid && strings.HasPrefix(fault.Pointer, "/accesses/") {
		request = analyzeRequest{Accesses: accessBatch{separately: true}}
		err = c.decode(&request)
	}
	if err != nil {
		return err
	}
	w, err := request.workgroup()
	if err != nil {
		return err
	}
	w.anyLength = request.WorkgroupSize == nil
	accesses, detail := request.Accesses.items, request.Detail || c.format == mediaText
	if accesses == nil {
		return required("accesses", "give a list of accesses, each with an opcode and an address")
	}
	if detail && len(accesses) > maxDetailedAccesses {
		return diag.At(tooMany(maxDetailedAccesses, "accesses with detail or as text"), "accesses")
	}
	if err := checkFormulaWork(w, "accesses", accesses); err != nil {
		return err
	}

	items := make([]ldsmodel.Item, len(accesses))
	err = eachItem("accesses", accesses, func(i int, access *taggedAccess) error {
		items[i].Tags = ldsmodel.Tags{Operation: valueOr(access.Operation, ldsmodel.NoTag), LDS: valueOr(access.LDS, ldsmodel.NoTag)}
		items[i].Tagged = access.accessTags != accessTags{}
		err := c.analyzeAccess(w, request.Model, detail, access, &items[i])
		if err != nil && request.OnError == itemAlone && !c.formulas.Exhausted() {
			if fault, ok := errors.AsType[*diag.Error](diag.At(err, "accesses", i)); ok {
				items[i].Error, err = fault, nil
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	c.items = len(items)
	return c.writeReport(ldsmodel.NewBatch(w.gpu.ID, request.Model, items))
}

func (c *call) analyzeAccess(w workgroup, model target.Model, detail bool, fields *taggedAccess, item *ldsmodel.Item) error {
	if fields.undecodable != nil {
		return fields.undecodable
	}
	a, err := c.access(w, fields.accessFields)
	if err != nil {
		return err
	}
	if detail {
		const effortPerDetailedAddress = 200
		if err := c.exert(effortPerDetailedAddress * len(a.Addresses)); err != nil {
			return err
		}
	}
	analysis, err := ldsmodel.Analyze(w.gpu, model, a, detail)
	if err != nil {
		return fields.place(err)
	}
	item.Analysis, item.Opcode = &analysis, a.Opcode
	return nil
}
