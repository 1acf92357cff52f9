package main

import (
	"unsafe"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"example.com/rtbench/cpuref/wide"
)

// Within a space, all active rays of a packet have the same direction signs,
// and in object space the same main axis, so that each sees exactly the
// arithmetic that it would see alone. Other rays wait for another turn.

const world, object = 0, 1

// leader returns a quad of the first ray of a set, from three rows.
func leader(first Mem, set Op) vec {
	ray, v := GP64(), XMM()
	TZCNTQ(set, ray)
	VMOVSS(row(first, 0, ray), v)
	VINSERTPS(U8(1<<4), row(first, 1, ray), v, v)
	VINSERTPS(U8(2<<4), row(first, 2, ray), v, v)
	return v
}

func (k *packetKernel) bounds(i int) Mem {
	return k.field(unsafe.Offsetof(packet.Bounds)).Offset(16 * i)
}

// enterWorld picks the rays to trace and sets up world space for them.
func (k *packetKernel) enterWorld(giveUp LabelRef) {
	todo, cluster := k.field(unsafe.Offsetof(packet.Todo)), zero64()
	origins, directions := k.inSpace(world, unsafe.Offsetof(space.NegOrigin)), k.inSpace(world, unsafe.Offsetof(space.Direction))
	direction := leader(directions, todo)
	VMOVUPS(direction, k.bounds(0))
	VMOVUPS(leader(origins, todo), k.bounds(1))
	VMOVUPS(quad.load(k.octantOf(direction)), k.inSpace(world, unsafe.Offsetof(space.Octant)))
	angle := k.broadcast(quad.mul(largest3(quad.and(direction, k.constant(tables.Magnitude))), quad.broadcast(k.field(unsafe.Offsetof(packet.Angle)))))
	reach := k.broadcast(k.field(unsafe.Offsetof(packet.Reach)))
	k.groups("cluster", todo, func(ray gp) {
		near := func(rows Mem, lead int, limit vec) mask {
			gap := k.zero()
			for axis := range 3 {
				gap = k.max(gap, k.and(k.sub(k.broadcast(k.bounds(lead).Offset(4*axis)), row(rows, axis, ray)), k.constant(tables.Magnitude)))
			}
			return k.compare(gap, lessEqual, limit)
		}
		k.collect(cluster, k.both(k.sameSigns(directions, ray), k.both(near(directions, 0, angle), near(origins, 1, reach))), ray)
	})
	ANDQ(todo, cluster)
	MOVQ(cluster, k.field(unsafe.Offsetof(packet.Cluster)))
	MOVQ(cluster, k.inSpace(world, unsafe.Offsetof(space.Active)))
	POPCNTQ(cluster, cluster)
	CMPQ(cluster, k.field(unsafe.Offsetof(packet.MinRays)))
	JLT(giveUp)
	IMULQ(k.field(unsafe.Offsetof(packet.StepsPerRay)), cluster)
	MOVQ(cluster, k.field(unsafe.Offsetof(packet.Budget)))
	MOVQ(I32(-1), k.field(unsafe.Offsetof(packet.Allowed)))

	k.groups("aim", k.inSpace(world, unsafe.Offsetof(space.Active)), func(ray gp) { k.reciprocals(world, ray) })
	k.aim(world)
}

// sameSigns returns the rays whose direction signs are those of bounds(0).
func (k *packetKernel) sameSigns(directions Mem, ray gp) mask {
	differ := k.zero()
	for axis := range 3 {
		differ = k.or(differ, k.xor(k.broadcast(k.bounds(0).Offset(4*axis)), row(directions, axis, ray)))
	}
	return k.greaterInt(differ, k.constant(tables.Ones))
}

// reciprocals fills a vector of a space's Rcp rows, and returns the directions'
// magnitudes and the largest of them.
func (k *packetKernel) reciprocals(s uintptr, ray gp) (magnitude [3]vec, largest vec) {
	var d [3]vec
	for axis := range d {
		d[axis] = k.load(row(k.inSpace(s, unsafe.Offsetof(space.Direction)), axis, ray))
		magnitude[axis] = k.and(d[axis], k.constant(tables.Magnitude))
	}
	largest = k.max(k.max(magnitude[0], magnitude[1]), magnitude[2])
	floor := k.mul(largest, k.constant(tables.Clamp))
	for axis := range d {
		VMOVUPS(k.reciprocal(k.lanes, d[axis], magnitude[axis], floor), row(k.inSpace(s, unsafe.Offsetof(space.Rcp)), axis, ray))
	}
	return magnitude, largest
}

