package accel

import (
	"fmt"
	"unsafe"

	"example.com/rtbench/gpu/device"
	"example.com/rtbench/gpu/vk"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
)

// A batch of BLASes is built by one command. These limits keep it far below a
// display driver's two-second watchdog, and bound the memory that it borrows.
const (
	batchTriangles = 2 << 20
	batchBytes     = 256 << 20
	batchBLASes    = 4096
)

const storageAlignment = 256

// builder is one build of a scene.
type builder struct {
	*Scene
	backend.BuildStats
	compact   bool
	temporary *device.Arena
	addresses []uint64 // by BLAS; 0 for one with no triangles
}

// job is one structure in a batch.
type job struct {
	*input
	info    vk.AccelerationStructureBuildGeometryInfoKHR
	sizes   vk.AccelerationStructureBuildSizesInfoKHR
	address *uint64 // where its address goes
}

// Build builds every BLAS and the TLAS afresh. The time is the device's own,
// compaction included.
func (s *Scene) Build(options backend.BuildOptions) (backend.BuildStats, error) {
	s.discard()
	b := builder{Scene: s, compact: options.Compact, temporary: s.device.NewArena(), addresses: make([]uint64, len(s.blases))}
	defer b.temporary.Free()
	flags := uint32(vk.BuildAccelerationStructurePreferFastTraceBitKHR)
	b.Method, b.Varies = "fast-trace", true
	if options.FastBuild {
		flags, b.Method = vk.BuildAccelerationStructurePreferFastBuildBitKHR, "fast-build"
	}
	if options.Compact {
		flags, b.Method = flags|vk.BuildAccelerationStructureAllowCompactionBitKHR, b.Method+", compacted"
	}

	var batch []job
	var triangles, bytes int
	for i := range s.blases {
		if s.blases[i].primitives == 0 {
			continue
		}
		j := b.plan(&s.blases[i], flags, &b.addresses[i])
		size := int(j.sizes.AccelerationStructureSize + j.sizes.BuildScratchSize)
		if triangles+j.primitives > batchTriangles || bytes+size > batchBytes || len(batch) == batchBLASes {
			if err := b.run(batch); err != nil {
				return b.BuildStats, err
			}
			batch, triangles, bytes = nil, 0, 0
		}
		batch, triangles, bytes = append(batch, j), triangles+j.primitives, bytes+size
	}
	if err := b.run(batch); err != nil {
		return b.BuildStats, err
	}

	top, err := b.instances()
	if err == nil {
		b.compact = false // games rebuild their TLAS every frame, and so never compact it
		err = b.run([]job{b.plan(top, flags&^vk.BuildAccelerationStructureAllowCompactionBitKHR, &s.Address)})
	}
	return b.BuildStats, err
}

func (b *builder) plan(in *input, flags uint32, address *uint64) job {
	info := vk.AccelerationStructureBuildGeometryInfoKHR{Type: in.level, Flags: flags, GeometryCount: uint32(len(in.geometries)), PGeometries: &in.geometries[0]}.Ref()
	sizes := vk.AccelerationStructureBuildSizesInfoKHR{}.Ref()
	vk.GetAccelerationStructureBuildSizesKHR(b.device.Handle, vk.AccelerationStructureBuildTypeDeviceKHR, info, &in.counts[0], sizes)
	return job{in, *info, *sizes, address}
}

func (b *builder) create(arena *device.Arena, level uint32, size uint64) (handle vk.AccelerationStructureKHR, err error) {
	span, err := arena.Alloc(size, storageAlignment)
	if err != nil {
		return 0, err
	}
	info := vk.AccelerationStructureCreateInfoKHR{Buffer: span.Buffer, Offset: span.Offset, Size: size, Type: level}
	return handle, vk.CreateAccelerationStructureKHR(b.device.Handle, info.Ref(), &handle)
}

// keep creates a job's final structure.
func (b *builder) keep(j *job, size uint64) (vk.AccelerationStructureKHR, error) {
	handle, err := b.create(b.storage, j.level, size)
	if err == nil {
		b.built, b.Bytes = append(b.built, handle), b.Bytes+int64(size)
	}
	return handle, err
}

