package main

import (
	"unsafe"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"example.com/rtbench/cpuref/kernels/state"
	"example.com/rtbench/cpuref/wide"
	"example.com/rtbench/scenes"
)

var (
	wave      state.Wave
	slot      state.Slot
	candidate state.Candidate
	hit       scenes.Hit
)

// waveKernel traces incoherent rays. Many are in flight, each waiting in the
// queue for its next kind of step, and each queue is worked off by a loop with
// no branch on the data. So nothing is mispredicted, the steps of different
// rays overlap, and a record is prefetched long before it is read.
type waveKernel struct {
	*kernel
	slots, keys gp
	tails       gp // 16 bits for each queue: the index of its first free entry
}

const emptyTails = state.MaxSlots<<16 | 2*state.MaxSlots<<32 | 3*state.MaxSlots<<48

func emitWave(name string, w lanes, occlusion bool) {
	k := waveKernel{kernel: begin(name, "wave", w, occlusion, "")}
	k.slots, k.keys = load64(k.field(unsafe.Offsetof(wave.Slots))), load64(k.field(unsafe.Offsetof(wave.Keys)))
	k.tails = load64(U64(emptyTails))
	idle := load64(k.field(unsafe.Offsetof(wave.SlotCount)))
	ADDQ(I32(wide.KindDone*state.MaxSlots), idle)
	k.refill(idle)

	round := label("round")
	here(round)
	k.stage("node", wide.KindNode, func(end gp) { k.each("node", wide.KindNode, end, k.node) })
	k.stage("leaf", wide.KindLeaf, k.leaves)
	k.stage("instance", wide.KindInstance, func(end gp) { k.each("instance", wide.KindInstance, end, k.instance) })
	done := k.take(wide.KindDone)
	k.each("finish", wide.KindDone, done, k.finish)
	k.refill(done)
	CMPQ(k.tails, load64(U64(emptyTails)))
	JNE(round)
	end()
}

func (k *waveKernel) field(offset uintptr) Mem { return at(k.state, offset) }

// take empties a queue and returns where its entries end.
func (k *waveKernel) take(kind int) gp {
	tail := GP64()
	RORXQ(U8(16*kind), k.tails, tail)
	MOVWLZX(tail.As16(), tail.As32())
	count := address(Mem{Base: tail, Disp: -kind * state.MaxSlots})
	SHLQ(U8(16*kind), count)
	SUBQ(count, k.tails)
	return tail
}

// entry is a place in the queues.
type entry struct {
	*waveKernel
	index, slot gp
}

func (k *waveKernel) entry(i gp) entry {
	s := load32(k.field(unsafe.Offsetof(wave.QueueSlots)).Idx(i, 4))
	ADDQ(k.slots, s)
	return entry{k, i, s}
}

func (e entry) ref() gp               { return load32(e.field(unsafe.Offsetof(wave.QueueRefs)).Idx(e.index, 4)) }
func (e entry) at(offset uintptr) Mem { return at(e.slot, offset) }
func (e entry) tmin() Mem             { return e.at(unsafe.Offsetof(slot.Ray) + unsafe.Offsetof(slot.Ray.TMin)) }
func (e entry) tmax() Mem             { return e.at(unsafe.Offsetof(slot.Ray) + unsafe.Offsetof(slot.Ray.TMax)) }
func (e entry) top() Mem              { return e.at(unsafe.Offsetof(slot.Top)) }

// bottom returns the value of Top for an empty stack, which holds only KindDone.
func (e entry) bottom() gp {
	r := address(e.at(unsafe.Sizeof(slot) + 4))
	SUBQ(e.slots, r)
	return r
}

func (k *waveKernel) each(name string, kind int, end gp, step func(entry)) {
	i := load64(U32(kind * state.MaxSlots))
	forRange(name, i, end, 1, func() { step(k.entry(i)) })
}

