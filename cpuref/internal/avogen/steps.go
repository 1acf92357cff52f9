package main

import (
	"unsafe"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"example.com/rtbench/cpuref/kernels/state"
	"example.com/rtbench/cpuref/wide"
)

// kernel is the function being emitted. Its methods here are the steps that
// the wave and packet kernels share. Each does the arithmetic of its namesake
// in kernels/portable.go, operation for operation, so all give the same bits.
type kernel struct {
	lanes
	occlusion bool
	state     gp
	arena     gp
}

func begin(name, argument string, w lanes, occlusion bool, result string) *kernel {
	TEXT(name, NOSPLIT, "func("+argument+" *byte)"+result)
	k := &kernel{lanes: w, occlusion: occlusion, state: GP64()}
	Load(Param(argument), k.state)
	k.arena = load64(at(k.state, unsafe.Offsetof(common.Arena)))
	return k
}

// Values of these types are only used for their offsets.
var (
	common   state.Common
	instance wide.Instance
	octant   state.Octant
	axes     state.Axes
)

// tables holds the offset of each table.
var tables = struct {
	Sign, Magnitude, One, Infinity, Ones, Lanes, Nibbles, LaneBits, Padding, Clamp, Sides, Octants, Axes, Compress uintptr
}{
	unsafe.Offsetof(common.Sign), unsafe.Offsetof(common.Magnitude), unsafe.Offsetof(common.One),
	unsafe.Offsetof(common.Infinity), unsafe.Offsetof(common.Ones), unsafe.Offsetof(common.Lanes),
	unsafe.Offsetof(common.Nibbles), unsafe.Offsetof(common.LaneBits), unsafe.Offsetof(common.Padding),
	unsafe.Offsetof(common.Clamp), unsafe.Offsetof(common.Sides), unsafe.Offsetof(common.Octants),
	unsafe.Offsetof(common.Axes), unsafe.Offsetof(common.Compress),
}

func (k *kernel) constant(offset uintptr) Mem { return at(k.state, offset) }

// record returns the address that a reference stands for.
func (k *kernel) record(ref gp) gp {
	r := masked32(ref, ^uint32(wide.TagMask))
	LEAQ(Mem{Base: k.arena, Index: r, Scale: 8}, r)
	return r
}

// vector returns the i-th vector of a node or leaf.
func (k *kernel) vector(record gp, i int) Mem { return Mem{Base: record, Disp: i * k.bytes()} }

// octantOf returns the table entry for a direction in a quad.
func (k *kernel) octantOf(direction vec) Mem {
	i := signs(direction)
	SHLL(U8(4), i.As32())
	return k.constant(tables.Octants).Idx(i, 1)
}

// axesOf returns the table entry for a direction's magnitudes in a quad.
func (k *kernel) axesOf(magnitude, largest vec) Mem {
	i := signs(quad.compare(magnitude, greaterEqual, largest).Register)
	SHLL(U8(5), i.As32())
	return k.constant(tables.Axes).Idx(i, 1)
}

// reciprocal returns 1/d after raising its magnitude to at least floor.
func (k *kernel) reciprocal(w lanes, d, magnitude, floor vec) vec {
	safe := w.or(w.max(magnitude, floor), w.and(d, k.constant(tables.Sign)))
	return w.div(w.load(k.constant(tables.One)), safe)
}

// slabs returns where a ray enters and leaves each child of a node. nearAndFar
// gives the terms of t = plane*rcp + offset for an axis.
func (k *kernel) slabs(node gp, planes Mem, tmin, tmax vec, nearAndFar func(axis int) (nearRcp, near, farRcp, far vec)) (enter, leave vec) {
	var in, out [3]vec
	for axis := range 3 {
		nearRcp, near, farRcp, far := nearAndFar(axis)
		side := load32(planes.Offset(4 * axis))
		in[axis] = addProduct(near, nearRcp, Mem{Base: node, Index: side, Scale: 1})
		XORL(I32(k.bytes()), side.As32())
		out[axis] = addProduct(far, farRcp, Mem{Base: node, Index: side, Scale: 1})
	}
	return k.maxInt(k.maxInt(in[0], tmin), k.maxInt(in[1], in[2])), k.minInt(k.minInt(out[0], tmax), k.minInt(out[1], out[2]))
}

