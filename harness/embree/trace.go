//go:build embree

package embree

// #include "glue.h"
import "C"

import (
	"fmt"
	"slices"
	"sync"
	"time"
	"unsafe"

	"example.com/rtbench/cpuref/host"
	"example.com/rtbench/cpuref/kernels"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
)

// call is a way to hand rays to Embree.
type call struct {
	width    int
	coherent bool
	culls    bool
}

func (c call) String() string {
	if c.width == 1 {
		return "single rays"
	}
	return fmt.Sprintf("packets of %d, %s", c.width, map[bool]string{true: "coherent", false: "incoherent"}[c.coherent])
}

// accepted is glue.h's table of that name.
var accepted = sync.OnceValue(func() *[256]uint64 {
	var table [256]uint64
	for flags := range table {
		for bit := range 64 {
			if scenes.NewControl(scenes.RayFlags(flags), 1).Accepts(1, scenes.InstanceFlags(bit>>2), bit&2 != 0, bit&1 != 0) {
				table[flags] |= 1 << bit
			}
		}
	}
	return &table
})

func truth(b bool) C.int {
	if b {
		return 1
	}
	return 0
}

func (b *Backend) trace(c call, rays *scenes.RaySet, hits []scenes.Hit) {
	batch := C.Batch{
		scene: b.scene, rays: (*C.Ray)(unsafe.Pointer(&rays.Rays[0])), controls: (*C.uint32_t)(&rays.Controls[0]), hits: (*C.Hit)(unsafe.Pointer(&hits[0])),
		count: C.size_t(len(hits)), controlStride: C.size_t(truth(len(rays.Controls) > 1)),
		occlusion: truth(rays.Occlusion), coherent: truth(c.coherent), width: C.int(c.width),
	}
	if c.culls {
		batch.accepted, batch.instanceFlags = (*C.uint64_t)(&accepted()[0]), (*C.uint8_t)(unsafe.SliceData(b.instanceFlags))
	}
	C.traceBatch(batch)
}

// Upload keeps the rays, and finds Embree's fastest call for them.
func (b *Backend) Upload(rays *scenes.RaySet) (backend.Setup, error) {
	b.call = call{width: 1, culls: slices.ContainsFunc(rays.Controls, func(c scenes.Control) bool { return c.Flags()&scenes.Culling != 0 })}
	if !b.call.culls {
		b.call = b.fastest(rays)
	} else if !b.filters {
		b.filters = true
		if _, err := b.Build(b.options); err != nil {
			return backend.Setup{}, err
		}
	}
	return b.Keep(rays, b.call.String(), b.pool), nil
}

// fastest times every call, in turns, on runs of rays from all through the set.
func (b *Backend) fastest(rays *scenes.RaySet) call {
	const length, most, turns = 256, 128, 4
	calls := []call{{width: 1}}
	for _, width := range b.widths[1:] {
		calls = append(calls, call{width: width}, call{width: width, coherent: true})
	}
	all := len(rays.Rays) / length
	runs, hits, times := min(all, most), make([]scenes.Hit, length*most), make([]time.Duration, len(calls))
	for turn := range turns {
		for i, c := range calls {
			elapsed := host.Time(func() {
				b.pool.For(runs, 1, func(_, run, _ int) {
					first := run * all / runs * length
					b.trace(c, rays.Slice(first, first+length), hits[run*length:][:length])
				})
			})
			if turn == 0 || elapsed < times[i] {
				times[i] = elapsed
			}
		}
	}
	return calls[slices.Index(times, slices.Min(times))]
}

// Trace times a pass, in the reference's batches.
func (b *Backend) Trace(pass backend.Pass) (backend.Sample, error) {
	return b.Run(pass, b.pool, kernels.Batch, func(_ int, rays *scenes.RaySet, hits []scenes.Hit) { b.trace(b.call, rays, hits) }), b.err()
}
