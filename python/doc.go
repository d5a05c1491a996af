// Package python has the tests of the Python package beside it, and writes that package's types from openapi.yaml:
//
//	go test ./python -run Types -update
package python
