// Package hard makes the inputs that have broken ray tracers.
package hard

import (
	"math"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
)

// Case is a scene with rays.
type Case struct {
	Name string
	Make func(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet)
	// Barren says that no ray can hit anything.
	Barren bool
}

// Cases are all the hard cases.
var Cases = []Case{
	{Name: "zero direction components", Make: zeroComponents},
	{Name: "axis-parallel rays on a grid", Make: AxisParallel},
	{Name: "point and line triangles", Make: degenerate},
	{Name: "non-finite vertices", Make: nonFinite},
	{Name: "mirrored, stretched and singular instances", Make: transforms},
	{Name: "masks with shadow rays", Make: masks},
	{Name: "ray and instance flags", Make: flags},
	{Name: "several geometries", Make: geometries},
	{Name: "empty BLAS", Make: emptyBLAS},
	{Name: "empty TLAS", Make: emptyTLAS, Barren: true},
	{Name: "70,000 instances", Make: crowd},
	{Name: "deep tree", Make: deep},
	{Name: "coincident instances", Make: coincident},
	{Name: "far from the origin", Make: distant},
	{Name: "invalid rays", Make: invalid},
	{Name: "intervals and lengths", Make: intervals},
}

const rays = 2085 // fills no packet, workgroup or vector

func spray(r *geom.Rand, radius float64) *scenes.RaySet {
	return scenes.NewRaySet(Spray(r, rays, geom.Vec{}, radius))
}

// balls returns a few overlapping spheres about the origin.
func balls(r *geom.Rand, n int) *scenes.TLAS {
	t := one(Sphere(3))
	for range n {
		t.Instances = append(t.Instances, scenes.Place(0, tumble(r, r.Sphere().Scale(2), v(1, 1, 1))))
	}
	return t
}

func zeroComponents(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) {
	t, set := balls(r, 4), spray(r, 2)
	t.Instances = append(t.Instances, scenes.Place(0, geom.Identity()))
	for i := range set.Rays {
		d := &set.Rays[i].Direction
		axis, zero := i/64%3, float32(math.Copysign(0, float64(r.Intn(2)*(i/192%2))-0.5))
		if d[axis] = zero; i/128%2 == 0 {
			d[(axis+1)%3] = -zero
		}
	}
	return t, set
}

// AxisParallel aims rays along the axes at a lattice of cubes: through their
// faces' vertices and squares, and along their sides.
func AxisParallel(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) {
	t := one(Cube(4, nil))
	for i := range 512 {
		t.Instances = append(t.Instances, scenes.Place(0, geom.Translation(v(float64(i%8), float64(i/8%8), float64(i/64)).Scale(4))))
	}
	set := scenes.NewRaySet(make([]scenes.Ray, rays))
	for i := range set.Rays {
		axis, ray := i/64%3, &set.Rays[i]
		for k := range 3 {
			ray.Origin[k] = float32(r.Intn(128))/4 - 2
		}
		ray.Origin[axis], ray.Direction[axis], ray.TMax = 14, float32(i/192%2*2-1), infinity
	}
	return t, set
}

// aimed returns rays of which half are aimed at a geometry's triangles.
func aimed(r *geom.Rand, g *scenes.Geometry) *scenes.RaySet {
	set := spray(r, 1)
	for i := 0; i < len(set.Rays); i += 2 {
		t := g.Triangle(r.Intn(len(g.Triangles)))
		if target, from := t.At(float64(r.Intn(3))/4, float64(r.Intn(3))/4), r.Sphere(); target.Finite() {
			set.Rays[i] = ray(target.Along(from, 2), from.Scale(-1))
		}
	}
	return set
}

func degenerate(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) {
	g := soup(r, 90, 0.3)
	for i := 0; i < 60; i += 3 {
		g.Triangles[i][1], g.Triangles[i][2] = g.Triangles[i][0], g.Triangles[i][0]
		g.Triangles[i+1][2] = g.Triangles[i+1][1]
		for k, vertex := range g.Triangles[i+2] {
			g.Vertices[vertex] = v(0.25, 0.5, -0.125).Scale(float64(k-1)).Along(v(1, 0, 1), float64(i)/64).Narrow()
		}
	}
	return one(g, geom.Identity()), aimed(r, &g)
}

func nonFinite(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) {
	g := soup(r, 200, 0.3)
	set := aimed(r, &g)
	for i := range 90 {
		g.Vertices[6*i+i/9%3][i/3%3] = [3]float32{nan, infinity, -infinity}[i%3]
	}
	t := one(g, geom.Identity())
	lost := scenes.Geometry{Vertices: [][3]float32{{nan, 0, 0}, {0, nan, 0}, {0, 0, nan}}, Triangles: [][3]uint32{{0, 1, 2}}}
	t.BLASes, t.Instances = append(t.BLASes, &scenes.BLAS{Geometries: []scenes.Geometry{lost}}), append(t.Instances, scenes.Place(1, geom.Identity()))
	return t, set
}

