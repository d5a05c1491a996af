package lanes

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"strings"
)

// A random program exists twice: as C for clang, and as closures that give each work-item's true addresses.

// item is one work-item as it runs a program.
type item struct {
	variables map[string]uint32
	marks     map[int][]uint32 // the addresses that it has formed
}

type expression struct {
	c    string
	eval func(*item) uint32
}

type statement struct {
	c   string
	run func(*item)
}

func truth(holds bool) uint32 {
	if holds {
		return 1
	}
	return 0
}

var operators = []struct {
	c string
	f func(x, y uint32) uint32
}{
	{"X + Y", func(x, y uint32) uint32 { return x + y }},
	{"X - Y", func(x, y uint32) uint32 { return x - y }},
	{"X * Y", func(x, y uint32) uint32 { return x * y }},
	{"X & Y", func(x, y uint32) uint32 { return x & y }},
	{"X | Y", func(x, y uint32) uint32 { return x | y }},
	{"X ^ Y", func(x, y uint32) uint32 { return x ^ y }},
	{"X & ~Y", func(x, y uint32) uint32 { return x &^ y }},
	{"X << (Y & 31)", func(x, y uint32) uint32 { return x << (y & 31) }},
	{"X >> (Y & 7)", func(x, y uint32) uint32 { return x >> (y & 7) }},
	{"(int)X >> (Y & 31)", func(x, y uint32) uint32 { return uint32(int32(x) >> (y & 31)) }},
	{"X / (Y | 1)", func(x, y uint32) uint32 { return x / (y | 1) }},
	{"X % (Y | 1)", func(x, y uint32) uint32 { return x % (y | 1) }},
	{"(X & 1023) % ((Y & 63) + 1)", func(x, y uint32) uint32 { return (x & 1023) % (y&63 + 1) }},
	{"(int)X / (int)((Y & 255) + 1)", func(x, y uint32) uint32 { return uint32(int32(x) / int32(y&255+1)) }},
	{"(u8)X / 6 + Y", func(x, y uint32) uint32 { return uint32(uint8(x)/6) + y }},
	{"(u16)(X * Y)", func(x, y uint32) uint32 { return uint32(uint16(x * y)) }},
	{"(u16)((u16)X >> 3) ^ (u8)(Y >> 8)", func(x, y uint32) uint32 { return uint32(uint16(x)>>3) ^ y>>8&255 }},
	{"(short)X + (signed char)Y", func(x, y uint32) uint32 { return uint32(int32(int16(x)) + int32(int8(y))) }},
	{"(short)(X - Y) >> 2", func(x, y uint32) uint32 { return uint32(int16(x-y) >> 2) }},
	{"(X & 0xffffff) * (Y & 0xffffff)", func(x, y uint32) uint32 { return (x & 0xffffff) * (y & 0xffffff) }},
	{"(u64)X * Y >> 29", func(x, y uint32) uint32 { return uint32(uint64(x) * uint64(y) >> 29) }},
	{"((long)(int)X * (int)Y + 5) >> 32", func(x, y uint32) uint32 { return uint32((int64(int32(x))*int64(int32(y)) + 5) >> 32) }},
	{"(((u64)X << (Y & 63)) - 77) >> 20", func(x, y uint32) uint32 { return uint32((uint64(x)<<(y&63) - 77) >> 20) }},
	{"(u64)X * 12345678 < (u64)Y << 20", func(x, y uint32) uint32 { return truth(uint64(x)*12345678 < uint64(y)<<20) }},
	{"(X & 0xff00ff) | (Y & 0xff00ff00)", func(x, y uint32) uint32 { return x&0xff00ff | y&0xff00ff00 }},
	{"(X >> 5 & 7) << 4 | (Y & 15)", func(x, y uint32) uint32 { return x>>5&7<<4 | y&15 }},
	{"__builtin_elementwise_min(X, Y)", func(x, y uint32) uint32 { return min(x, y) }},
	{"__builtin_elementwise_max((int)X, (int)Y)", func(x, y uint32) uint32 { return uint32(max(int32(x), int32(y))) }},
	{"__builtin_rotateright32(X, Y)", func(x, y uint32) uint32 { return bits.RotateLeft32(x, -int(y&31)) }},
	{"__builtin_popcount(X) + __builtin_bswap32(Y)", func(x, y uint32) uint32 { return uint32(bits.OnesCount32(x)) + bits.ReverseBytes32(y) }},
	{"X < Y ? 64 : 4096", func(x, y uint32) uint32 { return 4096 - 4032*truth(x < y) }},
	{"(int)X >= (int)Y", func(x, y uint32) uint32 { return truth(int32(x) >= int32(y)) }},
}

