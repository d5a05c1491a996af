// Package bench measures ldsperf against its peers. Every figure is a ratio taken
// in alternating rounds of one run; `make bench` prints them, and
// docs/performance.md explains them.
package bench