func transforms(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) {
	t := one(Sphere(3))
	for _, scale := range []geom.Vec{{X: -1, Y: 1, Z: 1}, {}, {X: 2, Y: 0.01, Z: 1}, {X: 1, Z: 1}, {X: -1, Y: -0.3, Z: -2}, {X: math.NaN()}, {X: 1e-3, Y: 1e-3, Z: 1e-3}} {
		t.Instances = append(t.Instances, scenes.Place(0, tumble(r, r.Sphere().Scale(2), scale)))
	}
	sheared := geom.Scaling(v(3, 0.2, 1)).Mul(tumble(r, geom.Vec{}, v(1, 1, 1)))
	flat := geom.Affine{X: v(1, 2, 3), Y: v(2, 4, 6), Z: v(0, 1, 0)}
	t.Instances = append(t.Instances, scenes.Place(0, sheared), scenes.Place(0, flat), scenes.Place(0, geom.Translation(v(math.Inf(1), 0, 0))))
	return t, spray(r, 2.5)
}

func masks(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) {
	t, set := balls(r, 12), spray(r, 2.5)
	for i := range t.Instances {
		t.Instances[i].Mask = [4]uint8{0x01, 0x80, 0x81, 0}[i%4]
	}
	set.Controls, set.Occlusion = make([]scenes.Control, rays), true
	for i := range set.Controls {
		which := i / 64 // whole packets at first, then mixed ones
		if i > rays/2 {
			which = r.Intn(4)
		}
		set.Controls[i] = scenes.NewControl(scenes.TerminateOnFirstHit, [4]uint32{0x01, 0x80, 0xff, 0x100}[which%4])
	}
	return t, set
}

func flags(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) {
	inner := Cube(2, func(p geom.Vec) geom.Vec { return p.Scale(0.4) })
	inner.NonOpaque = true
	t, set := Of([]scenes.Geometry{Sphere(2), inner}), spray(r, 2.5)
	for i := range 24 {
		in := scenes.Place(0, tumble(r, r.Sphere().Scale(2), v(float64(i/12*2-1), 1, 1)))
		in.Flags, in.CustomIndex, in.HitGroupOffset = scenes.InstanceFlags(i%12), uint32(1000-i), uint32(7*i)
		t.Instances = append(t.Instances, in)
	}
	set.Controls = make([]scenes.Control, rays)
	for i := range set.Controls {
		opacity := [...]scenes.RayFlags{0, 0, scenes.Opaque, scenes.NoOpaque, scenes.CullOpaque, scenes.CullNoOpaque}
		facing := [...]scenes.RayFlags{0, 0, scenes.CullBackFacing, scenes.CullFrontFacing, scenes.CullBackFacing, scenes.SkipTriangles}
		other := [...]scenes.RayFlags{0, 0, 0, scenes.TerminateOnFirstHit, scenes.SkipClosestHitShader, scenes.SkipAABBs}
		set.Controls[i] = scenes.NewControl(opacity[r.Intn(6)]|facing[r.Intn(6)]|other[r.Intn(6)], 0xff)
	}
	return t, set
}

func geometries(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) {
	ball, moved := Sphere(4), Sphere(2)
	front, back := ball, ball
	front.Triangles, back.Triangles = ball.Triangles[:90], ball.Triangles[90:]
	moved.Transform = new(scenes.NewTransform(tumble(r, v(1, 1, 0), v(-0.5, 1, 1))))
	t := Of([]scenes.Geometry{{}, front, back, {}, moved, soup(r, 50, 0.5)}, tumble(r, v(-1, 0, 0), v(1, 1, 1)))
	t.BLASes = append(t.BLASes, &scenes.BLAS{Geometries: []scenes.Geometry{front, back}}, &scenes.BLAS{Geometries: []scenes.Geometry{{}, ball}})
	t.Instances = append(t.Instances, scenes.Place(1, geom.Translation(v(1, 0, 0))), scenes.Place(2, geom.Translation(v(0, 0, 1.5))))
	return t, spray(r, 2)
}

func emptyBLAS(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) {
	t := Of(nil, geom.Identity())
	boxes := scenes.Geometry{AABBs: [][2][3]float32{{{-2, -2, -2}, {2, 2, 2}}}}
	for i, g := range []scenes.Geometry{{}, boxes, Sphere(2)} {
		t.BLASes, t.Instances = append(t.BLASes, &scenes.BLAS{Geometries: []scenes.Geometry{g}}), append(t.Instances, scenes.Place(i+1, geom.Identity()))
	}
	return t, spray(r, 1.5)
}

func emptyTLAS(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) { return &scenes.TLAS{}, spray(r, 1) }