// overlaps returns the lanes in which enter <= leave.
func (k *kernel) overlaps(enter, leave vec) mask { return k.compare(enter, lessEqual, leave) }

// order returns the lanes of a node's children, farthest first. Higher bits are not cleared.
func (k *kernel) order(node gp, shift Mem) vec {
	return k.shiftEach(k.load(k.vector(node, wide.NodeOrder)), k.broadcast(shift))
}

// overlapsIn is overlaps with its lanes in an order.
func (k *kernel) overlapsIn(order, enter, leave vec) mask {
	if k.lanes == avx512 {
		return k.overlaps(k.permute(order, enter), k.permute(order, leave))
	}
	return mask{k.permute(order, k.overlaps(enter, leave).Register)}
}

// point is a vertex in the space where the ray is the z axis.
type point struct{ x, y, z vec }

// edge returns p.x*q.y - p.y*q.x with the right sign, however small it is
// (Kahan's method), so that two triangles agree on their shared edge.
func (k *kernel) edge(p, q point) vec {
	product := k.mul(p.y, q.x)
	residue := k.load(product)
	VFMSUB231PS(q.x, p.y, residue)
	VFMSUB231PS(q.y, p.x, product)
	return k.sub(product, residue)
}

// inside returns the lanes in which three edge functions do not differ in sign.
func (k *kernel) inside(u, v, w vec) mask {
	zero := k.zero()
	return k.either(k.compare(k.min(k.min(u, v), w), greaterEqual, zero), k.compare(k.max(k.max(u, v), w), lessEqual, zero))
}

// crossing is where a ray meets triangles.
type crossing struct {
	t, v, w, det vec
	inside       mask
}

// cross is the test of Woop, Benthin and Wald, "Watertight Ray/Triangle
// Intersection", 2013. depths and scale are called late, to spare registers.
func (k *kernel) cross(a, b, c point, depths func() (az, bz, cz vec), scale func() Op) crossing {
	u, v, w := k.edge(c, b), k.edge(a, c), k.edge(b, a)
	az, bz, cz := depths()
	det := k.add(k.add(u, v), w)
	depth := addProduct(addProduct(k.mul(w, cz), v, bz), u, az)
	return crossing{t: k.mul(k.div(depth, det), scale()), v: v, w: w, det: det, inside: k.inside(u, v, w)}
}

// corners returns the lane of each triangle's vertices in a leaf.
func (k *kernel) corners(leaf gp) [3]vec {
	a := k.load(k.vector(leaf, wide.LeafTriangles))
	return [3]vec{a, k.shiftRight(a, wide.CornerBits), k.shiftRight(a, 2*wide.CornerBits)}
}

// flatID returns the id of the triangle in a lane of a leaf.
func (k *kernel) flatID(leaf, lane gp) gp {
	id := load32(k.vector(leaf, wide.LeafTriangles).Idx(lane, 4))
	SHRL(U8(wide.IDShift), id.As32())
	whole, table := label("wholeID"), at(k.state, unsafe.Offsetof(common.HighIDs))
	CMPQ(table, U8(0))
	JEQ(whole)
	high := load64(leaf)
	SUBQ(k.arena, high)
	SHRQ(U8(4), high)
	ADDQ(table, high)
	MOVBLZX(Mem{Base: high, Index: lane, Scale: 1}, high.As32())
	SHLL(U8(wide.IDBits), high.As32())
	ORL(high.As32(), id.As32())
	here(whole)
	return id
}

func end() {
	VZEROUPPER()
	RET()
}
