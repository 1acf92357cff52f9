package main

import (
	"unsafe"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"example.com/rtbench/cpuref/kernels/state"
	"example.com/rtbench/cpuref/wide"
)

var (
	packet state.Packet
	space  state.Space
)

const rowBytes = int(unsafe.Sizeof(state.Row{}))

// packetKernel traces coherent rays. They share one stack, and their bounds
// are tested against all children of a node, or all triangles of a leaf, at
// once. Only leaves and instances are tested ray by ray.
//
// A stack entry is the index in the arena of a child's lane in its node, which
// leads to both its box and its reference.
type packetKernel struct {
	*kernel
	top          gp // in bytes
	pop, descend LabelRef
	ref          gp // what descend visits
	done         LabelRef
}

func emitPacket(name string, w lanes, occlusion bool) {
	k := packetKernel{kernel: begin(name, "packet", w, occlusion, " bool"), pop: label("pop"), descend: label("descend"), done: label("done")}
	giveUp, instance := label("giveUp"), label("instance")
	k.enterWorld(giveUp)
	k.top, k.ref = zero64(), load32(k.field(unsafe.Offsetof(common.Root)))

	here(k.descend)
	DECQ(k.field(unsafe.Offsetof(packet.Budget)))
	JMI(giveUp)
	k.node()

	here(k.pop)
	SUBQ(U8(4), k.top)
	JMI(k.done)
	child := load32(k.stack(unsafe.Offsetof(packet.Stack)))
	MOVL(k.vector(k.arena, wide.NodeChildren).Idx(child, 4), k.ref.As32())
	s := k.spaceOf(k.ref)
	CMPL(load32(k.stack(unsafe.Offsetof(packet.Keys))).As32(), at(s, unsafe.Offsetof(space.Limit)))
	JGT(k.pop)
	TESTL(U32(wide.KindMask), k.ref.As32())
	JEQ(k.descend)

	DECQ(k.field(unsafe.Offsetof(packet.Budget)))
	PREFETCHT0(Mem{Base: k.arena, Index: k.ref, Scale: 8})
	PREFETCHT0(Mem{Base: k.arena, Index: k.ref, Scale: 8, Disp: 64})
	rays := k.boxes(s, child)
	TESTL(U32(wide.KindInstance), k.ref.As32())
	JNE(instance)
	TESTQ(rays, rays)
	JEQ(k.pop)
	k.leaf(rays)

	here(instance)
	k.enterInstance(rays)

	for _, exit := range []LabelRef{k.done, giveUp} {
		here(exit)
		finished := zero64()
		if exit == k.done {
			k.divide()
			INCL(finished.As32())
		}
		Store(finished.As8(), ReturnIndex(0))
		end()
	}
}

func (k *packetKernel) field(offset uintptr) Mem { return at(k.state, offset) }

// stack returns the top of the stack of entries or of keys.
func (k *packetKernel) stack(which uintptr) Mem {
	return Mem{Base: load64(k.field(which)), Index: k.top, Scale: 1}
}

// inSpace returns a field of world space (0) or object space (1).
func (k *packetKernel) inSpace(s, offset uintptr) Mem {
	return k.field(unsafe.Offsetof(packet.Spaces) + s*unsafe.Sizeof(space) + offset)
}

func (k *packetKernel) spaceOf(ref gp) gp {
	s := masked32(ref, wide.InObject)
	IMUL3Q(I32(unsafe.Sizeof(space)/wide.InObject), s, s)
	LEAQ(k.field(unsafe.Offsetof(packet.Spaces)).Idx(s, 1), s)
	return s
}

// row returns the vector that starts at a ray in the i-th row after first.
func row(first Mem, i int, ray gp) Mem { return first.Offset(i*rowBytes).Idx(ray, 4) }

