package device

import (
	"errors"
	"fmt"
	"unsafe"

	"example.com/rtbench/gpu/vk"
	"example.com/rtbench/scenes/backend"
)

// Span is a range of a buffer.
type Span struct {
	Buffer                vk.Buffer
	Offset, Size, Address uint64
}

// Slice returns part of a span.
func (s Span) Slice(offset, size uint64) Span {
	return Span{s.Buffer, s.Offset + offset, size, s.Address + offset}
}

// block is a buffer with an allocation to itself.
type block struct {
	Span
	memory vk.DeviceMemory
}

func (b *block) free(d *Device) {
	vk.DestroyBuffer(d.Handle, b.Buffer)
	vk.FreeMemory(d.Handle, b.memory)
}

// memoryType returns the allowed type that has all the required properties and
// the fewest avoided ones. Drivers list faster types first.
func (p *Physical) memoryType(allowed, required, wanted, avoided uint32) (uint32, bool) {
	const exotic = vk.MemoryPropertyProtectedBit | vk.MemoryPropertyLazilyAllocatedBit | vk.MemoryPropertyDeviceCoherentBitAmd
	best, bestScore := uint32(0), -1
	for i, t := range p.memory.MemoryTypes[:p.memory.MemoryTypeCount] {
		if allowed>>i&1 == 0 || t.PropertyFlags&required != required || t.PropertyFlags&exotic != 0 {
			continue
		}
		score := 0
		if t.PropertyFlags&avoided == 0 {
			score += 2
		}
		if t.PropertyFlags&wanted == wanted {
			score++
		}
		if score > bestScore {
			best, bestScore = uint32(i), score
		}
	}
	return best, bestScore >= 0
}

// newBlock allocates device-local memory, or else memory that the host can map.
func (d *Device) newBlock(size uint64, local bool) (b block, err error) {
	if size > d.maxAllocation {
		return b, fmt.Errorf("%w: one buffer needs %d MB, and the most it allows is %d MB", backend.ErrTooBig, size>>20, d.maxAllocation>>20)
	}
	defer func() {
		if err != nil {
			b.free(d)
		}
		if e := (*vk.Error)(nil); errors.As(err, &e) && (e.Result == vk.ErrorOutOfDeviceMemory || e.Result == vk.ErrorOutOfHostMemory) {
			err = fmt.Errorf("%w: no memory for %d MB more (%w)", backend.ErrTooBig, size>>20, e)
		}
	}()
	usage, allocate := uint32(vk.BufferUsageTransferSrcBit|vk.BufferUsageTransferDstBit), vk.MemoryAllocateInfo{}.Ref()
	required, wanted, avoided := uint32(hostMemory), uint32(vk.MemoryPropertyHostCachedBit), uint32(vk.MemoryPropertyDeviceLocalBit)
	if local {
		usage |= d.need.usage()
		allocate.PNext = unsafe.Pointer(vk.MemoryAllocateFlagsInfo{Flags: vk.MemoryAllocateDeviceAddressBit}.Ref())
		// The window that the host can see of a GPU's memory may be small.
		required, wanted, avoided = vk.MemoryPropertyDeviceLocalBit, 0, vk.MemoryPropertyHostVisibleBit
	}
	if err := vk.CreateBuffer(d.Handle, vk.BufferCreateInfo{Size: size, Usage: usage}.Ref(), &b.Buffer); err != nil {
		return b, err
	}
	var needs vk.MemoryRequirements
	vk.GetBufferMemoryRequirements(d.Handle, b.Buffer, &needs)
	var found bool
	if allocate.MemoryTypeIndex, found = d.memoryType(needs.MemoryTypeBits, required, wanted, avoided); !found {
		return b, fmt.Errorf("%s has no memory type with properties %#x for a buffer", d.Name, required)
	}
	allocate.AllocationSize, b.Size = needs.Size, size
	if heap := d.memory.MemoryHeaps[d.memory.MemoryTypes[allocate.MemoryTypeIndex].HeapIndex]; needs.Size > heap.Size {
		return b, fmt.Errorf("%w: one buffer needs %d MB, and its heap has %d MB", backend.ErrTooBig, size>>20, heap.Size>>20)
	}
	if err := vk.AllocateMemory(d.Handle, allocate, &b.memory); err != nil {
		return b, err
	}
	if err := vk.BindBufferMemory(d.Handle, b.Buffer, b.memory, 0); err != nil || !local {
		return b, err
	}
	b.Address = vk.GetBufferDeviceAddress(d.Handle, vk.BufferDeviceAddressInfo{Buffer: b.Buffer}.Ref())
	return b, nil
}

const hostMemory = vk.MemoryPropertyHostVisibleBit | vk.MemoryPropertyHostCoherentBit

func (n Need) usage() uint32 {
	usage := uint32(vk.BufferUsageStorageBufferBit | vk.BufferUsageShaderDeviceAddressBit)
	if n != Compute {
		usage |= vk.BufferUsageAccelerationStructureStorageBitKHR | vk.BufferUsageAccelerationStructureBuildInputReadOnlyBitKHR
	}
	if n == Pipeline {
		usage |= vk.BufferUsageShaderBindingTableBitKHR
	}
	return usage
}

// OverBudget reports whether the process uses more of a heap than the system
// says it can without paging. It is false if the driver does not tell.
func (d *Device) OverBudget() bool {
	all, budget := vk.PhysicalDeviceMemoryProperties2{}.Ref(), vk.PhysicalDeviceMemoryBudgetPropertiesEXT{}.Ref()
	d.linkIf(vk.EXTMemoryBudgetExtensionName, &all.PNext, unsafe.Pointer(budget))
	vk.GetPhysicalDeviceMemoryProperties2(d.handle, all)
	for i := range d.memory.MemoryHeapCount {
		if budget.HeapUsage[i] > budget.HeapBudget[i] {
			return true
		}
	}
	return false
}

// Arena hands out device-local memory that is all freed at once. Its blocks
// double in size, so even a huge scene takes few of the 4,096 allocations that
// a driver may be limited to.
type Arena struct {
	device *Device
	blocks []block
	used   uint64 // of the last block
	total  uint64
}

// NewArena returns an empty arena.
func (d *Device) NewArena() *Arena { return &Arena{device: d} }

// Alloc returns a span whose address is a multiple of align, a power of two.
func (a *Arena) Alloc(size, align uint64) (Span, error) {
	const smallest, largest = 1 << 20, 128 << 20
	size = max(size, 4)
	if n := len(a.blocks); n > 0 {
		b := &a.blocks[n-1]
		if offset := a.used + -(b.Address+a.used)&(align-1); offset+size <= b.Size {
			a.used = offset + size
			return b.Slice(offset, size), nil
		}
	}
	b, err := a.device.newBlock(max(size+align, min(max(a.total, smallest), largest)), true)
	if err != nil {
		return Span{}, err
	}
	a.blocks, a.used, a.total = append(a.blocks, b), 0, a.total+b.Size
	return a.Alloc(size, align)
}

// Put allocates a span and queues the upload of data to it.
func (a *Arena) Put(data []byte, align uint64) (Span, error) {
	s, err := a.Alloc(uint64(len(data)), align)
	if err != nil {
		return s, err
	}
	return s, a.device.Upload(s, data)
}

// Free releases every span, and drops uploads that were still queued for them.
// The arena can be used again.
func (a *Arena) Free() {
	for i := range a.blocks {
		a.device.staging.forget(a.blocks[i].Buffer)
		a.blocks[i].free(a.device)
	}
	*a = Arena{device: a.device}
}
