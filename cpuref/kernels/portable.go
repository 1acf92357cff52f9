package kernels

import (
	"math"
	"math/bits"
	"unsafe"

	"example.com/rtbench/cpuref/bvh"
	"example.com/rtbench/cpuref/wide"
	"example.com/rtbench/scenes"
)

// clamp is the least that a direction's component counts for in the box test,
// relative to its largest. It keeps reciprocals finite, and it is so small that
// a ray parallel to an axis still leaves no padded slab within float32's reach.
const clamp = 0x1p-48

// frame is a ray in world or object space.
type frame struct {
	near, far, rcp [3]float32 // t = (plane + near or far) * rcp
	octant         int

	axes          [3]int
	origin, shear [3]float32 // in the order of axes
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

func withSign(magnitude, of float32) float32 {
	return math.Float32frombits(math.Float32bits(magnitude) | math.Float32bits(of)&(1<<31))
}

func largest(p *[3]float32) float32 { return math.Float32frombits(scenes.MaxMagnitude(p) >> 1) }

func (f *frame) aim(origin, direction *[3]float32) {
	length, pad := largest(direction), largest(origin)*bvh.Padding
	main := 2
	f.octant = 0
	for k := 2; k >= 0; k-- {
		d := direction[k]
		f.rcp[k] = 1 / withSign(max(abs(d), length*clamp), d)
		f.near[k], f.far[k] = -origin[k]-withSign(pad, d), -origin[k]+withSign(pad, d)
		f.octant |= int(math.Float32bits(d)>>31) << k
		if abs(d) == length {
			main = k
		}
	}
	x, y := (main+1)%3, (main+2)%3
	f.axes, f.origin = [3]int{x, y, main}, [3]float32{origin[x], origin[y], origin[main]}
	f.shear = [3]float32{direction[x] * f.rcp[main], direction[y] * f.rcp[main], f.rcp[main]}
}

type pending struct {
	ref   wide.Ref
	enter int32 // bits of a float that is not negative
}

// single traces one ray at a time in plain Go. It runs on every CPU, handles
// every ray flag, and defines the arithmetic that the assembly must match.
type single struct {
	*Scene
	stack  []pending
	frames [2]frame

	control  scenes.Control
	tmin     float32
	best     scenes.Hit // T is the end of the interval; Primitive is a flat id
	instance uint32
	visits   int // of records, over all rays
}

// trace returns the closest hit with a flat id, or any hit if that is enough.
func (s *single) trace(r *scenes.Ray, control scenes.Control, anyHit bool) scenes.Hit {
	// Scaling by a power of two is exact, and brings extreme directions into range.
	ray, scale := *r, 1.0
	if !ordinary(r) {
		_, exponent := math.Frexp(float64(largest(&r.Direction)))
		scale = math.Ldexp(1, exponent)
		for k, d := range r.Direction {
			ray.Direction[k] = float32(float64(d) / scale)
		}
		ray.TMin, ray.TMax = float32(float64(r.TMin)*scale), float32(float64(r.TMax)*scale)
	}
	s.control, s.tmin, s.best = control, ray.TMin, scenes.Miss()
	s.best.T = ray.TMax
	s.frames[0].aim(&ray.Origin, &ray.Direction)

	s.stack = append(s.stack[:0], pending{ref: s.Tree.Root})
	for len(s.stack) > 0 {
		next := s.stack[len(s.stack)-1]
		if s.stack = s.stack[:len(s.stack)-1]; next.enter > int32(math.Float32bits(s.best.T)) {
			continue
		}
		s.visits++
		switch record := s.Tree.Words[wide.Offset(next.ref):]; next.ref & wide.KindMask {
		case wide.KindNode:
			s.node(record, &s.frames[next.ref&wide.InObject/wide.InObject])
		case wide.KindInstance:
			s.enter((*wide.Instance)(unsafe.Pointer(&record[0])), &ray)
		default:
			if s.leaf(record, next.ref); anyHit && s.best.Instance != scenes.None {
				s.stack = s.stack[:0]
			}
		}
	}
	if s.best.T = float32(float64(s.best.T) / scale); s.best.Instance == scenes.None || !s.best.Found() {
		return scenes.Miss()
	}
	return s.best
}

// node pushes the children that the ray hits, farthest first.
func (s *single) node(node []uint32, f *frame) {
	width := s.Tree.Width
	planes := unsafe.Slice((*float32)(unsafe.Pointer(&node[0])), wide.NodeChildren*width)
	side := func(axis, far int) []float32 { return planes[(2*axis+(f.octant>>axis&1^far))*width:][:width] }
	nx, ny, nz, fx, fy, fz := side(0, 0), side(1, 0), side(2, 0), side(0, 1), side(1, 1), side(2, 1)
	t := func(plane, offset, rcp float32) int32 { return int32(math.Float32bits((plane + offset) * rcp)) }
	tmin, tmax := int32(math.Float32bits(s.tmin)), int32(math.Float32bits(s.best.T))

	var enters [bvh.MaxWidth]int32
	var hit uint32
	for i := range nx {
		enter := max(tmin, t(nx[i], f.near[0], f.rcp[0]), t(ny[i], f.near[1], f.rcp[1]), t(nz[i], f.near[2], f.rcp[2]))
		leave := min(tmax, t(fx[i], f.far[0], f.rcp[0]), t(fy[i], f.far[1], f.rcp[1]), t(fz[i], f.far[2], f.rcp[2]))
		enters[i%bvh.MaxWidth] = enter
		hit |= uint32((int64(enter)-int64(leave)-1)>>63) & 1 << (i % bvh.MaxWidth)
	}
	children, order := node[wide.NodeChildren*width:], node[wide.NodeOrder*width:]
	for i, left := 0, bits.OnesCount32(hit); left > 0; i++ {
		if lane := order[i] >> (4 * f.octant) & 15; hit>>lane&1 != 0 {
			s.stack = append(s.stack, pending{children[lane], enters[lane]})
			left--
		}
	}
}

func (s *single) enter(in *wide.Instance, r *scenes.Ray) {
	if uint8(in.Mask)&s.control.Mask() == 0 {
		return
	}
	var origin, direction [3]float32
	x, y, z := r.Origin[0]-in.T[0], r.Origin[1]-in.T[1], r.Origin[2]-in.T[2]
	for k := range 3 {
		origin[k] = fma(in.X[k], x, fma(in.Y[k], y, in.Z[k]*z))
		direction[k] = fma(in.X[k], r.Direction[0], fma(in.Y[k], r.Direction[1], in.Z[k]*r.Direction[2]))
	}
	s.frames[1].aim(&origin, &direction)
	s.instance = in.Index
	s.stack = append(s.stack, pending{ref: in.Root})
}

// point is a vertex in the space where the ray is the z axis.
type point struct{ x, y, z float32 }

// leaf is the test of Woop, Benthin and Wald, "Watertight Ray/Triangle
// Intersection", 2013, with edge functions whose signs are exact.
func (s *single) leaf(leaf []uint32, ref wide.Ref) {
	width, f := s.Tree.Width, &s.frames[1]
	xs, ys, zs := leaf[f.axes[0]*width:][:width], leaf[f.axes[1]*width:][:width], leaf[f.axes[2]*width:][:width]
	var points [bvh.MaxWidth]point
	for i := range xs {
		z := math.Float32frombits(zs[i]) - f.origin[2]
		x, y := math.Float32frombits(xs[i])-f.origin[0], math.Float32frombits(ys[i])-f.origin[1]
		points[i%bvh.MaxWidth] = point{fma(-z, f.shear[0], x), fma(-z, f.shear[1], y), z}
	}
	for lane, word := range leaf[wide.LeafTriangles*width:][:width] {
		if word == 0 {
			break
		}
		a, b, c := points[word&15], points[word>>wide.CornerBits&15], points[word>>(2*wide.CornerBits)&15]
		if u, v, w := exactEdge(c, b), exactEdge(a, c), exactEdge(b, a); u*v < 0 || u*w < 0 || v*w < 0 {
			continue
		}
		u, v, w := edge(c, b), edge(a, c), edge(b, a)
		det := u + v + w
		t := fma(u, a.z, fma(v, b.z, w*c.z)) / det * f.shear[2]
		id := word >> wide.IDShift
		if s.Tree.HighIDs != nil {
			id |= uint32(s.Tree.HighIDs[wide.Offset(ref)/4+lane]) << wide.IDBits
		}
		// Ids compare as signed numbers, so that t = tmax loses to a miss.
		lower := int64(s.instance)<<32|int64(id) < int64(s.best.Instance)<<32|int64(s.best.Primitive)
		if t > s.tmin && (t < s.best.T || t == s.best.T && lower) && s.accepts(id, det > 0 == (f.shear[2] > 0)) {
			s.best = scenes.Hit{T: t, U: v / det, V: w / det, Instance: s.instance, Primitive: id}
		}
	}
}

func (s *single) accepts(id uint32, front bool) bool {
	if s.control.Flags()&scenes.Culling == 0 {
		return true
	}
	in := &s.TLAS.Instances[s.instance]
	geometry, _ := s.ids[in.BLAS].Split(id)
	return s.control.Accepts(in.Mask, in.Flags, s.TLAS.BLASes[in.BLAS].Geometries[geometry].NonOpaque, front)
}

// exactEdge has the sign of edge at less cost: products of float32s fit a float64.
func exactEdge(p, q point) float64 { return float64(p.x)*float64(q.y) - float64(p.y)*float64(q.x) }

// edge returns p.x*q.y - p.y*q.x by Kahan's method.
func edge(p, q point) float32 {
	product := float32(p.y * q.x)
	return fma(p.x, q.y, -product) - fma(p.y, q.x, -product)
}

// fma returns a*b+c with one rounding. Going through float64 rounds twice,
// which matters only when the sum lands exactly between two float32s.
func fma(a, b, c float32) float32 {
	product := float64(a) * float64(b)
	sum := product + float64(c)
	if math.Float64bits(sum)<<35 == 1<<63 {
		return untie(product, float64(c))
	}
	return float32(sum)
}

// untie rounds a+b to float32 when their float64 sum is a tie.
func untie(a, b float64) float32 {
	sum := a + b
	part := sum - a
	if lost := a - (sum - part) + (b - part); lost != 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return float32(sum)
}
