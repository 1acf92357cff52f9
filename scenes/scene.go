// Package scenes is the model of what is traced: two-level scenes, rays and hits.
//
// A scene is what an application hands to Vulkan or DXR, with nothing
// flattened, and its semantics are Vulkan's. A triangle is hit when
// tmin < t < tmax; directions are not normalised; the front is the side from
// which the corners run counter-clockwise in object space, so a mirrored
// instance keeps its facing. Inactive and degenerate primitives never hit but
// keep their ids.
package scenes

import (
	"errors"
	"fmt"

	"example.com/rtbench/scenes/geom"
)

// Limits of a scene. The first two are the least that Vulkan devices offer.
const (
	MaxInstances  = 1<<24 - 1
	MaxGeometries = 1<<24 - 1 // in one BLAS
	MaxTriangles  = 1 << 28   // unique ones
)

// Scene is a sequence of frames and where it came from.
type Scene struct {
	Name      string
	Synthetic bool // made by a generator, not captured or modelled
	Frames    []Frame
}

// Frame is the state of a scene at one time.
type Frame struct {
	TLASes []*TLAS
	Camera *Camera // nil if the source has none
}

// Still returns a scene of one frame with one TLAS.
func Still(name string, tlas *TLAS, camera *Camera) *Scene {
	return &Scene{Name: name, Frames: []Frame{{TLASes: []*TLAS{tlas}, Camera: camera}}}
}

// Main returns what is traced by default: the first TLAS of the last frame,
// and that frame's camera.
func (s *Scene) Main() (*TLAS, *Camera) {
	f := &s.Frames[len(s.Frames)-1]
	return f.TLASes[0], f.Camera
}

// Camera is a pinhole.
type Camera struct {
	Position, Forward, Up geom.Vec
	FovY                  float64 // vertical field of view in radians
}

// TLAS is a list of instances, with the BLASes that they place.
type TLAS struct {
	BLASes    []*BLAS
	Instances []Instance
}

// BLAS is a list of geometries: all triangles or all AABBs.
type BLAS struct {
	Name       string
	Geometries []Geometry
}

// Geometry is indexed triangles, or AABBs. AABBs have no known shape, so rays
// pass through them.
type Geometry struct {
	Vertices  [][3]float32
	Triangles [][3]uint32
	Transform *Transform // applied to Vertices if not nil
	AABBs     [][2][3]float32
	NonOpaque bool
}

// Instance places a BLAS.
type Instance struct {
	Transform      Transform
	BLAS           uint32 // index in TLAS.BLASes
	CustomIndex    uint32 // 24 bits
	HitGroupOffset uint32 // 24 bits; kept as data, never used to pick a shader
	Mask           uint8
	Flags          InstanceFlags
	Name           string
}

// Place returns an instance that every ray can see.
func Place(blas int, m geom.Affine) Instance {
	return Instance{Transform: NewTransform(m), BLAS: uint32(blas), Mask: 0xff}
}

// InstanceFlags are the bits of VkGeometryInstanceFlagsKHR.
type InstanceFlags uint8

// Instance flags.
const (
	FacingCullDisable InstanceFlags = 1 << iota
	FlipFacing
	ForceOpaque
	ForceNoOpaque
)

// Transform is the rows of a 3x4 matrix, as Vulkan stores it.
type Transform [3][4]float32

// NewTransform rounds a map for storage.
func NewTransform(m geom.Affine) Transform {
	var t Transform
	for c, column := range [4]geom.Vec{m.X, m.Y, m.Z, m.T} {
		for r, x := range column.Narrow() {
			t[r][c] = x
		}
	}
	return t
}

// Affine returns the map that the matrix stands for.
func (t *Transform) Affine() geom.Affine {
	column := func(c int) geom.Vec { return geom.Widen([3]float32{t[0][c], t[1][c], t[2][c]}) }
	return geom.Affine{X: column(0), Y: column(1), Z: column(2), T: column(3)}
}

// Active reports whether the instance can be hit. It cannot if its transform
// is not finite, or is singular to float32 precision.
func (in *Instance) Active() bool {
	m := in.Transform.Affine()
	inv := m.Inverse()
	return m.Finite() && inv.Finite() && m.Condition() < 1<<22
}

// Validate checks all that the rest of the library relies on: indices, limits
// and flags. Readers call it; so must a program that assembles a TLAS itself.
func (t *TLAS) Validate() error {
	if len(t.Instances) > MaxInstances {
		return fmt.Errorf("%d instances: the limit is %d", len(t.Instances), MaxInstances)
	}
	triangles := 0
	for _, b := range t.BLASes {
		triangles += b.TriangleCount()
	}
	if triangles > MaxTriangles {
		return fmt.Errorf("%d unique triangles: the limit is %d", triangles, MaxTriangles)
	}
	for i, b := range t.BLASes {
		if err := b.validate(); err != nil {
			return fmt.Errorf("BLAS %d (%q): %w", i, b.Name, err)
		}
	}
	for i := range t.Instances {
		switch in := &t.Instances[i]; {
		case int(in.BLAS) >= len(t.BLASes):
			return fmt.Errorf("instance %d: BLAS %d is out of range (there are %d)", i, in.BLAS, len(t.BLASes))
		case in.Flags >= ForceOpaque|ForceNoOpaque:
			return fmt.Errorf("instance %d: flags %#x are unknown or exclude each other", i, in.Flags)
		case in.CustomIndex|in.HitGroupOffset >= 1<<24:
			return fmt.Errorf("instance %d: custom index and hit-group offset have 24 bits", i)
		}
	}
	return nil
}

func (b *BLAS) validate() error {
	triangles, boxes := 0, 0
	for i := range b.Geometries {
		g := &b.Geometries[i]
		triangles += len(g.Triangles)
		boxes += len(g.AABBs)
		for j := range g.Triangles {
			t := &g.Triangles[j]
			if v := max(t[0], t[1], t[2]); int(v) >= len(g.Vertices) {
				return fmt.Errorf("geometry %d, triangle %d: vertex %d is out of range (there are %d)", i, j, v, len(g.Vertices))
			}
		}
	}
	switch {
	case triangles > 0 && boxes > 0:
		return errors.New("holds both triangles and AABBs")
	case len(b.Geometries) > MaxGeometries:
		return fmt.Errorf("%d geometries: the limit is %d", len(b.Geometries), MaxGeometries)
	}
	return nil
}

// TriangleCount counts the triangles of all geometries, inactive ones included.
func (b *BLAS) TriangleCount() int {
	n := 0
	for i := range b.Geometries {
		n += len(b.Geometries[i].Triangles)
	}
	return n
}
