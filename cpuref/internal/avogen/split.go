package main

import (
	"math"
	"unsafe"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"example.com/rtbench/cpuref/bvh"
)

// These are the builder's inner loops, with a box in each AVX2 register. Each
// has a namesake in bvh/split.go that says what it does.

var scratch bvh.SplitScratch

const boxBytes = int(unsafe.Sizeof(bvh.Box{}))

func parameter(name string) gp {
	r := GP64()
	Load(Param(name), r)
	return r
}

func filled(w lanes, x float32) vec { return w.splat(load64(U32(math.Float32bits(x)))) }

// boxes is an array of boxes, of which there is at least one.
type boxes struct{ first, end gp }

func boxesParameter(first, count string) boxes {
	b := boxes{parameter(first), parameter(count)}
	IMUL3Q(I32(boxBytes), b.end, b.end)
	ADDQ(b.first, b.end)
	return b
}

func (b boxes) each(name string, body func(box Mem)) {
	p := load64(b.first)
	forRange(name, p, b.end, boxBytes, func() { body(Mem{Base: p}) })
}

// centre returns twice a box's middle, with lane 2 repeated over the id.
func centre(box Mem) vec { return quad.shuffle(quad.sub(quad.load(box.Offset(16)), box), 0, 1, 2, 2) }

func emitUnion() {
	TEXT("unionAVX2", NOSPLIT, "func(boxes *byte, n int, out *byte)")
	all := boxesParameter("boxes", "n")
	union := avx2.load(Mem{Base: all.first})
	all.each("union", func(box Mem) { VMAXPS(box, union, union) })
	VMOVUPS(union, Mem{Base: parameter("out")})
	end()
}

func emitBound() {
	TEXT("boundAVX2", NOSPLIT, "func(vertices, triangles, boxes *byte, n int)")
	vertices, triangle, sign := parameter("vertices"), parameter("triangles"), quad.splat(load64(U32(1<<31)))
	boxesParameter("boxes", "n").each("bound", func(box Mem) {
		var v [3]vec
		for i := range v {
			index := load32(Mem{Base: triangle, Disp: 4 * i})
			LEAQ(Mem{Base: index, Index: index, Scale: 2}, index)
			v[i] = XMM()
			VMOVQ(Mem{Base: vertices, Index: index, Scale: 4}, v[i])
			VINSERTPS(U8(2<<4), Mem{Base: vertices, Index: index, Scale: 4, Disp: 8}, v[i], v[i])
		}
		VMOVUPS(quad.xor(quad.min(quad.min(v[0], v[1]), v[2]), sign), box)
		VMOVUPS(quad.max(quad.max(v[0], v[1]), v[2]), box.Offset(16))
		ADDQ(U8(12), triangle)
	})
	end()
}

// splitter holds what the steps of a split share. Lane k of a quad is axis k.
type splitter struct {
	boxes
	work, bins gp // once measured, bins is in bytes of Counts
}

const countsRow = int(unsafe.Sizeof(scratch.Counts[0]))

func emitSplit() {
	TEXT("splitAVX2", NOSPLIT, "func(boxes *byte, n int, sample *byte, samples, bins int, floor float32, work *byte) int")
	s := splitter{boxes: boxesParameter("sample", "samples"), work: parameter("work"), bins: parameter("bins")}
	s.measure()
	IMUL3Q(I32(countsRow), s.bins, s.bins)
	s.fill()
	axis, bin := s.sweep()
	s.boxes = boxesParameter("boxes", "n")
	Store(s.partition(axis, bin), ReturnIndex(0))
	end()
}

// measure fits the bins to the centres.
func (s *splitter) measure() {
	low := centre(Mem{Base: s.first})
	high := quad.load(low)
	s.each("measure", func(box Mem) {
		c := centre(box)
		VMINPS(c, low, low)
		VMAXPS(c, high, high)
	})
	count := quad.apply(VCVTDQ2PS, quad.splat(s.bins))
	VMOVUPS(low, at(s.work, unsafe.Offsetof(scratch.Low)))
	VMOVUPS(quad.div(quad.mul(count, filled(quad, 0.999)), quad.sub(high, low)), at(s.work, unsafe.Offsetof(scratch.Scale)))
	VMOVUPS(quad.sub(count, filled(quad, 1)), at(s.work, unsafe.Offsetof(scratch.LastBin)))
}

func (s *splitter) bin(box Mem) vec {
	x := quad.mul(quad.sub(centre(box), at(s.work, unsafe.Offsetof(scratch.Low))), at(s.work, unsafe.Offsetof(scratch.Scale)))
	return quad.apply(VCVTTPS2DQ, quad.min(x, at(s.work, unsafe.Offsetof(scratch.LastBin))))
}

// row returns a bin's entry in one of the scratch arrays.
func (s *splitter) row(offset uintptr, bin gp) Mem {
	if offset == unsafe.Offsetof(scratch.Boxes) {
		return at(s.work, offset).Idx(bin, uint8(int(unsafe.Sizeof(scratch.Boxes[0]))/countsRow))
	}
	return at(s.work, offset).Idx(bin, 1)
}

