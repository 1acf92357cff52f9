package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lanes is a vector width: 4, 8 or 16 floats. Its methods emit one operation
// each and hide how AVX2 and AVX-512 differ, so that a kernel is written once.
// The last source operand of each may be in memory.
type lanes int

const (
	quad   lanes = 4
	avx2   lanes = 8
	avx512 lanes = 16
)

type (
	vec = reg.VecVirtual
	gp  = reg.GPVirtual
)

func (w lanes) bytes() int { return 4 * int(w) }

func (w lanes) reg() vec {
	switch w {
	case quad:
		return XMM()
	case avx2:
		return YMM()
	}
	return ZMM()
}

func (w lanes) apply(instruction func(...Op), operands ...Op) vec {
	out := w.reg()
	instruction(append(operands, out)...)
	return out
}

func (w lanes) load(m Op) vec      { return w.apply(VMOVUPS, m) }
func (w lanes) broadcast(m Op) vec { return w.apply(VBROADCASTSS, m) }

func (w lanes) add(a vec, b Op) vec    { return w.apply(VADDPS, b, a) }
func (w lanes) sub(a vec, b Op) vec    { return w.apply(VSUBPS, b, a) }
func (w lanes) mul(a vec, b Op) vec    { return w.apply(VMULPS, b, a) }
func (w lanes) div(a vec, b Op) vec    { return w.apply(VDIVPS, b, a) }
func (w lanes) min(a vec, b Op) vec    { return w.apply(VMINPS, b, a) } // b if either is NaN
func (w lanes) max(a vec, b Op) vec    { return w.apply(VMAXPS, b, a) } // b if either is NaN
func (w lanes) and(a vec, b Op) vec    { return w.apply(VANDPS, b, a) }
func (w lanes) or(a vec, b Op) vec     { return w.apply(VORPS, b, a) }
func (w lanes) xor(a vec, b Op) vec    { return w.apply(VXORPS, b, a) }
func (w lanes) addInt(a vec, b Op) vec { return w.apply(VPADDD, b, a) }

// Floats that are not negative order as integers do, negative ones come before
// them all, and more ports can compare integers.
func (w lanes) minInt(a vec, b Op) vec { return w.apply(VPMINSD, b, a) }
func (w lanes) maxInt(a vec, b Op) vec { return w.apply(VPMAXSD, b, a) }

func (w lanes) shiftRight(a vec, bits int) vec { return w.apply(VPSRLD, U8(bits), a) }
func (w lanes) shiftEach(a vec, bits Op) vec   { return w.apply(VPSRLVD, bits, a) }

// permute returns table[index[i]] in lane i; higher bits of an index are ignored.
func (w lanes) permute(index vec, table Op) vec { return w.apply(VPERMPS, table, index) }

// shuffle permutes each group of four lanes.
func (w lanes) shuffle(a vec, i, j, k, l int) vec { return w.apply(VPERMILPS, U8(i|j<<2|k<<4|l<<6), a) }

// spread fills each group of four lanes with its lane i.
func (w lanes) spread(a vec, i int) vec { return w.shuffle(a, i, i, i, i) }

// addProduct and subProduct change sum by a*b with one rounding, and return it.
func addProduct(sum, a vec, b Op) vec { VFMADD231PS(b, a, sum); return sum }
func subProduct(sum, a vec, b Op) vec { VFNMADD231PS(b, a, sum); return sum }

func (w lanes) zero() vec {
	z := w.reg()
	VXORPS(z, z, z)
	return z
}

// splat fills a vector from a general register.
func (w lanes) splat(r gp) vec {
	x := XMM()
	VMOVD(r.As32(), x)
	return w.broadcast(x)
}

// fold combines the groups of four lanes.
func (w lanes) fold(a vec, op func(lanes, vec, Op) vec) vec {
	if w == avx512 {
		high := YMM()
		VEXTRACTF32X8(U8(1), a, high)
		a = op(avx2, high, a.AsY())
	}
	high := XMM()
	VEXTRACTF128(U8(1), a.AsY(), high)
	return op(quad, high, a.AsX())
}

// reduce combines all lanes into each lane of a quad.
func (w lanes) reduce(a vec, op func(lanes, vec, Op) vec) vec {
	a = w.fold(a, op)
	a = op(quad, a, quad.shuffle(a, 2, 3, 0, 1))
	return op(quad, a, quad.shuffle(a, 1, 0, 3, 2))
}

// reduce4 combines the lanes of v[i] into lane i of a quad.
func (w lanes) reduce4(v [4]vec, op func(lanes, vec, Op) vec) vec {
	pair := func(a, b vec) vec { return op(w, w.apply(VUNPCKLPS, b, a), w.apply(VUNPCKHPS, b, a)) }
	p, q := pair(v[0], v[1]), pair(v[2], v[3])
	return w.fold(op(w, w.apply(VUNPCKLPD, q, p), w.apply(VUNPCKHPD, q, p)), op)
}

// largest3 puts the largest of lanes 0 to 2 in every lane of a quad.
func largest3(a vec) vec {
	return quad.max(quad.max(quad.shuffle(a, 1, 2, 0, 0), quad.shuffle(a, 2, 0, 1, 1)), quad.shuffle(a, 0, 1, 2, 2))
}

// signs returns the sign bits of lanes 0 to 2 of a quad.
func signs(a Op) gp {
	r := GP64()
	VMOVMSKPS(a, r.As32())
	ANDL(U8(7), r.As32())
	return r
}

func load32(m Mem) gp {
	r := GP64()
	MOVL(m, r.As32())
	return r
}

func load64(m Op) gp {
	r := GP64()
	MOVQ(m, r)
	return r
}

func address(m Mem) gp {
	r := GP64()
	LEAQ(m, r)
	return r
}

func zero64() gp {
	r := GP64()
	XORL(r.As32(), r.As32())
	return r
}

func masked32(r gp, mask uint32) gp {
	out := GP64()
	MOVL(r.As32(), out.As32())
	ANDL(I32(int32(mask)), out.As32())
	return out
}

func copy32(from, to Mem) { MOVL(load32(from).As32(), to) }

func at(base reg.Register, offset uintptr) Mem { return Mem{Base: base, Disp: int(offset)} }

var labels int

// label returns a fresh jump target.
func label(name string) LabelRef {
	labels++
	return LabelRef(fmt.Sprintf("%s%d", name, labels))
}

func here(l LabelRef) { Label(string(l)) }

// forRange emits body for i from its current value up to, but not including, end.
func forRange(name string, i gp, end Op, step int, body func()) {
	top, out := label(name), label(name+"End")
	CMPQ(i, end)
	JGE(out)
	here(top)
	body()
	ADDQ(I32(step), i)
	CMPQ(i, end)
	JLT(top)
	here(out)
}
