// Package tracer is the three Vulkan back ends. They differ only in what they
// build and which shader they run; rays, hits and timing are handled once.
package tracer

import (
	"cmp"
	"unsafe"

	"example.com/rtbench/gpu/device"
	"example.com/rtbench/gpu/sensors"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
	"example.com/rtbench/shaders"
)

// workgroup is a multiple of every GPU's subgroup size, and one 8x8 tile.
const workgroup = 64

// kernel is a shader with the structure that it reads.
type kernel struct {
	name    string
	shaders []string
	scene   uint64 // address
	stack   int
}

// structures is the part of a back end that builds.
type structures interface {
	load(*scenes.TLAS) error
	build(backend.BuildOptions) (backend.BuildStats, error)
	kernel() kernel // that traces the last build
	free()
}

// Tracer is a Vulkan back end.
type Tracer struct {
	device     *device.Device
	structures structures
	sense      func() backend.Conditions
	launcher
}

// Options pick a back end and its device.
type Options struct {
	Device int         // index in device.List
	Need   device.Need // the back end
	// Kernel is one of Kernels, for the compute back end.
	Kernel string
}

// Open returns a back end.
func Open(options Options) (*Tracer, error) {
	d, err := device.Open(options.Device, options.Need)
	if err != nil {
		return nil, err
	}
	t := &Tracer{device: d, sense: sensors.For(&d.Device), launcher: launcher{device: d, memory: d.NewArena()}}
	if options.Need != device.Compute {
		t.structures = &driver{device: d, need: options.Need}
	} else if t.structures, err = newCompute(d, options.Kernel); err != nil {
		return nil, cmp.Or(err, d.Close())
	}
	return t, nil
}

// Load uploads what builds read.
func (t *Tracer) Load(tlas *scenes.TLAS) error {
	if err := t.structures.load(tlas); err != nil {
		return err
	}
	return t.device.Flush()
}

// Build builds the scene. Uploaded rays stay, and are traced against the new build.
func (t *Tracer) Build(options backend.BuildOptions) (backend.BuildStats, error) {
	stats, err := t.structures.build(options)
	if err == nil && t.rays != nil {
		err = t.use(t.structures.kernel())
	}
	return stats, err
}

// Upload moves rays to device-local memory and compiles their kernel.
func (t *Tracer) Upload(rays *scenes.RaySet) (backend.Setup, error) {
	if err := t.upload(rays); err != nil {
		return backend.Setup{}, err
	}
	if err := t.use(t.structures.kernel()); err != nil {
		return backend.Setup{}, err
	}
	setup := backend.Setup{
		Kernel: t.kernel.name, ShaderHash: t.hash, Compile: t.compileTime,
		RayBytes: int64(len(rays.Rays)) * int64(unsafe.Sizeof(scenes.Ray{})+uintptr(t.hitBytes())),
	}
	if len(t.kernel.shaders) == 1 {
		setup.Workgroup = workgroup
	}
	if t.device.OverBudget() {
		setup.Warnings = append(setup.Warnings, "memory use is over the device's budget, so it may be paging")
	}
	return setup, nil
}

// Trace times a pass on the device.
func (t *Tracer) Trace(pass backend.Pass) (backend.Sample, error) {
	elapsed, err := t.trace(pass)
	return backend.Sample{Time: elapsed, Conditions: t.sense()}, err
}

// Close frees everything and closes the device.
func (t *Tracer) Close() error {
	t.release()
	t.structures.free()
	return t.device.Close()
}

func pushBytes(p *shaders.Push) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p))
}
