package api

import (
	"github.com/go-json-experiment/json"

	"ldsperf"
)

// targetDescription is the library's account of a GPU, with the models that each route offers for it.
type targetDescription struct {
	Arch      string                     `json:"arch"`
	Products  []string                   `json:"products"`
	WaveSizes []int                      `json:"wave_sizes"`
	LDSBytes  int                        `json:"lds_bytes"`
	Models    []ldsperf.Model            `json:"models"`
	Routes    map[string][]ldsperf.Model `json:"routes"`
	Opcodes   map[ldsperf.Model][]string `json:"opcodes"`
}

// describeTargets is the reply of GET /targets.
func describeTargets(config Config) []byte {
	both, hardware := []ldsperf.Model{ldsperf.ModelRocRoller, ldsperf.ModelHardware}, []ldsperf.Model{ldsperf.ModelHardware}
	routes := map[string][]ldsperf.Model{
		"/lds/analyze": both, "/lds/simulate": both, "/lds/optimize": hardware, "/waitcount": both, "/assembly/analyze": hardware, "/schedule": both,
		"/assembly/fix": hardware, "/assembly/compare": hardware,
	}
	var targets []targetDescription
	for _, gpu := range ldsperf.Targets() {
		targets = append(targets, targetDescription{
			Arch: gpu.Arch, Products: gpu.Products, WaveSizes: gpu.WaveSizes, LDSBytes: gpu.LDSBytes, Models: both, Routes: routes, Opcodes: gpu.Opcodes,
		})
	}
	limits := map[string]any{
		"body_bytes": maxBodyBytes, "reply_bytes": maxReplyBytes, "audit_reply_bytes": maxAuditReplyBytes, "request_seconds": config.Timeout.Seconds(),
	}
	for name, limit := range ldsperf.Limits() {
		limits[name] = limit
	}
	// Strings and numbers always marshal.
	body, _ := json.Marshal(map[string]any{"targets": targets, "limits": limits}, replyOptions)
	return append(body, '\n')
}
