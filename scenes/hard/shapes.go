package hard

import (
	"math"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
)

var (
	v        = geom.V
	infinity = float32(math.Inf(1))
	nan      = float32(math.NaN())
)

// Grid returns n by n unit squares in the plane z = 0, facing +z.
func Grid(n int) (g scenes.Geometry) {
	for i := range (n + 1) * (n + 1) {
		g.Vertices = append(g.Vertices, [3]float32{float32(i % (n + 1)), float32(i / (n + 1)), 0})
	}
	for i := range n * n {
		a, row := uint32(i+i/n), uint32(n+1)
		g.Triangles = append(g.Triangles, [3]uint32{a, a + 1, a + row + 1}, [3]uint32{a, a + row + 1, a + row})
	}
	return g
}

// Cube returns the closed cube from -1 to 1, with n by n squares on each face.
// bend, if not nil, moves each vertex; equal vertices stay equal.
func Cube(n int, bend func(geom.Vec) geom.Vec) (g scenes.Geometry) {
	face := Grid(n)
	for side := range 6 {
		first := uint32(len(g.Vertices))
		for _, p := range face.Vertices {
			c := [3]float64{float64(2*int(p[side%2])-n) / float64(n), float64(2*int(p[1-side%2])-n) / float64(n), float64(1 - side%2*2)}
			point := v(c[side/2], c[(side/2+1)%3], c[(side/2+2)%3])
			if bend != nil {
				point = bend(point)
			}
			g.Vertices = append(g.Vertices, point.Narrow())
		}
		for _, t := range face.Triangles {
			g.Triangles = append(g.Triangles, [3]uint32{first + t[0], first + t[1], first + t[2]})
		}
	}
	return g
}

// Sphere returns a closed unit sphere.
func Sphere(n int) scenes.Geometry { return Cube(n, geom.Vec.Unit) }

// soup returns n unconnected triangles of a size, within 1 of the origin.
func soup(r *geom.Rand, n int, size float64) (g scenes.Geometry) {
	for i := range uint32(n) {
		centre := r.Sphere().Scale(r.Float())
		for range 3 {
			g.Vertices = append(g.Vertices, centre.Along(r.Sphere(), size).Narrow())
		}
		g.Triangles = append(g.Triangles, [3]uint32{3 * i, 3*i + 1, 3*i + 2})
	}
	return g
}

// Of returns a TLAS whose first BLAS has the geometries, with an instance of it for each map.
func Of(geometries []scenes.Geometry, maps ...geom.Affine) *scenes.TLAS {
	t := &scenes.TLAS{BLASes: []*scenes.BLAS{{Geometries: geometries}}}
	for _, m := range maps {
		t.Instances = append(t.Instances, scenes.Place(0, m))
	}
	return t
}

func one(g scenes.Geometry, maps ...geom.Affine) *scenes.TLAS {
	return Of([]scenes.Geometry{g}, maps...)
}

// tumble returns a map to p with a random turn and the given scale.
func tumble(r *geom.Rand, p, scale geom.Vec) geom.Affine {
	return geom.Translation(p).Mul(geom.Rotation(r.Sphere(), r.Range(0, 6))).Mul(geom.Scaling(scale))
}

func ray(origin, direction geom.Vec) scenes.Ray {
	return scenes.Ray{Origin: origin.Narrow(), Direction: direction.Narrow(), TMax: infinity}
}

// Spray returns n rays at the ball of a radius about a centre. Successive runs
// are narrow beams from outside, fans from a point inside, and unrelated rays,
// so that they meet every way that a tracer has of grouping rays.
func Spray(r *geom.Rand, n int, centre geom.Vec, radius float64) []scenes.Ray {
	const run = 256
	rays := make([]scenes.Ray, n)
	var eye, target geom.Vec
	inside := func() geom.Vec { return centre.Along(r.Sphere(), radius*r.Float()) }
	for i := range rays {
		if i%run == 0 {
			eye, target = centre.Along(r.Sphere(), 2*radius), inside()
		}
		switch i / run % 4 {
		case 0:
			rays[i] = ray(eye, target.Along(r.Sphere(), radius/16).Sub(eye))
		case 1, 2:
			rays[i] = ray(target.Along(v(1, 0.5, 0.2), radius*float64(i%run)/run/16), r.Sphere())
			if i/run%4 == 2 {
				rays[i].TMax = float32(radius * r.Range(0.2, 0.4))
			}
		default:
			rays[i] = ray(inside(), r.Sphere())
		}
	}
	return rays
}
