// Package ir is code as the analyses see it: a kernel's instructions in basic
// blocks, with the solver that every forward and backward dataflow analysis uses.
package ir
