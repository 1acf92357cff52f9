package tracer

import (
	"fmt"
	"slices"

	"example.com/rtbench/cpuref/host"
	"example.com/rtbench/gpu/accel"
	"example.com/rtbench/gpu/device"
	"example.com/rtbench/gpu/quantized"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/parallel"
)

// driver is the driver's acceleration structures.
type driver struct {
	device *device.Device
	need   device.Need
	scene  *accel.Scene
	warm   bool
}

func (d *driver) load(tlas *scenes.TLAS) (err error) {
	d.free()
	d.scene, err = accel.Load(d.device, tlas)
	return err
}

func (d *driver) build(options backend.BuildOptions) (backend.BuildStats, error) {
	if !d.warm {
		if err := warmUp(d.device, options); err != nil {
			return backend.BuildStats{}, err
		}
		d.warm = true
	}
	return d.scene.Build(options)
}

// warmUp builds a tiny scene. Drivers compile their builders on first use, which
// can take seconds and is no part of a build.
func warmUp(d *device.Device, options backend.BuildOptions) error {
	var strip scenes.Geometry
	for i := range uint32(64) {
		strip.Vertices = append(strip.Vertices, [3]float32{float32(i), float32(i % 2), 0})
		strip.Triangles = append(strip.Triangles, [3]uint32{i, (i + 1) % 64, (i + 2) % 64})
	}
	scene, err := accel.Load(d, &scenes.TLAS{
		BLASes:    []*scenes.BLAS{{Geometries: []scenes.Geometry{strip}}},
		Instances: slices.Repeat([]scenes.Instance{scenes.Place(0, geom.Identity())}, 8),
	})
	if err != nil {
		return err
	}
	defer scene.Free()
	_, err = scene.Build(options)
	return err
}

func (d *driver) kernel() kernel {
	k := kernel{name: "driver", shaders: []string{"rayquery.comp"}, scene: d.scene.Address, stack: 1}
	if d.need == device.Pipeline {
		k.shaders = []string{"pipeline.rgen", "pipeline.rmiss", "pipeline.rchit"}
	}
	return k
}

func (d *driver) free() {
	if d.scene != nil {
		d.scene.Free()
		d.scene = nil
	}
}

// compute is our own BVH, built on the CPU.
type compute struct {
	device *device.Device
	memory *device.Arena
	format *quantized.Format
	tlas   *scenes.TLAS
	built  kernel
}

// Kernels returns the names of the compute back end's kernels.
func Kernels() (names []string) {
	for _, f := range quantized.Formats {
		names = append(names, f.Name)
	}
	return names
}

func newCompute(d *device.Device, name string) (*compute, error) {
	i := slices.Index(Kernels(), name)
	if i < 0 {
		return nil, fmt.Errorf("no compute kernel is called %q", name)
	}
	return &compute{device: d, memory: d.NewArena(), format: &quantized.Formats[i]}, nil
}

func (c *compute) load(tlas *scenes.TLAS) error {
	c.tlas = tlas
	return nil
}

// build has one setting, whatever the options ask for.
func (c *compute) build(backend.BuildOptions) (backend.BuildStats, error) {
	c.free()
	pool := parallel.NewPool(0)
	defer pool.Close()
	var scene *quantized.Scene
	stats := backend.BuildStats{Method: "binned SAH on the CPU", Time: host.Time(func() { scene = c.format.Build(c.tlas, pool) })}
	addresses := make([]uint64, len(scene.BLASes)+1)
	for i, words := range append(scene.BLASes, scene.TLAS) {
		if i == len(scene.BLASes) {
			scene.Link(addresses)
		}
		if bytes := 4 * len(words); bytes >= 1<<32 { // a shader's index into one buffer reference may have 32 bits
			return stats, fmt.Errorf("%w: one tree takes %d MB, and the limit is 4,096", backend.ErrTooBig, bytes>>20)
		}
		span, err := c.memory.Put(scenes.Bytes(words), 64)
		if err != nil {
			return stats, err
		}
		addresses[i], stats.Bytes = span.Address, stats.Bytes+int64(4*len(words))
	}
	c.built = kernel{c.format.Name, []string{c.format.Name + ".comp"}, addresses[len(scene.BLASes)], scene.Stack}
	return stats, c.device.Flush()
}

func (c *compute) kernel() kernel { return c.built }

func (c *compute) free() { c.memory.Free() }
