// Package accel has the driver build a scene's acceleration structures.
package accel

import (
	"fmt"

	"example.com/rtbench/gpu/device"
	"example.com/rtbench/gpu/vk"
	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/backend"
)

// Scene is a TLAS on a device: its build inputs, and the structures last built.
type Scene struct {
	device  *device.Device
	tlas    *scenes.TLAS
	inputs  *device.Arena
	blases  []input
	storage *device.Arena
	built   []vk.AccelerationStructureKHR

	// Address is the TLAS's, once it is built.
	Address uint64
}

// input is what one structure is built from.
type input struct {
	level      uint32
	geometries []vk.AccelerationStructureGeometryKHR
	counts     []uint32
	primitives int
}

// Load uploads a scene's triangles.
func Load(d *device.Device, tlas *scenes.TLAS) (*Scene, error) {
	s := &Scene{device: d, tlas: tlas, inputs: d.NewArena(), storage: d.NewArena(), blases: make([]input, len(tlas.BLASes))}
	for i, b := range tlas.BLASes {
		if err := s.upload(b, &s.blases[i]); err != nil {
			s.Free()
			return nil, err
		}
	}
	return s, nil
}

func (s *Scene) upload(b *scenes.BLAS, in *input) error {
	*in = input{level: vk.AccelerationStructureTypeBottomLevelKHR, primitives: b.TriangleCount()}
	if limits := s.device.Structures; uint64(len(b.Geometries)) > limits.MaxGeometryCount || uint64(in.primitives) > limits.MaxPrimitiveCount {
		return fmt.Errorf("%w: a BLAS has %d geometries and %d triangles, and the limits are %d and %d", backend.ErrTooBig,
			len(b.Geometries), in.primitives, limits.MaxGeometryCount, limits.MaxPrimitiveCount)
	}
	if in.primitives == 0 {
		return nil
	}
	var vertices device.Span
	for i, g := range b.Defined() {
		var err error
		if i == 0 || !b.Geometries[i].SharesVertices(&b.Geometries[i-1]) {
			if vertices, err = s.inputs.Put(scenes.Bytes(g.Vertices), 16); err != nil {
				return err
			}
		}
		indices, err := s.inputs.Put(scenes.Bytes(g.Triangles), 16)
		if err != nil {
			return err
		}
		geometry := vk.AccelerationStructureGeometryKHR{GeometryType: vk.GeometryTypeTrianglesKHR}.Ref()
		if !g.NonOpaque {
			geometry.Flags = vk.GeometryOpaqueBitKHR
		}
		geometry.Geometry.Triangles = *vk.AccelerationStructureGeometryTrianglesDataKHR{
			VertexFormat: vk.FormatR32g32b32Sfloat, VertexStride: 12, MaxVertex: uint32(max(len(g.Vertices)-1, 0)),
			VertexData: vk.DeviceOrHostAddressConstKHR{DeviceAddress: vertices.Address},
			IndexType:  vk.IndexTypeUint32, IndexData: vk.DeviceOrHostAddressConstKHR{DeviceAddress: indices.Address},
		}.Ref()
		in.geometries, in.counts = append(in.geometries, *geometry), append(in.counts, uint32(len(g.Triangles)))
	}
	return nil
}

// Free releases the inputs and the structures.
func (s *Scene) Free() {
	s.discard()
	s.inputs.Free()
}

func (s *Scene) discard() {
	for _, handle := range s.built {
		vk.DestroyAccelerationStructureKHR(s.device.Handle, handle)
	}
	s.built, s.Address = nil, 0
	s.storage.Free()
}
