// Package host times tracers that run on the CPU. The reference and its peer
// both go through it, so they share threads, batches, buffers and clock.
package host

import (
	"math"
	"runtime/debug"
	"slices"
	"unsafe"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
	"example.com/rtbench/scenes/parallel"
)

// Runner holds a ray set and its hits.
type Runner struct {
	rays *scenes.RaySet
	hits []scenes.Hit
}

// Keep takes the rays of the following passes and describes the set-up.
func (r *Runner) Keep(rays *scenes.RaySet, kernel string, pool *parallel.Pool) backend.Setup {
	n := len(rays.Rays)
	r.rays, r.hits = rays, slices.Grow(r.hits[:0], n)[:n]
	return backend.Setup{Kernel: kernel, Threads: pool.Workers(), RayBytes: int64(n) * int64(unsafe.Sizeof(scenes.Ray{})+unsafe.Sizeof(scenes.Hit{}))}
}

// Run poisons the hits and times a pass, in batches, with garbage collection
// off. For an occlusion set, trace need only write each hit's T.
func (r *Runner) Run(pass backend.Pass, pool *parallel.Pool, batch int, trace func(worker int, rays *scenes.RaySet, hits []scenes.Hit)) backend.Sample {
	nan := math.Float32frombits(scenes.Poison)
	pool.For(len(r.hits), batch, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			r.hits[i] = scenes.Hit{T: nan, U: nan, V: nan, Instance: scenes.Poison, Geometry: scenes.Poison, Primitive: scenes.Poison}
		}
	})
	if pass.Floor {
		trace = floor
	}
	body := func(worker, lo, hi int) { trace(worker, r.rays.Slice(lo, hi), r.hits[lo:hi]) }
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // also waits for a collection in progress
	return backend.Sample{Time: Time(func() {
		for range pass.Repeat {
			pool.For(pass.Rays, batch, body)
		}
	})}
}

func floor(_ int, rays *scenes.RaySet, hits []scenes.Hit) {
	for i := range hits {
		if !rays.Occlusion {
			hits[i] = scenes.Miss()
		}
		hits[i].T = rays.Rays[i].TMax
	}
}

// Hits returns what the last pass wrote.
func (r *Runner) Hits() ([]scenes.Hit, error) {
	if r.rays.Occlusion {
		scenes.CompleteOcclusion(r.hits)
	}
	return r.hits, nil
}
