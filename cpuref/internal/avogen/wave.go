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
}

func emitWave(name string, w lanes, occlusion bool) {
	k := waveKernel{kernel: begin(name, "wave", w, occlusion, "")}
	k.slots, k.keys = load64(k.field(unsafe.Offsetof(wave.Slots))), load64(k.field(unsafe.Offsetof(wave.Keys)))
	k.refill(k.take(wide.KindDone))

	round := label("round")
	here(round)
	k.stage(wide.KindNode, k.nodes)
	k.stage(wide.KindLeaf, func(end gp) {
		k.leaves(end)
		k.route(wide.KindLeaf, end)
	})
	k.stage(wide.KindInstance, func(end gp) {
		listed := zero64()
		k.each("instance", wide.KindInstance, end, func(e entry) { k.instance(e, listed) })
		k.lists(wide.KindInstance, object, listed)
		k.route(wide.KindInstance, end)
	})
	k.stage(wide.KindDone, func(end gp) {
		k.each("finish", wide.KindDone, end, k.finish)
		k.refill(end)
	})
	waiting := load64(k.length(0))
	for kind := 1; kind <= wide.KindMask; kind++ {
		ORQ(k.length(kind), waiting)
	}
	JNE(round)
	end()
}

func (k *waveKernel) field(offset uintptr) Mem { return at(k.state, offset) }

func (k *waveKernel) length(kind int) Mem {
	return k.field(unsafe.Offsetof(wave.Lengths)).Offset(8 * kind)
}

// queue returns the i-th of a queue's slots or references.
func (k *waveKernel) queue(array uintptr, kind int, i gp) Mem {
	return k.field(array).Offset(kind*int(unsafe.Sizeof(wave.QueueRefs[0]))).Idx(i, 4)
}

// take empties a queue and returns the length that it had.
func (k *waveKernel) take(kind int) gp {
	n := load64(k.length(kind))
	MOVQ(I32(0), k.length(kind))
	return n
}

// stage works off a queue if that is worth a loop: it is long, or longer than
// the node queue.
func (k *waveKernel) stage(kind int, work func(end gp)) {
	skip, enough := label("skip"), zero64()
	if kind != wide.KindNode {
		MOVQ(k.length(wide.KindNode), enough)
		CMPQ(enough, k.field(unsafe.Offsetof(wave.Enough)))
		CMOVQGT(k.field(unsafe.Offsetof(wave.Enough)), enough)
	}
	CMPQ(k.length(kind), enough)
	JLE(skip)
	work(k.take(kind))
	here(skip)
}

// route moves each entry of a queue to the queue for its reference. It works in
// place, since its writes never overtake its reads.
func (k *waveKernel) route(from int, end gp) {
	var lengths [wide.KindMask + 1]gp
	for kind := range lengths {
		lengths[kind] = load64(k.length(kind))
	}
	i, arrays := zero64(), []uintptr{unsafe.Offsetof(wave.QueueSlots), unsafe.Offsetof(wave.QueueRefs)}
	number := func(n int) vec { return k.broadcast(k.constant(tables.Lanes).Offset(4 * n)) }
	forRange("route", i, end, int(k.lanes), func() {
		entries := []vec{k.load(k.queue(arrays[0], from, i)), k.load(k.queue(arrays[1], from, i))}
		kinds, left := k.and(entries[1], number(wide.KindMask)), load64(end)
		SUBQ(i, left)
		for kind, length := range lengths {
			bits := k.bits(k.equalInt(kinds, number(kind)))
			BZHIQ(left, bits, bits)
			compress := k.compressor(bits)
			for a, array := range arrays {
				VMOVUPS(compress(entries[a]), k.queue(array, kind, length))
			}
			POPCNTL(bits.As32(), bits.As32())
			ADDQ(bits, length)
		}
	})
	for kind, length := range lengths {
		MOVQ(length, k.length(kind))
	}
}

// entry is a place in a queue.
type entry struct {
	*waveKernel
	kind        int
	index, slot gp
}

func (k *waveKernel) entry(kind int, i gp) entry {
	s := load32(k.queue(unsafe.Offsetof(wave.QueueSlots), kind, i))
	ADDQ(k.slots, s)
	return entry{k, kind, i, s}
}

func (k *waveKernel) each(name string, kind int, end gp, step func(entry)) {
	i := zero64()
	forRange(name, i, end, 1, func() { step(k.entry(kind, i)) })
}

func (e entry) refAt() Mem            { return e.queue(unsafe.Offsetof(wave.QueueRefs), e.kind, e.index) }
func (e entry) ref() gp               { return load32(e.refAt()) }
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

// pop ends a step: the stack's top entry becomes the ray's next reference.
func (e entry) pop(top gp) {
	SUBL(U8(4), top.As32())
	e.visit(load32(Mem{Base: e.slots, Index: top, Scale: 1}), top)
}

func (e entry) visit(ref, top gp) {
	MOVL(top.As32(), e.top())
	MOVL(ref.As32(), e.refAt())
	for line := range 4 {
		PREFETCHT0(Mem{Base: e.arena, Index: ref, Scale: 8, Disp: 64 * line})
	}
}

