package hard

import (
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
)

// Seams returns closed meshes, and n rays from inside them that are aimed at
// their vertices and edges. Ray i starts in instance owners[i], so it has leaked
// unless it hits that instance.
func Seams(r *geom.Rand, n int) (t *scenes.TLAS, set *scenes.RaySet, owners []uint32) {
	lumpy := func(p geom.Vec) geom.Vec {
		sin, _ := geom.SinCos(9*p.X + 7*p.Y*p.Z)
		return p.Unit().Scale(1 + sin/20)
	}
	t = &scenes.TLAS{}
	for i, g := range []scenes.Geometry{Sphere(24), Cube(16, nil), Cube(20, lumpy), Cube(1, nil)} {
		t.BLASes = append(t.BLASes, &scenes.BLAS{Geometries: []scenes.Geometry{g}})
		at := v(float64(16*i), 0, 0)
		for _, m := range []geom.Affine{
			geom.Translation(at),
			tumble(r, at.Add(v(0, 20, 0)), v(1, 1, 1)),
			tumble(r, at.Add(v(0, 0, 40)), v(-3, 0.5, 1.7)),
			tumble(r, at.Add(v(900, -700, 300)), v(2, 2, 2)),
		} {
			t.Instances = append(t.Instances, scenes.Place(i, m))
		}
	}

	set, owners = scenes.NewRaySet(make([]scenes.Ray, n)), make([]uint32, n)
	var owner, triangle int
	var eye geom.Vec
	for i := range set.Rays {
		// Every other run of 256 stays on one triangle at a time, so that packets form.
		if i%256 == 0 {
			owner, eye = r.Intn(len(t.Instances)), r.Sphere().Scale(float64(r.Intn(3))/5)
		}
		in := &t.Instances[owner]
		g, m := &t.BLASes[in.BLAS].Geometries[0], in.Transform.Affine()
		if i/256%2 == 0 || i%32 == 0 {
			triangle = r.Intn(len(g.Triangles))
		}
		corners, s := g.Triangle(triangle), r.Float()*float64(r.Intn(2))
		target := [3]geom.Vec{corners.A.Lerp(corners.B, s), corners.B.Lerp(corners.C, s), corners.C.Lerp(corners.A, s)}[r.Intn(3)]
		origin := geom.Widen(m.Point(eye).Narrow())
		set.Rays[i], owners[i] = ray(origin, m.Point(target).Sub(origin)), uint32(owner)
	}
	return t, set, owners
}