type generator struct {
	*rand.Rand
	inputs []string
	looped []bool // by mark
	loops  int    // that are open
}

var locals = []string{"a", "b", "c"}

func variable(name string) expression {
	return expression{name, func(it *item) uint32 { return it.variables[name] }}
}

func (g *generator) expression(depth int) expression {
	switch pick := g.IntN(8); {
	case depth > 0 && pick > 0:
		op, x, y := operators[g.IntN(len(operators))], g.expression(depth-1), g.expression(depth-1)
		return expression{"((u32)(" + strings.NewReplacer("X", x.c, "Y", y.c).Replace(op.c) + "))", func(it *item) uint32 { return op.f(x.eval(it), y.eval(it)) }}
	case pick < 2:
		n := g.Uint32() >> g.IntN(32)
		return expression{fmt.Sprint(n, "u"), func(*item) uint32 { return n }}
	case pick < 5:
		return variable(locals[g.IntN(len(locals))])
	}
	return variable(g.inputs[g.IntN(len(g.inputs))])
}

func (g *generator) block(depth, length int) (b statement) {
	var parts []statement
	for range length {
		parts = append(parts, g.statement(depth))
		b.c += parts[len(parts)-1].c + "\n"
	}
	b.run = func(it *item) {
		for _, part := range parts {
			part.run(it)
		}
	}
	return b
}

func (g *generator) statement(depth int) statement {
	e := g.expression(g.IntN(3))
	switch pick := g.IntN(12); {
	case pick < 2 && depth > 0:
		then, otherwise := g.block(depth-1, 2), g.block(depth-1, g.IntN(3))
		return statement{fmt.Sprintf("if (%s & 4) {\n%s} else {\n%s}", e.c, then.c, otherwise.c), func(it *item) {
			if e.eval(it)&4 != 0 {
				then.run(it)
			} else {
				otherwise.run(it)
			}
		}}
	case pick < 3 && depth > 0:
		g.loops++
		body := g.block(depth-1, 3)
		g.loops--
		return statement{fmt.Sprintf("_Pragma(\"nounroll\") for (u32 i = %s %% 5; i != 0; i--) {\n%s}", e.c, body.c), func(it *item) {
			for range e.eval(it) % 5 {
				body.run(it)
			}
		}}
	case pick < 7:
		name := locals[g.IntN(len(locals))]
		return statement{name + " = " + e.c + ";", func(it *item) { it.variables[name] = e.eval(it) }}
	}
	// The offset tells which mark an instruction is.
	mark := len(g.looped)
	g.looped = append(g.looped, g.loops > 0)
	return statement{fmt.Sprintf(`__asm volatile("ds_write_b32 %%0, %%0 offset:%d" : : "v"(%s));`, mark, e.c), func(it *item) {
		it.marks[mark] = append(it.marks[mark], e.eval(it)+uint32(mark))
	}}
}

const programPrelude = "typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long u64;\n"

// kernel wraps a body. With spills, every value has to leave the registers halfway.
func (g *generator) kernel(name string, spills bool) statement {
	first, second := g.block(2, 5), g.block(2, 5)
	var attribute, clobber string
	if spills {
		attribute, clobber = ", amdgpu_num_vgpr(16)", `__asm volatile("" : : : "v0"`
		for i := 1; i < 32; i++ {
			clobber += fmt.Sprintf(`, "v%d"`, i)
		}
		clobber += ");"
	}
	return statement{fmt.Sprintf(`__attribute__((amdgpu_kernel%s)) void %s(u32 p, u32 q) {
u32 x = __builtin_amdgcn_workitem_id_x(), y = __builtin_amdgcn_workitem_id_y(), group = __builtin_amdgcn_workgroup_id_x();
u32 a = x, b = y + 3, c = x * 4;
%s%s
%s}
`, attribute, name, first.c, clobber, second.c), func(it *item) {
		v := it.variables
		v["a"], v["b"], v["c"] = v["x"], v["y"]+3, v["x"]*4
		first.run(it)
		second.run(it)
	}}
}
