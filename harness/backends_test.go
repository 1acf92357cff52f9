package harness_test

import (
	"testing"

	"example.com/rtbench/cpuref/oracle"
	"example.com/rtbench/harness"
	"example.com/rtbench/harness/backends"
	"example.com/rtbench/harness/verify"
	"example.com/rtbench/harness/workload"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/hard"
	"example.com/rtbench/scenes/load"
)

func TestBackendsOnHardCases(t *testing.T) {
	for _, name := range backends.Names {
		t.Run(name, func(t *testing.T) {
			for _, target := range targets(t, name) {
				for i, c := range hard.Cases {
					b, err := target.launcher.Open(t.Context(), target.Target, target.Kernels[0])
					must(t, err)
					t.Run(target.Kernels[0]+" "+c.Name, func(t *testing.T) { hardCase(t, b, c, i) })
					must(t, b.Close())
				}
			}
		})
	}
}

func hardCase(t *testing.T, b backend.Backend, c hard.Case, variant int) {
	tlas, set := c.Make(new(geom.NewRand(2, 0)))
	must(t, b.Load(tlas))
	_, err := b.Build(backend.BuildOptions{FastBuild: variant%4 != 0, Compact: variant%2 == 0})
	must(t, err)
	o := oracle.New(tlas)
	for _, set := range []*scenes.RaySet{set, occlusion(set), set.Slice(0, 0), set.Slice(5, 6), set.Slice(3, 70)} {
		_, err := b.Upload(set.Defined())
		must(t, err)
		_, err = b.Trace(backend.Pass{Rays: len(set.Rays), Repeat: 2})
		must(t, err)
		hits, err := b.Hits()
		must(t, err)
		right(t, o, set, hits)
	}
}

func TestPassesPoisonTheirHits(t *testing.T) {
	tlas, set := hard.Cases[0].Make(new(geom.NewRand(2, 0)))
	for _, target := range targets(t, "cpu", "embree", "compute", "pipeline") {
		b, err := target.launcher.Open(t.Context(), target.Target, target.Kernels[0])
		must(t, err)
		must(t, b.Load(tlas))
		_, err = b.Build(backend.BuildOptions{FastBuild: true})
		must(t, err)
		_, err = b.Upload(set)
		must(t, err)
		// A whole pass, then one that writes only its first 100 hits.
		for _, rays := range []int{len(set.Rays), 100} {
			_, err = b.Trace(backend.Pass{Rays: rays, Repeat: 1})
			must(t, err)
		}
		hits, err := b.Hits()
		must(t, err)
		if v, _ := verify.Judge(oracle.New(tlas), set, hits, nil); v.Wrong != len(set.Rays)-100 {
			t.Errorf("%s: %d hits are wrong, but %d were not written", target.name(), v.Wrong, len(set.Rays)-100)
		}
		must(t, b.Close())
	}
}

func TestComputeIsWatertight(t *testing.T) {
	tlas, set, owners := hard.Seams(new(geom.NewRand(1, 0)), 1_000_000)
	for _, target := range targets(t, "compute") {
		hits, err := harness.Trace(t.Context(), target.launcher, target.Target, tlas, harness.Build{}, set)
		must(t, err)
		if n := leaks(hits, owners); n > 0 {
			t.Errorf("%s: %d rays leak", target.name(), n)
		}
	}
}

// Embree shares nothing with our tracers or our judge, so this tests the judge.
func TestRobustEmbreeIsNeverAccused(t *testing.T) {
	embree := targets(t, "embree-robust")[0]
	scene, err := load.Scene("city-2")
	must(t, err)
	stage := newStage(t, scene, 640, 360)
	var all []scenes.Ray
	for _, kind := range workload.Kinds {
		set, err := stage.Rays(kind)
		must(t, err)
		all = append(all, set.Rays...)
	}
	set := scenes.NewRaySet(all)
	hits, err := harness.Trace(t.Context(), embree.launcher, embree.Target, stage.TLAS, harness.Build{Preference: "fast-build"}, set)
	must(t, err)
	v, _, err := stage.Verify(set, hits, nil)
	if must(t, err); v.Wrong > 0 || v.ManyExcused() {
		t.Errorf("%+v", v)
	}
}
