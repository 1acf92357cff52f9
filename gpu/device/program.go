package device

import (
	"unsafe"

	"example.com/rtbench/gpu/vk"
)

// Program is a compute or ray tracing pipeline whose only inputs are push constants.
type Program struct {
	device   *Device
	layout   vk.PipelineLayout
	pipeline vk.Pipeline
	stage    uint32 // that reads the push constants
	table    *Arena
	regions  [4]vk.StridedDeviceAddressRegionKHR // generation, miss, hit, callable
}

// Source is what a program is compiled from.
type Source struct {
	// Shaders is one compute shader, or a ray generation, a miss and a closest-hit shader.
	Shaders [][]uint32
	// Constants are the values of specialization constants 0, 1 and so on.
	Constants []uint32
	PushBytes uint32
}

// Compile creates a program.
func (d *Device) Compile(source Source) (_ *Program, err error) {
	kinds := []uint32{vk.ShaderStageRaygenBitKHR, vk.ShaderStageMissBitKHR, vk.ShaderStageClosestHitBitKHR}
	if len(source.Shaders) == 1 {
		kinds = []uint32{vk.ShaderStageComputeBit}
	}
	p := &Program{device: d, stage: kinds[0], table: d.NewArena()}
	stages := make([]vk.PipelineShaderStageCreateInfo, len(kinds))
	defer func() {
		for _, s := range stages {
			vk.DestroyShaderModule(d.Handle, s.Module)
		}
		if err != nil {
			p.Free()
		}
	}()

	entries := make([]vk.SpecializationMapEntry, len(source.Constants))
	for i := range entries {
		entries[i] = vk.SpecializationMapEntry{ConstantID: uint32(i), Offset: uint32(4 * i), Size: 4}
	}
	constants := &vk.SpecializationInfo{
		MapEntryCount: uint32(len(entries)), PMapEntries: &entries[0],
		DataSize: uintptr(4 * len(entries)), PData: unsafe.Pointer(&source.Constants[0]),
	}
	for i, code := range source.Shaders {
		stages[i] = *vk.PipelineShaderStageCreateInfo{Stage: kinds[i], PName: vk.CString("main"), PSpecializationInfo: constants}.Ref()
		if err := vk.CreateShaderModule(d.Handle, vk.ShaderModuleCreateInfo{CodeSize: uintptr(4 * len(code)), PCode: &code[0]}.Ref(), &stages[i].Module); err != nil {
			return nil, err
		}
	}
	push := &vk.PushConstantRange{StageFlags: p.stage, Size: source.PushBytes}
	if err := vk.CreatePipelineLayout(d.Handle, vk.PipelineLayoutCreateInfo{PushConstantRangeCount: 1, PPushConstantRanges: push}.Ref(), &p.layout); err != nil {
		return nil, err
	}
	if p.stage == vk.ShaderStageComputeBit {
		return p, vk.CreateComputePipelines(d.Handle, 0, 1, vk.ComputePipelineCreateInfo{Stage: stages[0], Layout: p.layout}.Ref(), &p.pipeline)
	}
	return p, p.createRayTracing(stages)
}

// createRayTracing makes the pipeline and its shader binding table, with one
// record in each of the first three regions.
func (p *Program) createRayTracing(stages []vk.PipelineShaderStageCreateInfo) error {
	const unused = vk.ShaderUnusedKHR
	d := p.device
	group := func(kind, general, closestHit uint32) vk.RayTracingShaderGroupCreateInfoKHR {
		return *vk.RayTracingShaderGroupCreateInfoKHR{Type: kind, GeneralShader: general, ClosestHitShader: closestHit, AnyHitShader: unused, IntersectionShader: unused}.Ref()
	}
	groups := []vk.RayTracingShaderGroupCreateInfoKHR{
		group(vk.RayTracingShaderGroupTypeGeneralKHR, 0, unused),
		group(vk.RayTracingShaderGroupTypeGeneralKHR, 1, unused),
		group(vk.RayTracingShaderGroupTypeTrianglesHitGroupKHR, unused, 2),
	}
	if err := vk.CreateRayTracingPipelinesKHR(d.Handle, 0, 0, 1, vk.RayTracingPipelineCreateInfoKHR{
		StageCount: uint32(len(stages)), PStages: &stages[0], GroupCount: uint32(len(groups)), PGroups: &groups[0],
		MaxPipelineRayRecursionDepth: 1, Layout: p.layout,
	}.Ref(), &p.pipeline); err != nil {
		return err
	}
	size, align := d.Pipelines.ShaderGroupHandleSize, d.Pipelines.ShaderGroupHandleAlignment
	for i := range groups {
		record := make([]byte, (size+align-1)&-align)
		if err := vk.GetRayTracingShaderGroupHandlesKHR(d.Handle, p.pipeline, uint32(i), 1, uintptr(size), unsafe.Pointer(&record[0])); err != nil {
			return err
		}
		span, err := p.table.Put(record, uint64(d.Pipelines.ShaderGroupBaseAlignment))
		if err != nil {
			return err
		}
		p.regions[i] = vk.StridedDeviceAddressRegionKHR{DeviceAddress: span.Address, Stride: span.Size, Size: span.Size}
	}
	return nil
}

// MaxInvocations returns the most that one Launch can start.
func (p *Program) MaxInvocations(workgroup int) int {
	limits := &p.device.Limits
	if p.stage == vk.ShaderStageComputeBit {
		return int(limits.MaxComputeWorkGroupCount[0]) * workgroup
	}
	return min(int(limits.MaxComputeWorkGroupCount[0])*int(limits.MaxComputeWorkGroupSize[0]), int(p.device.Pipelines.MaxRayDispatchInvocationCount))
}

// Launch records n invocations, rounded up to whole workgroups for a compute shader.
func (p *Program) Launch(commands vk.CommandBuffer, push []byte, n, workgroup int) {
	vk.CmdPushConstants(commands, p.layout, p.stage, 0, uint32(len(push)), unsafe.Pointer(&push[0]))
	if p.stage == vk.ShaderStageComputeBit {
		vk.CmdBindPipeline(commands, vk.PipelineBindPointCompute, p.pipeline)
		vk.CmdDispatch(commands, uint32((n+workgroup-1)/workgroup), 1, 1)
		return
	}
	vk.CmdBindPipeline(commands, vk.PipelineBindPointRayTracingKHR, p.pipeline)
	vk.CmdTraceRaysKHR(commands, &p.regions[0], &p.regions[1], &p.regions[2], &p.regions[3], uint32(n), 1, 1)
}

// Free destroys the program, which may be nil.
func (p *Program) Free() {
	if p != nil {
		vk.DestroyPipeline(p.device.Handle, p.pipeline)
		vk.DestroyPipelineLayout(p.device.Handle, p.layout)
		p.table.Free()
	}
}