// enterInstance moves rays to object space and descends into the BLAS.
func (k *packetKernel) enterInstance(rays gp) {
	allowed := k.field(unsafe.Offsetof(packet.Allowed))
	ANDQ(allowed, rays)
	MOVQ(I32(-1), allowed)
	JEQ(k.pop)
	record := k.record(k.ref)
	TESTL(load32(at(record, unsafe.Offsetof(instance.Mask))).As32(), k.field(unsafe.Offsetof(packet.Mask)))
	JEQ(k.pop)
	MOVL(at(record, unsafe.Offsetof(instance.Root)), k.ref.As32())
	for line := range wide.NodeVectors * k.bytes() / 64 {
		PREFETCHT0(Mem{Base: k.arena, Index: k.ref, Scale: 8, Disp: 64 * line})
	}
	VMOVUPS(k.broadcast(at(record, unsafe.Offsetof(instance.Index))), k.field(unsafe.Offsetof(packet.Current)))
	k.transform(record, rays)

	directions := k.inSpace(object, unsafe.Offsetof(space.Direction))
	direction := leader(directions, rays)
	VMOVUPS(direction, k.bounds(0))
	VMOVUPS(quad.load(k.octantOf(direction)), k.inSpace(object, unsafe.Offsetof(space.Octant)))
	magnitude := quad.and(direction, k.constant(tables.Magnitude))
	table := address(k.axesOf(magnitude, largest3(magnitude)))
	VMOVUPS(quad.load(at(table, unsafe.Offsetof(axes.Offsets))), k.field(unsafe.Offsetof(packet.Offsets)))
	active := k.shear(rays, table)
	MOVQ(active, k.inSpace(object, unsafe.Offsetof(space.Active)))

	// If some rays were left out, the entry goes back on the stack for them.
	whole := label("whole")
	XORQ(active, rays)
	JEQ(whole)
	MOVQ(rays, allowed)
	MOVL(U32(0), k.stack(unsafe.Offsetof(packet.Keys)))
	ADDQ(U8(4), k.top)
	here(whole)

	k.beam(table, k.aim(object))
	JMP(k.descend)
}

func (k *packetKernel) transform(record, rays gp) {
	var columns [3][3]vec
	for c, offset := range []uintptr{unsafe.Offsetof(instance.X), unsafe.Offsetof(instance.Y), unsafe.Offsetof(instance.Z)} {
		for axis := range 3 {
			columns[c][axis] = k.broadcast(at(record, offset).Offset(4 * axis))
		}
	}
	k.groups("transform", rays, func(ray gp) {
		for _, rows := range []uintptr{unsafe.Offsetof(space.NegOrigin), unsafe.Offsetof(space.Direction)} {
			var p [3]vec
			origin := rows == unsafe.Offsetof(space.NegOrigin)
			for axis := range p {
				if in := row(k.inSpace(world, rows), axis, ray); origin {
					p[axis] = k.add(k.broadcast(at(record, unsafe.Offsetof(instance.T)).Offset(4*axis)), in)
				} else {
					p[axis] = k.load(in)
				}
			}
			for axis := range p {
				moved := addProduct(addProduct(k.mul(columns[2][axis], p[2]), columns[1][axis], p[1]), columns[0][axis], p[0])
				VMOVUPS(moved, row(k.inSpace(object, rows), axis, ray))
			}
		}
	})
}

// shear sets up the triangle test for the axes in table, and returns the rays
// that suit them and the leader's signs. The leader is always among them.
func (k *packetKernel) shear(rays, table gp) gp {
	var permuted [3]gp // the state's address, moved on by that many rows
	for i := range permuted {
		permuted[i] = load32(at(table, unsafe.Offsetof(axes.Order)).Offset(4 * i))
		IMUL3Q(I32(rowBytes), permuted[i], permuted[i])
		ADDQ(k.state, permuted[i])
	}
	active := zero64()
	k.groups("shear", rays, func(ray gp) {
		along := func(i int, rows uintptr) Mem {
			m := row(k.inSpace(object, rows), 0, ray)
			m.Base = permuted[i]
			return m
		}
		magnitude, largest := k.reciprocals(object, ray)
		// The main axis is the first that is largest: count the axes before it.
		notX := k.compare(magnitude[0], less, largest)
		notY := k.both(notX, k.compare(magnitude[1], less, largest))
		one := k.load(k.constant(tables.Sides))
		main := k.addInt(k.keep(notX, one), k.keep(notY, one))
		same := k.equalInt(main, k.broadcast(at(table, unsafe.Offsetof(axes.Order)).Offset(8)))
		k.collect(active, k.both(same, k.sameSigns(k.inSpace(object, unsafe.Offsetof(space.Direction)), ray)), ray)

		scale := k.load(along(2, unsafe.Offsetof(space.Rcp)))
		for i, s := range []vec{k.mul(scale, along(0, unsafe.Offsetof(space.Direction))), k.mul(scale, along(1, unsafe.Offsetof(space.Direction))), scale} {
			VMOVUPS(s, row(k.field(unsafe.Offsetof(packet.Shear)), i, ray))
			VMOVUPS(k.load(along(i, unsafe.Offsetof(space.NegOrigin))), row(k.field(unsafe.Offsetof(packet.NegOrigin)), i, ray))
		}
	})
	ANDQ(rays, active)
	first := GP64()
	BLSIQ(rays, first) // even if its direction overflowed to NaN
	ORQ(first, active)
	return active
}

// interval is the least and greatest of four quantities over the active rays.
type interval struct{ lo, hi vec }