// groups emits body for each vector of rays that holds one of a set, which must
// not be empty. body gets the first ray of the vector.
func (k *packetKernel) groups(name string, set Op, body func(ray gp)) {
	left, ray, top := load64(set), GP64(), label(name)
	here(top)
	TZCNTQ(left, ray)
	ANDL(I8(-int8(k.lanes)), ray.As32())
	body(ray)
	rest := load64(I32(-1 << k.lanes))
	SHLXQ(ray, rest, rest)
	ANDQ(rest, left)
	JNE(top)
}

// allGroups emits body for each vector of rays, with its offset in a row.
func (k *packetKernel) allGroups(body func(offset int)) {
	for offset := 0; offset < rowBytes; offset += k.bytes() {
		body(offset)
	}
}

// collect adds the lanes of the vector that starts at ray to a set.
func (k *packetKernel) collect(set Op, m mask, ray gp) {
	bits := k.bits(m)
	SHLXQ(ray, bits, bits)
	ORQ(bits, set)
}

// node pushes the children that the packet's bounds hit.
func (k *packetKernel) node() {
	node, s := k.record(k.ref), k.spaceOf(k.ref)
	octantAt := at(s, unsafe.Offsetof(space.Octant))
	enter, leave := k.slabs(node, octantAt, k.zero(), k.broadcast(at(s, unsafe.Offsetof(space.Limit))), func(axis int) (_, _, _, _ vec) {
		lane := func(offset uintptr) vec { return k.broadcast(at(s, offset).Offset(4 * axis)) }
		return lane(unsafe.Offsetof(space.NearRcp)), lane(unsafe.Offsetof(space.Near)), lane(unsafe.Offsetof(space.FarRcp)), lane(unsafe.Offsetof(space.Far))
	})
	order := k.load(k.constant(tables.Lanes))
	if !k.occlusion {
		order = k.and(k.order(node, octantAt.Offset(int(unsafe.Offsetof(octant.Shift)))), k.broadcast(k.constant(tables.Lanes).Offset(k.bytes()-4)))
	}
	var bits gp
	if k.occlusion {
		bits = k.bits(k.overlaps(enter, leave))
	} else {
		bits = k.bits(k.overlapsIn(order, enter, leave))
	}
	order = k.compressor(bits)(order)
	first := masked32(k.ref, ^uint32(wide.TagMask))
	ADDL(first.As32(), first.As32())
	VMOVUPS(k.addInt(order, k.splat(first)), k.stack(unsafe.Offsetof(packet.Stack)))
	VMOVUPS(k.permute(order, enter), k.stack(unsafe.Offsetof(packet.Keys)))
	advance(k.top, bits)
}

// boxes returns the rays that hit a child's box.
func (k *packetKernel) boxes(s, child gp) gp {
	lane := address(Mem{Base: k.arena, Index: child, Scale: 4})
	var near, far [3]vec
	for axis := range 3 {
		side := load32(at(s, unsafe.Offsetof(space.Octant)).Offset(4 * axis))
		pad := k.broadcast(at(s, unsafe.Offsetof(space.Pads)).Offset(4 * axis))
		near[axis] = k.sub(k.broadcast(Mem{Base: lane, Index: side, Scale: 1}), pad)
		XORL(I32(k.bytes()), side.As32())
		far[axis] = k.add(k.broadcast(Mem{Base: lane, Index: side, Scale: 1}), pad)
	}
	rays := zero64()
	k.groups("box", at(s, unsafe.Offsetof(space.Active)), func(ray gp) {
		enter, leave := k.load(row(at(s, unsafe.Offsetof(space.TMin)), 0, ray)), k.load(row(k.field(unsafe.Offsetof(packet.TMax)), 0, ray))
		for axis := range 3 {
			origin, rcp := k.load(row(at(s, unsafe.Offsetof(space.NegOrigin)), axis, ray)), k.load(row(at(s, unsafe.Offsetof(space.Rcp)), axis, ray))
			enter = k.maxInt(enter, k.mul(k.add(near[axis], origin), rcp))
			leave = k.minInt(leave, k.mul(k.add(far[axis], origin), rcp))
		}
		k.collect(rays, k.overlaps(enter, leave), ray)
	})
	ANDQ(at(s, unsafe.Offsetof(space.Active)), rays)
	return rays
}