// stage works off one queue and sends each of its rays on.
func (k *waveKernel) stage(name string, kind int, work func(end gp)) {
	skip, end := label(name+"Empty"), k.take(kind)
	CMPQ(end, I32(kind*state.MaxSlots))
	JEQ(skip)
	work(end)
	i := load64(U32(kind * state.MaxSlots))
	forRange(name+"Route", i, end, 1, func() { k.route(i) })
	here(skip)
}

// route pops a ray's next reference and queues the ray for it. A queue is
// refilled in place, since its writes never overtake its reads.
func (k *waveKernel) route(i gp) {
	s := load32(k.field(unsafe.Offsetof(wave.QueueSlots)).Idx(i, 4))
	topField := at(k.slots, unsafe.Offsetof(slot.Top)).Idx(s, 1)
	top := load32(topField)
	SUBL(U8(4), top.As32())
	MOVL(top.As32(), topField)
	ref := load32(Mem{Base: k.slots, Index: top, Scale: 1})
	for line := range 4 {
		PREFETCHT0(Mem{Base: k.arena, Index: ref, Scale: 8, Disp: 64 * line})
	}
	shift, place := GP64(), GP64()
	RORXL(U8(28), ref.As32(), shift.As32())
	ANDL(U8(16*wide.KindMask), shift.As32())
	SHRXQ(shift, k.tails, place)
	MOVWLZX(place.As16(), place.As32())
	k.enqueue(place, s, ref)
	one := load64(U32(1))
	SHLXQ(shift, one, one)
	ADDQ(one, k.tails)
}

func (k *waveKernel) enqueue(place, slotOffset, ref gp) {
	MOVL(slotOffset.As32(), k.field(unsafe.Offsetof(wave.QueueSlots)).Idx(place, 4))
	MOVL(ref.As32(), k.field(unsafe.Offsetof(wave.QueueRefs)).Idx(place, 4))
}

// node pushes the children that the ray hits.
func (k *waveKernel) node(e entry) {
	ref := e.ref()
	node := k.record(ref)
	space := masked32(ref, wide.InObject)
	LEAQ(Mem{Base: e.slot, Index: space, Scale: uint8(unsafe.Sizeof(slot.Front[0]) / wide.InObject)}, space)
	back := unsafe.Offsetof(slot.Back)
	octantAt := at(space, back+unsafe.Offsetof(slot.Back[0].Octant))
	enter, leave := k.slabs(node, octantAt, k.broadcast(e.tmin()), k.broadcast(e.tmax()), func(axis int) (_, _, _, _ vec) {
		lane := func(offset uintptr) vec { return k.broadcast(at(space, offset).Offset(4 * axis)) }
		rcp := lane(unsafe.Offsetof(slot.Front[0].Rcp))
		return rcp, lane(unsafe.Offsetof(slot.Front[0].Near)), rcp, lane(back + unsafe.Offsetof(slot.Back[0].Far))
	})

	top, children := load32(e.top()), k.vector(node, wide.NodeChildren)
	refs, keys := Mem{Base: k.slots, Index: top, Scale: 1}, Mem{Base: k.keys, Index: top, Scale: 1}
	var bits gp
	if k.occlusion {
		hit := k.overlaps(enter, leave)
		bits = k.bits(hit)
		VMOVUPS(k.compressor(hit, bits)(children), refs)
	} else {
		var order vec
		order, bits = k.ordered(node, octantAt.Offset(int(unsafe.Offsetof(octant.Shift))), enter, leave)
		VMOVUPS(k.permute(order, children), refs)
		VMOVUPS(k.permute(order, enter), keys)
	}
	advance(top, bits)
	MOVL(top.As32(), e.top())
}

// advance moves a stack offset past one entry for each set bit.
func advance(top, bits gp) {
	POPCNTL(bits.As32(), bits.As32())
	LEAQ(Mem{Base: top, Index: bits, Scale: 4}, top)
}

