package device

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"example.com/rtbench/gpu/vk"
	"example.com/rtbench/scenes/backend"
)

// Need is what a back end asks of a device, beyond Vulkan 1.2 with buffer
// device addresses and a compute queue with timestamps.
type Need string

// The needs, named for their back ends.
const (
	Compute  Need = "compute"
	RayQuery Need = "rayquery"
	Pipeline Need = "pipeline"
)

func (n Need) extensions() []string {
	structures := []string{vk.KHRAccelerationStructureExtensionName, vk.KHRDeferredHostOperationsExtensionName}
	return map[Need][]string{
		RayQuery: append(structures, vk.KHRRayQueryExtensionName),
		Pipeline: append(structures, vk.KHRRayTracingPipelineExtensionName),
	}[n]
}

// Physical is a device that has not been opened.
type Physical struct {
	backend.Device
	Limits     vk.PhysicalDeviceLimits
	Structures *vk.PhysicalDeviceAccelerationStructurePropertiesKHR
	Pipelines  *vk.PhysicalDeviceRayTracingPipelinePropertiesKHR

	handle        vk.PhysicalDevice
	extensions    []string
	memory        vk.PhysicalDeviceMemoryProperties
	maxAllocation uint64
	family        uint32
	timestampBits uint32 // 0 if no compute queue has timestamps
}

// List returns the devices in the loader's order.
func List() ([]*Physical, error) {
	in, err := instance()
	if err != nil {
		return nil, err
	}
	handles, err := vk.List(func(n *uint32, p *vk.PhysicalDevice) error { return vk.EnumeratePhysicalDevices(in, n, p) })
	devices := make([]*Physical, len(handles))
	for i := 0; i < len(handles) && err == nil; i++ {
		devices[i] = &Physical{handle: handles[i], Device: backend.Device{Index: i, Backends: []string{}, Layers: []string{}}}
		err = devices[i].query()
	}
	return devices, err
}

func (p *Physical) has(extension string) bool { return slices.Contains(p.extensions, extension) }

// header starts every structure that can be chained.
type header struct {
	sType uint32
	next  unsafe.Pointer
}

// link adds a structure to a pNext chain.
func link(chain *unsafe.Pointer, structure unsafe.Pointer) {
	(*header)(structure).next, *chain = *chain, structure
}

// linkIf adds a structure to a query's chain if the device has its extension.
func (p *Physical) linkIf(extension string, chain *unsafe.Pointer, structure unsafe.Pointer) {
	if p.has(extension) {
		link(chain, structure)
	}
}