// limit recomputes how far a space's rays can still reach.
func (k *packetKernel) limit(s uintptr) {
	farthest := k.load(k.constant(tables.Ones))
	k.allGroups(func(offset int) {
		tmax := k.load(k.field(unsafe.Offsetof(packet.TMax)).Offset(offset))
		farthest = k.maxInt(farthest, k.keep(k.compare(tmax, greater, k.inSpace(s, unsafe.Offsetof(space.TMin)).Offset(offset)), tmax))
	})
	VMOVSS(k.reduce(farthest, lanes.maxInt), k.inSpace(s, unsafe.Offsetof(space.Limit)))
}

// divide turns the traced rays' V and W into u and v.
func (k *packetKernel) divide() {
	if k.occlusion {
		return
	}
	k.groups("divide", k.field(unsafe.Offsetof(packet.Cluster)), func(ray gp) {
		det := row(k.field(unsafe.Offsetof(packet.Det)), 0, ray)
		for _, weight := range []uintptr{unsafe.Offsetof(packet.V), unsafe.Offsetof(packet.W)} {
			VMOVUPS(k.div(k.load(row(k.field(weight), 0, ray)), det), row(k.field(weight), 0, ray))
		}
		VMOVUPS(k.load(k.constant(tables.One)), det)
	})
}

// emitPacketLoad emits the function that spreads a packet's rays into rows and
// clears its hits. It serves both widths.
func emitPacketLoad(name string) {
	k := packetKernel{kernel: begin(name, "packet", avx2, false, "")}
	rays, ray := load64(k.field(unsafe.Offsetof(packet.Rays))), zero64()
	forRange("load", ray, I32(state.PacketRays), int(avx2), func() {
		for half, first := range []uintptr{unsafe.Offsetof(space.NegOrigin), unsafe.Offsetof(space.Direction)} {
			var r [4]vec
			for i := range r {
				r[i] = YMM()
				VBROADCASTF128(Mem{Base: rays, Disp: 32*i + 16*half}, r[i])
				VINSERTF128(U8(1), Mem{Base: rays, Disp: 32*(i+4) + 16*half}, r[i], r[i])
			}
			columns := k.transpose(r)
			for axis, c := range columns[:3] {
				if half == 0 {
					c = k.xor(c, k.constant(tables.Sign))
				}
				VMOVUPS(c, row(k.inSpace(0, first), axis, ray))
			}
			VMOVUPS(columns[3], row(k.field(unsafe.Offsetof(packet.TMin)), half, ray))
		}
		for line := range 4 {
			PREFETCHT1(Mem{Base: rays, Disp: 32*state.PacketRays + 64*line})
		}
		ADDQ(I32(32*avx2), rays)
		zero, none := k.zero(), k.load(k.constant(tables.Ones))
		VMOVUPS(zero, row(k.field(unsafe.Offsetof(packet.V)), 0, ray))
		VMOVUPS(zero, row(k.field(unsafe.Offsetof(packet.W)), 0, ray))
		VMOVUPS(k.load(k.constant(tables.One)), row(k.field(unsafe.Offsetof(packet.Det)), 0, ray))
		VMOVUPS(none, row(k.field(unsafe.Offsetof(packet.ID)), 0, ray))
		VMOVUPS(none, row(k.field(unsafe.Offsetof(packet.Instance)), 0, ray))
	})
	end()
}

// transpose swaps rows and columns within each group of four lanes.
func (w lanes) transpose(r [4]vec) [4]vec {
	a, b := w.apply(VUNPCKLPS, r[1], r[0]), w.apply(VUNPCKLPS, r[3], r[2])
	c, d := w.apply(VUNPCKHPS, r[1], r[0]), w.apply(VUNPCKHPS, r[3], r[2])
	return [4]vec{w.apply(VUNPCKLPD, b, a), w.apply(VUNPCKHPD, b, a), w.apply(VUNPCKLPD, d, c), w.apply(VUNPCKHPD, d, c)}
}
