// Package compat has the tests of what callers rely on: that nothing released
// disappears, that replies stay as recorded, that the library answers as the
// service does, and that the packages keep to their layers.
//
// After a deliberate correction, accept the new replies of the cases that it changes:
//
//	go test ./compat -run Recorded -accept 'REGEXP OF CASE NAMES'
//
// With -release PROGRAM, a failure also shows how each reply differs from that
// program's. With -record as well, the files in testdata are made anew from it.
package compat
