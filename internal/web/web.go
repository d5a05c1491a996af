// Package web holds the page that the service serves at its root.
package web

import "embed"

// Files has the page, static/index.html, and beside it what the page loads.
//
//go:embed static
var Files embed.FS
