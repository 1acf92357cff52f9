package harness_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"example.com/rtbench/cpuref"
	"example.com/rtbench/cpuref/kernels"
	"example.com/rtbench/cpuref/oracle"
	"example.com/rtbench/harness"
	"example.com/rtbench/harness/verify"
	"example.com/rtbench/harness/workload"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/hard"
	"example.com/rtbench/scenes/load"
)

// The tests named TestKernels need nothing but the CPU. They also run under
// emulators, for instruction sets that the machine lacks.

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// occlusion returns a set's rays as an occlusion set.
func occlusion(set *scenes.RaySet) *scenes.RaySet {
	out := &scenes.RaySet{Rays: set.Rays, Occlusion: true}
	for _, c := range set.Controls {
		out.Controls = append(out.Controls, c|scenes.NewControl(scenes.TerminateOnFirstHit, 0))
	}
	return out
}

// agree traces sets with every kernel, and returns the hits that all must give.
func agree(t fataler, tlas *scenes.TLAS, sets ...*scenes.RaySet) (hits [][]scenes.Hit) {
	t.Helper()
	for k, kernel := range kernels.Available() {
		tracer, err := cpuref.New(tlas, cpuref.Options{Kernel: kernel.Name, Threads: 1 + k})
		if err != nil {
			t.Fatalf("%v", err)
		}
		for s, set := range sets {
			got := tracer.Trace(set)
			if k == 0 {
				hits = append(hits, got)
			}
			for i := range got {
				if got[i] != hits[s][i] {
					t.Fatalf("set %d, ray %d %v: %s gives %v, but %s gives %v", s, i, set.Rays[i], kernel.Name, got[i], kernels.Available()[0].Name, hits[s][i])
				}
			}
		}
		if err := tracer.Close(); err != nil {
			t.Fatalf("%v", err)
		}
	}
	return hits
}

func right(t fataler, o *oracle.Oracle, set *scenes.RaySet, hits []scenes.Hit) {
	t.Helper()
	if v, _ := verify.Judge(o, set, hits, nil); v.Wrong > 0 || v.Invalid != set.Invalid() {
		t.Fatalf("%d wrong and %d of %d invalid: %v", v.Wrong, v.Invalid, set.Invalid(), v.FirstWrong)
	}
}

func TestKernelsOnHardCases(t *testing.T) {
	t.Log("fastest kernel:", kernels.Available()[0].Name)
	for _, c := range hard.Cases {
		t.Run(c.Name, func(t *testing.T) {
			tlas, set := c.Make(new(geom.NewRand(1, 0)))
			if must(t, tlas.Validate()); testing.Short() && len(tlas.Instances) > 10000 {
				t.Skip("too slow for an emulator")
			}
			if testing.Short() && len(tlas.Instances) > 1000 {
				set = set.Slice(0, 70)
			}
			sets := []*scenes.RaySet{set, occlusion(set), set.Slice(0, 0), set.Slice(5, 6), set.Slice(3, 70)}
			hits := agree(t, tlas, sets...)
			if rate := harness.HitRate(hits[0]); rate < 0.05 != c.Barren {
				t.Errorf("hit rate %v: the case tests nothing", rate)
			}
			o := oracle.New(tlas)
			for i, set := range sets {
				if n := len(set.Rays); testing.Short() { // the kernels agree, and the full run judges them
					set = set.Slice(0, min(n, 4))
				}
				right(t, o, set, hits[i])
			}
			// Brute force takes a step for every triangle, so large cases get few rays.
			var sample []int
			for i, step := 0, 1+tlas.Stats().InstancedTriangles/300; i < len(set.Rays) && !testing.Short(); i += step {
				sample = append(sample, i)
			}
			right(t, oracle.BruteForce(tlas), set.Pick(sample), scenes.Gather(hits[0], sample))
		})
	}
}

func TestKernelsOnWorkloads(t *testing.T) {
	scene, err := load.Scene("city")
	must(t, err)
	stage := newStage(t, scene, 160, 96)
	var sets []*scenes.RaySet
	for _, kind := range workload.Kinds {
		set, err := stage.Rays(kind)
		must(t, err)
		sets = append(sets, set)
	}
	for i, hits := range agree(t, stage.TLAS, sets...) {
		right(t, stage.Oracle, sets[i].Slice(9000, 9500), hits[9000:9500])
	}
}

