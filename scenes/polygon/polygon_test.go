package polygon

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.com/rtbench/scenes/geom"
)

func cut(t interface{ Fatal(...any) }, vertices [][3]float32) [][3]uint32 {
	var f Faces
	var corners []uint32
	for i := range vertices {
		corners = append(corners, uint32(i))
	}
	f.Add(corners)
	triangles, err := f.Triangles(vertices)
	if err != nil || len(triangles) != len(vertices)-2 {
		t.Fatal(len(triangles), err)
	}
	return triangles
}

func TestConvexFacesFan(t *testing.T) {
	got := cut(t, [][3]float32{{0, 0, 0}, {1, 0, 0}, {2, 0, 0}, {2, 1, 0}, {0, 1, 0}})
	if !slices.Equal(got, [][3]uint32{{0, 1, 2}, {0, 2, 3}, {0, 3, 4}}) {
		t.Error(got)
	}
}

// A face is covered exactly if its triangles' unsigned areas add up to its own.
func TestStarsAreCovered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		radii, area := rapid.SliceOfN(rapid.Float64Range(0.1, 1), 4, 60).Draw(t, "radii"), 0.0
		tilt, step := geom.Rotation(geom.V(0.6, 0, 0.8), rapid.Float64Range(0, 6).Draw(t, "tilt")), 2*math.Pi/float64(len(radii))
		var vertices [][3]float32
		for i, r := range radii {
			vertices = append(vertices, tilt.Point(geom.V(math.Cos(step*float64(i)), math.Sin(step*float64(i)), 0).Scale(r)).Narrow())
			area += r * radii[(i+1)%len(radii)] * math.Sin(step)
		}
		o := outline{vertices: vertices}
		for _, c := range cut(t, vertices) {
			area -= o.cross(c[0], c[1], c[2]).Len()
		}
		if math.Abs(area) > 1e-4 {
			t.Fatalf("the area is off by %v", area)
		}
	})
}

func TestTangledFacesKeepTheirCount(t *testing.T) {
	r, vertices := geom.NewRand(1, 0), make([][3]float32, 500)
	for i := range vertices {
		vertices[i] = r.Sphere().Narrow()
	}
	cut(t, vertices)
}
