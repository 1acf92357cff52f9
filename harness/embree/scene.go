//go:build embree

package embree

// #cgo CFLAGS: -O3
// #cgo LDFLAGS: -lembree4
// #include <stdatomic.h>
// #include <stdlib.h>
// #include "glue.h"
// static atomic_llong allocated;
// static bool count(void *user, ssize_t bytes, bool post) { allocated += bytes; return true; }
// static void countMemory(RTCDevice device) { rtcSetDeviceMemoryMonitorFunction(device, count, NULL); }
// static long long memory(void) { return allocated; }
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/klauspost/cpuid/v2"

	"example.com/rtbench/cpuref/host"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
	"example.com/rtbench/scenes/parallel"
)

const version = 40401

// Backend is Embree with instancing.
type Backend struct {
	host.Runner
	device C.RTCDevice
	pool   *parallel.Pool
	robust bool
	widths []int // of the calls that are native here

	tlas          *scenes.TLAS
	geometries    [][]C.RTCGeometry // by BLAS
	instanceFlags []uint8
	options       backend.BuildOptions
	filters       bool // whether the build allows them, which costs the fast path a little
	scene         C.RTCScene
	call          call
}

// Open starts Embree. isa is empty, or a CPU kernel's name that limits its instruction set.
func Open(threads int, isa string, robust bool) (*Backend, error) {
	b := &Backend{pool: parallel.NewPool(threads), robust: robust, widths: []int{1}}
	// Without frequency_level Embree holds back from 512-bit vectors.
	config := C.CString(fmt.Sprintf("threads=%d,hugepages=1,frequency_level=simd512%s", b.pool.Workers(), map[string]string{"avx2": ",max_isa=avx2", "go": ",max_isa=sse2"}[isa]))
	defer C.free(unsafe.Pointer(config))
	if b.device = C.rtcNewDevice(config); b.device == nil {
		return nil, errors.New("cannot start Embree")
	}
	C.countMemory(b.device)
	for i, native := range []uint32{C.RTC_DEVICE_PROPERTY_NATIVE_RAY4_SUPPORTED, C.RTC_DEVICE_PROPERTY_NATIVE_RAY8_SUPPORTED, C.RTC_DEVICE_PROPERTY_NATIVE_RAY16_SUPPORTED} {
		if C.rtcGetDeviceProperty(b.device, native) != 0 {
			b.widths = append(b.widths, 4<<i)
		}
	}
	// A build with no native packets is three times slower on primary rays, and would flatter us.
	widest := b.widths[len(b.widths)-1]
	if found := C.rtcGetDeviceProperty(b.device, C.RTC_DEVICE_PROPERTY_VERSION); found != version ||
		isa != "go" && cpuid.CPU.Supports(cpuid.AVX2) && widest < 8 ||
		isa != "go" && isa != "avx2" && cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512VL) && widest < 16 {
		return nil, fmt.Errorf("this is Embree %d with native packets of %d, but the peer is %d with this CPU's widest", found, widest, version)
	}
	return b, nil
}

func (b *Backend) err() error {
	switch code := C.rtcGetDeviceError(b.device); code {
	case C.RTC_ERROR_NONE:
		return nil
	case C.RTC_ERROR_OUT_OF_MEMORY:
		return fmt.Errorf("%w: Embree is out of memory", backend.ErrTooBig)
	default:
		return fmt.Errorf("error %d from Embree: %s", code, C.GoString(C.rtcGetDeviceLastErrorMessage(b.device)))
	}
}

func (b *Backend) buffer(data []byte) C.RTCBuffer {
	buffer := C.rtcNewBuffer(b.device, C.size_t(len(data)+16)) // Embree reads a vector past the last vertex
	if buffer != nil {
		copy(unsafe.Slice((*byte)(C.rtcGetBufferData(buffer)), len(data)), data)
	}
	return buffer
}