// boxes finds the children that each ray in the node queue hits.
func (k *waveKernel) nodes(end gp) {
	k.each("node", wide.KindNode, end, func(e entry) {
		ref := e.ref()
		node := k.record(ref)
		ANDL(U8(wide.InObject), ref.As32())
		space := address(Mem{Base: e.slot, Index: ref, Scale: uint8(unsafe.Sizeof(slot.Front[0]) / wide.InObject)})
		back := unsafe.Offsetof(slot.Back)
		octantAt := at(space, back+unsafe.Offsetof(slot.Back[0].Octant))
		enter, leave := k.slabs(node, octantAt, k.broadcast(e.tmin()), k.broadcast(e.tmax()), func(axis int) (_, _, _, _ vec) {
			lane := func(offset uintptr) vec { return k.broadcast(at(space, offset).Offset(4 * axis)) }
			rcp := lane(unsafe.Offsetof(slot.Front[0].Rcp))
			return rcp, lane(unsafe.Offsetof(slot.Front[0].Near)), rcp, lane(back + unsafe.Offsetof(slot.Back[0].Far))
		})
		var hit mask
		if k.occlusion {
			hit = k.overlaps(enter, leave)
		} else {
			order := k.order(node, octantAt.Offset(int(unsafe.Offsetof(octant.Shift))))
			hit = k.overlapsIn(order, enter, leave)
			out := e.scratch()
			VMOVUPS(order, out)
			VMOVUPS(enter, out.Offset(k.bytes()))
		}
		MOVL(k.bits(hit).As32(), k.field(unsafe.Offsetof(wave.HitBits)).Idx(e.index, 4))
	})
	k.each("push", wide.KindNode, end, k.push)
	k.route(wide.KindNode, end)
}

// scratch returns two vectors that a ray in the node queue has between its loops.
func (e entry) scratch() Mem {
	offset := GP64()
	IMUL3L(I32(2*e.bytes()), e.index.As32(), offset.As32())
	return e.field(unsafe.Offsetof(wave.Candidates)).Idx(offset, 1)
}

// push puts the children that a ray hits on its stack.
func (k *waveKernel) push(e entry) {
	bits, top := load32(k.field(unsafe.Offsetof(wave.HitBits)).Idx(e.index, 4)), load32(e.top())
	ref := e.ref()
	ANDL(I8(^wide.TagMask), ref.As32())
	children := k.vector(k.arena, wide.NodeChildren).Idx(ref, 8)
	refs, keys := Mem{Base: k.slots, Index: top, Scale: 1}, Mem{Base: k.keys, Index: top, Scale: 1}
	if compress := k.compressor(bits); k.occlusion {
		VMOVUPS(compress(children), refs)
	} else {
		in := e.scratch()
		order := compress(in)
		VMOVUPS(k.permute(order, children), refs)
		VMOVUPS(k.permute(order, in.Offset(k.bytes())), keys)
	}
	advance(top, bits)
	e.pop(top)
}

// advance moves a stack offset past one entry for each set bit.
func advance(top, bits gp) {
	POPCNTL(bits.As32(), bits.As32())
	LEAQ(Mem{Base: top, Index: bits, Scale: 4}, top)
}

// instance moves the ray to object space and on to the BLAS's root, unless
// the masks keep it out.
func (k *waveKernel) instance(e entry, listed gp) {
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

	rcp, magnitude, largest := k.aim(e, object, origin, direction)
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
	popped := address(Mem{Base: top, Disp: -4})
	next, list := load32(Mem{Base: k.slots, Index: popped, Scale: 1}), zero64()
	TESTL(load32(at(record, unsafe.Offsetof(instance.Mask))).As32(), e.at(unsafe.Offsetof(slot.Mask)))
	CMOVLNE(at(record, unsafe.Offsetof(instance.Root)), next.As32())
	CMOVLEQ(popped.As32(), top.As32())
	CMOVLNE(at(record, unsafe.Offsetof(instance.List)), list.As32())
	e.visit(next, top)
	e.noteList(listed, list)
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
	CMPQ(last, end)
	CMOVQGT(end, last)
	listed := zero64()
	k.each("start", wide.KindDone, last, func(e entry) { k.start(e, listed) })
	k.lists(wide.KindDone, world, listed)
	k.route(wide.KindDone, last)
}

func (k *waveKernel) start(e entry, listed gp) {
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
	origin, direction := quad.load(at(ray, unsafe.Offsetof(slot.Ray.Origin))), quad.load(at(ray, unsafe.Offsetof(slot.Ray.Direction)))
	k.aim(e, world, origin, direction)

	MOVQ(I32(0), e.at(unsafe.Offsetof(slot.V)))
	copy32(k.constant(tables.One), e.at(unsafe.Offsetof(slot.Det)))
	MOVQ(I32(-1), e.at(unsafe.Offsetof(slot.ID))) // and Instance
	MOVL(e.bottom().As32(), e.top())

	root, list := k.firstStep(index, origin, direction)
	MOVL(root.As32(), e.refAt())
	e.noteList(listed, list)
}
