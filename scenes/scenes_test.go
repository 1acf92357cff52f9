package scenes_test

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/hard"
)

// The rules are those of the Vulkan specification's valid usage for OpTraceRayKHR.
func TestValidFlags(t *testing.T) {
	ray := scenes.Ray{Direction: [3]float32{1, 0, 0}}
	for f := range scenes.RayFlags(2048) {
		atMostOne := func(group scenes.RayFlags) bool { return f&group&(f&group-1) == 0 }
		want := f < 1024 && atMostOne(0x1|0x2|0x40|0x80) && atMostOne(0x10|0x20|0x100) && atMostOne(0x100|0x200)
		if ray.Valid(scenes.NewControl(f, 1)) != want {
			t.Errorf("flags %#x: want valid = %v", f, want)
		}
	}
}

func TestDefinedLeavesNothingUndefined(t *testing.T) {
	for _, c := range hard.Cases {
		tlas, set := c.Make(new(geom.NewRand(1, 0)))
		before := tlas.Hash() + set.Hash()
		if n := set.Defined().Invalid(); n > 0 {
			t.Errorf("%s: %d invalid rays remain", c.Name, n)
		}
		for _, b := range tlas.BLASes {
			for i, g := range b.Defined() {
				for j, corners := range g.Triangles {
					solid, triangle := b.Geometries[i].Solid(j), g.Triangle(j)
					if solid && triangle != b.Geometries[i].Triangle(j) || !solid && corners[1] != corners[2] || !(triangle.MaxAbs() <= math.MaxFloat32) {
						t.Fatalf("%s: triangle %d became %v", c.Name, j, triangle)
					}
				}
			}
		}
		if tlas.Hash()+set.Hash() != before {
			t.Errorf("%s: the input changed", c.Name)
		}
	}
}

func TestFlatIDs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var b scenes.BLAS
		for _, n := range rapid.SliceOf(rapid.IntRange(0, 4)).Draw(t, "sizes") {
			b.Geometries = append(b.Geometries, scenes.Geometry{Triangles: make([][3]uint32, n)})
		}
		id := uint32(0)
		for i, g := range b.Geometries {
			for j := range g.Triangles {
				if geometry, primitive := b.FlatIDs().Split(id); int(geometry) != i || int(primitive) != j {
					t.Fatalf("id %d gives %d, %d", id, geometry, primitive)
				}
				id++
			}
		}
	})
}

func TestBoundsAreTight(t *testing.T) {
	g := hard.Sphere(8)
	g.Vertices = append(g.Vertices, [3]float32{50, 0, 0}) // unused
	turned := geom.Translation(geom.V(5, 0, 0)).Mul(geom.Rotation(geom.V(0, 0, 1), math.Pi/4))
	got := hard.Of([]scenes.Geometry{g}, geom.Identity(), turned, geom.Translation(geom.V(99, 0, 0)).Mul(geom.Scaling(geom.Vec{}))).Bounds()
	if got.Lo.Sub(geom.V(-1, -1, -1)).MaxAbs() > 1e-6 || got.Hi.Sub(geom.V(6, 1, 1)).MaxAbs() > 1e-6 {
		t.Error(got)
	}
}

func TestValidate(t *testing.T) {
	for want, spoil := range map[string]func(*scenes.TLAS){
		"vertex 4 is out of range": func(t *scenes.TLAS) { t.BLASes[0].Geometries[0].Triangles[1][2] = 4 },
		"BLAS 1 is out of range":   func(t *scenes.TLAS) { t.Instances[0].BLAS = 1 },
		"exclude each other":       func(t *scenes.TLAS) { t.Instances[0].Flags = scenes.ForceOpaque | scenes.ForceNoOpaque },
		"24 bits":                  func(t *scenes.TLAS) { t.Instances[0].CustomIndex = 1 << 24 },
		"both triangles and AABBs": func(t *scenes.TLAS) { t.BLASes[0].Geometries[0].AABBs = make([][2][3]float32, 1) },
	} {
		tlas := hard.Of([]scenes.Geometry{hard.Grid(1)}, geom.Identity())
		if spoil(tlas); tlas.Validate() == nil || !strings.Contains(tlas.Validate().Error(), want) {
			t.Errorf("got %v, want %q", tlas.Validate(), want)
		}
	}
}
