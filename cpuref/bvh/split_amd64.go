//go:build !purego

package bvh

import (
	"unsafe"

	"github.com/klauspost/cpuid/v2"
)

func init() {
	if !cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.BMI1) {
		return
	}
	split = func(prims, sample []Box, bins int, floor float32, s *SplitScratch) int {
		return splitAVX2(raw(&prims[0]), len(prims), raw(&sample[0]), len(sample), bins, floor, (*byte)(unsafe.Pointer(s)))
	}
	union = func(prims []Box, out *Box) { unionAVX2(raw(&prims[0]), len(prims), raw(out)) }
	bound = func(vertices [][3]float32, triangles [][3]uint32, out []Box) {
		if len(out) > 0 {
			boundAVX2((*byte)(unsafe.Pointer(&vertices[0])), (*byte)(unsafe.Pointer(&triangles[0])), raw(&out[0]), len(out))
		}
	}
}

func raw(b *Box) *byte { return (*byte)(unsafe.Pointer(b)) }