// Load copies the triangles into Embree's buffers.
func (b *Backend) Load(tlas *scenes.TLAS) error {
	b.unload()
	b.tlas, b.geometries = tlas, make([][]C.RTCGeometry, len(tlas.BLASes))
	for i, blas := range tlas.BLASes {
		var vertices C.RTCBuffer
		for j, g := range blas.Defined() {
			if j == 0 || !blas.Geometries[j].SharesVertices(&blas.Geometries[j-1]) {
				vertices = b.buffer(scenes.Bytes(g.Vertices))
				defer C.rtcReleaseBuffer(vertices)
			}
			geometry, indices := C.rtcNewGeometry(b.device, C.RTC_GEOMETRY_TYPE_TRIANGLE), b.buffer(scenes.Bytes(g.Triangles))
			C.rtcSetGeometryBuffer(geometry, C.RTC_BUFFER_TYPE_VERTEX, 0, C.RTC_FORMAT_FLOAT3, vertices, 0, 12, C.size_t(len(g.Vertices)))
			C.rtcSetGeometryBuffer(geometry, C.RTC_BUFFER_TYPE_INDEX, 0, C.RTC_FORMAT_UINT3, indices, 0, 12, C.size_t(len(g.Triangles)))
			C.rtcReleaseBuffer(indices)
			C.rtcSetGeometryMask(geometry, 0xff)
			if g.NonOpaque {
				C.markNonOpaque(geometry)
			}
			C.rtcCommitGeometry(geometry)
			b.geometries[i] = append(b.geometries[i], geometry)
		}
	}
	b.instanceFlags = make([]uint8, len(tlas.Instances))
	for i := range tlas.Instances {
		b.instanceFlags[i] = uint8(tlas.Instances[i].Flags)
	}
	return b.err()
}

// Build takes Embree's high quality, which has spatial splits, or its medium for a fast build.
func (b *Backend) Build(options backend.BuildOptions) (backend.BuildStats, error) {
	b.discard()
	b.options = options
	stats, quality, before := backend.BuildStats{Method: "Embree 4.4.1, high quality"}, uint32(C.RTC_BUILD_QUALITY_HIGH), C.memory()
	if options.FastBuild {
		stats.Method, quality = "Embree 4.4.1, medium quality", C.RTC_BUILD_QUALITY_MEDIUM
	}
	var flags uint32
	if b.robust {
		flags, stats.Method = C.RTC_SCENE_FLAG_ROBUST, stats.Method+", robust"
	}
	if b.filters {
		flags |= C.RTC_SCENE_FLAG_FILTER_FUNCTION_IN_ARGUMENTS
	}
	stats.Time = host.Time(func() {
		b.build(func() C.RTCScene {
			scene := C.rtcNewScene(b.device)
			C.rtcSetSceneBuildQuality(scene, quality)
			C.rtcSetSceneFlags(scene, flags)
			return scene
		})
	})
	stats.Bytes = int64(C.memory() - before)
	return stats, b.err()
}

func (b *Backend) build(newScene func() C.RTCScene) {
	blases := make([]C.RTCScene, len(b.geometries))
	b.pool.For(len(blases), 1, func(_, i, _ int) {
		blases[i] = newScene()
		for j, geometry := range b.geometries[i] {
			C.rtcAttachGeometryByID(blases[i], geometry, C.uint(j))
		}
		C.rtcCommitScene(blases[i])
	})
	b.scene = newScene()
	for i := range b.tlas.Instances {
		in := &b.tlas.Instances[i]
		if !in.Active() {
			continue
		}
		geometry, transform := C.rtcNewGeometry(b.device, C.RTC_GEOMETRY_TYPE_INSTANCE), in.Transform
		C.rtcSetGeometryInstancedScene(geometry, blases[in.BLAS])
		C.rtcSetGeometryTransform(geometry, 0, C.RTC_FORMAT_FLOAT3X4_ROW_MAJOR, unsafe.Pointer(&transform))
		C.rtcSetGeometryMask(geometry, C.uint(in.Mask))
		C.rtcCommitGeometry(geometry)
		C.rtcAttachGeometryByID(b.scene, geometry, C.uint(i))
		C.rtcReleaseGeometry(geometry)
	}
	C.rtcCommitScene(b.scene)
	for _, blas := range blases {
		C.rtcReleaseScene(blas)
	}
}

func (b *Backend) discard() {
	if b.scene != nil {
		C.rtcReleaseScene(b.scene)
		b.scene = nil
	}
}

func (b *Backend) unload() {
	b.discard()
	for _, geometries := range b.geometries {
		for _, geometry := range geometries {
			C.rtcReleaseGeometry(geometry)
		}
	}
	b.geometries = nil
}

// Close frees everything.
func (b *Backend) Close() error {
	b.unload()
	C.rtcReleaseDevice(b.device)
	b.pool.Close()
	return nil
}
