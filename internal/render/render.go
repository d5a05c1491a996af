// Package render writes the library's replies as text for people. The service
// and the command line share it, so both print the same reports.
//
// The functions do not report errors in writing. Give them a writer that keeps
// its first error, as a bufio.Writer does.
package render
