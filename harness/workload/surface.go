package workload

import (
	"math"
	"slices"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
)

// clearance is how far, in units, a ray starts off its surface: well beyond
// what the verdict tolerates, so that no right tracer hits that surface again.
const clearance = 4 * scenes.Tolerance

// spot is a point on a triangle, in world space.
type spot struct {
	point geom.Vec
	front geom.Vec // the unit normal on the triangle's front
	unit  float64
}

// lift returns the point moved off its surface, to the side that a direction leads to.
func (s *spot) lift(towards geom.Vec) geom.Vec {
	return s.point.Along(s.front, math.Copysign(clearance*s.unit, s.front.Dot(towards)))
}

// place sets the spot's normal and unit, and returns its triangle.
func (s *spot) place(tlas *scenes.TLAS, h *scenes.Hit, origin geom.Vec) geom.Triangle {
	in, g := tlas.Lookup(h)
	m, local := in.Transform.Affine(), g.Triangle(int(h.Primitive))
	world := m.Triangle(&local)
	normal := world.Normal()
	s.front, s.unit = normal.Scale(math.Copysign(1/normal.Len(), m.Det())), scenes.Unit(origin, &world, m.T)
	return world
}

// Surface is where a ray has hit.
type Surface struct {
	Incoming geom.Vec // the ray's unit direction
	Normal   geom.Vec // on the ray's side
	Lifted   geom.Vec // the point, moved off the surface along Normal
	Distance float64  // the hit's t
	spot
}

// Meet finds the surface of a hit again in float64, from its ids alone.
func (p *Surface) Meet(tlas *scenes.TLAS, ray *scenes.Ray, h *scenes.Hit) {
	origin := geom.Widen(ray.Origin)
	world := p.place(tlas, h, origin)
	p.Incoming = geom.Widen(ray.Direction).Unit()
	slope := p.front.Dot(p.Incoming)
	if p.point = origin.Along(p.Incoming, p.front.Dot(world.A.Sub(origin))/slope); math.Abs(slope) < 1e-4 {
		p.point = world.At(float64(h.U), float64(h.V)) // so grazing a ray may cross the plane far from the triangle
	}
	p.Normal = p.front.Scale(math.Copysign(1, -slope))
	p.Lifted, p.Distance = p.lift(p.Normal), float64(h.T)
}

// sampler picks points on triangles. Each placed triangle is equally likely,
// so points gather where the detail is, as a renderer's rays do.
type sampler struct {
	tlas   *scenes.TLAS
	ids    []scenes.FlatIDs
	solid  [][]uint32 // by BLAS, the flat ids that can be hit; nil if all can
	counts []int      // by BLAS, how many can
	ends   []int      // by instance, the running total of counts
}

func newSampler(tlas *scenes.TLAS) *sampler {
	n := len(tlas.BLASes)
	s := &sampler{tlas: tlas, ids: make([]scenes.FlatIDs, n), solid: make([][]uint32, n), counts: make([]int, n), ends: make([]int, len(tlas.Instances))}
	var solid []uint32
	for i, b := range tlas.BLASes {
		s.ids[i], solid = b.FlatIDs(), solid[:0]
		for j := range b.Geometries {
			for k := range b.Geometries[j].Triangles {
				if b.Geometries[j].Solid(k) {
					solid = append(solid, s.ids[i][j]+uint32(k))
				}
			}
		}
		if s.counts[i] = len(solid); len(solid) < b.TriangleCount() {
			s.solid[i] = slices.Clone(solid)
		}
	}
	total := 0
	for i := range tlas.Instances {
		if in := &tlas.Instances[i]; in.Mask != 0 && in.Active() {
			total += s.counts[in.BLAS]
		}
		s.ends[i] = total
	}
	return s
}

func (s *sampler) empty() bool { return len(s.ends) == 0 || s.ends[len(s.ends)-1] == 0 }

func (s *sampler) sample(r *geom.Rand) (p spot) {
	pick := r.Intn(s.ends[len(s.ends)-1])
	instance, _ := slices.BinarySearch(s.ends, pick+1)
	blas := s.tlas.Instances[instance].BLAS
	id := uint32(s.ends[instance] - 1 - pick)
	if s.solid[blas] != nil {
		id = s.solid[blas][id]
	}
	h := scenes.Hit{Instance: uint32(instance)}
	h.Geometry, h.Primitive = s.ids[blas].Split(id)
	u, v := r.Float(), r.Float()
	if u+v > 1 {
		u, v = 1-u, 1-v
	}
	world := p.place(s.tlas, &h, geom.Vec{})
	p.point = world.At(u, v)
	return p
}