func (s *splitter) fill() {
	empty, zero, bin := filled(avx2, float32(math.Inf(-1))), quad.zero(), zero64()
	forRange("clear", bin, s.bins, countsRow, func() {
		for axis := range 3 {
			VMOVUPS(empty, s.row(unsafe.Offsetof(scratch.Boxes), bin).Offset(axis*boxBytes))
		}
		VMOVUPS(zero, s.row(unsafe.Offsetof(scratch.Counts), bin))
	})
	add := func(box Mem) {
		bins, whole := quad.apply(VPSLLD, U8(4), s.bin(box)), avx2.load(box)
		for axis := range 3 {
			bin := GP64()
			VPEXTRD(U8(axis), bins, bin.As32())
			bounds := s.row(unsafe.Offsetof(scratch.Boxes), bin).Offset(axis * boxBytes)
			VMOVUPS(avx2.max(whole, bounds), bounds)
			INCL(s.row(unsafe.Offsetof(scratch.Counts), bin).Offset(4 * axis))
		}
	}
	// Neighbours tend to share a bin and so wait for each other's stores. Two
	// walks, from both ends, overlap.
	front, back, next, out := load64(s.first), load64(s.end), label("fill"), label("filled")
	here(next)
	SUBQ(I32(boxBytes), back)
	add(Mem{Base: back})
	CMPQ(front, back)
	JEQ(out)
	add(Mem{Base: front})
	ADDQ(I32(boxBytes), front)
	CMPQ(front, back)
	JNE(next)
	here(out)
}

// side returns a function that adds a bin to one side of a plane on every axis,
// and returns that side's costs.
func (s *splitter) side(floor vec) func(bin gp) vec {
	var box [3]vec
	for axis := range box {
		box[axis] = filled(avx2, float32(math.Inf(-1)))
	}
	count := quad.zero()
	return func(bin gp) vec {
		var size [4]vec
		for axis := range box {
			VMAXPS(s.row(unsafe.Offsetof(scratch.Boxes), bin).Offset(axis*boxBytes), box[axis], box[axis])
			size[axis] = avx2.fold(box[axis], lanes.add)
		}
		size[3] = size[2]
		edge := quad.transpose(size)
		VPADDD(s.row(unsafe.Offsetof(scratch.Counts), bin), count, count)
		area := addProduct(quad.mul(edge[0], edge[1]), quad.add(edge[0], edge[1]), edge[2])
		return quad.mul(area, quad.max(quad.apply(VCVTDQ2PS, count), floor))
	}
}

// sweep returns the axis of the cheapest plane, and for each axis the first bin
// above its best plane, or 0 if it has none.
func (s *splitter) sweep() (axis gp, bin vec) {
	floor := XMM()
	address, _ := Param("floor").Resolve()
	VBROADCASTSS(address.Addr, floor)
	upper, b, down := s.side(floor), load64(s.bins), label("upper")
	here(down)
	SUBQ(I32(countsRow), b)
	VMOVUPS(upper(b), s.row(unsafe.Offsetof(scratch.Costs), b))
	CMPQ(b, I32(countsRow))
	JGT(down)

	lower, best, bestBin := s.side(floor), filled(quad, float32(math.Inf(1))), quad.zero()
	one := quad.splat(load64(U32(1)))
	plane, last := quad.load(one), load64(s.bins)
	SUBQ(I32(countsRow), last)
	b = zero64()
	forRange("lower", b, last, countsRow, func() {
		cost := quad.add(lower(b), s.row(unsafe.Offsetof(scratch.Costs), b).Offset(countsRow))
		VBLENDVPS(quad.compare(cost, less, best).Register, plane, bestBin, bestBin)
		VMINPS(best, cost, best)
		VPADDD(one, plane, plane)
	})

	cheapest := quad.min(quad.min(quad.spread(best, 0), quad.spread(best, 1)), quad.spread(best, 2))
	first := signs(quad.compare(best, equal, cheapest).Register)
	TZCNTL(first.As32(), first.As32())
	return first, bestBin
}

// partition moves the boxes below the plane to the front, without a branch,
// and returns their number.
func (s *splitter) partition(axis gp, bin vec) gp {
	planes := quad.add(quad.div(quad.apply(VCVTDQ2PS, bin), at(s.work, unsafe.Offsetof(scratch.Scale))), at(s.work, unsafe.Offsetof(scratch.Low)))
	plane := quad.apply(VPERMILPS, quad.splat(axis), planes)
	front := load64(s.first)
	s.each("partition", func(box Mem) {
		c, below := XMM(), GP64()
		VMOVSS(box.Offset(16).Idx(axis, 4), c)
		VSUBSS(box.Idx(axis, 4), c, c)
		VUCOMISS(plane, c)
		SBBL(below.As32(), below.As32())
		this, other := avx2.load(box), avx2.load(Mem{Base: front})
		VMOVUPS(other, box)
		VMOVUPS(this, Mem{Base: front})
		ANDL(I32(boxBytes), below.As32())
		ADDQ(below, front)
	})
	SUBQ(s.first, front)
	SHRQ(U8(5), front)
	return front
}
