package main

import (
	"encoding/base64"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/rtbench/cpuref/bvh"
	"example.com/rtbench/cpuref/oracle"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/hard"
	"example.com/rtbench/scenes/load"
	"example.com/rtbench/scenes/npy"
	"example.com/rtbench/scenes/wholefile"
)

func write(t testing.TB, name string, fill func(io.Writer) error) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, wholefile.Write(path, fill))
	return path
}

// writeGLTF writes a scene whose BLASes all have the first one's first geometry.
func writeGLTF(t testing.TB, tlas *scenes.TLAS) string {
	g := tlas.BLASes[0].Geometries[0]
	vertices, data := scenes.Bytes(g.Vertices), slices.Concat(scenes.Bytes(g.Vertices), scenes.Bytes(g.Triangles))
	var nodes []string
	for _, in := range tlas.Instances {
		m := in.Transform.Affine()
		numbers := fmt.Sprint(m.X.Array(), 0, m.Y.Array(), 0, m.Z.Array(), 0, m.T.Array(), 1)
		nodes = append(nodes, fmt.Sprintf(`{"mesh": %d, "matrix": [%s]}`, in.BLAS, strings.NewReplacer("[", "", "]", "", " ", ",").Replace(numbers)))
	}
	return write(t, "it's a scene.gltf", func(w io.Writer) error {
		_, err := fmt.Fprintf(w, `{"asset": {"version": "2.0"}, "nodes": [%s], "meshes": [%s],
			"accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": %d},
				{"bufferView": 0, "byteOffset": %d, "componentType": 5125, "type": "SCALAR", "count": %d}],
			"bufferViews": [{"byteLength": %d}], "buffers": [{"byteLength": %[6]d, "uri": "data:application/octet-stream;base64,%s"}]}`,
			strings.Join(nodes, ","), strings.Repeat(`,{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}`, len(tlas.BLASes))[1:],
			len(g.Vertices), len(vertices), 3*len(g.Triangles), len(data), base64.StdEncoding.EncodeToString(data))
		return err
	})
}

// shortStack is a tracer whose stack drops what does not fit.
func shortStack(tlas *scenes.TLAS, set *scenes.RaySet, size int) (hits []scenes.Hit) {
	g := &tlas.BLASes[0].Geometries[0]
	var boxes []bvh.Box
	for id := range len(tlas.Instances) * len(g.Triangles) {
		m, box := tlas.Instances[id/len(g.Triangles)].Transform.Affine(), geom.NoBox()
		corners := m.Triangle(new(g.Triangle(id % len(g.Triangles))))
		for _, p := range []geom.Vec{corners.A, corners.B, corners.C} {
			box.Add(p)
		}
		boxes = append(boxes, bvh.NewBox(box, uint32(id)))
	}
	root := bvh.NewBuilder(0, 1).Build(boxes, bvh.Shape{Width: 2, LeafFloor: 1}, func(_, _ int, p []bvh.Box) (uint32, bool) { return p[0].ID, len(p) == 1 })
	o := oracle.New(tlas)
	for i := range set.Rays {
		ray, best := oracle.NewRay(&set.Rays[i], scenes.Visible), scenes.Miss()
		for stack := []*bvh.Node{root}; len(stack) > 0; stack = stack[:min(len(stack), size)] {
			n, m := stack[len(stack)-1], oracle.Meeting{}
			box := n.Box.Widen()
			switch stack = stack[:len(stack)-1]; {
			case box.Centre().Sub(ray.Origin).Cross(ray.Direction.Unit()).Len() > box.Size().Len():
			case !n.Leaf():
				stack = append(stack, n.Left, n.Right)
			case o.Meet(&ray, &scenes.Hit{Instance: n.Box.ID / uint32(len(g.Triangles)), Primitive: n.Box.ID % uint32(len(g.Triangles))}, &m) && m.Inside >= 0 && m.T > 0 && m.Hit.T < best.T:
				best = m.Hit
			}
		}
		hits = append(hits, best)
	}
	return hits
}

func TestVerifyCatchesPlantedFaults(t *testing.T) {
	build := func() *scenes.TLAS {
		return hard.Of([]scenes.Geometry{hard.Sphere(4)}, geom.Translation(geom.V(-1, 0, 0)), geom.Translation(geom.V(1.5, 0.5, 0)), geom.Scaling(geom.V(9, 9, 9)))
	}
	scene, rays := writeGLTF(t, build()), filepath.Join(t.TempDir(), "rays.npy")
	set := scenes.NewRaySet(hard.Spray(new(geom.NewRand(1, 0)), 3000, geom.Vec{}, 3))
	for i := range set.Rays {
		set.Rays[i].TMax = scenes.Miss().T
	}
	must(t, wholefile.Write(rays, func(w io.Writer) error { return npy.WriteRays(w, set) }))
	traced := func(change func(*scenes.TLAS), spoil func(int, *scenes.Hit)) []scenes.Hit {
		tlas, path := build(), filepath.Join(t.TempDir(), "hits.npy")
		change(tlas)
		rtbench(t, nil, "trace", writeGLTF(t, tlas), rays, "-o", path)
		hits, err := load.Hits(path)
		must(t, err)
		for i := range hits {
			spoil(i, &hits[i])
		}
		return hits
	}
	same, keep := func(*scenes.TLAS) {}, func(int, *scenes.Hit) {}

	for name, hits := range map[string][]scenes.Hit{
		"no fault":              traced(same, keep),
		"no fault, ample stack": shortStack(build(), set, 64),
		"short stack":           shortStack(build(), set, 8),
		"removed triangle":      traced(func(t *scenes.TLAS) { t.BLASes[0].Geometries[0].Triangles[11] = [3]uint32{} }, keep),
		"moved instance":        traced(func(t *scenes.TLAS) { t.Instances[1].Transform[1][3] += 0.001 }, keep),
		"swapped u and v":       traced(same, func(_ int, h *scenes.Hit) { h.U, h.V = h.V, h.U }),
		"t x 1.00001":           traced(same, func(_ int, h *scenes.Hit) { h.T *= 1.00001 }),
		"unwritten hit": traced(same, func(i int, h *scenes.Hit) {
			if i == 1234 {
				h.T = math.Float32frombits(scenes.Poison)
			}
		}),
	} {
		want := checkFailed
		if strings.HasPrefix(name, "no fault") {
			want = 0
		}
		out, stderr, status := rtbench(t, nil, "verify", scene, rays, write(t, "hits.npy", func(w io.Writer) error { return npy.WriteHits(w, hits) }))
		if status != want || strings.Contains(out, "Replay with: rtbench verify ") != (want != 0) {
			t.Errorf("%s: exit status %d\n%s%s", name, status, out, stderr)
		}
	}
}
