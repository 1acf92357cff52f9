package oracle

import (
	"math"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
)

// Ray is a valid ray, with an orthonormal frame whose z axis it runs along.
type Ray struct {
	Origin, Direction geom.Vec
	TMin, TMax        float64
	Length            float64 // of Direction
	control           scenes.Control
	x, y, z           geom.Vec
}

// NewRay prepares a valid ray.
func NewRay(ray *scenes.Ray, control scenes.Control) Ray {
	r := Ray{Origin: geom.Widen(ray.Origin), Direction: geom.Widen(ray.Direction), TMin: float64(ray.TMin), TMax: float64(ray.TMax), control: control}
	r.Length = r.Direction.Len()
	r.z = r.Direction.Scale(1 / r.Length)
	r.x, r.y = r.z.Basis()
	return r
}

func (r *Ray) see(p geom.Vec) geom.Vec {
	p = p.Sub(r.Origin)
	return geom.V(p.Dot(r.x), p.Dot(r.y), p.Dot(r.z))
}

// Meeting is how a ray passes a triangle. Lengths are in world space.
type Meeting struct {
	// Hit has the ids, and where the ray crosses the triangle's plane.
	Hit scenes.Hit
	T   float64
	// Inside is the distance between the ray and the nearest edge: positive if
	// the ray passes through the triangle, negative if it passes by.
	Inside float64
	// Unit is the float32 resolution of the coordinates involved, raised for a
	// badly conditioned transform.
	Unit float64
	// Sliver is how much the triangle's shape magnifies errors: its longest edge
	// squared over eight times its area, as the ray sees them, and at least 1.
	Sliver float64
	// Cosine is that of the angle between the ray and the normal.
	Cosine float64
	// Accepted says that the ray's mask and flags admit the triangle, and Turned
	// that they would if it faced the other way.
	Accepted, Turned bool
	// Width is the triangle's least height as the ray sees it.
	Width float64

	seen   geom.Triangle // in the ray's frame
	normal geom.Vec      // in that frame, of unit length
}

// Meet fills m for the triangle that a hit names. It reports false if there is
// no such triangle or it is inactive.
func (o *Oracle) Meet(r *Ray, h *scenes.Hit, m *Meeting) bool {
	in, g := o.TLAS.Lookup(h)
	if in == nil || o.placements[h.Instance].condition == 0 {
		return false
	}
	p, local := &o.placements[h.Instance], g.Triangle(int(h.Primitive))
	if !local.Solid() {
		return false
	}
	world := p.Triangle(&local)
	a, b, c := r.see(world.A), r.see(world.B), r.see(world.C)
	m.seen = geom.Triangle{A: a, B: b, C: c}
	normal := m.seen.Normal()
	m.normal = normal.Unit()
	m.Unit, m.Cosine = scenes.Unit(r.Origin, &world, p.T)*p.condition, math.Abs(m.normal.Z)

	u, v, w := cross(b, c), cross(c, a), cross(a, b)
	area, scale := math.Abs(normal.Z), 1/normal.Z
	m.T = (u*a.Z + v*b.Z + w*c.Z) * scale / r.Length
	m.Hit = scenes.Hit{T: float32(m.T), U: float32(v * scale), V: float32(w * scale), Instance: h.Instance, Geometry: h.Geometry, Primitive: h.Primitive}

	bc, ca, ab := squared(c.Sub(b)), squared(a.Sub(c)), squared(b.Sub(a))
	longest := max(bc, ca, ab)
	m.Sliver, m.Width = max(1, longest/(4*area)), area/math.Sqrt(longest)
	if area > 0 && u*scale >= 0 && v*scale >= 0 && w*scale >= 0 {
		m.Inside = math.Sqrt(min(u*u/bc, v*v/ca, w*w/ab))
	} else {
		m.Inside = -max(math.SmallestNonzeroFloat64, math.Sqrt(min(toSegment(b, c), toSegment(c, a), toSegment(a, b))))
	}

	if m.Accepted = r.control.Mask()&in.Mask != 0; r.control.Flags()&scenes.Culling == 0 {
		m.Turned = m.Accepted
		return true
	}
	front := normal.Z < 0 == (p.Det() > 0)
	m.Accepted, m.Turned = r.control.Accepts(in.Mask, in.Flags, g.NonOpaque, front), r.control.Accepts(in.Mask, in.Flags, g.NonOpaque, !front)
	return true
}

// Snug reports whether a hit's point on the ray and its point on the triangle,
// which is given in its BLAS's space, are within one unit of each other, inside
// both the interval and the triangle. If so, every distance that a Meeting
// measures is within one unit too. That is nearly always so, and costs far less.
func (o *Oracle) Snug(r *scenes.Ray, h *scenes.Hit, local *geom.Triangle) bool {
	t, u, v := float64(h.T), float64(h.U), float64(h.V)
	if !(u >= 0 && v >= 0 && u+v <= 1 && h.T > r.TMin && h.T < r.TMax) {
		return false
	}
	p := &o.placements[h.Instance]
	origin := geom.V(float64(r.Origin[0]), float64(r.Origin[1]), float64(r.Origin[2]))
	direction := geom.V(float64(r.Direction[0]), float64(r.Direction[1]), float64(r.Direction[2]))
	point := p.Direction(local.A.Along(local.B.Sub(local.A), u).Along(local.C.Sub(local.A), v)).Add(p.T)
	gap := origin.Along(direction, t).Sub(point)
	unit := 0x1p-23 * p.condition * geom.V(origin.MaxAbs(), point.MaxAbs(), p.T.MaxAbs()).MaxAbs() // no more than a Meeting's
	return gap.Dot(gap) < unit*unit
}

// OffPlane returns the distance from the triangle's plane to the ray's point at t.
func (m *Meeting) OffPlane(r *Ray, t float64) float64 {
	return math.Abs(m.normal.Z*t*r.Length - m.normal.Dot(m.seen.A))
}

// OffRay returns the distance from the ray to the triangle's point (u, v).
func (m *Meeting) OffRay(u, v float64) float64 { return math.Sqrt(squared(m.seen.At(u, v))) }

// These work in the plane across the ray.

func cross(p, q geom.Vec) float64 { return geom.Mul(p.X, q.Y) - geom.Mul(p.Y, q.X) }

func squared(p geom.Vec) float64 { return p.X*p.X + p.Y*p.Y }

// toSegment returns the squared distance from the ray to a segment.
func toSegment(p, q geom.Vec) float64 {
	e := q.Sub(p)
	switch along := -(p.X*e.X + p.Y*e.Y); {
	case along <= 0:
		return squared(p)
	case along >= squared(e):
		return squared(q)
	}
	return cross(p, q) * cross(p, q) / squared(e)
}
