package scenes

import (
	"math"
	"math/bits"
	"slices"
)

// Ray is the segment Origin + t*Direction for TMin < t < TMax.
type Ray struct {
	Origin    [3]float32
	TMin      float32
	Direction [3]float32
	TMax      float32
}

// RayFlags are Vulkan's ray flags.
type RayFlags uint32

// Ray flags.
const (
	Opaque RayFlags = 1 << iota
	NoOpaque
	TerminateOnFirstHit
	SkipClosestHitShader
	CullBackFacing
	CullFrontFacing
	CullOpaque
	CullNoOpaque
	SkipTriangles
	SkipAABBs

	// Culling is the flags that can reject a triangle.
	Culling = CullBackFacing | CullFrontFacing | CullOpaque | CullNoOpaque | SkipTriangles

	unknownFlag = SkipAABBs << 1
)

// Control is a ray's flags and mask in one word.
type Control uint32

// Visible is the control of a plain ray, which sees every instance.
const Visible Control = 0xff

// NewControl packs flags and a mask. As in Vulkan, only the mask's low 8 bits count.
func NewControl(flags RayFlags, mask uint32) Control {
	if flags >= unknownFlag {
		flags = flags&(unknownFlag-1) | unknownFlag
	}
	return Control(flags)<<8 | Control(mask&0xff)
}

// Flags returns the ray flags.
func (c Control) Flags() RayFlags { return RayFlags(c >> 8) }

// Mask returns the cull mask.
func (c Control) Mask() uint8 { return uint8(c) }

// Accepts reports whether a ray with this control may hit a triangle of a
// geometry and an instance, from its front or from its back.
func (c Control) Accepts(mask uint8, instance InstanceFlags, nonOpaque, front bool) bool {
	f := c.Flags()
	opacity := CullOpaque
	switch {
	case f&Opaque != 0:
	case f&NoOpaque != 0, instance&ForceNoOpaque != 0, nonOpaque && instance&ForceOpaque == 0:
		opacity = CullNoOpaque
	}
	var facing RayFlags
	switch {
	case instance&FacingCullDisable != 0:
	case front == (instance&FlipFacing == 0):
		facing = CullFrontFacing
	default:
		facing = CullBackFacing
	}
	return c.Mask()&mask != 0 && f&(opacity|facing|SkipTriangles) == 0
}

// Valid reports whether Vulkan defines the result of tracing the ray.
func (r *Ray) Valid(c Control) bool {
	f := c.Flags()
	if f > TerminateOnFirstHit && (f >= unknownFlag ||
		bits.OnesCount32(uint32(f&(Opaque|NoOpaque|CullOpaque|CullNoOpaque))) > 1 ||
		bits.OnesCount32(uint32(f&(CullBackFacing|CullFrontFacing|SkipTriangles))) > 1 ||
		f&SkipTriangles != 0 && f&SkipAABBs != 0) || f == Opaque|NoOpaque {
		return false
	}
	length := MaxMagnitude(&r.Direction)
	return MaxMagnitude(&r.Origin) < infinity && length < infinity && length != 0 && r.TMin >= 0 && r.TMin <= r.TMax
}

// infinity is what MaxMagnitude returns for it. NaNs give more.
const infinity = 0xff000000

// MaxMagnitude returns the bits of the largest coordinate with the sign shifted
// out: the exponent is the top byte, and the order is that of the magnitudes.
func MaxMagnitude(p *[3]float32) uint32 {
	return max(math.Float32bits(p[0])<<1, math.Float32bits(p[1])<<1, math.Float32bits(p[2])<<1)
}

// RaySet is a batch of rays.
type RaySet struct {
	Rays []Ray
	// Controls has one entry for each ray, or a single one that all share.
	Controls []Control
	// Occlusion asks only whether each ray is blocked: Hit.T is then 0 or
	// infinity, and a hit has no ids.
	Occlusion bool
}

// NewRaySet returns a closest-hit set of plain rays.
func NewRaySet(rays []Ray) *RaySet { return &RaySet{Rays: rays, Controls: []Control{Visible}} }

// NewOcclusionSet returns a set of rays that stop at any hit.
func NewOcclusionSet(rays []Ray) *RaySet {
	return &RaySet{Rays: rays, Controls: []Control{NewControl(TerminateOnFirstHit, 0xff)}, Occlusion: true}
}

// Control returns the control of ray i.
func (s *RaySet) Control(i int) Control { return s.Controls[min(i, len(s.Controls)-1)] }

// Invalid counts the rays for which Vulkan defines no result.
func (s *RaySet) Invalid() (n int) {
	for i := range s.Rays {
		if !s.Rays[i].Valid(s.Control(i)) {
			n++
		}
	}
	return n
}

// Slice returns rays [lo, hi) without copying them.
func (s *RaySet) Slice(lo, hi int) *RaySet {
	out := *s
	out.Rays = s.Rays[lo:hi]
	if len(s.Controls) > 1 {
		out.Controls = s.Controls[lo:hi]
	}
	return &out
}

// Pick returns a copy of the listed rays.
func (s *RaySet) Pick(indices []int) *RaySet {
	out := &RaySet{Rays: Gather(s.Rays, indices), Controls: s.Controls, Occlusion: s.Occlusion}
	if len(s.Controls) > 1 {
		out.Controls = Gather(s.Controls, indices)
	}
	return out
}

// Gather returns the listed records.
func Gather[T Ray | Control | Hit](records []T, indices []int) []T {
	out := make([]T, len(indices))
	for i, j := range indices {
		out[i] = records[j]
	}
	return out
}

// Defined returns the set in the form that is handed to a driver. Invalid rays
// and rays that can hit nothing get an empty interval, and flags that have no
// bearing on which triangle is hit are cleared. It shares what it leaves alone.
func (s *RaySet) Defined() *RaySet {
	out := &RaySet{Rays: s.Rays, Controls: make([]Control, len(s.Controls)), Occlusion: s.Occlusion}
	nothing := Ray{Direction: [3]float32{0, 0, 1}}
	for i, c := range s.Controls {
		if nothing.Valid(c) && c.Flags()&SkipTriangles == 0 {
			out.Controls[i] = NewControl(c.Flags()&^(SkipClosestHitShader|SkipAABBs), uint32(c.Mask()))
		}
	}
	shared := true
	for i := range s.Rays {
		if r := &s.Rays[i]; r.Valid(s.Control(i)) && r.TMin < r.TMax {
			continue
		}
		if shared {
			out.Rays, shared = slices.Clone(s.Rays), false
		}
		out.Rays[i] = nothing
	}
	return out
}

// None is each id of a miss.
const None = math.MaxUint32

// Hit is the answer for one ray. U and V weight the triangle's second and
// third vertex. Instance is the index in the TLAS, not the custom index.
type Hit struct {
	T, U, V                       float32
	Instance, Geometry, Primitive uint32
}

// Miss returns the answer for a ray that hits nothing.
func Miss() Hit { return Hit{T: float32(math.Inf(1)), Instance: None, Geometry: None, Primitive: None} }

// Found reports whether the ray hit something.
func (h *Hit) Found() bool { return h.T <= math.MaxFloat32 }

// Poison is the word that hit buffers are filled with before a timed pass. As
// a float it is a NaN, so a hit that was never written cannot pass for one.
const Poison = 0xffdeadff

// CompleteOcclusion gives occlusion answers, of which only T is set, the other
// fields of a miss.
func CompleteOcclusion(hits []Hit) {
	for i := range hits {
		h := &hits[i]
		h.U, h.V, h.Instance, h.Geometry, h.Primitive = 0, 0, None, None, None
	}
}
