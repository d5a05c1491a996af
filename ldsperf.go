// Package ldsperf holds what names a release: its version and its API description.
// The program is cmd/server.
package ldsperf

import _ "embed" // for OpenAPI

// Version names the release. Within one, the same request gives the same bytes.
const Version = "0.1.0"

// OpenAPI is the description of every route.
//
//go:embed openapi.yaml
var OpenAPI string
