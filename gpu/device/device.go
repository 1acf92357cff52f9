package device

import (
	"cmp"
	"fmt"
	"math"
	"time"
	"unsafe"

	"example.com/rtbench/gpu/vk"
)

// Device is an open device with one queue. It serves one goroutine.
type Device struct {
	*Physical
	Handle vk.Device

	need       Need
	queue      vk.Queue
	pool       vk.CommandPool
	commands   vk.CommandBuffer
	fence      vk.Fence
	timestamps vk.QueryPool
	staging    staging
}

// Open opens the device with an index in List, enabling only what need takes.
func Open(index int, need Need) (*Device, error) {
	all, err := List()
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= len(all) {
		return nil, fmt.Errorf("there is no Vulkan device %d", index)
	}
	d := &Device{Physical: all[index], need: need}
	if lack := d.Lacks[string(need)]; lack != "" {
		return nil, fmt.Errorf("%s lacks %s", d.Name, lack)
	}
	if err := d.create(); err != nil {
		return nil, err
	}
	if err := cmp.Or(d.createSubmission(), d.createStaging()); err != nil {
		return nil, cmp.Or(err, d.Close())
	}
	return d, nil
}

func (d *Device) create() error {
	priority, extensions := float32(1), d.need.extensions()
	info := vk.DeviceCreateInfo{
		QueueCreateInfoCount:  1,
		PQueueCreateInfos:     vk.DeviceQueueCreateInfo{QueueFamilyIndex: d.family, QueueCount: 1, PQueuePriorities: &priority}.Ref(),
		EnabledExtensionCount: uint32(len(extensions)), PpEnabledExtensionNames: vk.CStrings(extensions),
	}.Ref()
	link(&info.PNext, unsafe.Pointer(vk.PhysicalDeviceVulkan12Features{BufferDeviceAddress: 1}.Ref()))
	if d.need != Compute {
		link(&info.PNext, unsafe.Pointer(vk.PhysicalDeviceAccelerationStructureFeaturesKHR{AccelerationStructure: 1}.Ref()))
	}
	switch d.need {
	case RayQuery:
		link(&info.PNext, unsafe.Pointer(vk.PhysicalDeviceRayQueryFeaturesKHR{RayQuery: 1}.Ref()))
	case Pipeline:
		link(&info.PNext, unsafe.Pointer(vk.PhysicalDeviceRayTracingPipelineFeaturesKHR{RayTracingPipeline: 1}.Ref()))
	}
	return vk.CreateDevice(d.handle, info, &d.Handle)
}

func (d *Device) createSubmission() error {
	vk.GetDeviceQueue(d.Handle, d.family, 0, &d.queue)
	if err := cmp.Or(
		vk.CreateCommandPool(d.Handle, vk.CommandPoolCreateInfo{QueueFamilyIndex: d.family}.Ref(), &d.pool),
		vk.CreateFence(d.Handle, vk.FenceCreateInfo{}.Ref(), &d.fence),
		vk.CreateQueryPool(d.Handle, vk.QueryPoolCreateInfo{QueryType: vk.QueryTypeTimestamp, QueryCount: 2}.Ref(), &d.timestamps),
	); err != nil {
		return err
	}
	return vk.AllocateCommandBuffers(d.Handle, vk.CommandBufferAllocateInfo{CommandPool: d.pool, CommandBufferCount: 1}.Ref(), &d.commands)
}

// Close destroys the device. All that was made from it must be freed first.
func (d *Device) Close() error {
	d.staging.free(d)
	vk.DestroyQueryPool(d.Handle, d.timestamps)
	vk.DestroyFence(d.Handle, d.fence)
	vk.DestroyCommandPool(d.Handle, d.pool)
	vk.DestroyDevice(d.Handle)
	return validation()
}

// Barrier makes all earlier commands finish, and their writes visible, before
// any later one starts.
func Barrier(commands vk.CommandBuffer) { barrier(commands, vk.PipelineStageAllCommandsBit) }

func barrier(commands vk.CommandBuffer, before uint32) {
	memory := vk.MemoryBarrier{SrcAccessMask: vk.AccessMemoryWriteBit, DstAccessMask: vk.AccessMemoryReadBit | vk.AccessMemoryWriteBit}
	vk.CmdPipelineBarrier(commands, vk.PipelineStageAllCommandsBit, before, 0, 1, memory.Ref(), 0, nil, 0, nil)
}

// Run submits pending uploads and then what record records, waits, and returns
// the device's own time for the recorded commands.
func (d *Device) Run(record func(vk.CommandBuffer)) (time.Duration, error) {
	if err := cmp.Or(vk.ResetCommandPool(d.Handle, d.pool, 0), vk.ResetFences(d.Handle, 1, &d.fence)); err != nil {
		return 0, err
	}
	if err := vk.BeginCommandBuffer(d.commands, vk.CommandBufferBeginInfo{Flags: vk.CommandBufferUsageOneTimeSubmitBit}.Ref()); err != nil {
		return 0, err
	}
	vk.CmdResetQueryPool(d.commands, d.timestamps, 0, 2)
	d.staging.record(d.commands)
	Barrier(d.commands)
	vk.CmdWriteTimestamp(d.commands, vk.PipelineStageBottomOfPipeBit, d.timestamps, 0)
	Barrier(d.commands) // or the work could start before the timestamp is written
	record(d.commands)
	vk.CmdWriteTimestamp(d.commands, vk.PipelineStageBottomOfPipeBit, d.timestamps, 1)
	barrier(d.commands, vk.PipelineStageAllCommandsBit|vk.PipelineStageHostBit)
	if err := cmp.Or(vk.EndCommandBuffer(d.commands), validation()); err != nil {
		return 0, err
	}

	if err := vk.QueueSubmit(d.queue, 1, vk.SubmitInfo{CommandBufferCount: 1, PCommandBuffers: &d.commands}.Ref(), d.fence); err != nil {
		return 0, err
	}
	// No timeout: a driver can hang in any call, so the deadline is the parent process's.
	if err := vk.WaitForFences(d.Handle, 1, &d.fence, 1, math.MaxUint64); err != nil {
		return 0, err
	}
	var ticks [2]uint64
	if err := cmp.Or(d.Results(d.timestamps, ticks[:]), validation()); err != nil {
		return 0, err
	}
	// Only the valid bits count, and the counter may have wrapped between the two.
	elapsed := (ticks[1] - ticks[0]) & (1<<d.timestampBits - 1)
	return time.Duration(float64(elapsed) * float64(d.Limits.TimestampPeriod)), nil
}

// Results reads the first queries of a pool.
func (d *Device) Results(pool vk.QueryPool, values []uint64) error {
	return vk.GetQueryPoolResults(d.Handle, pool, 0, uint32(len(values)), uintptr(8*len(values)), unsafe.Pointer(&values[0]), 8, vk.QueryResult64Bit|vk.QueryResultWaitBit)
}
