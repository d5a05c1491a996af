package diag

import (
	"context"
	"strings"
)

// Hint is a part of a message that depends on how the caller reached us: the
// name of an option, or advice on sending a file. A model formats a hint into its
// message with %s, and each front end puts its own words in that place.
//
// A hint's value is its plain wording between two marks. Quote escapes the mark,
// so the caller's own text is never taken for a hint.
type Hint string

const mark = "\x1f"

// Hints that name an option, or a value of one.
const (
	HardwareModel        Hint = mark + "the hardware model" + mark
	KernelArguments      Hint = mark + "the kernel's arguments" + mark
	DynamicLDSBytes      Hint = mark + "the LDS added at launch" + mark
	StrictLocks          Hint = mark + "strict locks" + mark
	AllowSharedRegisters Hint = mark + "the option that allows shared registers" + mark
	SyncEntry            Hint = mark + "sync" + mark
	ElementBytes         Hint = mark + "the size of an element" + mark
	MaxExtraBytes        Hint = mark + "the bound on extra bytes" + mark
	DirectLoadBytes      Hint = mark + "the size of a direct load" + mark
	LayoutKinds          Hint = mark + "the kinds of layout" + mark
	Workgroup            Hint = mark + "the workgroup" + mark
	ArchExample          Hint = mark + "gfx942" + mark
	WorkgroupExample     Hint = mark + "64x4" + mark
	ShapeExample         Hint = mark + "128x2" + mark
	ArgumentExample      Hint = mark + "32 at offset 16" + mark
	PickLess             Hint = mark + "pick a target or some kernels" + mark
)

// Hints about the way in.
const (
	OpcodeList     Hint = mark + "the list of targets" + mark
	TargetList     Hint = mark + "the supported targets" + mark
	TheInput       Hint = mark + "the input" + mark
	ObjdumpOption  Hint = mark + "the option for its path" + mark
	KeepLineEnds   Hint = mark + "with its line ends" + mark
	KeepLineBreaks Hint = mark + "keep its line breaks" + mark
	Decompress     Hint = mark + "unpack it first" + mark
)

// Wording is a front end's words for some of the hints.
type Wording map[Hint]string

type wordingKey struct{}

// WithWording returns a context in which Word prefers the given words.
func WithWording(ctx context.Context, words Wording) context.Context {
	return context.WithValue(ctx, wordingKey{}, words)
}

// Word replaces each hint in a message by the context's words for it, or else
// by the fallback's, or else by its plain wording.
func Word(ctx context.Context, message string, fallback Wording) string {
	if !strings.Contains(message, mark) {
		return message
	}
	preferred, _ := ctx.Value(wordingKey{}).(Wording)
	for _, wording := range []Wording{preferred, fallback} {
		for hint, words := range wording {
			message = strings.ReplaceAll(message, string(hint), words)
		}
	}
	return strings.ReplaceAll(message, mark, "")
}
