package main

import (
	"os"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"

	"example.com/rtbench/gpu/vk"
)

// call is the arguments of a Vulkan command. None that we call has more.
type call [12]uintptr

func pointer[T any](c *call, i int) *T { return *(**T)(unsafe.Pointer(&c[i])) }

// hook stands in for a command. next calls the driver's.
type hook func(c *call, next func() int32) int32

// injectFaults puts the hooks that RTBENCH_TEST_FAULT names between rtbench and
// the driver.
func injectFaults() {
	hooks := map[string][]hook{}
	for name := range strings.SplitSeq(os.Getenv("RTBENCH_TEST_FAULT"), ",") {
		for command, h := range faults(name) {
			hooks[command] = append(hooks[command], h)
		}
	}
	vk.Interpose = func(command string, address uintptr) uintptr {
		for _, h := range hooks[command] {
			next := address
			address = purego.NewCallback(func(a, b, c, d, e, f, g, i, j, k, l, m uintptr) uintptr {
				args := call{a, b, c, d, e, f, g, i, j, k, l, m}
				return uintptr(h(&args, func() int32 {
					r, _, _ := purego.SyscallN(next, args[:]...)
					return int32(r)
				}))
			})
		}
		return address
	}
}

// onOcclusion breaks a command once an occlusion kernel has been compiled, so
// that only some rows of a run meet the fault.
func onOcclusion(command string, fault func() int32) map[string]hook {
	armed := false
	return map[string]hook{
		"vkCreateComputePipelines": func(c *call, next func() int32) int32 {
			armed = (*[2]uint32)(pointer[vk.ComputePipelineCreateInfo](c, 3).Stage.PSpecializationInfo.PData)[1] != 0
			return next()
		},
		command: func(_ *call, next func() int32) int32 {
			if armed {
				return fault()
			}
			return next()
		},
	}
}

func crash() int32 {
	purego.SyscallN(8)
	return 0
}

func faults(name string) map[string]hook {
	switch name {
	case "crash":
		return onOcclusion("vkQueueSubmit", crash)
	case "hang":
		return onOcclusion("vkWaitForFences", func() int32 {
			_ = os.WriteFile(os.Getenv("RTBENCH_TEST_HUNG"), nil, 0o600)
			time.Sleep(time.Hour)
			return 0
		})
	case "lost":
		return onOcclusion("vkWaitForFences", func() int32 { return vk.ErrorDeviceLost })
	case "crash-at-start":
		return map[string]hook{"vkEnumeratePhysicalDevices": func(*call, func() int32) int32 { return crash() }}
	case "chatty":
		return map[string]hook{"vkQueueSubmit": func(_ *call, next func() int32) int32 {
			chat()
			return next()
		}}
	case "short-dispatch":
		return map[string]hook{"vkCmdDispatch": func(c *call, next func() int32) int32 {
			c[1] = uintptr(uint32(c[1]) - 1)
			return next()
		}}
	case "no-barriers":
		return map[string]hook{"vkCmdPipelineBarrier": func(*call, func() int32) int32 { return 0 }}
	case "no-ray-query":
		return map[string]hook{"vkEnumerateDeviceExtensionProperties": func(c *call, next func() int32) int32 {
			r := next()
			for i := 0; c[3] != 0 && i < int(*pointer[uint32](c, 2)); i++ {
				if e := &unsafe.Slice(pointer[vk.ExtensionProperties](c, 3), i+1)[i]; vk.GoString(&e.ExtensionName[0]) == vk.KHRRayQueryExtensionName {
					e.ExtensionName[0] = 'x'
				}
			}
			return r
		}}
	case "wrap":
		// The clock has 36 bits, wraps in every submission, and counts 30 ms in ticks of 2 ns.
		return map[string]hook{
			"vkGetPhysicalDeviceQueueFamilyProperties": after(func(c *call) {
				if c[2] != 0 {
					pointer[vk.QueueFamilyProperties](c, 2).TimestampValidBits = 36
				}
			}),
			"vkGetPhysicalDeviceProperties": after(func(c *call) { pointer[vk.PhysicalDeviceProperties](c, 1).Limits.TimestampPeriod = 2 }),
			"vkGetQueryPoolResults":         after(func(c *call) { *pointer[[2]uint64](c, 5) = [2]uint64{1<<36 - 1000, 15e6 - 1000} }),
		}
	case "fast-clock":
		return map[string]hook{"vkGetPhysicalDeviceProperties": after(func(c *call) { pointer[vk.PhysicalDeviceProperties](c, 1).Limits.TimestampPeriod /= 50 })}
	case "discrete":
		return discrete(1 << 30)
	case "small":
		return discrete(6 << 20)
	}
	return nil
}

var chat = sync.OnceFunc(func() { _, _ = os.Stdout.WriteString("hello from the driver\n") })