// instance moves the ray to object space and pushes the BLAS's root, unless
// the masks keep it out.
func (k *waveKernel) instance(e entry) {
	record := k.record(e.ref())
	// The origin is in the low half and the direction in the high half.
	zero := avx2.zero()
	column := func(offset uintptr, cleared uint8) vec {
		c := YMM()
		VBROADCASTF128(at(record, offset), c)
		VBLENDPS(U8(cleared), zero, c, c)
		return c
	}
	const direction3, integers = 0xf0, 0x88 // as floats, the record's integers would be slow denormals
	ray := avx2.sub(avx2.load(e.at(unsafe.Offsetof(slot.Ray))), column(unsafe.Offsetof(instance.T), direction3))
	moved := avx2.mul(column(unsafe.Offsetof(instance.Z), integers), avx2.spread(ray, 2))
	addProduct(moved, column(unsafe.Offsetof(instance.Y), integers), avx2.spread(ray, 1))
	addProduct(moved, column(unsafe.Offsetof(instance.X), integers), avx2.spread(ray, 0))
	origin, direction := quad.load(moved.AsX()), XMM()
	VEXTRACTF128(U8(1), moved, direction)

	rcp, magnitude, largest := k.aim(e, 1, origin, direction)
	table := k.axesOf(magnitude, largest)
	order := quad.load(table.Offset(int(unsafe.Offsetof(axes.Order))))
	VMOVUPS(quad.load(table.Offset(int(unsafe.Offsetof(axes.Offsets)))), e.at(unsafe.Offsetof(slot.Offsets)))
	VMOVUPS(quad.apply(VPERMILPS, order, quad.xor(origin, k.constant(tables.Sign))), e.at(unsafe.Offsetof(slot.Origin)))
	scale := quad.spread(quad.apply(VPERMILPS, order, rcp), 2)
	shear := quad.mul(quad.apply(VPERMILPS, order, direction), scale)
	VBLENDPS(U8(0b1100), scale, shear, shear)
	VMOVUPS(shear, e.at(unsafe.Offsetof(slot.Shear)))

	copy32(at(record, unsafe.Offsetof(instance.Index)), e.at(unsafe.Offsetof(slot.Current)))
	top := load32(e.top())
	copy32(at(record, unsafe.Offsetof(instance.Root)), Mem{Base: k.slots, Index: top, Scale: 1})
	pushed := address(Mem{Base: top, Disp: 4})
	TESTL(load32(at(record, unsafe.Offsetof(instance.Mask))).As32(), e.at(unsafe.Offsetof(slot.Mask)))
	CMOVLNE(pushed.As32(), top.As32())
	MOVL(top.As32(), e.top())
}

// aim sets up a space's box test.
func (k *waveKernel) aim(e entry, space uintptr, origin, direction vec) (rcp, magnitude, largest vec) {
	sign := quad.load(k.constant(tables.Sign))
	magnitude = quad.and(direction, k.constant(tables.Magnitude))
	largest = largest3(magnitude)
	rcp = k.reciprocal(quad, quad.shuffle(direction, 0, 1, 2, 2), quad.shuffle(magnitude, 0, 1, 2, 2), quad.mul(largest, k.constant(tables.Clamp)))
	pad := quad.mul(largest3(quad.and(origin, k.constant(tables.Magnitude))), k.constant(tables.Padding))
	pad = quad.or(pad, quad.and(direction, sign))
	negated := quad.xor(origin, sign)

	front := unsafe.Offsetof(slot.Front) + space*unsafe.Sizeof(slot.Front[0])
	back := unsafe.Offsetof(slot.Back) + space*unsafe.Sizeof(slot.Back[0])
	VMOVUPS(rcp, e.at(front+unsafe.Offsetof(slot.Front[0].Rcp)))
	VMOVUPS(quad.mul(quad.sub(negated, pad), rcp), e.at(front+unsafe.Offsetof(slot.Front[0].Near)))
	VMOVUPS(quad.mul(quad.add(negated, pad), rcp), e.at(back+unsafe.Offsetof(slot.Back[0].Far)))
	VMOVUPS(quad.load(k.octantOf(direction)), e.at(back+unsafe.Offsetof(slot.Back[0].Octant)))
	return rcp, magnitude, largest
}

