// Package isa has the facts about opcodes: what each reads and writes, which unit runs it,
// and which operands and modifiers it takes on each GPU.
//
// The facts come from LLVM 22, by way of opcodes.txt, which gen writes. What LLVM's tables do not
// say is in overlay.go, which is the one place where operations are told apart by their names.
// Every other package asks for a trait, or compares an Operation with one that is named here.
package isa

//go:generate sh -c "go run ./gen >opcodes.new && mv opcodes.new opcodes.txt"
