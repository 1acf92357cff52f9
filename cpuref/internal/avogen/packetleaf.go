package main

import (
	"unsafe"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"example.com/rtbench/cpuref/kernels/state"
	"example.com/rtbench/cpuref/wide"
)

const vectorBytes = int(unsafe.Sizeof(state.Vector{}))

// leaf tests rays against the triangles of a leaf that their beam touches.
func (k *packetKernel) leaf(rays gp) {
	leaf := k.record(k.ref)
	triangles := k.cull(leaf)
	TESTL(triangles.As32(), triangles.As32())
	JEQ(k.pop)
	hit := k.field(unsafe.Offsetof(packet.Hit))
	MOVQ(I32(0), hit)

	next, finished := label("triangle"), label("leafDone")
	here(next)
	lane := GP64()
	TZCNTL(triangles.As32(), lane.As32())
	k.spreadTriangle(leaf, lane)
	k.groups("rays", rays, func(ray gp) { k.triangle(rays, ray) })
	if k.occlusion {
		blocked := load64(hit)
		ANDNQ(rays, blocked, rays)
		JEQ(finished)
	}
	BLSRL(triangles.As32(), triangles.As32())
	JNE(next)

	here(finished)
	hits := load64(hit)
	TESTQ(hits, hits)
	JEQ(k.pop)
	if k.occlusion {
		NOTQ(hits)
		ANDQ(hits, k.inSpace(world, unsafe.Offsetof(space.Active)))
		JEQ(k.done)
		alive := label("alive")
		ANDQ(hits, k.inSpace(object, unsafe.Offsetof(space.Active)))
		JNE(alive)
		MOVL(I32(-1), k.inSpace(object, unsafe.Offsetof(space.Limit))) // every entry of this BLAS is dropped
		here(alive)
	} else {
		k.limit(object)
		k.limit(world)
	}
	JMP(k.pop)
}

// cull returns the triangles that are not wholly on one side of the beam.
func (k *packetKernel) cull(leaf gp) gp {
	lane := func(offset uintptr, axis int) vec { return k.broadcast(k.field(offset).Offset(4 * axis)) }
	coordinate := func(axis int) vec {
		offset := load32(k.field(unsafe.Offsetof(packet.Offsets)).Offset(4 * axis))
		return k.add(lane(unsafe.Offsetof(packet.NegCentre), axis), Mem{Base: leaf, Index: offset, Scale: 1})
	}
	z := coordinate(2)
	depth, sides := k.and(z, k.constant(tables.Magnitude)), k.zero()
	for axis := range 2 {
		x := subProduct(coordinate(axis), z, lane(unsafe.Offsetof(packet.Slope), axis))
		radius := addProduct(lane(unsafe.Offsetof(packet.Radius), axis), depth, lane(unsafe.Offsetof(packet.Spread), axis))
		for side, offset := range []vec{x, k.xor(x, k.constant(tables.Sign))} {
			sides = k.or(sides, k.keep(k.compare(offset, greater, radius), k.constant(tables.Sides).Offset((2*axis+side)*vectorBytes)))
		}
	}
	corners, zero := k.corners(leaf), k.zero()
	shared := k.and(k.and(k.permute(corners[0], sides), k.permute(corners[1], sides)), k.permute(corners[2], sides))
	return k.bits(k.unless(k.equalInt(shared, zero), k.equalInt(corners[0], zero)))
}

func (k *packetKernel) corner(i, axis int) Mem {
	return k.field(unsafe.Offsetof(packet.Corners)).Offset((3*i + axis) * vectorBytes)
}

// spreadTriangle fills a vector with each coordinate of a triangle.
func (k *packetKernel) spreadTriangle(leaf, lane gp) {
	word := load32(k.vector(leaf, wide.LeafTriangles).Idx(lane, 4))
	for i := range 3 {
		vertex := masked32(word, 1<<wide.CornerBits-1)
		SHRL(U8(wide.CornerBits), word.As32())
		LEAQ(Mem{Base: leaf, Index: vertex, Scale: 4}, vertex)
		for axis := range 3 {
			offset := load32(k.field(unsafe.Offsetof(packet.Offsets)).Offset(4 * axis))
			VMOVUPS(k.broadcast(Mem{Base: vertex, Index: offset, Scale: 1}), k.corner(i, axis))
		}
	}
	if !k.occlusion {
		VMOVUPS(k.splat(k.flatID(leaf, lane)), k.field(unsafe.Offsetof(packet.Triangle)))
	}
}

// triangle tests one vector of rays against the spread triangle.
func (k *packetKernel) triangle(rays, ray gp) {
	rows := func(offset uintptr, i int) Mem { return row(k.field(offset), i, ray) }
	var p [3]point
	var origin [3]vec
	for axis := range origin {
		origin[axis] = k.load(rows(unsafe.Offsetof(packet.NegOrigin), axis))
	}
	sx, sy := k.load(rows(unsafe.Offsetof(packet.Shear), 0)), k.load(rows(unsafe.Offsetof(packet.Shear), 1))
	for i := range p {
		z := k.add(origin[2], k.corner(i, 2))
		p[i] = point{subProduct(k.add(origin[0], k.corner(i, 0)), z, sx), subProduct(k.add(origin[1], k.corner(i, 1)), z, sy), z}
	}

	// Rounded products can turn an edge function to zero but never flip its
	// sign, so this cheap test passes every ray that the exact one does.
	rough := func(p, q point) vec { return k.sub(k.mul(p.x, q.y), k.mul(p.y, q.x)) }
	missed, wanted := label("missed"), GP64()
	SHRXQ(ray, rays, wanted)
	TESTL(k.bits(k.inside(rough(p[2], p[1]), rough(p[0], p[2]), rough(p[1], p[0]))).As32(), wanted.As32())
	JEQ(missed)

	c := k.cross(p[0], p[1], p[2], func() (_, _, _ vec) { return p[0].z, p[1].z, p[2].z }, func() Op { return rows(unsafe.Offsetof(packet.Shear), 2) })
	hit := k.both(c.inside, k.compare(c.t, greater, row(k.inSpace(object, unsafe.Offsetof(space.TMin)), 0, ray)))
	tmax, id, owner := rows(unsafe.Offsetof(packet.TMax), 0), rows(unsafe.Offsetof(packet.ID), 0), rows(unsafe.Offsetof(packet.Instance), 0)
	nearer := k.compare(c.t, less, tmax)
	if k.occlusion {
		hit = k.both(hit, nearer)
		k.storeWhere(hit, k.zero(), id)
	} else {
		// Ids compare as signed numbers, so that t = tmax loses to a miss.
		current, triangle, best := k.field(unsafe.Offsetof(packet.Current)), k.field(unsafe.Offsetof(packet.Triangle)), k.load(owner)
		lower := k.either(k.greaterInt(best, current), k.both(k.equalInt(best, current), k.greaterInt(k.load(id), triangle)))
		hit = k.both(hit, k.either(nearer, k.both(lower, k.compare(c.t, equal, tmax))))
		k.storeWhere(hit, c.t, tmax)
		k.storeWhere(hit, c.v, rows(unsafe.Offsetof(packet.V), 0))
		k.storeWhere(hit, c.w, rows(unsafe.Offsetof(packet.W), 0))
		k.storeWhere(hit, c.det, rows(unsafe.Offsetof(packet.Det), 0))
		k.storeWhere(hit, triangle, id)
		VMOVUPS(k.choose(hit, current, best), owner)
	}
	k.collect(k.field(unsafe.Offsetof(packet.Hit)), hit, ray)
	here(missed)
}