// run builds a batch, and compacts it at once so that only one batch is ever
// held at full size.
func (b *builder) run(batch []job) error {
	if len(batch) == 0 {
		return nil
	}
	defer b.temporary.Free()
	d, n := b.device, len(batch)
	infos, ranges := make([]vk.AccelerationStructureBuildGeometryInfoKHR, n), make([]*vk.AccelerationStructureBuildRangeInfoKHR, n)
	handles, scratchBytes := make([]vk.AccelerationStructureKHR, n), int64(0)
	for i := range batch {
		j := &batch[i]
		scratch, err := b.temporary.Alloc(j.sizes.BuildScratchSize, uint64(d.Structures.MinAccelerationStructureScratchOffsetAlignment))
		if err != nil {
			return err
		}
		if b.compact {
			handles[i], err = b.create(b.temporary, j.level, j.sizes.AccelerationStructureSize)
			defer vk.DestroyAccelerationStructureKHR(d.Handle, handles[i])
		} else {
			handles[i], err = b.keep(j, j.sizes.AccelerationStructureSize)
		}
		if err != nil {
			return err
		}
		infos[i] = j.info
		infos[i].DstAccelerationStructure, infos[i].ScratchData.DeviceAddress = handles[i], scratch.Address
		own := make([]vk.AccelerationStructureBuildRangeInfoKHR, len(j.counts))
		for g, count := range j.counts {
			own[g].PrimitiveCount = count
		}
		ranges[i], scratchBytes = &own[0], scratchBytes+int64(scratch.Size)
	}
	b.Scratch = max(b.Scratch, scratchBytes)

	err := b.timed(func(commands vk.CommandBuffer) {
		vk.CmdBuildAccelerationStructuresKHR(commands, uint32(n), &infos[0], &ranges[0])
	})
	if err == nil && b.compact {
		err = b.shrink(batch, handles)
	}
	if err != nil {
		return err
	}
	for i, handle := range b.built[len(b.built)-n:] {
		*batch[i].address = vk.GetAccelerationStructureDeviceAddressKHR(d.Handle, vk.AccelerationStructureDeviceAddressInfoKHR{AccelerationStructure: handle}.Ref())
	}
	return nil
}

func (b *builder) timed(record func(vk.CommandBuffer)) error {
	elapsed, err := b.device.Run(record)
	b.Time += elapsed
	return err
}

// shrink copies built structures to compact ones.
func (b *builder) shrink(batch []job, built []vk.AccelerationStructureKHR) error {
	const query = vk.QueryTypeAccelerationStructureCompactedSizeKHR
	d, n := b.device, uint32(len(batch))
	var pool vk.QueryPool
	if err := vk.CreateQueryPool(d.Handle, vk.QueryPoolCreateInfo{QueryType: query, QueryCount: n}.Ref(), &pool); err != nil {
		return err
	}
	defer vk.DestroyQueryPool(d.Handle, pool)
	err := b.timed(func(commands vk.CommandBuffer) {
		vk.CmdResetQueryPool(commands, pool, 0, n)
		vk.CmdWriteAccelerationStructuresPropertiesKHR(commands, n, &built[0], query, pool, 0)
	})
	sizes, compact := make([]uint64, n), make([]vk.AccelerationStructureKHR, n)
	if err == nil {
		err = d.Results(pool, sizes)
	}
	for i := 0; i < len(batch) && err == nil; i++ {
		compact[i], err = b.keep(&batch[i], sizes[i])
	}
	if err != nil {
		return err
	}
	return b.timed(func(commands vk.CommandBuffer) {
		for i := range batch {
			vk.CmdCopyAccelerationStructureKHR(commands, vk.CopyAccelerationStructureInfoKHR{Src: built[i], Dst: compact[i], Mode: vk.CopyAccelerationStructureModeCompactKHR}.Ref())
		}
	})
}

// Instance is VkAccelerationStructureInstanceKHR, whose bit fields Go lacks.
type Instance struct {
	Transform             scenes.Transform
	IndexAndMask          uint32
	HitGroupAndFlags      uint32
	AccelerationStructure uint64
}

// instances uploads the TLAS's input. Every instance uses hit group 0. Those
// that cannot be hit are left out, since lavapipe 26.2 crashes on inactive ones;
// the custom index carries each one's place in the scene to the shaders.
func (b *builder) instances() (*input, error) {
	records := make([]Instance, 0, len(b.tlas.Instances))
	for i := range b.tlas.Instances {
		if in := &b.tlas.Instances[i]; in.Mask != 0 && b.addresses[in.BLAS] != 0 && in.Active() {
			records = append(records, Instance{in.Transform, uint32(i) | uint32(in.Mask)<<24, uint32(in.Flags) << 24, b.addresses[in.BLAS]})
		}
	}
	n := len(records)
	if limit := b.device.Structures.MaxInstanceCount; uint64(n) > limit {
		return nil, fmt.Errorf("%w: %d instances, and the limit is %d", backend.ErrTooBig, n, limit)
	}
	span, err := b.temporary.Put(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(records))), n*int(unsafe.Sizeof(Instance{}))), 16)
	geometry := vk.AccelerationStructureGeometryKHR{GeometryType: vk.GeometryTypeInstancesKHR}.Ref()
	*(*vk.AccelerationStructureGeometryInstancesDataKHR)(unsafe.Pointer(&geometry.Geometry)) = *vk.AccelerationStructureGeometryInstancesDataKHR{
		Data: vk.DeviceOrHostAddressConstKHR{DeviceAddress: span.Address},
	}.Ref()
	return &input{vk.AccelerationStructureTypeTopLevelKHR, []vk.AccelerationStructureGeometryKHR{*geometry}, []uint32{uint32(n)}, n}, err
}
