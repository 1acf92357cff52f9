// Package cpuref is the CPU reference: a watertight, multithreaded tracer for
// batches of rays against two-level scenes.
//
// Its closest hits are canonical. They are the same on every CPU, kernel and
// thread count, and of hits at the same distance the lowest ids win.
package cpuref

import (
	"example.com/rtbench/cpuref/kernels"
	"example.com/rtbench/cpuref/wide"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/parallel"
)

// Options configure a Tracer. The zero value is the fastest setting.
type Options struct {
	// Threads is the number of threads; 0 means all that the process may use.
	Threads int
	// Kernel is "avx512", "avx2" or "go"; empty means the fastest that runs here.
	Kernel string
}

// Tracer traces rays against one scene. It runs one call at a time.
type Tracer struct {
	kernel  kernels.Kernel
	pool    *parallel.Pool
	tree    *wide.Tree
	workers []*kernels.Worker
}

// New builds a tracer for a TLAS that passes Validate. The TLAS must not change
// while the tracer is in use.
func New(tlas *scenes.TLAS, options Options) (*Tracer, error) {
	kernel, err := kernels.Find(options.Kernel)
	if err != nil {
		return nil, err
	}
	t := &Tracer{kernel: kernel, pool: parallel.NewPool(options.Threads)}
	if t.tree, err = wide.Build(tlas, kernel.Width, t.pool); err != nil {
		t.pool.Close()
		return nil, err
	}
	scene := kernels.NewScene(t.tree, tlas)
	for i := range t.pool.Workers() {
		t.workers = append(t.workers, kernel.NewWorker(scene, i))
	}
	return t, nil
}

// Trace returns each ray's closest hit. Invalid rays miss. For an occlusion
// set, a blocked ray has T = 0 and no ids.
func (t *Tracer) Trace(set *scenes.RaySet) []scenes.Hit {
	hits := make([]scenes.Hit, len(set.Rays))
	t.TraceInto(set, hits)
	return hits
}

// TraceInto is Trace with the caller's memory, which holds a hit for each ray.
func (t *Tracer) TraceInto(set *scenes.RaySet, hits []scenes.Hit) {
	t.pool.For(len(set.Rays), kernels.Batch, func(worker, lo, hi int) {
		t.workers[worker].Trace(set.Slice(lo, hi), false, hits[lo:hi])
		if set.Occlusion {
			scenes.CompleteOcclusion(hits[lo:hi])
		}
	})
}

// Close frees the tracer's threads and its tree, which the garbage collector cannot.
func (t *Tracer) Close() error {
	t.pool.Close()
	return t.tree.Close()
}