// extent returns the interval of three rows and a fourth. Its first call for a
// space also fills the space's TMin.
func (k *packetKernel) extent(s, rows uintptr, fourth Mem) interval {
	var lo, hi [4]vec
	for i := range lo {
		lo[i] = k.load(k.constant(tables.Infinity))
		hi[i] = k.xor(lo[i], k.constant(tables.Sign))
	}
	active := k.inSpace(s, unsafe.Offsetof(space.Active))
	k.groups("extent", active, func(ray gp) {
		bits := GP64()
		SHRXQ(ray, active, bits)
		in := k.fromBits(bits)
		if rows == unsafe.Offsetof(space.NegOrigin) {
			tmin := k.choose(in, row(k.field(unsafe.Offsetof(packet.TMin)), 0, ray), k.load(k.constant(tables.Infinity)))
			VMOVUPS(tmin, row(k.inSpace(s, unsafe.Offsetof(space.TMin)), 0, ray))
		}
		// Other rays become NaN, which the minimum and maximum pass over.
		nan := k.xor(k.keep(in, k.constant(tables.Ones)), k.constant(tables.Ones))
		for i := range lo {
			source := row(k.inSpace(s, rows), i, ray)
			if i == 3 {
				source = row(fourth, 0, ray)
			}
			x := k.or(nan, source)
			VMINPS(lo[i], x, lo[i])
			VMAXPS(hi[i], x, hi[i])
		}
	})
	return interval{k.reduce4(lo, lanes.min), k.reduce4(hi, lanes.max)}
}

// bundle describes the active rays: their negated origins with the x shear in
// lane 3, their reciprocal directions with the y shear, and the origins' padding.
type bundle struct {
	origin, rcp interval
	pad         vec
}

// aim sets up the box test of a space's active rays as a whole.
func (k *packetKernel) aim(s uintptr) bundle {
	infinity := k.load(k.constant(tables.Infinity))
	k.allGroups(func(offset int) { VMOVUPS(infinity, k.inSpace(s, unsafe.Offsetof(space.TMin)).Offset(offset)) })
	shear := k.field(unsafe.Offsetof(packet.Shear))
	b := bundle{origin: k.extent(s, unsafe.Offsetof(space.NegOrigin), shear)}
	b.rcp = k.extent(s, unsafe.Offsetof(space.Rcp), shear.Offset(rowBytes))
	k.limit(s)

	magnitude := quad.load(k.constant(tables.Magnitude))
	b.pad = quad.mul(largest3(quad.max(quad.and(b.origin.lo, magnitude), quad.and(b.origin.hi, magnitude))), k.constant(tables.Padding))
	negative := mask{b.rcp.lo} // a quad's blend reads only the signs
	pads := quad.or(b.pad, quad.and(b.rcp.lo, k.constant(tables.Sign)))
	nearRcp, farRcp := quad.choose(negative, b.rcp.hi, b.rcp.lo), quad.choose(negative, b.rcp.lo, b.rcp.hi)
	VMOVUPS(pads, k.inSpace(s, unsafe.Offsetof(space.Pads)))
	VMOVUPS(nearRcp, k.inSpace(s, unsafe.Offsetof(space.NearRcp)))
	VMOVUPS(farRcp, k.inSpace(s, unsafe.Offsetof(space.FarRcp)))
	VMOVUPS(quad.mul(quad.sub(quad.choose(negative, b.origin.hi, b.origin.lo), pads), nearRcp), k.inSpace(s, unsafe.Offsetof(space.Near)))
	VMOVUPS(quad.mul(quad.add(quad.choose(negative, b.origin.lo, b.origin.hi), pads), farRcp), k.inSpace(s, unsafe.Offsetof(space.Far)))
	return b
}

// beam bounds the active rays for culling triangles.
func (k *packetKernel) beam(table gp, b bundle) {
	half := quad.splat(load64(U32(0x3f000000)))
	middle := func(i interval) (centre, radius vec) {
		return quad.mul(quad.add(i.hi, i.lo), half), quad.mul(quad.sub(i.hi, i.lo), half)
	}
	fourth := func(x, y vec) vec { return quad.shuffle(quad.apply(VUNPCKHPS, y, x), 2, 3, 2, 3) }
	centre, radius := middle(b.origin)
	slope, spread := middle(interval{fourth(b.origin.lo, b.rcp.lo), fourth(b.origin.hi, b.rcp.hi)})
	order := at(table, unsafe.Offsetof(axes.Order))
	radius = quad.add(quad.apply(VPERMILPS, order, radius), b.pad)
	spread = quad.add(spread, k.constant(tables.Padding))
	steepest := quad.add(quad.and(slope, k.constant(tables.Magnitude)), spread)
	VMOVUPS(quad.apply(VPERMILPS, order, centre), k.field(unsafe.Offsetof(packet.NegCentre)))
	VMOVUPS(addProduct(radius, quad.spread(radius, 2), steepest), k.field(unsafe.Offsetof(packet.Radius)))
	VMOVUPS(slope, k.field(unsafe.Offsetof(packet.Slope)))
	VMOVUPS(spread, k.field(unsafe.Offsetof(packet.Spread)))
}
