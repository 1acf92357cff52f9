// Package bvh builds bounding volume hierarchies that are not yet in any
// tracer's memory layout: a binary tree by binned SAH (Wald 2007), and its
// cheapest collapse to a given width (Ylitie, Karras and Laine 2017).
package bvh

import (
	"math"

	"example.com/rtbench/scenes/geom"
)

// Padding is how far a tracer must grow each box, and move each ray origin
// towards it, as a fraction of their largest coordinates.
//
// With u = 2⁻²⁴ and L = |origin| + |vertex|, the slab test errs by at most 4uL,
// the triangle test moves a vertex by at most 6uL when it shears it, and its t
// errs by at most 10uL. 32u covers the sum, so a box is never culled if the
// triangle test would report a hit inside it. That makes traversal watertight,
// and its answer independent of the tree and of the order of visits.
const Padding = 0x1p-19

// Box is an axis-aligned box with its low corner negated, so that the union of
// two is one vector maximum.
type Box struct {
	NegLo [3]float32
	ID    uint32 // of the primitive, when the box bounds one
	Hi    [3]float32
	_     uint32
}

func noBox() Box {
	far := float32(math.Inf(-1))
	return Box{NegLo: [3]float32{far, far, far}, Hi: [3]float32{far, far, far}}
}

// NewBox rounds a box to float32.
func NewBox(b geom.Box, id uint32) Box {
	fit := func(v geom.Vec) (p [3]float32) {
		for k, x := range v.Array() {
			p[k] = float32(min(x, math.MaxFloat32))
		}
		return p
	}
	return Box{NegLo: fit(b.Lo.Scale(-1)), ID: id, Hi: fit(b.Hi)}
}

// Widen returns the box in float64.
func (b *Box) Widen() geom.Box {
	return geom.Box{Lo: geom.Widen(b.NegLo).Scale(-1), Hi: geom.Widen(b.Hi)}
}

// Area returns half the surface area.
func (b *Box) Area() float32 {
	x, y, z := b.Hi[0]+b.NegLo[0], b.Hi[1]+b.NegLo[1], b.Hi[2]+b.NegLo[2]
	return x*y + y*z + z*x
}

// Pad returns the distance by which a tracer must grow the box.
func (b *Box) Pad() float32 {
	bits := func(x float32) uint32 { return math.Float32bits(x) << 1 }
	largest := max(bits(b.NegLo[0]), bits(b.NegLo[1]), bits(b.NegLo[2]), bits(b.Hi[0]), bits(b.Hi[1]), bits(b.Hi[2]))
	return math.Float32frombits(largest>>1) * Padding
}

// Union returns the bounds of a few boxes.
func Union(boxes []Box) (out Box) {
	unionPortable(boxes, &out)
	return out
}

func (b *Box) merge(c *Box) {
	for k := range 3 {
		b.NegLo[k] = max(b.NegLo[k], c.NegLo[k])
		b.Hi[k] = max(b.Hi[k], c.Hi[k])
	}
}

// centre returns twice the middle along an axis.
func (b *Box) centre(axis int) float32 { return b.Hi[axis] - b.NegLo[axis] }
