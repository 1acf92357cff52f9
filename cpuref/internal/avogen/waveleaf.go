package main

import (
	"unsafe"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"example.com/rtbench/cpuref/wide"
)

// leaves tests each waiting ray against its leaf. Few leaves are hit, so those
// are listed, and committed by a second loop.
func (k *waveKernel) leaves(end gp) {
	if k.occlusion {
		k.each("leaf", wide.KindLeaf, end, k.block)
		return
	}
	count := zero64()
	hitters := k.field(unsafe.Offsetof(wave.Hitters))
	k.each("leaf", wide.KindLeaf, end, func(e entry) {
		c, hit := k.triangles(e, lessEqual)
		out := k.candidate(count)
		VMOVUPS(k.choose(hit, c.t, k.load(k.constant(tables.Infinity))), at(out, unsafe.Offsetof(candidate.T)))
		VMOVUPS(c.v, at(out, unsafe.Offsetof(candidate.V)))
		VMOVUPS(c.w, at(out, unsafe.Offsetof(candidate.W)))
		VMOVUPS(c.det, at(out, unsafe.Offsetof(candidate.Det)))
		MOVL(e.index.As32(), hitters.Idx(count, 4))
		CMPL(k.bits(hit).As32(), U8(1))
		SBBQ(I8(-1), count) // adds one unless no bit is set
	})
	next, out := label("commit"), label("committed")
	here(next)
	DECQ(count)
	JMI(out)
	k.commit(k.entry(wide.KindLeaf, load32(hitters.Idx(count, 4))), k.candidate(count))
	JMP(next)
	here(out)
	k.each("pop", wide.KindLeaf, end, func(e entry) { e.pop(load32(e.top())) })
}

func (k *waveKernel) candidate(i gp) gp {
	r := GP64()
	IMUL3Q(I32(unsafe.Sizeof(candidate)), i, r)
	LEAQ(k.field(unsafe.Offsetof(wave.Candidates)).Idx(r, 1), r)
	return r
}

// triangles tests a ray against all triangles of its leaf. Each vertex is
// sheared once, however many triangles share it.
func (k *waveKernel) triangles(e entry, beforeTMax int) (crossing, mask) {
	leaf := k.record(e.ref())
	var p [3]vec
	for axis := range p {
		offset := load32(e.at(unsafe.Offsetof(slot.Offsets)).Offset(4 * axis))
		p[axis] = k.add(k.broadcast(e.at(unsafe.Offsetof(slot.Origin)).Offset(4*axis)), Mem{Base: leaf, Index: offset, Scale: 1})
	}
	shear := func(axis int) vec { return k.broadcast(e.at(unsafe.Offsetof(slot.Shear)).Offset(4 * axis)) }
	x, y, z := subProduct(p[0], p[2], shear(0)), subProduct(p[1], p[2], shear(1)), p[2]
	corners := k.corners(leaf)
	corner := func(i int) point { return point{x: k.permute(corners[i], x), y: k.permute(corners[i], y)} }
	c := k.cross(corner(0), corner(1), corner(2), func() (_, _, _ vec) {
		return k.permute(corners[0], z), k.permute(corners[1], z), k.permute(corners[2], z)
	}, func() Op { return shear(2) })
	within := k.both(k.compare(c.t, greater, k.broadcast(e.tmin())), k.compare(c.t, beforeTMax, k.broadcast(e.tmax())))
	return c, k.both(c.inside, within)
}

// block empties the stack of an occlusion ray that hits its leaf.
func (k *waveKernel) block(e entry) {
	_, hit := k.triangles(e, less)
	top, bottom, bits := load32(e.top()), e.bottom(), k.bits(hit)
	CMPL(bits.As32(), U8(1))
	CMOVLCC(bottom.As32(), top.As32())
	SBBL(bits.As32(), bits.As32())
	MOVL(bits.As32(), e.at(unsafe.Offsetof(slot.ID)))
	e.pop(top)
}

// commit keeps a leaf's nearest hit. Of hits at the same t, the lowest ids win.
func (k *waveKernel) commit(e entry, c gp) {
	all := k.load(at(c, unsafe.Offsetof(candidate.T)))
	nearest := k.reduce(all, lanes.minInt)
	limit := k.broadcast(nearest)
	tied, leaf := k.bits(k.equalInt(all, limit)), k.record(e.ref())

	next, accept, reject := label("tied"), label("accept"), label("reject")
	here(next)
	lane := GP64()
	TZCNTL(tied.As32(), lane.As32())
	id := k.flatID(leaf, lane)
	ids := load32(e.at(unsafe.Offsetof(slot.Current)))
	SHLQ(U8(32), ids)
	ORQ(id, ids)
	VUCOMISS(e.tmax(), nearest)
	JNE(accept)
	CMPQ(ids, e.at(unsafe.Offsetof(slot.ID))) // signed, so that t = tmax loses to a miss
	JGE(reject)
	here(accept)
	VMOVSS(nearest, e.tmax())
	MOVQ(ids, e.at(unsafe.Offsetof(slot.ID)))
	copy32(at(c, unsafe.Offsetof(candidate.V)).Idx(lane, 4), e.at(unsafe.Offsetof(slot.V)))
	copy32(at(c, unsafe.Offsetof(candidate.W)).Idx(lane, 4), e.at(unsafe.Offsetof(slot.W)))
	copy32(at(c, unsafe.Offsetof(candidate.Det)).Idx(lane, 4), e.at(unsafe.Offsetof(slot.Det)))
	here(reject)
	BLSRL(tied.As32(), tied.As32())
	JNE(next)

	k.prune(e, limit)
}

// prune drops the stack entries that begin beyond limit.
func (k *waveKernel) prune(e entry, limit vec) {
	read, top := e.bottom(), load32(e.top())
	write := load64(read)
	forRange("prune", read, top, k.bytes(), func() {
		keys := k.load(Mem{Base: k.keys, Index: read, Scale: 1})
		left := load64(top)
		SUBQ(read, left)
		SHRQ(U8(2), left)
		keep := k.both(k.compare(keys, lessEqual, limit), k.greaterInt(k.splat(left), k.constant(tables.Lanes)))
		bits := k.bits(keep)
		compress := k.compressor(bits)
		refs := compress(Mem{Base: k.slots, Index: read, Scale: 1})
		VMOVUPS(compress(keys), Mem{Base: k.keys, Index: write, Scale: 1})
		VMOVUPS(refs, Mem{Base: k.slots, Index: write, Scale: 1})
		advance(write, bits)
	})
	MOVL(write.As32(), e.top())
}