func uuid(b [16]byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (p *Physical) query() error {
	var basic vk.PhysicalDeviceProperties
	vk.GetPhysicalDeviceProperties(p.handle, &basic)
	p.Name, p.Limits = vk.GoString(&basic.DeviceName[0]), basic.Limits
	p.VendorID, p.DeviceID, p.DriverVersion = basic.VendorID, basic.DeviceID, basic.DriverVersion
	p.API = fmt.Sprintf("%d.%d.%d", basic.ApiVersion>>22, basic.ApiVersion>>12&0x3ff, basic.ApiVersion&0xfff)
	p.Type = cmp.Or(map[uint32]string{
		vk.PhysicalDeviceTypeDiscreteGpu: "discrete", vk.PhysicalDeviceTypeIntegratedGpu: "integrated",
		vk.PhysicalDeviceTypeVirtualGpu: "virtual", vk.PhysicalDeviceTypeCpu: "software",
	}[basic.DeviceType], "other")
	if basic.ApiVersion < vulkan12 {
		p.Lacks = map[string]string{string(Compute): "Vulkan 1.2", string(RayQuery): "Vulkan 1.2", string(Pipeline): "Vulkan 1.2"}
		return nil
	}

	extensions, err := vk.List(func(n *uint32, e *vk.ExtensionProperties) error {
		return vk.EnumerateDeviceExtensionProperties(p.handle, nil, n, e)
	})
	for i := range extensions {
		p.extensions = append(p.extensions, vk.GoString(&extensions[i].ExtensionName[0]))
	}
	// The loader answers this call with the layers that are active on the instance.
	layers, layersErr := vk.List(func(n *uint32, l *vk.LayerProperties) error { return vk.EnumerateDeviceLayerProperties(p.handle, n, l) })
	for i := range layers {
		p.Layers = append(p.Layers, vk.GoString(&layers[i].LayerName[0]))
	}
	p.queryProperties()
	p.queryQueues()
	p.queryFeatures()
	return cmp.Or(err, layersErr)
}

func (p *Physical) queryProperties() {
	all := vk.PhysicalDeviceProperties2{}.Ref()
	v11, v12, bus := vk.PhysicalDeviceVulkan11Properties{}.Ref(), vk.PhysicalDeviceVulkan12Properties{}.Ref(), vk.PhysicalDevicePCIBusInfoPropertiesEXT{}.Ref()
	p.Structures, p.Pipelines = vk.PhysicalDeviceAccelerationStructurePropertiesKHR{}.Ref(), vk.PhysicalDeviceRayTracingPipelinePropertiesKHR{}.Ref()
	link(&all.PNext, unsafe.Pointer(v11))
	link(&all.PNext, unsafe.Pointer(v12))
	p.linkIf(vk.EXTPciBusInfoExtensionName, &all.PNext, unsafe.Pointer(bus))
	p.linkIf(vk.KHRAccelerationStructureExtensionName, &all.PNext, unsafe.Pointer(p.Structures))
	p.linkIf(vk.KHRRayTracingPipelineExtensionName, &all.PNext, unsafe.Pointer(p.Pipelines))
	vk.GetPhysicalDeviceProperties2(p.handle, all)

	p.UUID, p.DriverUUID, p.SubgroupSize, p.maxAllocation = uuid(v11.DeviceUUID), uuid(v11.DriverUUID), int(v11.SubgroupSize), v11.MaxMemoryAllocationSize
	p.Driver, p.DriverID = vk.GoString(&v12.DriverName[0])+" "+vk.GoString(&v12.DriverInfo[0]), v12.DriverID
	if p.has(vk.EXTPciBusInfoExtensionName) {
		p.PCIAddress = fmt.Sprintf("%04x:%02x:%02x.%x", bus.PciDomain, bus.PciBus, bus.PciDevice, bus.PciFunction)
	}
	vk.GetPhysicalDeviceMemoryProperties(p.handle, &p.memory)
	for _, heap := range p.memory.MemoryHeaps[:p.memory.MemoryHeapCount] {
		if heap.Flags&vk.MemoryHeapDeviceLocalBit != 0 {
			p.MemoryBytes = max(p.MemoryBytes, int64(heap.Size))
		}
	}
}

// queryQueues takes the first family that will do, which is the one that games
// trace on: drivers list their graphics family first.
func (p *Physical) queryQueues() {
	families, _ := vk.List(func(n *uint32, f *vk.QueueFamilyProperties) error {
		vk.GetPhysicalDeviceQueueFamilyProperties(p.handle, n, f)
		return nil
	})
	for i, f := range slices.Backward(families) {
		if f.QueueFlags&vk.QueueComputeBit != 0 && f.TimestampValidBits > 0 {
			p.family, p.timestampBits = uint32(i), f.TimestampValidBits
		}
	}
}

func (p *Physical) queryFeatures() {
	all, v12 := vk.PhysicalDeviceFeatures2{}.Ref(), vk.PhysicalDeviceVulkan12Features{}.Ref()
	structures := vk.PhysicalDeviceAccelerationStructureFeaturesKHR{}.Ref()
	queries, pipelines := vk.PhysicalDeviceRayQueryFeaturesKHR{}.Ref(), vk.PhysicalDeviceRayTracingPipelineFeaturesKHR{}.Ref()
	link(&all.PNext, unsafe.Pointer(v12))
	p.linkIf(vk.KHRAccelerationStructureExtensionName, &all.PNext, unsafe.Pointer(structures))
	p.linkIf(vk.KHRRayQueryExtensionName, &all.PNext, unsafe.Pointer(queries))
	p.linkIf(vk.KHRRayTracingPipelineExtensionName, &all.PNext, unsafe.Pointer(pipelines))
	vk.GetPhysicalDeviceFeatures2(p.handle, all)

	p.Lacks = map[string]string{}
	for _, need := range []Need{Compute, RayQuery, Pipeline} {
		switch {
		case v12.BufferDeviceAddress == 0:
			p.Lacks[string(need)] = "buffer device addresses"
		case p.timestampBits == 0:
			p.Lacks[string(need)] = "a compute queue with timestamps"
		case need == RayQuery && queries.RayQuery == 0:
			p.Lacks[string(need)] = vk.KHRRayQueryExtensionName
		case need == Pipeline && pipelines.RayTracingPipeline == 0:
			p.Lacks[string(need)] = vk.KHRRayTracingPipelineExtensionName
		case need != Compute && structures.AccelerationStructure == 0:
			p.Lacks[string(need)] = vk.KHRAccelerationStructureExtensionName
		default:
			p.Backends = append(p.Backends, string(need))
		}
	}
}