func after(change func(*call)) hook {
	return func(c *call, next func() int32) int32 {
		r := next()
		change(c)
		return r
	}
}

// discrete makes a software device pose as a GPU with tight limits, and ends the
// process if one is broken.
func discrete(memory uint64) map[string]hook {
	const window, local, host = 0, 1, 2 // memory types and their heaps: the first is the wrong one for everything
	const scratchAlignment, tableAlignment = 1024, 256
	sizes, used := [3]uint64{1 << 20, memory, 2 << 20}, [3]uint64{}
	type allocation struct {
		kind uint32
		size uint64
	}
	allocations := map[uintptr]allocation{}
	require := func(ok bool, rule string) {
		if !ok {
			_, _ = os.Stderr.WriteString("broken rule: " + rule + "\n")
			os.Exit(9)
		}
	}
	return map[string]hook{
		"vkGetPhysicalDeviceProperties": after(func(c *call) {
			p := pointer[vk.PhysicalDeviceProperties](c, 1)
			p.DeviceType, p.Limits.MaxMemoryAllocationCount, p.Limits.MaxComputeWorkGroupCount[0] = vk.PhysicalDeviceTypeDiscreteGpu, 4096, 65535
		}),
		"vkGetPhysicalDeviceProperties2": after(func(c *call) {
			structures, pipelines := vk.PhysicalDeviceAccelerationStructurePropertiesKHR{}.Ref(), vk.PhysicalDeviceRayTracingPipelinePropertiesKHR{}.Ref()
			for p := pointer[vk.BaseOutStructure](c, 1); p != nil; p = p.PNext {
				switch p.SType {
				case structures.SType:
					(*vk.PhysicalDeviceAccelerationStructurePropertiesKHR)(unsafe.Pointer(p)).MinAccelerationStructureScratchOffsetAlignment = scratchAlignment
				case pipelines.SType:
					(*vk.PhysicalDeviceRayTracingPipelinePropertiesKHR)(unsafe.Pointer(p)).ShaderGroupBaseAlignment = tableAlignment
				}
			}
		}),
		"vkGetPhysicalDeviceMemoryProperties": after(func(c *call) {
			const visible = vk.MemoryPropertyHostVisibleBit | vk.MemoryPropertyHostCoherentBit
			m := vk.PhysicalDeviceMemoryProperties{MemoryTypeCount: 3, MemoryHeapCount: 3}
			for i, flags := range [3]uint32{vk.MemoryPropertyDeviceLocalBit | visible, vk.MemoryPropertyDeviceLocalBit, visible} {
				m.MemoryTypes[i], m.MemoryHeaps[i] = vk.MemoryType{PropertyFlags: flags, HeapIndex: uint32(i)}, vk.MemoryHeap{Size: sizes[i], Flags: flags & vk.MemoryHeapDeviceLocalBit}
			}
			*pointer[vk.PhysicalDeviceMemoryProperties](c, 1) = m
		}),
		"vkGetBufferMemoryRequirements": after(func(c *call) { pointer[vk.MemoryRequirements](c, 2).MemoryTypeBits = 7 }),
		"vkAllocateMemory": func(c *call, next func() int32) int32 {
			info := pointer[vk.MemoryAllocateInfo](c, 1)
			a := allocation{info.MemoryTypeIndex, info.AllocationSize}
			require(len(allocations) < 4096, "4,096 allocations")
			require(a.kind != window && (a.kind == local) == (info.PNext != nil), "what shaders read is device-local")
			if used[a.kind]+a.size > sizes[a.kind] {
				return vk.ErrorOutOfDeviceMemory
			}
			info.MemoryTypeIndex = 0
			r := next()
			allocations[*pointer[uintptr](c, 3)], used[a.kind] = a, used[a.kind]+a.size
			return r
		},
		"vkFreeMemory": after(func(c *call) {
			used[allocations[c[1]].kind] -= allocations[c[1]].size
			delete(allocations, c[1])
		}),
		"vkMapMemory":   after(func(c *call) { require(allocations[c[1]].kind == host, "only host-visible memory is mapped") }),
		"vkCmdDispatch": after(func(c *call) { require(uint32(c[1]) <= 65535, "65,535 workgroups") }),
		"vkCmdBuildAccelerationStructuresKHR": after(func(c *call) {
			for _, info := range unsafe.Slice(pointer[vk.AccelerationStructureBuildGeometryInfoKHR](c, 2), uint32(c[1])) {
				require(info.ScratchData.DeviceAddress%scratchAlignment == 0, "scratch alignment")
			}
		}),
		"vkCmdTraceRaysKHR": after(func(c *call) {
			for i := 1; i <= 3; i++ {
				require(pointer[vk.StridedDeviceAddressRegionKHR](c, i).DeviceAddress%tableAlignment == 0, "shader table alignment")
			}
		}),
	}
}