func TestKernelsGiveTiesToTheLowestIDs(t *testing.T) {
	grid := hard.Grid(6)
	tlas := hard.Of([]scenes.Geometry{grid, grid}, geom.Identity(), geom.Identity(), geom.Identity())
	var rays []scenes.Ray
	for i := range 23 * 23 { // at vertices, edges and faces, where the arithmetic is exact
		rays = append(rays, scenes.Ray{Origin: [3]float32{float32(1+i%23) / 4, float32(1+i/23) / 4, 2}, Direction: [3]float32{0, 0, -1}, TMax: 3})
	}
	rays = append(rays, scenes.Ray{Origin: [3]float32{1.5, 1.25, 2}, Direction: [3]float32{0, 0, -1}, TMax: 2}, scenes.Ray{Origin: [3]float32{1.5, 1.25, 2}, Direction: [3]float32{0, 0, -1}, TMin: 2, TMax: 3})
	o := oracle.BruteForce(tlas)
	for i, got := range agree(t, tlas, scenes.NewRaySet(rays))[0] {
		if want := o.Closest(&rays[i], scenes.Visible); got != want || got.Found() != (i < 23*23) {
			t.Fatalf("ray %v: got %v, want %v", rays[i], got, want)
		}
	}
}

func TestKernelsKeepLargeIDs(t *testing.T) {
	g := hard.Grid(2)
	g.Triangles = append(make([][3]uint32, 1<<20+1<<19), g.Triangles...)
	tlas := hard.Of([]scenes.Geometry{g}, geom.Identity())
	set := scenes.NewRaySet(hard.Spray(new(geom.NewRand(1, 0)), 1024, geom.V(1, 1, 0), 1))
	hits := agree(t, tlas, set)[0]
	if right(t, oracle.New(tlas), set, hits); harness.HitRate(hits) < 0.2 {
		t.Error("too few hits to test anything")
	}
}

func TestKernelsAreWatertight(t *testing.T) {
	n := 1_000_000
	if testing.Short() {
		n = 10_000
	}
	tlas, set, owners := hard.Seams(new(geom.NewRand(1, 0)), n)
	hits := agree(t, tlas, set, occlusion(set))
	if n := leaks(hits[0], owners); n > 0 || harness.HitRate(hits[1]) != 1 {
		t.Errorf("%d rays leak, and %v of occlusion rays are blocked", n, harness.HitRate(hits[1]))
	}
}

func leaks(hits []scenes.Hit, owners []uint32) (n int) {
	for i := range hits {
		if hits[i].Instance != owners[i] {
			n++
		}
	}
	return n
}

func TestRandomScenes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := geom.NewRand(rapid.Uint64().Draw(t, "seed"), 0)
		size := rapid.SampledFrom([]float64{1e-4, 1, 1e5}).Draw(t, "size")
		centre := r.Sphere().Scale(size * rapid.SampledFrom([]float64{0, 100}).Draw(t, "offset"))
		tlas := hard.Of([]scenes.Geometry{hard.Sphere(rapid.IntRange(1, 5).Draw(t, "detail")), hard.Grid(rapid.IntRange(1, 3).Draw(t, "grid"))})
		for range rapid.IntRange(0, 30).Draw(t, "instances") {
			m := geom.Translation(centre.Along(r.Sphere(), 3*size)).Mul(geom.Rotation(r.Sphere(), r.Range(0, 6)))
			tlas.Instances = append(tlas.Instances, scenes.Place(0, m.Mul(geom.Scaling(geom.V(r.Range(-2, 2), r.Range(0.1, 2), 1).Scale(size)))))
		}
		set := scenes.NewRaySet(hard.Spray(&r, rapid.IntRange(0, 1200).Draw(t, "rays"), centre, 4*size))
		hits := agree(t, tlas, set, occlusion(set))
		right(t, oracle.New(tlas), set, hits[0])
		right(t, oracle.New(tlas), occlusion(set), hits[1])
	})
}

// The wave kernel lets a few rays of a group stand for the rest.
func TestKernelsAreNotMisledByAnInvalidNeighbour(t *testing.T) {
	tlas := hard.Of([]scenes.Geometry{hard.Sphere(4)}, geom.Identity(), geom.Scaling(geom.V(1.1, 1.1, 1.1)))
	r := geom.NewRand(1, 0)
	var rays []scenes.Ray
	for _, bits := range []uint32{0x7fc00000, 0xffc00000, 0x7f800000, 0xff800000, 0x7f7fffff} {
		for _, place := range []int{0, 128, 255} {
			for i := range 256 {
				ray := scenes.Ray{Origin: [3]float32{0.9, float32(i) / 4096, 0}, Direction: r.Sphere().Narrow(), TMax: 0.5}
				if i == place {
					ray.Origin[2] = math.Float32frombits(bits)
				}
				rays = append(rays, ray)
			}
		}
	}
	if rate := harness.HitRate(agree(t, tlas, scenes.NewRaySet(rays))[0]); rate < 0.3 {
		t.Errorf("hit rate %v", rate)
	}
}
