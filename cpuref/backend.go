package cpuref

import (
	"example.com/rtbench/cpuref/host"
	"example.com/rtbench/cpuref/kernels"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
)

// Backend is the reference as a backend.Backend.
type Backend struct {
	host.Runner
	options Options
	tlas    *scenes.TLAS
	tracer  *Tracer
	plain   bool
}

// NewBackend returns the back end `cpu`.
func NewBackend(options Options) *Backend { return &Backend{options: options} }

// Load keeps the scene, which builds read in place.
func (b *Backend) Load(tlas *scenes.TLAS) error {
	b.tlas = tlas
	return nil
}

// Build has one setting, whatever the options ask for.
func (b *Backend) Build(backend.BuildOptions) (backend.BuildStats, error) {
	err := b.Close()
	if err != nil {
		return backend.BuildStats{}, err
	}
	elapsed := host.Time(func() { b.tracer, err = New(b.tlas, b.options) })
	if err != nil {
		return backend.BuildStats{}, err
	}
	return backend.BuildStats{Method: "binned SAH", Time: elapsed, Bytes: b.tracer.tree.Bytes()}, nil
}

// Upload keeps the rays, which are traced in place.
func (b *Backend) Upload(rays *scenes.RaySet) (backend.Setup, error) {
	b.plain = kernels.Plain(rays)
	return b.Keep(rays, b.tracer.kernel.Name, b.tracer.pool), nil
}

// Trace times a pass.
func (b *Backend) Trace(pass backend.Pass) (backend.Sample, error) {
	return b.Run(pass, b.tracer.pool, kernels.Batch, func(worker int, rays *scenes.RaySet, hits []scenes.Hit) {
		b.tracer.workers[worker].Trace(rays, b.plain, hits)
	}), nil
}

// Close frees the tree.
func (b *Backend) Close() error {
	if b.tracer == nil {
		return nil
	}
	tracer := b.tracer
	b.tracer = nil
	return tracer.Close()
}
