package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// mask is a truth value for each lane: a vector on AVX2, a K register on AVX-512.
type mask struct{ reg.Register }

// Predicates of VCMPPS. All are false for NaN.
const (
	equal        = 0x00
	less         = 0x11
	lessEqual    = 0x12
	greaterEqual = 0x1d
	greater      = 0x1e
)

func (w lanes) mask() mask {
	if w == avx512 {
		return mask{K()}
	}
	return mask{w.reg()}
}

func (w lanes) compare(a vec, predicate int, b Op) mask {
	m := w.mask()
	VCMPPS(U8(predicate), b, a, m.Register)
	return m
}

func (w lanes) greaterInt(a vec, b Op) mask {
	m := w.mask()
	VPCMPGTD(b, a, m.Register)
	return m
}

func (w lanes) equalInt(a vec, b Op) mask {
	m := w.mask()
	VPCMPEQD(b, a, m.Register)
	return m
}

func (w lanes) logic(vector func(...Op), k func(Op, Op, Op), a, b mask) mask {
	m := w.mask()
	if w == avx512 {
		k(b.Register, a.Register, m.Register)
	} else {
		vector(b.Register, a.Register, m.Register)
	}
	return m
}

func (w lanes) both(a, b mask) mask   { return w.logic(VANDPS, KANDW, a, b) }
func (w lanes) either(a, b mask) mask { return w.logic(VORPS, KORW, a, b) }
func (w lanes) unless(a, b mask) mask { return w.logic(VANDNPS, KANDNW, b, a) } // a and not b

// bits moves a mask to a general register.
func (w lanes) bits(m mask) gp {
	r := GP64()
	if w == avx512 {
		KMOVW(m.Register, r.As32())
	} else {
		VMOVMSKPS(m.Register, r.As32())
	}
	return r
}

// choose returns yes where m holds and no elsewhere.
func (w lanes) choose(m mask, yes Op, no vec) vec {
	out := w.reg()
	if w == avx512 {
		VBLENDMPS(yes, no, m.Register, out)
	} else {
		VBLENDVPS(m.Register, yes, no, out)
	}
	return out
}

// keep returns a where m holds and zero elsewhere.
func (w lanes) keep(m mask, a Op) vec {
	out := w.reg()
	if w == avx512 {
		VMOVUPS_Z(a, m.Register, out)
	} else {
		VANDPS(a, m.Register, out)
	}
	return out
}

// storeWhere overwrites the lanes of memory where m holds.
func (w lanes) storeWhere(m mask, a Op, to Mem) { VMOVUPS(w.choose(m, a, w.load(to)), to) }

// fromBits turns the low bits of a register into a mask.
func (k *kernel) fromBits(r gp) mask {
	if k.lanes == avx512 {
		m := k.mask()
		KMOVW(r.As32(), m.Register)
		return m
	}
	laneBits := k.load(k.constant(tables.LaneBits))
	return k.equalInt(k.and(k.splat(r), laneBits), laneBits)
}

// compressor returns a function that moves the lanes whose bits are set to the
// front of a vector.
func (k *kernel) compressor(bits gp) func(Op) vec {
	if k.lanes == avx512 {
		m := k.fromBits(bits)
		return func(a Op) vec {
			// Merging in place avoids the zeroing form's false dependency on Zen 4 and 5.
			out := k.load(a)
			VCOMPRESSPS(out, m.Register, out)
			return out
		}
	}
	index := k.shiftEach(k.broadcast(k.constant(tables.Compress).Idx(bits, 4)), k.constant(tables.Nibbles))
	return func(a Op) vec { return k.permute(index, a) }
}