func crowd(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) {
	t := one(Grid(1))
	for i := range 70000 {
		// The last instances are the outermost, so that rays meet indices above 65,535.
		t.Instances = append(t.Instances, scenes.Place(0, tumble(r, r.Sphere().Scale(math.Sqrt(float64(i))/4), v(1, 1, 1))))
	}
	return t, spray(r, 70)
}

// deep nests shells whose sizes grow geometrically, which makes trees lopsided.
func deep(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) {
	var g scenes.Geometry
	t, set := one(g), spray(r, 1)
	for i := range uint32(400) {
		size := math.Ldexp(1+float64(i%10)/10, int(i)/10-20)
		g.Vertices = append(g.Vertices, v(size, 0, 0).Narrow(), v(0, size, 0).Narrow(), v(0, 0, size).Narrow())
		g.Triangles = append(g.Triangles, [3]uint32{3 * i, 3*i + 1, 3*i + 2})
		if i%4 == 0 {
			t.Instances = append(t.Instances, scenes.Place(1, geom.Scaling(v(-size, -size, -size))))
		}
	}
	t.BLASes[0].Geometries[0], t.Instances = g, append(t.Instances, scenes.Place(0, geom.Identity()))
	t.BLASes = append(t.BLASes, &scenes.BLAS{Geometries: []scenes.Geometry{{Vertices: [][3]float32{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, Triangles: g.Triangles[:1]}}})
	for i := 0; i < rays; i += 3 {
		set.Rays[i] = ray(geom.Vec{}, r.Sphere().Abs().Scale(float64(i%2*2-1)))
		set.Rays[i].TMin = float32(math.Ldexp(1, r.Intn(40)-21))
	}
	return t, set
}

// coincident piles up instances. One in the middle of them is a little larger,
// so a tracer that drops any from its stack may miss the nearest.
func coincident(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) {
	t := one(Cube(1, nil))
	for range 3000 {
		t.Instances = append(t.Instances, scenes.Place(0, geom.Identity()))
	}
	t.Instances[1777] = scenes.Place(0, geom.Scaling(v(1.01, 0.99, 1.01)))
	set := spray(r, 1.5)
	for i := range 300 {
		set.Rays[i] = set.Rays[i/100*256+i%100]
	}
	return t, set.Slice(0, 300)
}

func distant(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) {
	centre := v(1e6, -3e5, 2e5)
	t := one(Cube(3, func(p geom.Vec) geom.Vec { return centre.Along(p.Unit(), 200) }), geom.Identity())
	t.BLASes = append(t.BLASes, &scenes.BLAS{Geometries: []scenes.Geometry{Sphere(3)}})
	for range 6 {
		t.Instances = append(t.Instances, scenes.Place(1, tumble(r, centre.Along(r.Sphere(), 300), v(150, 150, 150))))
	}
	return t, scenes.NewRaySet(Spray(r, rays, centre, 400))
}

func invalid(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) {
	set := spray(r, 2.5)
	set.Controls = make([]scenes.Control, rays)
	for i := range set.Rays {
		ray, flags := &set.Rays[i], scenes.RayFlags(0)
		switch i % 29 {
		case 0:
			ray.Origin[i%3] = nan
		case 1:
			ray.Origin[i%3] = -infinity
		case 2:
			ray.Direction[i%3] = nan
		case 3:
			ray.Direction[i%3] = infinity
		case 4:
			ray.Direction = [3]float32{}
		case 5:
			ray.TMin = -1
		case 6:
			ray.TMin, ray.TMax = 2, 1
		case 7:
			ray.TMin = nan
		case 8:
			ray.TMax = nan
		case 9:
			flags = scenes.Opaque | scenes.NoOpaque
		case 10:
			flags = scenes.CullBackFacing | scenes.CullFrontFacing
		case 11:
			flags = 1 << 30
		}
		set.Controls[i] = scenes.NewControl(flags, 0xff)
	}
	return balls(r, 6), set
}

// intervals has directions of very different lengths, and ends of every kind.
func intervals(r *geom.Rand) (*scenes.TLAS, *scenes.RaySet) {
	set := spray(r, 2.5)
	for i := range set.Rays {
		ray, length := &set.Rays[i], math.Ldexp(1, [...]int{0, -12, 12, -34, 34}[i/64%5])
		ray.Direction, ray.TMax = geom.Widen(ray.Direction).Unit().Scale(length).Narrow(), float32(r.Range(1, 6)/length)
		ray.TMin = [...]float32{0, float32(math.Copysign(0, -1)), ray.TMax, ray.TMax / 2, ray.TMax / 8}[r.Intn(5)]
		if i%97 == 0 {
			ray.TMin, ray.TMax = infinity, infinity
		}
	}
	return balls(r, 6), set
}
