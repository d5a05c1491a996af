// Package ldsperf says what an AMD GPU kernel's LDS (shared memory) accesses
// cost, audits compiled kernels and schedules instruction streams, with no GPU.
//
// There is one function for each route of the HTTP service: [Analyze],
// [Simulate], [Optimize], [Waitcount], [Schedule], [Audit], [Fix] and [Deduplicate].
// Requests and replies marshal and unmarshal as the routes' JSON does.
//
// A field that is left at its zero value takes its default. A field is a pointer
// only where 0 means something other than the default; write new(0) for it.
//
// The functions do not change their requests, and may be called concurrently.
// They stop when their context ends, and then return its error. Every fault in a
// request is an [*Error], which errors.As finds.
package ldsperf

import _ "embed" // for OpenAPI

// Version names the release. Within one, the same request gives the same bytes.
const Version = "0.2.0"

// OpenAPI is the description of every route.
//
//go:embed openapi.yaml
var OpenAPI string
