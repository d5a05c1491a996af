package api

import (
	"net/http"

	"ldsperf/internal/diag"
)

// wordingHeader is how the page asks for messages that name its own fields.
const wordingHeader = "Ldsperf-Wording"

func wordingFor(r *http.Request) diag.Wording {
	if r.Header.Get(wordingHeader) == "page" {
		return pageWording
	}
	return httpWording
}

// httpWording is the advice that only makes sense to a caller over HTTP.
var httpWording = diag.Wording{
	diag.ArchExample:     "?arch=gfx942",
	diag.OpcodeList:      "GET /targets",
	diag.KeepLineEnds:    "with its line ends (curl needs --data-binary)",
	diag.KeepLineBreaks:  "with curl, use --data-binary, since -d drops line breaks",
	diag.TargetList:      "GET /targets",
	diag.TheInput:        "the body",
	diag.ShapeExample:    "[128, 2, 1] or ?workgroup=128x2",
	diag.ArgumentExample: `{"16": 32} or ?kernargs=16:32`,
	diag.ObjdumpOption:   "the service's --objdump",
	diag.Decompress:      "send Content-Encoding: gzip",
}

// pageWording quotes the labels of the page's forms. A hint that it leaves out is given in the library's words.
var pageWording = diag.Wording{
	diag.HardwareModel:        "the hardware model",
	diag.KernelArguments:      "“Kernel arguments”",
	diag.DynamicLDSBytes:      "“LDS added at launch”",
	diag.AllowSharedRegisters: "“Streams may share registers”",
	diag.ElementBytes:         "“Bytes an element”",
	diag.MaxExtraBytes:        "“Most extra bytes”",
	diag.DirectLoadBytes:      "“Filled by”",
	diag.LayoutKinds:          "“Search for”",
	diag.Workgroup:            "“Workgroup”",
	diag.ArchExample:          "gfx942",
	diag.WorkgroupExample:     "64x4",
	diag.ShapeExample:         "128x2",
	diag.ArgumentExample:      "16:32",
	diag.PickLess:             "name some in “Only these kernels”, or choose a GPU",
	diag.OpcodeList:           "“Opcode”",
	diag.TargetList:           "the list under “GPU”",
	diag.TheInput:             "the file",
	diag.ObjdumpOption:        "the service's --objdump",
}
