package api

import (
	"bytes"
	"errors"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/inspect"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
)

var assemblyRoute = route{cost{fixed: 4 * mebibyte, perByte: 256, most: 384 * mebibyte}, jsonOrText, analyzeAssembly}

type assemblyRequest struct {
	Assembly      *string         `json:"assembly"`
	Arch          string          `json:"arch"`
	WaveSize      *int            `json:"wave_size" validate:"omitnil,min=32"`
	Workgroup     workgroupShape  `json:"workgroup"`
	Kernel        string          `json:"kernel"`
	Kernargs      kernelArguments `json:"kernargs"`
	MemoryLatency *int            `json:"memory_latency_cycles" validate:"omitnil,min=0,max=1000000"`
	Detail        bool            `json:"detail"`
}

func analyzeAssembly(c *call) error {
	// Macros can make any file a long one. A small request finds that out as it exerts itself.
	if c.work.pool != c.server.admission.small {
		if err := c.becomeHeavy(c.route.cost.most); err != nil {
			return err
		}
	}
	var request assemblyRequest
	if err := request.readQuery(c.request.URL.RawQuery); err != nil {
		return err
	}
	isJSON := bytes.HasPrefix(bytes.TrimSpace(c.body), []byte("{"))
	if err := c.readAssembly(&request, isJSON); err != nil {
		return err
	}
	options := inspect.Options{
		WaveSize: valueOr(request.WaveSize, 0), Workgroup: request.Workgroup, Kernel: request.Kernel, Arguments: request.Kernargs,
		MemoryLatency: valueOr(request.MemoryLatency, timeline.DefaultMemoryLatency), Detail: request.Detail, Exert: c.exert,
	}
	if request.Arch != "" {
		gpu, err := target.Parse(request.Arch)
		if options.GPU = &gpu; err != nil {
			return diag.At(err, "arch")
		}
	}
	report, err := inspect.File(c.ctx, strings.TrimPrefix(*request.Assembly, "\ufeff"), options)
	if fault, ok := errors.AsType[*diag.Error](err); ok && isJSON && fault.Pointer == "" {
		return diag.At(err, "assembly")
	} else if err != nil {
		return err
	}
	for _, k := range report.Kernels {
		c.items += len(k.Rows)
		if request.Detail {
			const effortPerDetailedAddress = 10
			if err := c.exert(effortPerDetailedAddress * len(k.LDS) * k.Workgroup[0] * k.Workgroup[1] * k.Workgroup[2]); err != nil {
				return err
			}
		}
	}
	return c.writeReport(report)
}

func (c *call) readAssembly(request *assemblyRequest, isJSON bool) error {
	defer func() { c.body = nil }()
	if !isJSON {
		request.Assembly = new(string(c.body))
		return c.check(request)
	}
	if err := c.decode(request); err != nil || request.Assembly != nil {
		return err
	}
	return required("assembly", "give the file's text, or send the file itself as the body")
}
