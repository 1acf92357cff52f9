package workload

import (
	"math"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/parallel"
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

// place sets the spot's normal and unit for a triangle of an instance, and
// returns the triangle in world space.
func (s *spot) place(in *scenes.Instance, local *geom.Triangle, origin geom.Vec) geom.Triangle {
	m := in.Transform.Affine()
	world := m.Triangle(local)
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

	// Successive rays often share their origin and triangle.
	known  bool
	origin geom.Vec
	ids    [3]uint32
	world  geom.Triangle
}

// Meet finds the surface of a hit again in float64, from its ids alone.
func (p *Surface) Meet(tlas *scenes.TLAS, ray *scenes.Ray, h *scenes.Hit) {
	origin, world := geom.Widen(ray.Origin), &p.world
	if !p.known || p.origin != origin || p.ids[0] != h.Instance || p.ids[1] != h.Geometry || p.ids[2] != h.Primitive {
		in, g := tlas.Lookup(h)
		local := g.Triangle(int(h.Primitive))
		p.world = p.place(in, &local, origin)
		p.known, p.origin, p.ids = true, origin, [3]uint32{h.Instance, h.Geometry, h.Primitive}
	}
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
	// guide has the instance in which each stretch of that total begins.
	guide   []uint32
	stretch int
}

func newSampler(tlas *scenes.TLAS) *sampler {
	n := len(tlas.BLASes)
	s := &sampler{tlas: tlas, ids: make([]scenes.FlatIDs, n), solid: make([][]uint32, n), counts: make([]int, n), ends: make([]int, len(tlas.Instances))}
	parallel.Each(n, 1, func(i int) {
		b := tlas.BLASes[i]
		solid := make([]uint32, 0, b.TriangleCount())
		s.ids[i] = b.FlatIDs()
		for j := range b.Geometries {
			for k := range b.Geometries[j].Triangles {
				if b.Geometries[j].Solid(k) {
					solid = append(solid, s.ids[i][j]+uint32(k))
				}
			}
		}
		if s.counts[i] = len(solid); len(solid) < cap(solid) {
			s.solid[i] = solid
		}
	})
	total := 0
	for i := range tlas.Instances {
		if in := &tlas.Instances[i]; in.Mask != 0 && in.Active() {
			total += s.counts[in.BLAS]
		}
		s.ends[i] = total
	}
	s.stretch = total/(len(s.ends)+1) + 1
	for i, end := range s.ends {
		for len(s.guide)*s.stretch < end {
			s.guide = append(s.guide, uint32(i))
		}
	}
	return s
}

func (s *sampler) empty() bool { return len(s.ends) == 0 || s.ends[len(s.ends)-1] == 0 }

// sample picks a spot with each of up to scenes.FetchSize random streams.
func (s *sampler) sample(streams []geom.Rand, spots []spot) {
	var hits [scenes.FetchSize]scenes.Hit
	var triangles [scenes.FetchSize]geom.Triangle
	for i := range streams {
		pick := streams[i].Intn(s.ends[len(s.ends)-1])
		instance := int(s.guide[pick/s.stretch])
		for s.ends[instance] <= pick {
			instance++
		}
		hits[i].Instance, hits[i].Primitive = uint32(instance), uint32(s.ends[instance]-1-pick)
	}
	for i := range streams {
		h := &hits[i]
		blas := s.tlas.Instances[h.Instance].BLAS
		if s.solid[blas] != nil {
			h.Primitive = s.solid[blas][h.Primitive]
		}
		h.Geometry, h.Primitive = s.ids[blas].Split(h.Primitive)
	}
	s.tlas.Fetch(hits[:len(streams)], &triangles)
	for i := range streams {
		u, v := streams[i].Float(), streams[i].Float()
		if u+v > 1 {
			u, v = 1-u, 1-v
		}
		world := spots[i].place(&s.tlas.Instances[hits[i].Instance], &triangles[i], geom.Vec{})
		spots[i].point = world.At(u, v)
	}
}
