package main

import (
	"math/bits"
	"unsafe"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"example.com/rtbench/cpuref/kernels/state"
)

var (
	cut  state.Cut
	list state.List
)

// noteList marks an entry for lists, unless its list is 0.
func (e entry) noteList(count, list gp) {
	MOVL(e.index.As32(), e.field(unsafe.Offsetof(wave.Hitters)).Idx(count, 4))
	MOVL(list.As32(), e.field(unsafe.Offsetof(wave.HitBits)).Idx(count, 4))
	CMPL(list.As32(), U8(1))
	SBBQ(I8(-1), count) // adds one unless the list is 0
}

// firstStep returns where a ray begins: as its cut says if it stays within that
// cut's box, and otherwise at the root.
func (k *waveKernel) firstStep(index gp, origin, direction vec) (root, list gp) {
	c := load64(index)
	SHRL(U8(bits.TrailingZeros(state.CutRays)), c.As32())
	IMUL3L(I32(unsafe.Sizeof(cut)), c.As32(), c.As32())
	LEAQ(k.field(unsafe.Offsetof(wave.Cuts)).Idx(c, 1), c)
	// An infinite tmax along an axis that the ray does not move on gives NaN, which passes.
	end := addProduct(quad.load(origin), direction, quad.spread(direction, 3))
	out := quad.either(quad.compare(quad.min(end, origin), less, at(c, unsafe.Offsetof(cut.Lo))), quad.compare(quad.max(end, origin), greater, at(c, unsafe.Offsetof(cut.Hi))))
	root, list = load32(k.field(unsafe.Offsetof(common.Root))), zero64()
	signs(out.Register)
	CMOVLEQ(at(c, unsafe.Offsetof(cut.First)), root.As32())
	CMOVLEQ(at(c, unsafe.Offsetof(cut.List)), list.As32())
	return root, list
}

// lists runs the noted entries of a queue through their lists. Each ray pushes
// what it hits, and pops a new next reference.
func (k *waveKernel) lists(kind int, space uintptr, count gp) {
	next, out := label("list"), label("listed")
	here(next)
	DECQ(count)
	JMI(out)
	e := k.entry(kind, load32(k.field(unsafe.Offsetof(wave.Hitters)).Idx(count, 4)))
	record := k.record(load32(k.field(unsafe.Offsetof(wave.HitBits)).Idx(count, 4)))
	k.pushList(e, record, k.testList(e, space, record))
	JMP(next)
	here(out)
}

func (k *waveKernel) enters() Mem { return k.field(unsafe.Offsetof(wave.Candidates)) }

// testList returns a bit for each box that a ray hits.
func (k *waveKernel) testList(e entry, space uintptr, record gp) gp {
	front := unsafe.Offsetof(slot.Front) + space*unsafe.Sizeof(slot.Front[0])
	back := unsafe.Offsetof(slot.Back) + space*unsafe.Sizeof(slot.Back[0])
	var rcp, near, far [3]vec
	var sides [3]gp
	for axis := range 3 {
		lane := func(offset uintptr) vec { return k.broadcast(e.at(offset).Offset(4 * axis)) }
		rcp[axis], near[axis] = lane(front+unsafe.Offsetof(slot.Front[0].Rcp)), lane(front+unsafe.Offsetof(slot.Front[0].Near))
		far[axis] = lane(back + unsafe.Offsetof(slot.Back[0].Far))
		sides[axis] = load32(e.at(back + unsafe.Offsetof(slot.Back[0].Octant)).Offset(4 * axis))
		LEAQ(at(record, unsafe.Offsetof(list.Planes)).Idx(sides[axis], 1), sides[axis])
	}
	tmin, tmax := k.broadcast(e.tmin()), k.broadcast(e.tmax())
	hits, i := zero64(), zero64()
	forRange("boxes", i, at(record, unsafe.Offsetof(list.Length)), int(k.lanes), func() {
		enter, leave := tmin, tmax
		for axis, side := range sides {
			along := func(offset vec) vec {
				t := k.load(Mem{Base: side})
				VFMADD213PS(offset, rcp[axis], t)
				XORQ(I8(k.bytes()), side) // pairs of planes are aligned
				return t
			}
			enter, leave = k.maxInt(along(near[axis]), enter), k.minInt(along(far[axis]), leave)
			ADDQ(I32(6*k.bytes()), side)
		}
		if !k.occlusion {
			VMOVUPS(enter, k.enters().Idx(i, 4))
		}
		bits := k.bits(k.overlaps(enter, leave))
		SHLXQ(i, bits, bits)
		ORQ(bits, hits)
	})
	return hits
}

// pushList pushes four entries at a time, whether or not they exist, so that
// the loop mostly runs the same number of times.
func (k *waveKernel) pushList(e entry, record, hits gp) {
	const unrolled = 4
	write, top, again := load32(e.top()), GP64(), label("pushes")
	POPCNTQ(hits, top)
	LEAQ(Mem{Base: write, Index: top, Scale: 4}, top)
	here(again)
	for n := range unrolled {
		i := GP64()
		TZCNTQ(hits, i)
		copy32(at(record, unsafe.Offsetof(list.Refs)).Idx(i, 4), Mem{Base: k.slots, Index: write, Scale: 1, Disp: 4 * n})
		if !k.occlusion {
			copy32(k.enters().Idx(i, 4), Mem{Base: k.keys, Index: write, Scale: 1, Disp: 4 * n})
		}
		BLSRQ(hits, hits)
	}
	LEAQ(Mem{Base: write, Disp: 4 * unrolled}, write)
	JNE(again)
	e.pop(top)
}