// finish writes a ray's answer.
func (k *waveKernel) finish(e entry) {
	out := load32(e.at(unsafe.Offsetof(slot.Index)))
	IMUL3Q(I32(unsafe.Sizeof(hit)), out, out)
	ADDQ(k.field(unsafe.Offsetof(wave.Hits)), out)
	id, t := load32(e.at(unsafe.Offsetof(slot.ID))), zero64()
	if !k.occlusion {
		t = load32(e.tmax())
	}
	TESTL(id.As32(), id.As32())
	CMOVLMI(k.constant(tables.Infinity), t.As32())
	MOVL(t.As32(), at(out, unsafe.Offsetof(hit.T)))
	if k.occlusion {
		return
	}
	weights := XMM()
	VMOVQ(e.at(unsafe.Offsetof(slot.V)), weights)
	VMOVQ(quad.div(weights, quad.broadcast(e.at(unsafe.Offsetof(slot.Det)))), at(out, unsafe.Offsetof(hit.U)))
	copy32(e.at(unsafe.Offsetof(slot.Instance)), at(out, unsafe.Offsetof(hit.Instance)))
	MOVL(id.As32(), at(out, unsafe.Offsetof(hit.Primitive)))
	SARL(U8(31), id.As32())
	MOVL(id.As32(), at(out, unsafe.Offsetof(hit.Geometry)))
}

// refill gives new rays, while there are any, to the slots in the done queue.
func (k *waveKernel) refill(end gp) {
	last := load64(k.field(unsafe.Offsetof(wave.End)))
	SUBQ(k.field(unsafe.Offsetof(wave.Next)), last)
	ADDQ(I32(wide.KindDone*state.MaxSlots), last)
	CMPQ(last, end)
	CMOVQGT(end, last)
	k.each("start", wide.KindDone, last, k.start)
}

func (k *waveKernel) start(e entry) {
	next := load64(k.field(unsafe.Offsetof(wave.Next)))
	index := load32(Mem{Base: load64(k.field(unsafe.Offsetof(wave.List))), Index: next, Scale: 4})
	INCQ(next)
	MOVQ(next, k.field(unsafe.Offsetof(wave.Next)))
	MOVL(index.As32(), e.at(unsafe.Offsetof(slot.Index)))

	control := load64(k.field(unsafe.Offsetof(wave.ControlStride)))
	IMULQ(index, control)
	ADDQ(k.field(unsafe.Offsetof(wave.Controls)), control)
	copy32(Mem{Base: control}, e.at(unsafe.Offsetof(slot.Mask)))

	ray := GP64()
	IMUL3Q(I32(unsafe.Sizeof(slot.Ray)), index, ray)
	ADDQ(k.field(unsafe.Offsetof(wave.Rays)), ray)
	PREFETCHT0(Mem{Base: ray, Disp: 512})
	VMOVUPS(avx2.load(Mem{Base: ray}), e.at(unsafe.Offsetof(slot.Ray)))
	k.aim(e, 0, quad.load(at(ray, unsafe.Offsetof(slot.Ray.Origin))), quad.load(at(ray, unsafe.Offsetof(slot.Ray.Direction))))

	MOVQ(I32(0), e.at(unsafe.Offsetof(slot.V)))
	copy32(k.constant(tables.One), e.at(unsafe.Offsetof(slot.Det)))
	MOVQ(I32(-1), e.at(unsafe.Offsetof(slot.ID))) // and Instance
	MOVL(e.bottom().As32(), e.top())

	place := GP64()
	MOVWLZX(k.tails.As16(), place.As32())
	SUBQ(k.slots, e.slot)
	k.enqueue(place, e.slot, load32(k.field(unsafe.Offsetof(common.Root))))
	INCQ(k.tails)
}
